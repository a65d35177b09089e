/* The parts of a kernel that are about a grid: its size, its edges and its stencils. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "writer.h"

enum { LINE_WIDTH = 100 };

/* A stencil reads each cell where it adds it. Named beforehand, they would not all fit in registers. */
static const char *read_of(unsigned chemical, const int offset[3]) {
    if (!offset[0] && !offset[1] && !offset[2])
        return chemical_name(chemical);
    return text_of("AT(%s_in, %d, %d, %d)", chemical_name(chemical), offset[0], offset[1], offset[2]);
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
    fputs(writer->lanes == 1
              ? "\n// This runs once for each cell of an X by Y by Z grid, all at the same time.\n"
              : "\n// This runs once for each block of four cells along x, all at the same time; X counts "
                "blocks.\n"
                "// A comparison of such vectors gives -1 where it holds, and 0 elsewhere.\n",
          out);
    write_signature(writer, (const char *[]){NULL});
    fputs("    const int index_x = kiln_global_id(0), index_y = kiln_global_id(1), index_z = "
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

const char *write_grid_bounds(struct writer *writer) {
    const struct pattern *pattern = writer->pattern;
    if (pattern->grid.size[0] % pattern->block[0] && (writer->lanes > 1 || !pattern->wrap))
        fail("%s: this rule works on blocks of four cells, so the grid's width must be a multiple of 4, not "
             "%zu",
             pattern->path, pattern->grid.size[0]);
    write_sizes(writer);
    return write_boundary(writer);
}

void write_grid_cell(struct writer *writer) {
    write_values(writer);
    write_parameters(writer);
    write_stencils(writer);
    write_update(writer, "index_here");
}

void write_grid_kernel(struct writer *writer) {
    write_neighbour_access(writer, write_grid_bounds(writer));
    write_opening(writer);
    write_grid_cell(writer);
}
