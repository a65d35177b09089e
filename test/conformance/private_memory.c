/* Each work-item has private arrays of its own, and a launch with too much of them fails. */
// RUN: %compile -O2 && %run-everywhere
#include "harness.h"

enum { N = 64 };

/* The address of a[1] is computed before the barrier, so nothing after it names the array. */
KILN_KERNEL void read_at_a_constant(int *out, int m) {
    int i = kiln_global_id(0), a[3] = {1, m, 7};
    a[i % 3] += i;
    kiln_barrier();
    out[i] = a[1];
}

KILN_KERNEL void read_through_a_choice(int *out, int m) {
    int i = kiln_global_id(0), a = i, b[2] = {m, -i}, *volatile chosen = i % 2 ? &a : &b[i / 2 % 2];
    kiln_barrier();
    out[i] = *chosen;
}

KILN_KERNEL void only_zeroed(int *out, int m) {
    int i = kiln_global_id(0), a[64] = {0};
    a[63] = i;
    kiln_barrier();
    out[i] = a[(i + m) % 63] + a[63 - m / 4];
}

KILN_KERNEL void without_a_barrier(int *out, int m) {
    int i = kiln_global_id(0), a[4] = {i, i + 1, i + 2, i + 3};
    a[i % 4] += m;
    out[i] = a[(i + out[i]) % 4];
}

TEST(no_item_sees_the_array_of_another) {
    int *out = ARRAY(int, N);
    const kiln_range range = KILN_RANGE(.global = {N}, .local = {N});
    LAUNCH(range, read_at_a_constant, ON_DEVICE(out), 3);
    EXPECT_EACH(i, N, out[i], 3 + (i % 3 == 1 ? i : 0));
    LAUNCH(range, read_through_a_choice, ON_DEVICE(out), 3);
    EXPECT_EACH(i, N, out[i], i % 2 ? i : i / 2 % 2 ? -i : 3);
    LAUNCH(range, only_zeroed, ON_DEVICE(out), 3);
    EXPECT_EACH(i, N, out[i], i);
    LAUNCH(range, without_a_barrier, ON_DEVICE((int *)memset(out, 0, N * sizeof *out)), 3);
    EXPECT_EACH(i, N, out[i], i + i % 4 + 3);
}

KILN_KERNEL void read_twice_through_a_choice(int *out, int m) {
    int i = kiln_global_id(0), a[3] = {1, 2, 3}, b[3] = {4, 5, 6}, *chosen = i % 2 ? a + 1 : b + 1;
    int before = *chosen;
    a[i % m] = b[i % m] = 100;
    out[i] = before + *chosen;
}

TEST(a_store_to_an_array_shows_through_a_pointer) {
    int *out = ARRAY(int, N);
    LAUNCH(KILN_RANGE(.global = {N}), read_twice_through_a_choice, ON_DEVICE(out), 3);
    EXPECT_EACH(i, N, out[i], (i % 2 ? 2 : 5) + (i % 3 == 1 ? 100 : i % 2 ? 2 : 5));
}

enum { WORDS = 50000, STEP = WORDS / 5, LARGEST = 1024 };

static inline int use_two_arrays(int step, bool meets) {
    int i = kiln_global_id(0), a[WORDS], b[WORDS];
    for (int k = 0; k < WORDS; k += step)
        a[k] = i + k, b[k] = 2 * k;
    if (meets)
        kiln_barrier();
    return a[i % 5 * step] + b[i % 3 * step];
}

KILN_KERNEL void large_apart(int *out, int step) {
    out[kiln_global_id(0)] = use_two_arrays(step, false);
}

KILN_KERNEL void large_together(int *out, int step) {
    out[kiln_global_id(0)] = use_two_arrays(step, true);
}

static void expect_sums(void kernel(int *, int), size_t items, size_t group) {
    int *out = ARRAY(int, items);
    LAUNCH(KILN_RANGE(.global = {items}, .local = {group}), kernel, ON_DEVICE(out), STEP);
    EXPECT_EACH(i, items, out[i], i + (i % 5 + 2 * (i % 3)) * STEP);
}

TEST(groups_shrink_to_fit_400_kb_for_each_item) {
    expect_sums(large_together, LARGEST / 4, 0);
    expect_sums(large_apart, LARGEST / 4, 0);
}

TEST(the_largest_group_runs_and_a_larger_one_is_refused) {
    void (*const kernels[])(int *, int) = {large_together, large_apart};
    for (size_t k = 0; k < COUNT(kernels); k++) {
        size_t most = kiln_kernel_get_info(kiln_kernel_of(device, kernels[k])).max_group_size;
        expect_sums(kernels[k], most, most);
        kiln_launch(stream, KILN_RANGE(.global = {most + 1}, .local = {most + 1}), kernels[k], NULL, STEP);
        EXPECT(kiln_stream_wait(stream) == KILN_OUT_OF_RANGE && strstr(kiln_last_error(), "too large"));
    }
}
