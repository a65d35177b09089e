/* --emit: device code alone. Each input becomes unoptimised IR, and kiln-device does the rest. */
#include "kilncc.h"

#include <string.h>

static const struct {
    const char *name, *suffix;
} formats[] = {{"ptx", "ptx"}, {"cubin", "cubin"}, {"spirv", "spv"}, {"llvm", "ll"}, {"bundle", "kiln"}};

static const char *suffix_for(const char *format) {
    for (size_t i = 0; i < KILN_COUNT(formats); i++)
        if (strcmp(formats[i].name, format) == 0)
            return formats[i].suffix;
    return NULL;
}

static bool compile_to_ir(struct driver *driver, struct input input, const char *output,
                          struct kiln_strings *units) {
    const struct options *options = &driver->options;
    const char *bitcode = temp_path(driver, "unit.bc");
    struct kiln_strings command = clang_command(driver);
    /* The level decides only what clang writes for the optimiser, such as type-based alias information. */
    add(driver, &command, "-O2", "-Qunused-arguments");
    add_flags_for(driver, &command, options->flags, input.kind == INPUT_OPENCL);
    if (options->dependencies && !options->dependency_target)
        add(driver, &command, "-MQ", output);
    if (options->dependencies && !options->dependency_file)
        add(driver, &command, "-MF",
            kiln_format(driver->arena, "%.*s%s.d", (int)(basename(output) - output), output,
                        stem_of(driver, output)));
    add(driver, &command, "-fno-lto", "-emit-llvm", "-c", "-Xclang", "-disable-llvm-passes", "-o", bitcode);
    add_input(driver, &command, input);
    add(driver, units, bitcode);
    return run(driver, command, NULL);
}

static bool extract_ir(struct driver *driver, const char *path, struct kiln_strings *units) {
    struct elf_file file;
    if (!read_elf(driver, path, &file))
        return false;
    struct kiln_text ir = ir_section(&file);
    if (ir.len == 0)
        return fail("'%s' is not C, OpenCL C, LLVM IR, or an object that kilncc -c made", path);
    const char *unit = write_temp(driver, "unit.ir", ir.at, ir.len);
    add(driver, units, unit);
    return unit != NULL;
}

/* Only the linker knows which members of an archive are needed. */
static bool link_with_archives(struct driver *driver, struct kiln_strings *units) {
    const char *object = temp_path(driver, "linked.o");
    struct kiln_strings command = plugin_command(driver, false);
    add_default_linker(driver, &command);
    add(driver, &command, "-O2", "-Qunused-arguments");
    add_flags_for(driver, &command, driver->options.flags, false);
    add(driver, &command, "-r", "-nostdlib", "-o", object);
    kiln_each(input, driver->options.inputs)
        add_input(driver, &command, input);
    return run(driver, command, NULL) && extract_ir(driver, object, units);
}

static bool gather_ir(struct driver *driver, const char *output, struct kiln_strings *units) {
    kiln_each(input, driver->options.inputs)
        if (input.kind == INPUT_BINARY && kiln_ends_with(input.path, ".a"))
            return compile_opencl_inputs(driver) && link_with_archives(driver, units);
    bool gathered = true;
    kiln_each(input, driver->options.inputs) {
        if (input.kind == INPUT_IR)
            add(driver, units, input.path);
        else if (input.kind == INPUT_BINARY)
            gathered &= extract_ir(driver, input.path, units);
        else if (input.kind == INPUT_HEADER)
            gathered = fail("'%s' is a header; put '-x c' before it to compile its kernels", input.path);
        else
            gathered &= compile_to_ir(driver, input, output, units);
    }
    return gathered;
}

bool emit_device_code(struct driver *driver) {
    const struct options *options = &driver->options;
    const char *suffix = suffix_for(options->emit), *output = options->output;
    if (!suffix)
        return fail("unknown format '%s' for --emit; choose ptx, cubin, spirv, llvm or bundle",
                    options->emit);
    if (options->inputs.len == 0)
        return fail("no input files");
    if (!output) {
        const char *first = options->inputs.at[0].path;
        output = kiln_format(driver->arena, "%s.%s", strcmp(first, "-") == 0 ? "a" : stem_of(driver, first),
                             suffix);
        if (!spares_inputs(options, output))
            return false;
    }
    struct kiln_strings units = {0};
    if (gather_ir(driver, output, &units) &&
        run_device_compiler(driver, options->emit, units, output, output))
        return true;
    remove_output(output);
    return false;
}
