// The host leaves out idle work-items, takes the turns of a loop group by group, and swaps x and y.
// No kernel may be able to tell.
// DEFINE: %{build} = %kilncc --targets=host -O2 -w %s -o %t
// REQUIRES: avx2
// RUN: %{build}
// RUN: %on-host %t
// RUN: %on-host KILN_HOST_ISA=baseline %t
// RUN: env KILN_TEST_SHAPES=avx512 %{build} --arch=avx2
// RUN: %on-host %t
#include "conformance/harness.h"

#include <limits.h>

/* t is the local id along x, and u the same plus an offset that may make it wrap. */
#define CONDITIONS(X)            \
    X(t < limit);                \
    X(t <= limit);               \
    X(limit > t);                \
    X(limit >= t);               \
    X(t == limit);               \
    X(!(t != limit) && row > 0); \
    X(t > limit);                \
    X(u < (unsigned)limit);      \
    X((int)u <= limit);          \
    X(u == (unsigned)limit);     \
    X(t + row * 37 < limit);     \
    X(t < limit || t == 0);      \
    X((size_t)t < (size_t)limit && t % 2)

KILN_KERNEL void mark_chosen(unsigned *out, int limit, unsigned offset) {
    int t = (int)kiln_local_id(0), row = (int)kiln_local_id(1), bit = 0;
    unsigned u = t + offset, *own = &out[row * kiln_local_size(0) + t];
    *own = 0;
#define MARK(condition)    \
    kiln_barrier();        \
    if (condition)         \
        *own |= 1U << bit; \
    bit++
    CONDITIONS(MARK);
}

static unsigned marks(int t, int row, int limit, unsigned offset) {
    unsigned u = t + offset, all = 0, bit = 0;
#define ADD_BIT(condition) all |= (unsigned)(condition) << bit++
    CONDITIONS(ADD_BIT);
    return all;
}

TEST(only_idle_items_are_left_out) {
    enum { WIDTH = 70, HEIGHT = 3 };
    static const int limits[] = {INT_MIN, INT_MIN + 9, -1, 0, 1, 4, 5, 32, 69, 70, 100, INT_MAX - 3, INT_MAX};
    static const unsigned offsets[] = {0, 3, -20, INT_MAX - 20};
    unsigned *out = ARRAY(unsigned, WIDTH *HEIGHT);
    for (const int *limit = limits; limit < limits + COUNT(limits); limit++) {
        for (const unsigned *offset = offsets; offset < offsets + COUNT(offsets); offset++) {
            LAUNCH(KILN_RANGE(.global = {WIDTH, HEIGHT}, .local = {WIDTH, HEIGHT}), mark_chosen,
                   ON_DEVICE(out), *limit, *offset);
            EXPECT_EACH(i, WIDTH * HEIGHT, out[i], marks(i % WIDTH, i / WIDTH, *limit, *offset));
        }
    }
}

/* Items leave the loop after different turns, and must all be out of it before any passes the barrier. */
KILN_KERNEL void sum_by_grid(long *sums, const int *values, int n) {
    KILN_SHARED long partial[64];
    int t = (int)kiln_local_id(0), turns = 0;
    long sum = 0;
    for (int i = kiln_global_id(0); i < n && values[i] % 50; i += kiln_global_size(0))
        sum += (long)values[i] * ++turns;
    partial[t] = sum;
    kiln_barrier();
    sums[kiln_global_id(0)] = partial[kiln_local_size(0) - 1 - t];
}

static long grid_sum(const int *values, int n, int first, int grid) {
    long sum = 0;
    for (int i = first, turns = 0; i < n && values[i] % 50; i += grid)
        sum += (long)values[i] * ++turns;
    return sum;
}

TEST(a_grid_stride_loop_before_a_barrier) {
    enum { GROUP = 45, GRID = 3 * GROUP, MOST = 5000 };
    int *values = RANDOM_ARRAY(int, MOST);
    long *sums = ARRAY(long, GRID);
    for (int n = 0; n <= MOST; n += n + 13) {
        LAUNCH(KILN_RANGE(.global = {GRID}, .local = {GROUP}), sum_by_grid, ON_DEVICE(sums),
               ON_DEVICE(values), n);
        EXPECT_EACH(i, GRID, sums[i], grid_sum(values, n, i / GROUP * GROUP + GROUP - 1 - i % GROUP, GRID));
    }
}

/* If an item were stopped in these loops, its neighbour would wait for it for ever. */
KILN_KERNEL void sum_under_lock(long *total, int *lock, const int *values, int n) {
    while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE))
        continue;
    for (int i = kiln_global_id(0); i < n; i += kiln_global_size(0))
        *total += values[i];
    __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
}

__attribute__((noinline)) static void add_in_turn(long *total, int *turn, int own, long sum) {
    while (__atomic_load_n(turn, __ATOMIC_ACQUIRE) != own)
        continue;
    *total += sum;
    __atomic_store_n(turn, own + 1, __ATOMIC_RELEASE);
}

KILN_KERNEL void sum_in_order(long *total, int *turn, const int *values, int n) {
    long sum = 0;
    for (int i = kiln_global_id(0); i < n; i += kiln_global_size(0))
        sum += values[i];
    add_in_turn(total, turn, (int)kiln_global_id(0), sum);
}

TEST(items_that_wait_around_a_grid_stride_loop) {
    enum { GROUP = 32, N = 1000 };
    int *values = RANDOM_ARRAY(int, N), *flag = memset(ARRAY(int, 1), 0, sizeof(int));
    long *total = memset(ARRAY(long, 1), 0, sizeof(long)), expected = 0;
    for (int i = 0; i < N; i++)
        expected += values[i];
    kiln_range range = KILN_RANGE(.global = {GROUP}, .local = {GROUP});
    LAUNCH(range, sum_under_lock, ON_DEVICE(total), ON_DEVICE(flag), ON_DEVICE(values), N);
    EXPECT_EQ(*total, expected);
    LAUNCH(range, sum_in_order, ON_DEVICE(total), ON_DEVICE(flag), ON_DEVICE(values), N);
    EXPECT_EQ(*total, 2 * expected);
}

// No memory is kept for each item, where a group would take 256 MiB.
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir
// RUN: %kilncc --targets=host -O2 -w --arch=baseline -save-temps %s -o k
// RUN: FileCheck %s < k.host.ll
// CHECK: @kiln_host_table = {{.*}} ptr @count_by_grid.baseline, ptr null, ptr null, i64 {{[0-9]+}}, i64 0 }
KILN_KERNEL void count_by_grid(int *out, const unsigned short *values, int n) {
    int counts[USHRT_MAX + 1] = {0};
    for (int i = kiln_global_id(0); i < n; i += kiln_global_size(0))
        counts[values[i]]++;
    out[kiln_global_id(0)] = counts[values[0]];
}

/* Its memory runs along y. */
KILN_KERNEL void number_by_columns(long *out, int height, int depth) {
    size_t x = kiln_global_id(0), y = kiln_global_id(1), z = kiln_global_id(2);
    long all = 0;
    for (unsigned d = 0; d < 3; d++)
        all = ((((all * 16 + kiln_local_id(d)) * 16 + kiln_group_id(d)) * 16 + kiln_local_size(d)) * 16) +
              kiln_num_groups(d);
    out[(x * depth + z) * height + y] = all;
}

TEST(x_and_y_keep_their_meaning) {
    enum { X = 6, Y = 33, Z = 4 };
    long *out = ARRAY(long, X *Y *Z);
    LAUNCH(KILN_RANGE(.global = {X, Y, Z}, .local = {3, 11, 2}), number_by_columns, ON_DEVICE(out), Y, Z);
    for (long x = 0; x < X; x++)
        for (long z = 0; z < Z; z++)
            EXPECT_EACH(y, Y, out[(x * Z + z) * Y + y],
                        0x003200b30022 | x % 3 << 44 | x / 3 << 40 | y % 11 << 28 | y / 11 << 24 |
                            z % 2 << 12 | z / 2 << 8);
}

/* Its memory runs along y too, but its items wait for those before them along x. */
KILN_KERNEL void number_in_turn(int *out, int *turn, int width, int height) {
    int x = (int)kiln_global_id(0), y = (int)kiln_global_id(1);
    while (__atomic_load_n(turn, __ATOMIC_ACQUIRE) != y * width + x)
        continue;
    out[x * height + y] = __atomic_fetch_add(turn, 1, __ATOMIC_RELEASE);
}

TEST(items_that_wait_keep_their_order) {
    enum { X = 8, Y = 4 };
    int *out = ARRAY(int, X *Y), *turn = memset(ARRAY(int, 1), 0, sizeof(int));
    LAUNCH(KILN_RANGE(.global = {X, Y}, .local = {X, Y}), number_in_turn, ON_DEVICE(out), ON_DEVICE(turn), X,
           Y);
    EXPECT_EACH(i, X * Y, out[i], i % Y * X + i / Y);
}

/* It never asks for its row, so its vector code has no loop over rows. */
KILN_KERNEL void count_items(int *counts) {
    __atomic_fetch_add(&counts[kiln_global_id(0)], 1, __ATOMIC_RELAXED);
}

TEST(rows_that_a_kernel_ignores_still_run) {
    enum { WIDTH = 96 };
    int *counts = memset(ARRAY(int, WIDTH), 0, WIDTH * sizeof(int));
    LAUNCH(KILN_RANGE(.global = {WIDTH, 6, 4}, .local = {32, 3, 2}), count_items, ON_DEVICE(counts));
    LAUNCH(KILN_RANGE(.global = {WIDTH, 5}, .local = {32, 1}), count_items, ON_DEVICE(counts));
    EXPECT_EACH(i, WIDTH, counts[i], 6 * 4 + 5);
}
