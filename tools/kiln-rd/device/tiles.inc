/* Several steps of a grid in one pass over its memory. generate_tiles.c puts the sizes and step_cell before this.
 *
 * A layer is a row of a 2-D grid or a plane of a 3-D one. Each group takes a band of layers. It cannot know its
 * neighbours' new values, so each step covers REACH layers fewer at both ends: a trapezoid in space and time. A
 * second launch fills the gaps between those. Steps alternate between the two copies of the grid, and no cell
 * is computed twice.
 *
 *   step 3   gg.......gggg.......gg
 *   step 2   g.........gg.........g      . first launch
 *   step 1   ......................      g second launch
 *
 * Within a trapezoid, each step follows REACH layers behind the one before, while those are in the cache.
 *
 * Ghost cells lie around each layer, and hold what a read beyond its edge should give. A vector that is read one
 * cell off its alignment costs twice as much, so where the width allows, a row is cut into as many strips as a
 * group has work-items, and those are interleaved. A cell's neighbour along x is then a whole vector away:
 *
 *   ghosts   0 4 8 12 | 1 5 9 13 | 2 6 10 14 | 3 7 11 15   ghosts      16 cells in 4 strips
 */

static int wrapped(int layer) {
    return layer < 0 ? layer + LAYERS : layer;
}

static int place_of(int x) {
    return x % (X / STRIPS) * STRIPS + x / (X / STRIPS);
}

static real *row_at(real *grid, long chemical, int layer, int row) {
    return grid + chemical * ARRAY + ORIGIN + (long)LAYER * wrapped(layer) + (long)PITCH * (GHOST_ROWS + row);
}

/* With one strip, each work-item takes rows of its own. */
static void fill_row_ends(real *grid, int first, int last) {
    for (int i = kiln_local_id(0); i < (last - first) * ROWS; i += GROUP)
        for (int c = 0; c < CHEMICALS; c++)
            for (int x = 1; x <= GHOST_COLUMNS; x++) {
                real *row = row_at(grid, c, first + i / ROWS, i % ROWS);
                row[-x] = row[INTO_ROW(-x, X)];
                row[X - 1 + x] = row[INTO_ROW(X - 1 + x, X)];
            }
}

/* With many, each takes a strip. What lies beyond its ends is in the strips beside it. */
static void fill_strip_ends(real *row) {
    long strip = kiln_local_id(0);
    for (int x = 1; x <= GHOST_COLUMNS; x++) {
        real west = row[X - x * STRIPS + strip - 1], west_edge = row[place_of(INTO_ROW(-x, X))];
        real east = row[(x - 1) * STRIPS + strip + 1], east_edge = row[place_of(INTO_ROW(X - 1 + x, X))];
        row[-x * STRIPS + strip] = strip == 0 ? west_edge : west;
        row[X + (x - 1) * STRIPS + strip] = strip == STRIPS - 1 ? east_edge : east;
    }
}

static void fill_ghost_columns(real *grid, int first, int last) {
    if (STRIPS == 1)
        fill_row_ends(grid, first, last);
    for (int layer = first; STRIPS > 1 && layer < last; layer++)
        for (int c = 0; c < CHEMICALS; c++)
            for (int row = 0; row < ROWS; row++)
                fill_strip_ends(row_at(grid, c, layer, row));
}

static void fill_ghost_row(real *grid, int chemical, int layer, int y) {
    enum { BEFORE = GHOST_COLUMNS * STRIPS, LENGTH = X + 2 * BEFORE };
    real *to = row_at(grid, chemical, layer, y) - BEFORE,
         *from = row_at(grid, chemical, layer, into_grid(y, ROWS)) - BEFORE;
    for (int x = 0; x < LENGTH; x += GROUP)
        if (LENGTH % GROUP == 0 || x + (int)kiln_local_id(0) < LENGTH)
            to[x + kiln_local_id(0)] = from[x + kiln_local_id(0)];
}

static void fill_ghosts(real *grid, int first, int last) {
    kiln_barrier();
    fill_ghost_columns(grid, first, last);
    kiln_barrier();
    if (GHOST_ROWS == 0)
        return;
    for (int layer = first; layer < last; layer++)
        for (int c = 0; c < CHEMICALS; c++)
            for (int y = 1; y <= GHOST_ROWS; y++) {
                fill_ghost_row(grid, c, layer, -y);
                fill_ghost_row(grid, c, layer, ROWS - 1 + y);
            }
    kiln_barrier();
}

static void step_layers(const real *from, real *to, int first, int last) {
    int own = kiln_local_id(0);
    for (int layer = first; layer < last; layer++)
        for (int row = 0; row < ROWS; row++)
#pragma nounroll
            for (int place = 0; place < X; place += GROUP)
                if (X % GROUP == 0 || place + own < X)
                    step_cell(from + ORIGIN, to + ORIGIN, place + own,
                              STRIPS == 1 ? place + own : own * (X / STRIPS) + place / STRIPS, row,
                              wrapped(layer));
}

static int band_start(int band) {
    return (long)band * LAYERS / (int)kiln_num_groups(0);
}

KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(GROUP, 1, 1) void start_tiles(real *grid) {
    fill_ghosts(grid, band_start(kiln_group_id(0)), band_start(kiln_group_id(0) + 1));
}

/* A band must have at least 2 * REACH * steps layers, unless steps is 1. The front moves by `stride` layers. */
KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(GROUP, 1, 1) void step_tiles(real *even, real *odd, int steps,
                                                                   int stride, int in_gaps) {
    int start = band_start(kiln_group_id(0)), end = in_gaps ? start : band_start(kiln_group_id(0) + 1);
    int narrowing = in_gaps ? -REACH : REACH;
    for (int front = start; front < end + (REACH - narrowing) * (steps - 1); front += stride)
        for (int step = 0; step < steps; step++) {
            int first = max(front - REACH * step, start + narrowing * step),
                last = min(front - REACH * step + stride, end - narrowing * step);
            if (first >= last)
                continue;
            step_layers(step % 2 ? odd : even, step % 2 ? even : odd, first, last);
            fill_ghosts(step % 2 ? even : odd, first, last);
        }
}
