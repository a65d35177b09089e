// RUN: %kilncc -O2 %s -o %t
// RUN: %on-each-platform %t
#include <math.h>
#include <stdatomic.h>

#include "conformance/harness.h"

enum { GROUP = 96, GROUPS = 5, ITEMS = GROUP * GROUPS };
enum { ADD, SUB, MIN, MAX, EXCHANGE, EXCHANGED, SWAP, STORE, AND, OR, XOR, CELLS };

/* The operands have both signs, and for 64-bit types both halves. Their sums are exact in any order. */
#define OPERAND(T, i) ((T)((T)(((long)(i) * 37 % 101 - 50) * (sizeof(T) == 8 ? 0x100000003 : 3))))
#define BITS(T, i) ((T)1 << (i) * 7 % (8 * sizeof(T) - 2))

#define NUMBER_OPERATIONS(T, cells, i)                                                         \
    kiln_atomic_add(&cells[ADD], OPERAND(T, i));                                               \
    kiln_atomic_sub(&cells[SUB], OPERAND(T, i));                                               \
    kiln_atomic_min(&cells[MIN], OPERAND(T, i));                                               \
    kiln_atomic_max(&cells[MAX], OPERAND(T, i));                                               \
    kiln_atomic_add(&cells[EXCHANGED], kiln_atomic_exchange(&cells[EXCHANGE], OPERAND(T, i))); \
    for (T seen = kiln_atomic_load(&cells[SWAP]), old;                                         \
         (old = kiln_atomic_compare_exchange(&cells[SWAP], seen, seen + 2)) != seen;)          \
        seen = old;                                                                            \
    kiln_atomic_store(&cells[STORE], 9);
#define INTEGER_OPERATIONS(T, cells, i)            \
    NUMBER_OPERATIONS(T, cells, i)                 \
    kiln_atomic_and(&cells[AND], ~BITS(T, i) | 1); \
    kiln_atomic_or(&cells[OR], BITS(T, i));        \
    kiln_atomic_xor(&cells[XOR], BITS(T, i));

/* All items work on the first set of cells; each group on a shared set, which it then copies out. */
#define DEFINE_TEST(name, T, OPERATIONS)                                                      \
    static void operate_##name(T *cells, size_t i){OPERATIONS(T, cells, i)}                   \
    KILN_KERNEL void on_##name(T *cells) {                                                    \
        KILN_SHARED T shared[CELLS];                                                          \
        size_t local = kiln_local_id(0);                                                      \
        if (local < CELLS)                                                                    \
            shared[local] = 7;                                                                \
        kiln_barrier();                                                                       \
        operate_##name(cells, kiln_global_id(0));                                             \
        operate_##name(shared, kiln_global_id(0));                                            \
        kiln_barrier();                                                                       \
        if (local < CELLS)                                                                    \
            cells[(1 + kiln_group_id(0)) * CELLS + local] = shared[local];                    \
    }                                                                                         \
    TEST(name) {                                                                              \
        T *cells = ARRAY(T, (1 + GROUPS) * CELLS);                                            \
        for (int i = 0; i < CELLS; i++)                                                       \
            cells[i] = 7;                                                                     \
        LAUNCH(KILN_RANGE(.global = {ITEMS}, .local = {GROUP}), on_##name, ON_DEVICE(cells)); \
        for (int set = 0; set <= GROUPS; set++, cells += CELLS) {                             \
            T expected[CELLS] = {7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7};                            \
            for (int i = set ? (set - 1) * GROUP : 0; i < (set ? set * GROUP : ITEMS); i++)   \
                operate_##name(expected, i);                                                  \
            /* Which value stays depends on the order, but none is lost. */                   \
            cells[EXCHANGED] += cells[EXCHANGE] - expected[EXCHANGE];                         \
            cells[EXCHANGE] = expected[EXCHANGE];                                             \
            EXPECT_EACH(i, CELLS, cells[i], expected[i]);                                     \
            EXPECT_EQ(cells[SWAP], 7 + 2 * (set ? GROUP : ITEMS));                            \
        }                                                                                     \
    }
DEFINE_TEST(int32, int, INTEGER_OPERATIONS)
DEFINE_TEST(uint32, unsigned, INTEGER_OPERATIONS)
DEFINE_TEST(int64, long, INTEGER_OPERATIONS)
DEFINE_TEST(uint64, unsigned long, INTEGER_OPERATIONS)
DEFINE_TEST(float32, float, NUMBER_OPERATIONS)
DEFINE_TEST(float64, double, NUMBER_OPERATIONS)

KILN_KERNEL void old_values(int *out, int *cell, float *real) {
    *out++ = kiln_atomic_add(cell, 5);
    *out++ = kiln_atomic_sub(cell, 2);
    *out++ = kiln_atomic_min(cell, -4);
    *out++ = kiln_atomic_max(cell, 14);
    *out++ = kiln_atomic_and(cell, 7);
    *out++ = kiln_atomic_or(cell, 9);
    *out++ = kiln_atomic_xor(cell, 3);
    *out++ = kiln_atomic_compare_exchange(cell, 1, 2);
    *out++ = kiln_atomic_exchange(cell, 20);
    *out++ = (int)kiln_atomic_max(real, NAN);
    int own[2] = {30, 40};
    kiln_atomic_add(&own[*cell % 2], 1);
    *out = own[0] + (int)kiln_atomic_min(real, NAN);
}

TEST(return_the_old_value) {
    const int expected[] = {1, 6, 4, -4, 14, 6, 15, 12, 12, 3, 34};
    int *out = ARRAY(int, COUNT(expected)), *cell = ARRAY(int, 1);
    float *real = ARRAY(float, 1);
    *cell = 1, *real = 3;
    LAUNCH(KILN_RANGE(.global = {1}), old_values, ON_DEVICE(out), ON_DEVICE(cell), ON_DEVICE(real));
    EXPECT_EACH(i, COUNT(expected), out[i], expected[i]);
}

struct tally {
    atomic_uint groups_done;
    _Atomic float total;
    atomic_uchar bytes[4];
    atomic_flag taken;
    atomic_int winners;
    int parts[GROUPS], sum;
};

/* The last group to finish reads what the others wrote with plain stores. */
KILN_KERNEL void last_group_sums(struct tally *tally) {
    tally->total += 0.5f;
    atomic_fetch_add(&tally->bytes[kiln_local_id(0) % 4], 1);
    if (!atomic_flag_test_and_set(&tally->taken))
        tally->winners++;
    if (kiln_local_id(0) != 0)
        return;
    tally->parts[kiln_group_id(0)] = 1 + (int)kiln_group_id(0);
    kiln_group_fence();
    kiln_device_fence();
    if (atomic_fetch_add_explicit(&tally->groups_done, 1, memory_order_acq_rel) == GROUPS - 1)
        for (int i = 0; i < GROUPS; i++)
            tally->sum += tally->parts[i];
}

TEST(stdatomic) {
    struct tally *tally = memset(ARRAY(struct tally, 1), 0, sizeof *tally);
    LAUNCH(KILN_RANGE(.global = {ITEMS}, .local = {GROUP}), last_group_sums, ON_DEVICE(tally));
    EXPECT_EQ(tally->sum, GROUPS * (GROUPS + 1) / 2);
    EXPECT_EQ(tally->total, ITEMS * 0.5);
    EXPECT_EQ(tally->winners, 1);
    EXPECT_EACH(i, 4, tally->bytes[i], ITEMS / 4);
}
