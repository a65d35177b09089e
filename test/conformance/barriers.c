/* Shared memory, and barriers in every place that OpenCL allows. */
// RUN: %compile -O3 && %run-everywhere
// RUN: %compile -O0 -g && %run-again
#include "harness.h"

#include <stdalign.h>

enum { MAX_GROUP = 1024 };

static size_t item(void) {
    return (kiln_local_id(2) * kiln_local_size(1) + kiln_local_id(1)) * kiln_local_size(0) + kiln_local_id(0);
}

static size_t items(void) {
    return kiln_local_size(0) * kiln_local_size(1) * kiln_local_size(2);
}

/* The next work-item's value. Wrong if either barrier is lost or moved. */
static unsigned from_next(unsigned value) {
    KILN_SHARED unsigned values[MAX_GROUP];
    values[item()] = value;
    kiln_barrier();
    value = values[(item() + 1) % items()];
    kiln_barrier();
    return value;
}

static unsigned group_sum(unsigned value) {
    KILN_SHARED unsigned partial[MAX_GROUP];
    size_t t = item();
    partial[t] = value;
    for (size_t left = items(); left > 1; left = (left + 1) / 2) {
        kiln_barrier();
        if (t < left / 2)
            partial[t] += partial[t + (left + 1) / 2];
    }
    kiln_barrier();
    value = partial[0];
    kiln_barrier();
    return value;
}

KILN_KERNEL void sums(unsigned *out, const unsigned *in) {
    size_t i = kiln_group_id(0) * items() + item();
    out[i] = group_sum(in[i]) - from_next(in[i]);
}

TEST(tree_sum_in_groups_of_any_shape) {
    static const size_t shapes[][3] = {{1, 1, 1}, {2, 1, 1}, {65, 1, 1}, {1024, 1, 1}, {5, 3, 2}, {1, 37, 1}};
    for (size_t s = 0; s < COUNT(shapes); s++) {
        size_t x = shapes[s][0], y = shapes[s][1], z = shapes[s][2], size = x * y * z;
        unsigned *out = ARRAY(unsigned, 3 * size), *in = RANDOM_ARRAY(unsigned, 3 * size), total[3] = {0};
        LAUNCH(KILN_RANGE(.global = {3 * x, y, z}, .local = {x, y, z}), sums, ON_DEVICE(out), ON_DEVICE(in));
        for (size_t i = 0; i < 3 * size; i++)
            total[i / size] += in[i];
        EXPECT_EACH(i, 3 * size, out[i], total[i / size] - in[i / size * size + (i + 1) % size]);
    }
}

enum { GROUP = 37, GROUPS = 6, N = GROUP * GROUPS };
#define RANGE KILN_RANGE(.global = {N}, .local = {GROUP})

/* Where a value started, after `steps` calls of from_next. */
static unsigned origin(long i, long steps) {
    return i / GROUP * GROUP + (i + steps) % GROUP;
}

KILN_KERNEL void under_conditions(unsigned *out, const int *skip) {
    unsigned group = kiln_group_id(0), value = kiln_global_id(0);
    if (skip[group])
        return;
    if (group % 2)
        value = from_next(value) + 1000;
    else
        value = from_next(from_next(value)) + 2000;
    switch (group) {
    case 0:
        value = from_next(value); /* fall through */
    case 3:
        value = from_next(value);
        break;
    case 4:
        value += 10000;
    }
    out[kiln_global_id(0)] = value;
}

TEST(barriers_under_conditions_that_a_group_shares) {
    unsigned *out = memset(ARRAY(unsigned, N), 0, N * sizeof *out);
    int *skip = memcpy(ARRAY(int, GROUPS), (int[GROUPS]){[2] = 1}, GROUPS * sizeof *skip);
    int steps[] = {4, 1, 0, 2, 2, 1}, added[] = {2000, 1000, 0, 1000, 12000, 1000};
    LAUNCH(RANGE, under_conditions, ON_DEVICE(out), ON_DEVICE(skip));
    EXPECT_EACH(i, N, out[i], skip[i / GROUP] ? 0 : origin(i, steps[i / GROUP]) + added[i / GROUP]);
}

KILN_KERNEL void in_loops(unsigned *out, unsigned limit) {
    unsigned value = kiln_global_id(0), steps = 0;
    for (unsigned outer = 0; outer < kiln_group_id(0); outer++) {
        for (unsigned inner = 0; inner <= outer; inner++) {
            if (inner == 1)
                continue;
            value = from_next(value);
            if (++steps == limit)
                goto done;
        }
    }
    value += 1000;
done:
    out[kiln_global_id(0)] = value;
}

TEST(barriers_in_nested_loops) {
    unsigned *out = ARRAY(unsigned, N);
    int steps[] = {0, 1, 2, 4, 7, 9};
    LAUNCH(RANGE, in_loops, ON_DEVICE(out), 9);
    EXPECT_EACH(i, N, out[i], origin(i, steps[i / GROUP]) + (i / GROUP < 5 ? 1000 : 0));
}

/* The loop's condition is the same for the whole group, but no analysis can know that. */
KILN_KERNEL void until_settled(unsigned *out, const unsigned *in) {
    unsigned value = in[kiln_global_id(0)], changed;
    do {
        unsigned next = from_next(value);
        changed = next > value;
        value = changed ? next : value;
    } while (group_sum(changed));
    if (kiln_global_id(0) - kiln_local_id(0) == GROUP)
        value = from_next(value + kiln_local_id(0));
    out[kiln_global_id(0)] = value;
}

TEST(conditions_computed_by_each_item) {
    unsigned *out = ARRAY(unsigned, N), *in = ARRAY(unsigned, N), most[GROUPS] = {0};
    for (int i = 0; i < N; i++) {
        in[i] = random_bits() % 20 + i / GROUP;
        most[i / GROUP] = in[i] > most[i / GROUP] ? in[i] : most[i / GROUP];
    }
    LAUNCH(RANGE, until_settled, ON_DEVICE(out), ON_DEVICE(in));
    EXPECT_EACH(i, N, out[i], most[i / GROUP] + (i / GROUP == 1 ? (i + 1) % GROUP : 0));
}

/* An optimiser that did not know the barrier would thread the two tests, and copy it into both branches. */
KILN_KERNEL void same_test_twice(unsigned *out, unsigned turns) {
    KILN_SHARED unsigned value;
    unsigned seen = 0;
    for (unsigned turn = 0; turn < turns; turn++) {
        bool first = kiln_local_id(0) == 0;
        if (first)
            value = turn + kiln_group_id(0);
        kiln_barrier();
        if (first)
            seen += 1000;
        else
            seen += value;
        kiln_barrier();
    }
    out[kiln_global_id(0)] = seen;
}

TEST(barrier_between_two_equal_conditions) {
    unsigned *out = ARRAY(unsigned, N);
    LAUNCH(RANGE, same_test_twice, ON_DEVICE(out), 4);
    EXPECT_EACH(i, N, out[i], i % GROUP ? 6 + 4 * (i / GROUP) : 4000);
}

/* What was read before a barrier must be kept: reading it again would give a neighbour's write. */
KILN_KERNEL void through_global(unsigned *restrict values, unsigned *restrict first) {
    size_t i = kiln_global_id(0), base = i - kiln_local_id(0);
    unsigned own = values[i], leader = values[base];
    kiln_barrier();
    values[base + (kiln_local_id(0) + 1) % GROUP] = own;
    kiln_barrier();
    first[i] = leader + own + values[i];
}

TEST(barrier_orders_global_memory) {
    unsigned *values = ARRAY(unsigned, N), *first = ARRAY(unsigned, N);
    for (int i = 0; i < N; i++)
        values[i] = i;
    LAUNCH(RANGE, through_global, ON_DEVICE(values), ON_DEVICE(first));
    EXPECT_EACH(i, N, values[i], origin(i, GROUP - 1));
    EXPECT_EACH(i, N, first[i], i / GROUP * GROUP + i + origin(i, GROUP - 1));
}

KILN_KERNEL void live_values(double *out, const unsigned char *in) {
    size_t i = kiln_global_id(0);
    bool odd = in[i] & 1;
    signed char small = in[i];
    double real = in[i] / 4.0;
    short array[5] = {0}, *inside = &array[in[i] % 5];
    struct {
        float f;
        long l;
    } pair = {in[i], -(long)i};
    unsigned turns = 0;
    for (unsigned rest = in[i]; rest; rest /= 2)
        turns++;
    *inside = 100;
    unsigned next = from_next(i);
    *inside += odd;
    next = from_next(next);
    out[i] = array[in[i] % 5] + small + real + pair.f + pair.l + 1000 * turns + next;
}

TEST(values_live_across_barriers) {
    double *out = ARRAY(double, N);
    unsigned char *in = RANDOM_ARRAY(unsigned char, N);
    LAUNCH(RANGE, live_values, ON_DEVICE(out), ON_DEVICE(in));
    EXPECT_EACH(i, N, out[i],
                100 + in[i] % 2 + (signed char)in[i] + 1.25 * in[i] - i +
                    1000 * (in[i] ? 32 - __builtin_clz(in[i]) : 0) + origin(i, 2));
}

KILN_KERNEL void large_private_array(unsigned *out, unsigned stride) {
    unsigned array[4096], i = kiln_global_id(0), sum = 0;
    for (unsigned k = i % stride; k < COUNT(array); k += stride)
        array[k] = i + k;
    unsigned next = from_next(i);
    for (unsigned k = i % stride; k < COUNT(array); k += stride)
        sum += array[k] - k;
    out[i] = sum + next;
}

/* Up to 16 MB is live at the barrier. A device may allow such a kernel only smaller groups. */
TEST(large_private_array_in_the_largest_group) {
    size_t n = kiln_kernel_get_info(kiln_kernel_of(device, large_private_array)).max_group_size;
    EXPECT(n >= 256 && n <= MAX_GROUP);
    unsigned *out = ARRAY(unsigned, n);
    LAUNCH(KILN_RANGE(.global = {n}, .local = {n}), large_private_array, ON_DEVICE(out), 512);
    EXPECT_EACH(i, n, out[i], 8 * i + (i + 1) % n);
}

static double *dynamic_doubles(void) {
    return kiln_dynamic_shared();
}

KILN_KERNEL void static_and_dynamic(double *out, unsigned count) {
    KILN_SHARED char bytes[GROUP];
    KILN_SHARED alignas(64) struct {
        short s;
        double d;
    } records[GROUP];
    size_t t = kiln_local_id(0), other = GROUP - 1 - t;
    bytes[t] = t;
    records[t].s = 2 * t;
    records[t].d = kiln_group_id(0);
    for (size_t k = t; k < count; k += GROUP)
        dynamic_doubles()[k] = k;
    kiln_barrier();
    size_t misalignment = (uintptr_t)kiln_dynamic_shared() % 16 + (uintptr_t)records % 64;
    out[kiln_global_id(0)] = bytes[other] + records[other].s + records[other].d +
                             dynamic_doubles()[count - 1 - t] + 0.5 * misalignment;
}

TEST(static_and_dynamic_shared_memory) {
    static const unsigned counts[] = {GROUP, 4000, 100};
    double *out = ARRAY(double, N);
    for (size_t c = 0; c < COUNT(counts); c++) {
        LAUNCH(KILN_RANGE(.global = {N}, .local = {GROUP}, .shared_bytes = counts[c] * sizeof(double)),
               static_and_dynamic, ON_DEVICE(out), counts[c]);
        EXPECT_EACH(i, N, out[i], 3 * (GROUP - 1 - i % GROUP) + i / GROUP + counts[c] - 1 - i % GROUP);
    }
}

enum { TILE = 8 };

KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(TILE, TILE, 1) void product(int *c, const signed char *a,
                                                                  const signed char *b, int rows, int inner,
                                                                  int columns) {
    KILN_SHARED int a_tile[TILE][TILE], b_tile[TILE][TILE + 1];
    int tx = kiln_local_id(0), ty = kiln_local_id(1), x = kiln_global_id(0), y = kiln_global_id(1), sum = 0;
    for (int start = 0; start < inner; start += TILE) {
        a_tile[ty][tx] = y < rows && start + tx < inner ? a[y * inner + start + tx] : 0;
        b_tile[ty][tx] = x < columns && start + ty < inner ? b[(start + ty) * columns + x] : 0;
        kiln_barrier();
        for (int k = 0; k < TILE; k++)
            sum += a_tile[ty][k] * b_tile[k][tx];
        kiln_barrier();
    }
    if (x < columns && y < rows)
        c[y * columns + x] = sum;
}

TEST(tiles_that_overhang_their_matrices) {
    enum { ROWS = 13, INNER = 27, COLUMNS = 19 };
    signed char *a = RANDOM_ARRAY(signed char, ROWS *INNER), *b = RANDOM_ARRAY(signed char, INNER *COLUMNS);
    int *c = ARRAY(int, ROWS *COLUMNS), expected[ROWS * COLUMNS] = {0};
    LAUNCH(KILN_RANGE(.global = {COLUMNS, ROWS}), product, ON_DEVICE(c), ON_DEVICE(a), ON_DEVICE(b), ROWS,
           INNER, COLUMNS);
    for (int i = 0; i < ROWS * COLUMNS; i++)
        for (int k = 0; k < INNER; k++)
            expected[i] += a[i / COLUMNS * INNER + k] * b[k * COLUMNS + i % COLUMNS];
    EXPECT_EACH(i, ROWS * COLUMNS, c[i], expected[i]);
}
