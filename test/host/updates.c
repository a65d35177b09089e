// A thread puts off the relaxed atomic updates that nothing could notice, and no others.
// REQUIRES: avx2
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %kilncc --targets=host -O2 -w -Rpass=kiln %s -o program 2>&1 | FileCheck %s --implicit-check-not='puts off'
// RUN: %on-host %t/program
// RUN: %on-host KILN_HOST_ISA=avx2 KILN_THREADS=3 %t/program
// RUN: %on-host KILN_HOST_ISA=baseline %t/program
#include "conformance/harness.h"

/* More bins than a thread's table has slots. */
enum { ITEMS = 100000, BINS = 3001 };

#define TEST_UPDATE(name, type, operation, combined)                                                \
    KILN_KERNEL void name(type *bins, const type *values, int count) {                              \
        type value = values[kiln_global_id(0)];                                                     \
        __atomic_fetch_##operation(&bins[kiln_global_id(0) * 7 % count], value, __ATOMIC_RELAXED);  \
    }                                                                                               \
    TEST(name) {                                                                                    \
        typedef type element;                                                                       \
        element *values = RANDOM_ARRAY(type, ITEMS), *expected = ARRAY(type, BINS);                 \
        for (int count = 1; count <= BINS; count += (BINS - 1) / 2) {                               \
            element *bins = RANDOM_ARRAY(type, BINS);                                               \
            size_t items = count == BINS ? 3 * BINS : ITEMS;                                        \
            memcpy(expected, bins, BINS * sizeof *bins);                                            \
            for (size_t i = 0; i < items; i++) {                                                    \
                element a = expected[i * 7 % count], b = values[i];                                 \
                expected[i * 7 % count] = (combined);                                               \
            }                                                                                       \
            LAUNCH(KILN_RANGE(.global = {items}), name, ON_DEVICE(bins), ON_DEVICE(values), count); \
            EXPECT_EACH(i, BINS, bins[i], expected[i]);                                             \
        }                                                                                           \
    }

// CHECK-COUNT-11: puts off this atomic update
TEST_UPDATE(add_32, uint32_t, add, a + b)
TEST_UPDATE(add_64, uint64_t, add, a + b)
TEST_UPDATE(and_32, int32_t, and, (a & b))
TEST_UPDATE(or_64, uint64_t, or, a | b)
TEST_UPDATE(xor_32, uint32_t, xor, a ^ b)
TEST_UPDATE(max_32, int32_t, max, a > b ? a : b)
TEST_UPDATE(max_64, int64_t, max, a > b ? a : b)
TEST_UPDATE(min_32, int32_t, min, a < b ? a : b)
TEST_UPDATE(unsigned_max_32, uint32_t, max, a > b ? a : b)
TEST_UPDATE(unsigned_min_32, uint32_t, min, a < b ? a : b)
TEST_UPDATE(unsigned_min_64, uint64_t, min, a < b ? a : b)

/* The launch gives it one array twice. */
KILN_KERNEL void read_back(int *counts, const int *same, int *out) {
    size_t i = kiln_global_id(0);
    __atomic_fetch_add(&counts[i], 5, __ATOMIC_RELAXED);
    out[i] = same[i];
}

KILN_KERNEL void add_then_clear_a_bit(int *counts) {
    __atomic_fetch_add(&counts[kiln_global_id(0)], 2, __ATOMIC_RELAXED);
    __atomic_fetch_and(&counts[kiln_global_id(0)], ~2, __ATOMIC_RELAXED);
}

KILN_KERNEL void read_after_barrier(int *restrict counts, int *restrict out) {
    __atomic_fetch_add(&counts[kiln_group_id(0)], 1, __ATOMIC_RELAXED);
    kiln_barrier();
    out[kiln_global_id(0)] = counts[kiln_group_id(0)];
}

KILN_KERNEL void last_one_reads(int *restrict sum, int *restrict arrived, int *restrict out) {
    __atomic_fetch_add(sum, 2, __ATOMIC_RELAXED);
    if (__atomic_add_fetch(arrived, 1, __ATOMIC_ACQ_REL) == (int)kiln_global_size(0))
        *out = *sum;
}

static int *zeros(size_t count) {
    return memset(ARRAY(int, count), 0, count * sizeof(int));
}

TEST(updates_that_could_be_noticed) {
    enum { LENGTH = 6400, GROUP = 64 };
    int *counts = zeros(LENGTH), *out = zeros(LENGTH), *sums = zeros(LENGTH), *sum = zeros(1),
        *arrived = zeros(1);
    int *twice = ON_DEVICE(counts);
    LAUNCH(KILN_RANGE(.global = {LENGTH}), read_back, twice, twice, ON_DEVICE(out));
    EXPECT_EACH(i, LENGTH, out[i], 5);
    LAUNCH(KILN_RANGE(.global = {LENGTH}), add_then_clear_a_bit, ON_DEVICE(counts));
    EXPECT_EACH(i, LENGTH, counts[i], 5);
    LAUNCH(KILN_RANGE(.global = {LENGTH}, .local = {GROUP}), read_after_barrier, ON_DEVICE(sums),
           ON_DEVICE(out));
    EXPECT_EACH(i, LENGTH, out[i], GROUP);
    LAUNCH(KILN_RANGE(.global = {LENGTH}), last_one_reads, ON_DEVICE(sum), ON_DEVICE(arrived),
           ON_DEVICE(out));
    EXPECT_EQ(*out, 2 * LENGTH);
}
