/* The parts of a kernel that are about a mesh: its tables of neighbours, and the Laplacian over them. */
#include "writer.h"

/* Whether the formula can learn a cell's number, or reach another cell by its number. */
static bool sees_numbers(const struct writer *writer) {
    for (size_t i = 1; i <= writer->tokens.count; i++) {
        const char *word = writer->tokens.at[i].text;
        enum keyword_kind kind = keyword_of(writer->pattern, word).kind;
        if (kind == KEY_ARRAY || kind == KEY_INDEX || is(word, "get_global_id"))
            return true;
    }
    return false;
}

static void write_opening(struct writer *writer, bool ready_tables) {
    FILE *out = writer->out;
    if (!ready_tables)
        fprintf(
            out,
            "\n// A slice is so many cells in a row. Their lists of neighbours are interleaved: first each "
            "one's\n// first neighbour, then each one's second, and so on.\nenum { SLICE = %d };\n",
            SLICE_CELLS);
    fputs("\n// This runs once for each cell of the mesh, all at the same time.\n", out);
    write_signature(writer, ready_tables ? (const char *[]){"const int *restrict neighbor_indices",
                                                            "const float *restrict neighbor_weights",
                                                            "const int max_neighbors", NULL}
                                         : (const char *[]){"const int *restrict neighbor_lists",
                                                            "const int *restrict slice_starts",
                                                            "const int *restrict neighbor_counts", NULL});
    fputs("    const int index_x = kiln_global_id(0);\n\n    // The old values\n", out);
    for (unsigned c = 0; c < writer->pattern->grid.chemicals; c++)
        fprintf(out, "    %1$s %2$s = %2$s_in[index_x];\n", writer->type, chemical_name(c));
}

static void write_each_laplacian(struct writer *writer, const char *before, const char *middle,
                                 const char *after) {
    for (size_t i = 0; i < writer->stencil_count; i++) {
        const char *name = chemical_name(writer->stencils[i].chemical);
        fprintf(writer->out, "%slaplacian_%s%s%s%s\n", before, name, middle, *after ? name : "", after);
    }
}

/* Each neighbour is weighed before it is added, as in Ready, since that decides the last bit. */
static void write_laplacians(struct writer *writer, bool ready_tables) {
    FILE *out = writer->out;
    fputs("\n    // The Laplacians: 4 times the amount by which the neighbours' mean exceeds the cell\n",
          out);
    write_each_laplacian(writer, text_of("    %s ", writer->type), " = 0;", "");
    fputs(ready_tables
              ? "    for (int i = index_x * max_neighbors; i < (index_x + 1) * max_neighbors; i++) {\n"
                "        const int neighbor = neighbor_indices[i];\n"
                "        const float weight = neighbor_weights[i];\n"
              : "    for (int i = 0, count = neighbor_counts[index_x]; i < count; i++) {\n"
                "        const int neighbor = neighbor_lists[slice_starts[index_x / SLICE] + i * SLICE "
                "+ index_x % SLICE];\n"
                "        const float weight = 1.0f / count;\n",
          out);
    write_each_laplacian(writer, "        ", " += ", "_in[neighbor] * weight;");
    fputs("    }\n", out);
    for (size_t i = 0; i < writer->stencil_count; i++)
        fprintf(out, "    laplacian_%1$s = 4 * (laplacian_%1$s - %1$s);\n",
                chemical_name(writer->stencils[i].chemical));
}

void write_mesh_kernel(struct writer *writer) {
    bool ready_tables = has_any_word(writer->tokens, READY_TABLES);
    writer->program->ignores_numbering = !sees_numbers(writer);
    write_opening(writer, ready_tables);
    if (writer->stencil_count)
        write_laplacians(writer, ready_tables);
    write_parameters(writer);
    write_update(writer, "index_x");
}
