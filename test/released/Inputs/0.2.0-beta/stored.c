/* The source of this folder's objects, library and bundle. Like them, it never changes. */
#include <kiln/kiln.h>
#include <kiln/tensor.h>
#include <math.h>
#include <stdio.h>

enum { GROUP = 32, ITEMS = 2 * GROUP };

struct line {
    float slope;
    short offset;
};

KILN_CONSTANT int weights[2] = {1, 10};
KILN_GLOBAL int total = 7;

int stored_square(int x) {
    return x * x;
}

/* Reverses each group through static shared memory, then rotates it through dynamic shared memory. */
KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(GROUP, 1, 1) void shuffle(int *out, struct line line) {
    KILN_SHARED int tile[GROUP];
    int *reversed = kiln_dynamic_shared();
    int i = (int)kiln_global_id(0), own = (int)kiln_local_id(0);
    tile[own] = (int)rintf(line.slope * sqrtf((float)stored_square(i))) + line.offset;
    kiln_barrier();
    reversed[own] = tile[GROUP - 1 - own];
    kiln_barrier();
    out[i] = reversed[(own + 1) % GROUP] * weights[i % 2];
    int before = kiln_atomic_add(&total, i);
    if (i == 33)
        printf("item %d has %d, %s and %.1f\n", i, out[i], before >= 7 ? "a total" : "nothing", line.slope);
}

kiln_status stored_launch(kiln_stream *stream, int *out, int *sum) {
    kiln_variable_write(stream, &weights[1], &(int){100}, sizeof(int));
    kiln_launch(stream, KILN_RANGE(.global = {ITEMS}, .shared_bytes = GROUP * sizeof(int)), shuffle, out,
                (struct line){2, 5});
    return kiln_variable_read(stream, sum, &total, sizeof total);
}

static int cube(int x) {
    return x * stored_square(x);
}

kiln_tensor *stored_cubes(kiln_tensor *numbers) {
    return kiln_map(cube, numbers);
}

KILN_KERNEL void mark(int *out) {
    out[kiln_global_id(0)] = (int)(100 * kiln_work_dim() + kiln_global_size(0));
}

static int tallies[2], *chosen, increase;

KILN_KERNEL void tally(void) {
    kiln_atomic_add(chosen, increase);
    if (kiln_global_id(0) == 0)
        tallies[0] = -1;
}

int stored_tally(kiln_stream *stream, size_t items, int each) {
    chosen = &tallies[1];
    increase = each;
    kiln_launch(stream, KILN_RANGE(.global = {items}), tally);
    return kiln_stream_wait(stream) == KILN_OK ? tallies[0] + tallies[1] : 0;
}
