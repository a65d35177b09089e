// Unrolled groups give what the ordinary code gives, and leave it the groups that they do not fit.
// DEFINE: %{build} = %kilncc --targets=host -O2 -w %s -o %t
// REQUIRES: avx2
// RUN: %{build} -Rpass=kiln 2>&1 | FileCheck %s --implicit-check-not='registers with AVX2'
// RUN: %on-host %t
// RUN: %on-host KILN_HOST_ISA=avx2 %t
// RUN: %on-host KILN_HOST_ISA=baseline %t
#include "conformance/harness.h"

// CHECK-DAG: kernel 'scan' keeps shared memory in registers with AVX2, for groups of 128 by 1 by 1
KILN_KERNEL void scan(unsigned *data, int n) {
    KILN_SHARED unsigned sums[128];
    int t = (int)kiln_local_id(0), i = (int)kiln_global_id(0);
    sums[t] = i < n ? data[i] : 0;
    kiln_barrier();
    for (int distance = 1; distance < (int)kiln_local_size(0); distance *= 2) {
        unsigned before = t >= distance ? sums[t - distance] : 0;
        kiln_barrier();
        sums[t] += before;
        kiln_barrier();
    }
    if (i < n)
        data[i] = sums[t];
}

TEST(any_size_and_any_edge) {
    enum { LENGTH = 1024 };
    static const size_t sizes[] = {128, 64, 100, 1};
    static const int ends[] = {LENGTH, 1023, 897, 896, 5, 0};
    unsigned *data = ARRAY(unsigned, LENGTH), *expected = ARRAY(unsigned, LENGTH);
    for (const size_t *size = sizes; size < sizes + COUNT(sizes); size++) {
        for (const int *n = ends; n < ends + COUNT(ends); n++) {
            for (int i = 0; i < LENGTH; i++) {
                data[i] = random_bits();
                expected[i] = data[i] + (i < *n && i % *size ? expected[i - 1] : 0);
            }
            LAUNCH(KILN_RANGE(.global = {LENGTH}, .local = {*size}), scan, ON_DEVICE(data), *n);
            EXPECT_EACH(i, LENGTH, data[i], expected[i]);
        }
    }
}

// CHECK-DAG: kernel 'transpose' keeps shared memory in registers with AVX2, for groups of 16 by 16 by 1
KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(16, 16, 1) void transpose(double *out, const double *in, int width,
                                                                int height) {
    KILN_SHARED double tile[16][17];
    int tx = (int)kiln_local_id(0), ty = (int)kiln_local_id(1);
    int left = (int)kiln_group_id(0) * 16, top = (int)kiln_group_id(1) * 16;
    if (left + tx < width && top + ty < height)
        tile[ty][tx] = in[(top + ty) * width + left + tx];
    kiln_barrier();
    if (top + tx < height && left + ty < width)
        out[(left + ty) * height + top + tx] = tile[tx][ty];
}

TEST(edges_along_x_and_y) {
    enum { WIDTH = 53, HEIGHT = 47 };
    double *in = ARRAY(double, WIDTH *HEIGHT), *out = ARRAY(double, WIDTH *HEIGHT);
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        in[i] = i;
    LAUNCH(KILN_RANGE(.global = {WIDTH, HEIGHT}, .local = {16, 16}), transpose, ON_DEVICE(out), ON_DEVICE(in),
           WIDTH, HEIGHT);
    EXPECT_EACH(i, WIDTH * HEIGHT, out[i], in[i % HEIGHT * WIDTH + i / HEIGHT]);
}

/* Only some items have work, at places that the data choose or do not, and the loop's length is not known. */
// CHECK-DAG: kernel 'sort_and_pick' keeps shared memory in registers with AVX2, for groups of 32 by 1 by 1
KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(32, 1, 1) void sort_and_pick(int *data, int rounds) {
    KILN_SHARED int keys[32];
    int t = (int)kiln_local_id(0);
    keys[t] = data[kiln_global_id(0)];
    kiln_barrier();
    for (int round = 0; round < rounds; round++) {
        for (int parity = 0; parity < 2; parity++) {
            if (t % 2 == parity && t < 31) {
                int a = keys[t], b = keys[t + 1];
                keys[t] = a < b ? a : b;
                keys[t + 1] = a < b ? b : a;
            }
            kiln_barrier();
        }
    }
    data[kiln_global_id(0)] = keys[keys[t] & 31];
}

static int compare_ints(const void *a, const void *b) {
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

TEST(registers_reach_memory_for_loops_and_gathers) {
    enum { LENGTH = 96 };
    int *data = RANDOM_ARRAY(int, LENGTH), *sorted = memcpy(ARRAY(int, LENGTH), data, LENGTH * sizeof(int));
    for (int first = 0; first < LENGTH; first += 32)
        qsort(sorted + first, 32, sizeof(int), compare_ints);
    LAUNCH(KILN_RANGE(.global = {LENGTH}, .local = {32}), sort_and_pick, ON_DEVICE(data), 16);
    EXPECT_EACH(i, LENGTH, data[i], sorted[i / 32 * 32 + (sorted[i] & 31)]);
}

/* LLVM has every item do the loads that only one needs. They must still follow that item's stores. */
// CHECK-DAG: kernel 'read_own' keeps shared memory in registers with AVX2, for groups of 256 by 1 by 1
KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(256, 1, 1) void read_own(int *data, int chosen) {
    KILN_SHARED int all[256], kept;
    int t = (int)kiln_local_id(0);
    all[t] = data[kiln_global_id(0)];
    kiln_barrier();
    int value = all[255 - t];
    kiln_barrier();
    all[t] = value;
    int own = t == 255 ? all[255] : 0;
    kiln_barrier();
    if (t == chosen)
        kept = value;
    data[kiln_global_id(0)] = own + (t == chosen && t == 200 ? kept : 0);
}

TEST(an_item_reads_what_it_has_stored) {
    int *data = ARRAY(int, 256);
    for (int i = 0; i < 256; i++)
        data[i] = i + 1;
    LAUNCH(KILN_RANGE(.global = {256}, .local = {256}), read_own, ON_DEVICE(data), 200);
    EXPECT_EACH(i, 256, data[i], i == 255 || i == 200 ? 256 - i : 0);
}

/* No remark: its items leave a loop apart. */
KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(32, 1, 1) void count_digits(unsigned *data) {
    KILN_SHARED unsigned all[32];
    all[kiln_local_id(0)] = data[kiln_global_id(0)];
    kiln_barrier();
    unsigned digits = 0;
    for (unsigned rest = all[31 - kiln_local_id(0)]; rest; rest /= 10)
        digits++;
    data[kiln_global_id(0)] = digits;
}
