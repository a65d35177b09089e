/* A grid's kernel for the host, which takes several steps in one pass. A cell's code is that of the plain kernel,
 * so the results are the same to the last bit; device/tiles.inc has the loops around it. */
#include <stdlib.h>

#include "writer.h"

EMBED_TEXT(tiles_text, "device/tiles.inc");

enum { LINE_BYTES = 64, PAGE_BYTES = 4096, LEAST_WIDTH = 2 * TILE_GROUP };
enum { CELLS_PER_THREAD = 8192 }; /* with fewer, a second thread saves less than it costs */

/* Other functions come from a library, whose last bit depends on how the compiler has vectorised the kernel. */
static const char exact_calls[] =
    "if else for while do switch case sizeof abs ceil clamp copysign fabs fdim floor "
    "fma fmax fmin max min rint round sign sqrt step trunc";

static bool suits_tiles(const struct writer *writer) {
    for (size_t i = 1; i <= writer->tokens.count; i++) {
        const struct token *token = &writer->tokens.at[i];
        if (keyword_of(writer->pattern, token->text).kind == KEY_ARRAY || is(token->text, "index_here") ||
            *token->text == '#' || is(token->text, "static") ||
            (token->kind == TOKEN_WORD && is(token[1].text, "(") && !is_one_of(token->text, exact_calls)))
            return false;
    }
    return writer->lanes == 1;
}

static void widen(size_t reach[3], const int offset[3]) {
    for (int d = 0; d < 3; d++)
        reach[d] = (size_t)abs(offset[d]) > reach[d] ? (size_t)abs(offset[d]) : reach[d];
}

static void find_reach(const struct writer *writer, size_t reach[3]) {
    for (size_t i = 0; i < writer->neighbour_count; i++)
        widen(reach, writer->neighbours[i].offset);
    for (size_t i = 0; i < writer->stencil_count; i++) {
        if (writer->stencils[i].kind != KEY_STENCIL)
            continue;
        struct terms terms = terms_of(writer->stencils[i].stencil, dimensions_of(&writer->pattern->grid),
                                      writer->pattern->accuracy);
        for (size_t t = 0; t < terms.count; t++)
            widen(reach, terms.at[t].offset);
    }
}

static size_t round_up(size_t number, size_t unit) {
    return (number + unit - 1) / unit * unit;
}

static struct tiling lay_out(const struct grid *grid, const size_t reach[3], size_t strips) {
    size_t axis = grid->size[2] > 1 ? 2 : 1, size = value_size(grid), line = LINE_BYTES / size;
    struct tiling plan = {.layers = grid->size[axis],
                          .rows = axis == 2 ? grid->size[1] : 1,
                          .reach = grid->size[axis] > 1 ? reach[axis] : 0,
                          .strips = strips,
                          .ghost_columns = reach[0],
                          .ghost_rows = axis == 2 ? reach[1] : 0,
                          .origin = round_up(reach[0] * strips, line),
                          .pitch = round_up(grid->size[0] + 2 * reach[0] * strips, line)};
    plan.layer = plan.pitch * (plan.rows + 2 * plan.ghost_rows);
    /* Were the arrays aligned alike, a cell's values would all compete for one set of the cache. */
    plan.array = round_up(plan.origin + plan.layer * plan.layers, PAGE_BYTES / size) + 5 * line;
    return plan;
}

/* Padding may add a half to the grid's memory. That also makes each strip wider than its ghosts. */
static bool is_lean(const struct tiling *tiling, const struct grid *grid) {
    return 2 * tiling->layer * tiling->layers <= 3 * cell_count(grid);
}

bool plan_tiles(const struct writer *writer, size_t threads, struct tiling *tiling) {
    const struct grid *grid = &writer->pattern->grid;
    if (grid->mesh || grid->size[0] < LEAST_WIDTH || !suits_tiles(writer))
        return false;
    size_t reach[3] = {0};
    find_reach(writer, reach);
    struct tiling plan = lay_out(grid, reach, TILE_GROUP);
    if (grid->size[0] % TILE_GROUP || !is_lean(&plan, grid))
        plan = lay_out(grid, reach, 1);
    size_t useful = cell_count(grid) / CELLS_PER_THREAD + 1;
    plan.threads = useful < threads ? useful : threads;
    /* Threads share out whole layers, and single steps keep more of them busy if there are few. */
    if (!is_lean(&plan, grid) || (plan.threads > 1 && plan.layers < 2 * plan.threads))
        return false;
    *tiling = plan;
    return true;
}

void write_tiled_kernel(struct writer *writer) {
    FILE *out = writer->out;
    const struct tiling *tiling = &writer->program->tiling;
    const struct grid *grid = &writer->pattern->grid;
    bool solid = grid->size[2] > 1;
    const char *into_row = write_grid_bounds(writer);
    fprintf(out,
            "#define AT(grid, east, north, up) \\\n"
            "    (grid + %zu * into_grid(%s) + %zu * (%s))[kiln_place + %zu * (east)]\n",
            tiling->layer, solid ? "index_z + (up), Z" : "index_y + (north), Y", tiling->pitch,
            solid ? text_of("%zu + index_y + (north)", tiling->ghost_rows) : "0", tiling->strips);
    fprintf(
        out,
        "__attribute__((always_inline)) static void step_cell(const %1$s *restrict kiln_in, %1$s *restrict "
        "kiln_out,\n    const int kiln_place, const int index_x, const int index_%2$c, const int index_%3$c) "
        "{\n",
        writer->type, solid ? 'y' : 'z', solid ? 'z' : 'y');
    for (unsigned c = 0; c < grid->chemicals; c++)
        fprintf(out, "    const %1$s *%2$s_in = kiln_in + %3$zu;\n    %1$s *%2$s_out = kiln_out + %3$zu;\n",
                writer->type, chemical_name(c), c * tiling->array);
    fprintf(out, "    const long index_here = %zuL * index_%c + %zuL * (%zu + index_%c) + kiln_place;\n",
            tiling->layer, solid ? 'z' : 'y', tiling->pitch, tiling->ghost_rows, solid ? 'y' : 'z');
    write_grid_cell(writer);
    /* These come last, where they cannot clash with the formula's names. */
    fprintf(
        out,
        "typedef %s real;\n#define INTO_ROW %s\n"
        "enum { GROUP = %d, CHEMICALS = %u, LAYERS = %zu, ROWS = %zu, REACH = %zu, GHOST_COLUMNS = %zu,\n"
        "       GHOST_ROWS = %zu, PITCH = %zu, LAYER = %zu, ARRAY = %zu, ORIGIN = %zu, STRIPS = %zu };\n%s",
        writer->type, into_row, TILE_GROUP, grid->chemicals, tiling->layers, tiling->rows, tiling->reach,
        tiling->ghost_columns, tiling->ghost_rows, tiling->pitch, tiling->layer, tiling->array,
        tiling->origin, tiling->strips, tiles_text);
}
