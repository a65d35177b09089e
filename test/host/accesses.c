// The forms that replace gathers, scatters and masks touch only what scalar code would.
// DEFINE: %{build} = %kilncc --targets=host -O2 -w %s -o %t
// REQUIRES: avx2
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir
// RUN: %{build} -save-temps
// RUN: cat *.host.ll | FileCheck %s
// RUN: %on-host %t
// RUN: %on-host KILN_HOST_ISA=baseline %t
// RUN: env KILN_TEST_SHAPES=avx512 %{build} --arch=avx2
// RUN: %on-host %t
#include "Inputs/pages.h"

/* The launch gives it one array twice, so the load must see the store before it. */
KILN_KERNEL void store_on_each_side(int *out, const int *same, int *seen) {
    size_t i = kiln_global_id(0);
    int value = out[i], after;
    if (value & 1) {
        out[i] = value / 3;
        after = same[i] ^ 1;
    } else {
        out[i] = value / 5;
        after = 0;
    }
    seen[i] = after;
}

TEST(a_load_between_a_store_and_the_join) {
    enum { LENGTH = 300 };
    int *data = RANDOM_ARRAY(int, LENGTH), *old = memcpy(ARRAY(int, LENGTH), data, LENGTH * sizeof(int));
    int *seen = ARRAY(int, LENGTH), *twice = ON_DEVICE(data);
    LAUNCH(KILN_RANGE(.global = {LENGTH}), store_on_each_side, twice, twice, ON_DEVICE(seen));
    EXPECT_EACH(i, LENGTH, data[i], old[i] / (old[i] & 1 ? 3 : 5));
    EXPECT_EACH(i, LENGTH, seen[i], old[i] & 1 ? data[i] ^ 1 : 0);
}

/* The first lanes are off, and their indices lie before the array. */
KILN_KERNEL void stretch(int *out, const int *ints, const char *bytes, float scale, int n) {
    int i = (int)kiln_global_id(0), from = (int)((float)i * scale) - 3;
    if (from >= 0 && from < n - 1)
        out[i] = ints[from] * 3 + ints[from + 1] + bytes[from];
}

TEST(windows_read_only_their_elements) {
    enum { LENGTH = 256 };
    static const float scales[] = {0.3F, 1, 1.7F, 2, 2.1F, 9};
    for (size_t c = 0; c < 2 * COUNT(scales); c++) {
        int n = 75, *out = memset(ARRAY(int, LENGTH), 0, LENGTH * sizeof(int));
        int *ints = before_fault(c % 2 ? PAGE : n * sizeof(int));
        char *bytes = before_fault(c % 2 ? PAGE : n - 1);
        for (int i = 0; i < n; i++)
            ints[i] = i * i;
        for (int i = 0; i < n - 1; i++)
            bytes[i] = (char)i;
        LAUNCH(KILN_RANGE(.global = {LENGTH}), stretch, ON_DEVICE(out), ints, bytes, scales[c / 2], n);
        for (int i = 0; i < LENGTH; i++) {
            int from = (int)((float)i * scales[c / 2]) - 3;
            EXPECT_EQ(out[i], from >= 0 && from < n - 1 ? ints[from] * 3 + ints[from + 1] + from : 0);
        }
    }
}

KILN_KERNEL void spread_odd_bytes(char *bytes, short *shorts, const char *from, int n) {
    int i = (int)kiln_global_id(0);
    if (i < n)
        shorts[2 * i] = (short)i;
    if (i & 1 && i < n)
        bytes[3 * i] = from[i];
}

TEST(spaced_stores_and_masked_bytes) {
    for (int n = 50; n < 200; n += 13) {
        char *bytes = before_fault(3 * n - 2), *from = before_fault(n);
        short *shorts = before_fault((2 * n - 1) * sizeof(short));
        for (int i = 0; i < n; i++)
            from[i] = (char)(i % 100);
        LAUNCH(KILN_RANGE(.global = {256}), spread_odd_bytes, bytes, shorts, from, n);
        EXPECT_EACH(i, 3 * n - 2, bytes[i], i % 6 == 3 ? i / 3 % 100 : 0);
        EXPECT_EACH(i, 2 * n - 1, shorts[i], i % 2 ? 0 : i / 2);
    }
}

KILN_KERNEL void append(int *list, float *other, const int *places) {
    int i = (int)kiln_global_id(0);
    if (places[i] < 0)
        return;
    list[places[i]] = i;
    other[(unsigned)places[i] + 1] = (float)-i;
}

TEST(scatters_to_neighbouring_places) {
    enum { LENGTH = 1000, ROOM = 2 * LENGTH + 1 };
    static const unsigned odds[][2] = {{1, LENGTH}, {2, LENGTH}, {40, LENGTH}, {2, 20}, {1, 1}};
    for (size_t c = 0; c < COUNT(odds); c++) {
        int *places = ARRAY(int, LENGTH), *list = ARRAY(int, ROOM), *expected = ARRAY(int, ROOM), end = 0;
        float *other = ARRAY(float, ROOM);
        for (int i = 0; i < LENGTH; i++) {
            end += random_bits() % odds[c][1] == 0;
            places[i] = random_bits() % odds[c][0] ? -1 : end++;
            if (places[i] >= 0)
                expected[places[i]] = i;
        }
        LAUNCH(KILN_RANGE(.global = {LENGTH}), append, ON_DEVICE(list), ON_DEVICE(other), ON_DEVICE(places));
        EXPECT_EACH(i, ROOM, list[i], expected[i]);
        EXPECT_EACH(i, LENGTH, places[i] < 0 ? -i : other[places[i] + 1], -i);
    }
}

/* The lanes that are off would read rows before and after the array. */
KILN_KERNEL void sum_few_rows(int *out, int first, int length) {
    KILN_SHARED int rows[2][33];
    int t = (int)kiln_local_id(0), sum = 0;
    if (t < 33) {
        rows[0][t] = t;
        rows[1][t] = 2 * t;
    }
    kiln_barrier();
    if (t >= first && t < first + 2)
        for (int k = 0; k < length; k++)
            sum += rows[t - first][k];
    out[t] = sum;
}

TEST(columns_of_shared_arrays) {
    int *out = ARRAY(int, 128);
    for (int first = 0; first < 127; first += 21) {
        LAUNCH(KILN_RANGE(.global = {128}, .local = {128}), sum_few_rows, ON_DEVICE(out), first, 33);
        EXPECT_EACH(t, 128, out[t], t == first ? 528 : t == first + 1 ? 1056 : 0);
    }
}

// An unrolled group is its only vector code. Scratch memory has a line of carried values, the 2,048 bytes of the
// array, and 8,960 on each side of that.
// CHECK: @kiln_host_table = {{.*}} @pick_from_rows.avx512.unrolled, i64 20032,
KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(16, 1, 1) void pick_from_rows(int *out, int first, int column) {
    KILN_SHARED int rows[2][256];
    int t = (int)kiln_local_id(0);
#pragma unroll
    for (int k = 0; k < 512; k += 16)
        rows[k / 256][k % 256 + t] = k + t;
    kiln_barrier();
    if (t >= first && t < first + 2)
        out[t] = rows[t - first][column];
}

TEST(columns_in_an_unrolled_group) {
    for (int first = 0; first < 16; first++) {
        int *out = memset(ARRAY(int, 16), 0, 16 * sizeof(int));
        LAUNCH(KILN_RANGE(.global = {16}, .local = {16}), pick_from_rows, ON_DEVICE(out), first, 5);
        EXPECT_EACH(t, 16, out[t], t == first ? 5 : t == first + 1 ? 261 : 0);
    }
}
