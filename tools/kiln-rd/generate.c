/* Write a formula as a Kiln C kernel. It is both what runs and what "convert" saves, so it is written to be
 * read. Of the file's text only the formula gets in, and a parameter's name only if the formula has it. */
#include <ctype.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "writer.h"

#define INTEGER_LIMITS                                                                                      \
    "CHAR_BIT CHAR_MIN CHAR_MAX SCHAR_MIN SCHAR_MAX UCHAR_MAX SHRT_MIN SHRT_MAX USHRT_MAX INT_MIN INT_MAX " \
    "UINT_MAX LONG_MIN LONG_MAX ULONG_MAX"

const char *step_kernel_name(const struct grid *grid, size_t lanes) {
    return text_of("step_%s%s%s", grid->mesh ? "mesh_" : "", grid->is_double ? "double" : "float",
                   lanes > 1 ? "4" : "");
}

static bool is_new(struct writer *writer, const char *name) {
    return *(const char **)tsearch(name, &writer->names, (int (*)(const void *, const void *))strcmp) == name;
}

const char *gradient_name(unsigned axis, unsigned chemical) {
    return text_of("%c_gradient_%s", 'x' + axis, chemical_name(chemical));
}

/* Notes a keyword, after those that it is made from. */
static void need(struct writer *writer, const char *word) {
    struct keyword keyword = keyword_of(writer->pattern, word);
    if (keyword.kind < KEY_NEIGHBOUR || keyword.kind > KEY_GRADIENT_SQUARED ||
        !is_new(writer, text_of("%s", word)))
        return;
    if (keyword.kind == KEY_NEIGHBOUR) {
        APPEND(writer->neighbours, writer->neighbour_count, keyword);
        return;
    }
    for (unsigned d = 0; keyword.kind == KEY_GRADIENT_SQUARED && d < dimensions_of(&writer->pattern->grid);
         d++)
        need(writer, gradient_name(d, keyword.chemical));
    APPEND(writer->stencils, writer->stencil_count, keyword);
}

static bool uses_prefix(struct tokens tokens, const char *prefix) {
    for (size_t i = 1; i <= tokens.count; i++)
        if (starts_with(tokens.at[i].text, prefix))
            return true;
    return false;
}

static void write_preamble(struct writer *writer) {
    FILE *out = writer->out;
    const char *name = attribute(writer->pattern->rule, "name");
    fputs("// One step of the rule \"", out);
    for (int i = 0; name && name[i] && i < 60; i++)
        fputc(isalnum((unsigned char)name[i]) || strchr(" -+.,()", name[i]) ? name[i] : '_', out);
    const struct grid *grid = &writer->pattern->grid;
    fprintf(
        out,
        "\", for a %s. Edit it, then run it with\n//   kiln-rd run PATTERN.%s --kernel THIS_FILE.c --steps "
        "1000 -o out.png\n",
        grid->mesh ? "mesh" : text_of("%u-D grid", dimensions_of(grid)), grid->mesh ? "vtu" : "vti");
    fputs("#include <kiln/builtins.h>\n#include <kiln/kernel.h>\n", out);
    if (uses_prefix(writer->tokens, "FLT_") || uses_prefix(writer->tokens, "DBL_"))
        fputs("#include <float.h>\n", out);
    if (has_any_word(writer->tokens, INTEGER_LIMITS))
        fputs("#include <limits.h>\n", out);
    if (has_any_word(writer->tokens, "bool true false"))
        fputs("#include <stdbool.h>\n", out);
}

void write_signature(struct writer *writer, const char *const *more) {
    FILE *out = writer->out;
    const struct grid *grid = &writer->pattern->grid;
    fputs("// It reads each chemical's old values and writes its new ones. Keep its name and parameters.\n",
          out);
    int indent = fprintf(out, "KILN_KERNEL void %s(", step_kernel_name(grid, writer->lanes));
    for (unsigned i = 0; i < 2 * grid->chemicals; i++) {
        bool input = i < grid->chemicals;
        fprintf(out, "%s%s%s *restrict %s_%s", i ? text_of(",\n%*s", indent, "") : "", input ? "const " : "",
                writer->type, chemical_name(i % grid->chemicals), input ? "in" : "out");
    }
    for (; *more; more++)
        fprintf(out, ",\n%*s%s", indent, "", *more);
    fputs(") {\n", out);
}

/* Ready hands a formula each parameter as a float, printed with eight decimal places, or six for a mesh. */
static const char *literal_of(const struct writer *writer, const struct parameter *parameter) {
    bool single = !writer->pattern->grid.is_double, mesh = writer->pattern->grid.mesh;
    double value = writer->pattern->kind == RULE_INBUILT
                       ? parameter->value
                       : strtod(text_of("%.*f", mesh ? 6 : 8, parameter->value), NULL);
    if (value == 0 && parameter->value != 0)
        warn("the parameter '%s' is %g, which becomes 0: as in Ready, only %s decimal places count",
             parameter->name, parameter->value, mesh ? "six" : "eight");
    char *text = text_of("%.17g", value);
    for (int digits = 1; digits < 17; digits++) {
        char *shorter = text_of("%.*f", digits, value);
        if (single ? strtof(shorter, NULL) == (float)value : strtod(shorter, NULL) == value) {
            text = shorter;
            break;
        }
    }
    return text_of("%s%s", text, single ? "f" : "");
}

static bool uses_spacing(const struct writer *writer) {
    bool used = false;
    for (size_t i = 0; i < writer->stencil_count; i++)
        used |= writer->stencils[i].stencil && writer->stencils[i].stencil->power;
    return used && !writer->pattern->grid.mesh;
}

static void check_parameter_name(const struct writer *writer, const struct parameter *parameter) {
    static const char taken[] = "auto break case char const continue default do double else enum extern "
                                "float for goto if inline int long register restrict return short signed "
                                "sizeof static struct switch typedef union unsigned void volatile while "
                                "bool true false float4 double4 NAN INFINITY NULL MAXFLOAT "
                                "M_E M_LN2 M_LN10 M_LOG2E M_LOG10E M_SQRT2 M_SQRT1_2";
    const char *name = parameter->name;
    if (keyword_of(writer->pattern, name).kind || is_one_of(name, taken) || starts_with(name, "M_PI"))
        fail("%s: a parameter cannot be named '%s', which already means something in a formula",
             writer->pattern->path, name);
}

void write_parameters(struct writer *writer) {
    const struct pattern *pattern = writer->pattern;
    fputs("\n    // The parameters\n", writer->out);
    for (size_t i = 0; i < pattern->parameter_count; i++) {
        const struct parameter *parameter = &pattern->parameters[i];
        if (!has_word(writer->tokens, parameter->name) && !is(parameter->name, "timestep") &&
            !(is(parameter->name, "dx") && uses_spacing(writer)))
            continue;
        check_parameter_name(writer, parameter);
        fprintf(writer->out, "    const %s %s = %s;\n", writer->type, name_in_c(parameter->name),
                literal_of(writer, parameter));
    }
    if (!find_parameter(pattern, "dx") && has_word(writer->tokens, "dx") && writer->stencil_count &&
        !pattern->grid.mesh)
        fprintf(writer->out, "    const %s dx = 1;\n", writer->type);
}

void write_update(struct writer *writer, const char *index) {
    unsigned chemicals = writer->pattern->grid.chemicals;
    fputs("\n    // The formula: how fast each chemical changes\n", writer->out);
    for (unsigned c = 0; c < chemicals; c++)
        fprintf(writer->out, "    %s delta_%s = 0;\n", writer->type, chemical_name(c));
    write_formula(writer->out, writer->pattern, writer->tokens, writer->type, writer->program);
    fputs("\n    // One step forward in time\n", writer->out);
    for (unsigned c = 0; c < chemicals; c++)
        fprintf(writer->out, "    %1$s_out[%2$s] = %1$s + timestep * delta_%1$s;\n", chemical_name(c), index);
    fputs("}\n", writer->out);
}

static struct program formula_program(const struct pattern *pattern, struct tokens tokens, size_t threads) {
    const struct grid *grid = &pattern->grid;
    if (!find_parameter(pattern, "timestep"))
        fail("%s: the rule has no 'timestep' parameter; add one, or give --set timestep=VALUE",
             pattern->path);
    struct writer writer = {
        .pattern = pattern, .tokens = tokens, .scalar = grid->is_double ? "double" : "float"};
    writer.lanes = pattern->block[0] > 1 && depends_on_lanes(pattern, tokens) ? 4 : 1;
    writer.type = text_of("%s%s", writer.scalar, writer.lanes > 1 ? "4" : "");
    for (size_t i = 1; i <= tokens.count; i++)
        need(&writer, tokens.at[i].text);

    struct program program = {.kernel = step_kernel_name(grid, writer.lanes), .block = {writer.lanes, 1, 1}};
    writer.program = &program;
    size_t size;
    if (!(writer.out = open_memstream(&program.text, &size)))
        fail("out of memory");
    write_preamble(&writer);
    write_literal_macros(writer.out, pattern, tokens, writer.type);
    if (threads && plan_tiles(&writer, threads, &program.tiling)) {
        program.kernel = "step_tiles";
        write_tiled_kernel(&writer);
    } else {
        (grid->mesh ? write_mesh_kernel : write_grid_kernel)(&writer);
    }
    fclose(writer.out);
    return program;
}

struct program generate_program(const struct pattern *pattern, size_t threads) {
    struct tokens tokens = split_tokens(&pattern->code);
    vet(pattern, tokens);
    if (pattern->kind != RULE_KERNEL)
        return formula_program(pattern, tokens, threads);

    struct program program = {.text = text_of("%s", pattern->code.text), .kernel = "rd_compute"};
    for (int d = 0; d < 3; d++) {
        program.block[d] = pattern->block[d];
        size_t spare = pattern->grid.size[d] % pattern->block[d];
        if (spare && pattern->grid.size[d] > pattern->block[d])
            warn(
                "the kernel works on blocks of %zu cells along %c, so as in Ready it leaves out the last %zu",
                pattern->block[d], 'x' + d, spare);
        else if (spare)
            fail("%s: the kernel works on blocks of %zu cells along %c, which do not fit a grid of %zu",
                 pattern->path, pattern->block[d], 'x' + d, pattern->grid.size[d]);
    }
    APPEND(program.origins, program.origin_count, (struct origin){.len = strlen(program.text)});
    return program;
}
