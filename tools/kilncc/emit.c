/* --emit: device code alone. Each input becomes unoptimised IR, and kiln-device does the rest. */
#include "kilncc.h"

#include <errno.h>
#include <kiln/abi/targets.h>
#include <stdio.h>
#include <string.h>

#define AS_FORMAT(format, target, suffix) {#format, suffix},
static const struct {
    const char *name, *suffix;
} formats[] = {{"llvm", "ll"}, {"bundle", "kiln"}, KILN_FORMATS(AS_FORMAT)};

static const char *suffix_for(const char *format) {
    for (size_t i = 0; i < KILN_COUNT(formats); i++)
        if (strcmp(formats[i].name, format) == 0)
            return formats[i].suffix;
    return NULL;
}

struct gathering {
    const char *output;
    struct kiln_strings units;
    struct kiln_text rules; /* for -MD. Each run of clang would overwrite those of the one before. */
};

/* Returns the path of the object or the bitcode, or NULL. */
static const char *compile(struct driver *driver, struct gathering *gathering, struct input input,
                           bool to_object) {
    const struct options *options = &driver->options;
    const char *result = temp_path(driver, to_object ? "unit.o" : "unit.bc"),
               *rule = temp_path(driver, "rule");
    struct kiln_strings command = to_object ? plugin_command(driver, false) : clang_command(driver);
    /* The level decides only what clang writes for the optimiser, such as type-based alias information. */
    add(driver, &command, "-O2", "-Qunused-arguments");
    add_flags_for(driver, &command, options->flags, input.kind == INPUT_OPENCL);
    if (options->dependencies && !options->dependency_target)
        add(driver, &command, "-MQ", gathering->output);
    if (options->dependencies)
        add(driver, &command, "-MF", rule);
    if (!to_object)
        add(driver, &command, "-emit-llvm", "-Xclang", "-disable-llvm-passes");
    add(driver, &command, "-fno-lto", "-c", "-o", result);
    add_input(driver, &command, input);
    if (!run(driver, command, NULL))
        return NULL;
    kiln_read_file(driver->arena, rule, &gathering->rules); /* there is none without a preprocessor */
    return result;
}

static bool write_rules(struct driver *driver, const struct gathering *gathering) {
    const char *path = driver->options.dependency_file, *output = gathering->output;
    if (!gathering->rules.len)
        return true;
    if (!path)
        path = kiln_format(driver->arena, "%.*s%s.d", (int)(basename(output) - output), output,
                           stem_of(driver, output));
    if (strcmp(path, "-") == 0 ? fputs(gathering->rules.at, stdout) >= 0
                               : kiln_write_file(path, gathering->rules.at, gathering->rules.len))
        return true;
    return fail("cannot write '%s': %s", path, strerror(errno));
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
static bool link_with_archives(struct driver *driver, struct gathering *gathering) {
    const char *linked = temp_path(driver, "linked.o");
    struct kiln_strings command = clang_command(driver);
    add_default_linker(driver, &command);
    add(driver, &command, "-Qunused-arguments");
    add_flags_for(driver, &command, driver->options.flags, false);
    add(driver, &command, "-r", "-nostdlib", "-o", linked);
    bool compiled = true;
    kiln_each(input, driver->options.inputs) {
        const char *object =
            input.kind == INPUT_BINARY ? input.path : compile(driver, gathering, input, true);
        compiled &= object != NULL;
        add(driver, &command, object);
    }
    return compiled && run(driver, command, NULL) && extract_ir(driver, linked, &gathering->units);
}

static bool gather_ir(struct driver *driver, struct gathering *gathering) {
    kiln_each(input, driver->options.inputs)
        if (input.kind == INPUT_HEADER)
            return fail("'%s' is a header; put '-x c' before it to compile its kernels", input.path);
    kiln_each(input, driver->options.inputs)
        if (input.kind == INPUT_BINARY && kiln_ends_with(input.path, ".a"))
            return link_with_archives(driver, gathering);
    bool gathered = true;
    kiln_each(input, driver->options.inputs) {
        if (input.kind == INPUT_BINARY) {
            gathered &= extract_ir(driver, input.path, &gathering->units);
            continue;
        }
        const char *unit = input.kind == INPUT_IR ? input.path : compile(driver, gathering, input, false);
        gathered &= unit != NULL;
        add(driver, &gathering->units, unit);
    }
    return gathered;
}

bool emit_device_code(struct driver *driver) {
    const struct options *options = &driver->options;
    const char *suffix = suffix_for(options->emit), *output = options->output;
    if (!suffix)
        return fail("unknown format '%s' for --emit; choose " KILN_FORMATS_TEXT, options->emit);
    if (options->inputs.len == 0)
        return fail("no input files");
    if (!output) {
        const char *first = options->inputs.at[0].path;
        output = kiln_format(driver->arena, "%s.%s", strcmp(first, "-") == 0 ? "a" : stem_of(driver, first),
                             suffix);
        if (!spares_inputs(options, output))
            return false;
    }
    struct gathering gathering = {.output = output};
    if (gather_ir(driver, &gathering) && write_rules(driver, &gathering) &&
        run_device_compiler(driver, options->emit, gathering.units, output, output))
        return true;
    remove_output(output);
    return false;
}
