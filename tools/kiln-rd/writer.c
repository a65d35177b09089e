/* The parts that the kernels for grids, tiles and meshes have in common. */
#include "writer.h"

#include <stdlib.h>

const char *step_kernel_name(const struct grid *grid, size_t lanes) {
    return text_of("step_%s%s%s", grid->mesh ? "mesh_" : "", grid->is_double ? "double" : "float",
                   lanes > 1 ? "4" : "");
}

const char *gradient_name(unsigned axis, unsigned chemical) {
    return text_of("%c_gradient_%s", 'x' + axis, chemical_name(chemical));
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
