/* Write a formula as a Kiln C kernel. It is both what runs and what "convert" saves, so it is written to be
 * read. Of the file's text only the formula gets in, and a parameter's name only if the formula has it. */
#include <ctype.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "formula.h"

enum { LINE_WIDTH = 100 };

struct writer {
    FILE *out;
    const struct pattern *pattern;
    struct tokens tokens;
    const char *scalar, *type; /* "float", and "float" or "float4" */
    size_t lanes;

    /* What the formula needs, each once, and a search tree of their names. */
    struct keyword *neighbours, *stencils;
    size_t neighbour_count, stencil_count;
    void *names;
};

const char *step_kernel_name(const struct grid *grid, size_t lanes) {
    return text_of("step_%s%s", grid->is_double ? "double" : "float", lanes > 1 ? "4" : "");
}

static bool is_new(struct writer *writer, const char *name) {
    return *(const char **)tsearch(name, &writer->names, (int (*)(const void *, const void *))strcmp) == name;
}

/* A stencil reads each cell where it adds it. Named beforehand, they would not all fit in registers. */
static const char *read_of(unsigned chemical, const int offset[3]) {
    if (!offset[0] && !offset[1] && !offset[2])
        return chemical_name(chemical);
    return text_of("AT(%s_in, %d, %d, %d)", chemical_name(chemical), offset[0], offset[1], offset[2]);
}

static const char *gradient_name(unsigned axis, unsigned chemical) {
    return text_of("%c_gradient_%s", 'x' + axis, chemical_name(chemical));
}

/* Notes a keyword, after those that it is made from. */
static void need(struct writer *writer, const char *word) {
    struct keyword keyword = find_keyword(word, writer->pattern->grid.chemicals);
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
    fprintf(out,
            "\", for a %u-D grid. Edit it, then run it with\n//   kiln-rd run PATTERN.vti --kernel "
            "THIS_FILE.c --steps 1000 -o out.png\n",
            dimensions_of(&writer->pattern->grid));
    fputs("#include <kiln/builtins.h>\n#include <kiln/kernel.h>\n", out);
    if (uses_prefix(writer->tokens, "FLT_") || uses_prefix(writer->tokens, "DBL_"))
        fputs("#include <float.h>\n", out);
    if (uses_prefix(writer->tokens, "INT_") || uses_prefix(writer->tokens, "UINT_"))
        fputs("#include <limits.h>\n", out);
    if (has_word(writer->tokens, "bool") || has_word(writer->tokens, "true") ||
        has_word(writer->tokens, "false"))
        fputs("#include <stdbool.h>\n", out);
}

/* Constant sizes let the compiler fold most of the neighbours' addresses, which doubles the speed. */
static void write_sizes(struct writer *writer) {
    const size_t *size = writer->pattern->grid.size;
    fprintf(writer->out,
            "\n// The grid's size. kiln-rd defines these for the pattern that it runs.\n"
            "#ifndef GRID_WIDTH\n#define GRID_WIDTH %zu\n#define GRID_HEIGHT %zu\n"
            "#define GRID_DEPTH %zu\n#endif\n"
            "enum { X = GRID_WIDTH%s, Y = GRID_HEIGHT, Z = GRID_DEPTH };\n",
            size[0], size[1], size[2], writer->lanes > 1 ? " / 4" : "");
}

/* Returns the name of the function that brings a column into the grid. */
static const char *write_boundary(struct writer *writer) {
    if (writer->pattern->wrap) {
        fputs("\n// The grid wraps around: a step off one edge comes in at the other.\n"
              "static int into_grid(int i, int size) {\n"
              "    return (i % size + size) % size;\n"
              "}\n",
              writer->out);
        return "into_grid";
    }
    fputs("\n// Beyond an edge of the grid, the nearest cell stands in.\n"
          "static int into_grid(int i, int size) {\n"
          "    return clamp(i, 0, size - 1);\n"
          "}\n",
          writer->out);
    if (writer->pattern->block[0] == 1)
        return "into_grid";
    fputs("\n// Along x, Ready repeats the nearest block of four cells instead: column -1 is column 3.\n"
          "// For an edge that nothing flows through, return into_grid(i, size) here.\n"
          "static int into_blocks(int i, int size) {\n"
          "    return i < 0 ? i & 3 : i >= size ? size - 4 + (i & 3) : i;\n"
          "}\n",
          writer->out);
    return "into_blocks";
}

static void write_neighbour_access(struct writer *writer, const char *inside_x) {
    fprintf(writer->out,
            "\n// The cell that lies `east` from column x of a row. For a near one, it is faster to read "
            "past the\n"
            "// row's end, where there is a margin, and then to swap in the right value.\n"
            "static %1$s cell_at(const %1$s *row, int x, int east) {\n"
            "    if (abs(east) > %3$d)\n"
            "        return row[%2$s(x + east, GRID_WIDTH)];\n"
            "    %1$s value = row[x + east];\n"
            "    for (int i = 1; i <= abs(east); i++) {\n"
            "        int beyond = east < 0 ? -i : GRID_WIDTH - 1 + i;\n"
            "        %1$s stand_in = row[%2$s(beyond, GRID_WIDTH)];\n"
            "        value = x + east == beyond ? stand_in : value;\n"
            "    }\n"
            "    return value;\n"
            "}\n",
            writer->scalar, inside_x, MARGIN_CELLS);
    if (writer->lanes > 1)
        fprintf(writer->out,
                "\nstatic %2$s block_at(const %2$s *row, int x, int east) {\n"
                "    %2$s block;\n"
                "    for (int i = 0; i < 4; i++)\n"
                "        block[i] = cell_at((const %1$s *)row, 4 * x + i, east);\n"
                "    return block;\n"
                "}\n",
                writer->scalar, writer->type);
    fprintf(writer->out,
            "\n// A chemical's old value, some cells to the east, north and up from here.\n"
            "#define AT(grid, east, north, up) \\\n"
            "    %s(grid + X * (Y * into_grid(index_z + (up), Z) + into_grid(index_y + (north), Y)), "
            "index_x, east)\n",
            writer->lanes > 1 ? "block_at" : "cell_at");
}

static void write_opening(struct writer *writer) {
    FILE *out = writer->out;
    const struct grid *grid = &writer->pattern->grid;
    fputs(writer->lanes == 1
              ? "\n// This runs once for each cell of an X by Y by Z grid, all at the same time.\n"
              : "\n// This runs once for each block of four cells along x, all at the same time; X counts "
                "blocks.\n"
                "// A comparison of such vectors gives -1 where it holds, and 0 elsewhere.\n",
          out);
    fputs("// It reads each chemical's old values and writes its new ones. Keep its name and parameters.\n",
          out);
    int indent = fprintf(out, "KILN_KERNEL void %s(", step_kernel_name(grid, writer->lanes));
    for (unsigned i = 0; i < 2 * grid->chemicals; i++) {
        bool input = i < grid->chemicals;
        fprintf(out, "%s%s%s *restrict %s_%s", i ? text_of(",\n%*s", indent, "") : "", input ? "const " : "",
                writer->type, chemical_name(i % grid->chemicals), input ? "in" : "out");
    }
    fputs(") {\n"
          "    const int index_x = kiln_global_id(0), index_y = kiln_global_id(1), index_z = "
          "kiln_global_id(2);\n"
          "    if (index_x >= X || index_y >= Y || index_z >= Z)\n        return;\n"
          "    const int index_here = X * (Y * index_z + index_y) + index_x;\n",
          out);
}

static void write_values(struct writer *writer) {
    FILE *out = writer->out;
    const char *type = writer->type;
    fputs("\n    // The old values\n", out);
    for (unsigned c = 0; c < writer->pattern->grid.chemicals; c++)
        fprintf(out, "    %s %s = %s_in[index_here];\n", type, chemical_name(c), chemical_name(c));
    for (size_t i = 0; i < writer->neighbour_count; i++) {
        const struct keyword *n = &writer->neighbours[i];
        fprintf(out, "    const %s %s = %s;\n", type, neighbour_name(n->chemical, n->offset),
                read_of(n->chemical, n->offset));
    }
    for (int axis = 'x'; axis <= 'z'; axis++) {
        if (!has_word(writer->tokens, text_of("%c_pos", axis)))
            continue;
        if (axis == 'x' && writer->lanes > 1)
            fprintf(out, "    const %s x_pos = (4 * index_x + (%s){0, 1, 2, 3}) / (4 * X);\n", type, type);
        else
            fprintf(out, "    const %s %c_pos = (%s)index_%c / %c;\n", type, axis, writer->scalar, axis,
                    toupper(axis));
    }
}

/* Ready hands a formula each parameter as a float, printed with eight decimal places. */
static const char *literal_of(const struct writer *writer, const struct parameter *parameter) {
    bool single = !writer->pattern->grid.is_double;
    double value = writer->pattern->kind == RULE_INBUILT ? parameter->value
                                                         : strtod(text_of("%.8f", parameter->value), NULL);
    if (value == 0 && parameter->value != 0)
        warn("the parameter '%s' is %g, which becomes 0: as in Ready, only eight decimal places count",
             parameter->name, parameter->value);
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
    return used;
}

static void check_parameter_name(const struct writer *writer, const struct parameter *parameter) {
    static const char taken[] =
        "auto break case char const continue default do double else enum extern "
        "float for goto if inline int long register restrict return short signed "
        "sizeof static struct switch typedef union unsigned void volatile while "
        "linux unix typeof bool true false float4 double4 NAN INFINITY NULL MAXFLOAT "
        "GRID_WIDTH GRID_HEIGHT GRID_DEPTH M_E M_LN2 M_LN10 M_LOG2E M_LOG10E M_SQRT2 M_SQRT1_2 "
        "cell_at block_at into_grid";
    const char *name = parameter->name;
    if (find_keyword(name, writer->pattern->grid.chemicals).kind || is_one_of(name, taken) ||
        starts_with(name, "M_PI"))
        fail("%s: a parameter cannot be named '%s', which already means something in a formula",
             writer->pattern->path, name);
}

static void write_parameters(struct writer *writer) {
    const struct pattern *pattern = writer->pattern;
    fputs("\n    // The parameters\n", writer->out);
    for (size_t i = 0; i < pattern->parameter_count; i++) {
        const struct parameter *parameter = &pattern->parameters[i];
        if (!has_word(writer->tokens, parameter->name) && !is(parameter->name, "timestep") &&
            !(is(parameter->name, "dx") && uses_spacing(writer)))
            continue;
        check_parameter_name(writer, parameter);
        fprintf(writer->out, "    const %s %s = %s;\n", writer->type, parameter->name,
                literal_of(writer, parameter));
    }
    if (!find_parameter(pattern, "dx") && has_word(writer->tokens, "dx") && writer->stencil_count)
        fprintf(writer->out, "    const %s dx = 1;\n", writer->type);
}

/* Adds a piece to a long expression, on a new line if this one is full. */
static void write_piece(FILE *out, int *column, const char *piece) {
    if (*column + (int)strlen(piece) > LINE_WIDTH)
        *column = fprintf(out, "\n       ") - 1;
    *column += fprintf(out, "%s", piece);
}

/* Cells of one weight are summed first, and that order decides the last bit. */
static void write_stencil(struct writer *writer, const struct keyword *keyword) {
    struct terms terms =
        terms_of(keyword->stencil, dimensions_of(&writer->pattern->grid), writer->pattern->accuracy);
    unsigned power = find_parameter(writer->pattern, "dx") ? keyword->stencil->power : 0;
    bool divided = terms.divisor != 1 || power;
    int column = fprintf(writer->out, "    const %s %s_%s = %s", writer->type, keyword->stencil->name,
                         chemical_name(keyword->chemical), divided ? "(" : "");
    for (size_t i = 0; i < terms.count; i++) {
        int weight = terms.at[i].weight;
        bool first = weight == 1 || i == 0 || terms.at[i - 1].weight != weight;
        bool last = weight == 1 || i + 1 == terms.count || terms.at[i + 1].weight != weight;
        const char *sign = !first || weight > 0 ? (i ? " + " : "") : (i ? " - " : "-");
        const char *factor = first && abs(weight) != 1 ? text_of("%d * ", abs(weight)) : "";
        write_piece(writer->out, &column,
                    text_of("%s%s%s%s%s", sign, factor, first && !last ? "(" : "",
                            read_of(keyword->chemical, terms.at[i].offset), last && !first ? ")" : ""));
    }
    const char *divisor = text_of("%d", terms.divisor);
    for (unsigned p = 0; p < power; p++)
        divisor = text_of("%s * dx", divisor);
    if (divided) {
        column += fprintf(writer->out, ")");
        write_piece(writer->out, &column, text_of(power ? " / (%s)" : " / %s", divisor));
    }
    fputs(";\n", writer->out);
}

static void write_stencils(struct writer *writer) {
    if (writer->stencil_count)
        fputs("\n    // The stencils: weighted sums of the old values\n", writer->out);
    for (size_t i = 0; i < writer->stencil_count; i++) {
        const struct keyword *keyword = &writer->stencils[i];
        if (keyword->kind == KEY_STENCIL) {
            write_stencil(writer, keyword);
            continue;
        }
        fprintf(writer->out, "    const %s gradient_mag_squared_%s =", writer->type,
                chemical_name(keyword->chemical));
        for (unsigned d = 0; d < dimensions_of(&writer->pattern->grid); d++)
            fprintf(writer->out, "%s %s * %s", d ? " +" : "", gradient_name(d, keyword->chemical),
                    gradient_name(d, keyword->chemical));
        fputs(";\n", writer->out);
    }
}

static void write_update(struct writer *writer, struct program *program) {
    unsigned chemicals = writer->pattern->grid.chemicals;
    fputs("\n    // The formula: how fast each chemical changes\n", writer->out);
    for (unsigned c = 0; c < chemicals; c++)
        fprintf(writer->out, "    %s delta_%s = 0;\n", writer->type, chemical_name(c));
    write_formula(writer->out, writer->pattern, writer->tokens, writer->type, program);
    fputs("\n    // One step forward in time\n", writer->out);
    for (unsigned c = 0; c < chemicals; c++)
        fprintf(writer->out, "    %1$s_out[index_here] = %1$s + timestep * delta_%1$s;\n", chemical_name(c));
    fputs("}\n", writer->out);
}

static struct program formula_program(const struct pattern *pattern, struct tokens tokens) {
    const struct grid *grid = &pattern->grid;
    if (!find_parameter(pattern, "timestep"))
        fail("%s: the rule has no 'timestep' parameter; add one, or give --set timestep=VALUE",
             pattern->path);
    struct writer writer = {
        .pattern = pattern, .tokens = tokens, .scalar = grid->is_double ? "double" : "float"};
    writer.lanes = pattern->block[0] > 1 && depends_on_lanes(pattern, tokens) ? 4 : 1;
    writer.type = text_of("%s%s", writer.scalar, writer.lanes > 1 ? "4" : "");
    if (grid->size[0] % pattern->block[0] && (writer.lanes > 1 || !pattern->wrap))
        fail("%s: this rule works on blocks of four cells, so the grid's width must be a multiple of 4, not "
             "%zu",
             pattern->path, grid->size[0]);
    for (size_t i = 1; i <= tokens.count; i++)
        need(&writer, tokens.at[i].text);

    struct program program = {.kernel = step_kernel_name(grid, writer.lanes), .block = {writer.lanes, 1, 1}};
    size_t size;
    if (!(writer.out = open_memstream(&program.text, &size)))
        fail("out of memory");
    write_preamble(&writer);
    write_sizes(&writer);
    write_neighbour_access(&writer, write_boundary(&writer));
    write_opening(&writer);
    write_values(&writer);
    write_parameters(&writer);
    write_stencils(&writer);
    write_update(&writer, &program);
    fclose(writer.out);
    return program;
}

struct program generate_program(const struct pattern *pattern) {
    struct tokens tokens = split_tokens(&pattern->code);
    vet(pattern, tokens);
    if (pattern->kind != RULE_KERNEL)
        return formula_program(pattern, tokens);

    struct program program = {.text = text_of("%s", pattern->code.text), .kernel = "rd_compute"};
    for (int d = 0; d < 3; d++) {
        program.block[d] = pattern->block[d];
        if (pattern->grid.size[d] % pattern->block[d])
            fail("%s: the kernel works on blocks of %zu cells along %c, which do not fit a grid of %zu",
                 pattern->path, pattern->block[d], 'x' + d, pattern->grid.size[d]);
    }
    APPEND(program.origins, program.origin_count, (struct origin){.len = strlen(program.text)});
    return program;
}
