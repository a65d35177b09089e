// Memory, parameters and control flow that the translator does not take as LLVM writes them.
// REQUIRES: opencl
// RUN: %kilncc -O2 --targets=opencl %s -o %t && %on-opencl %t
#include "conformance/same_as_host.h"

#include <stdatomic.h>

/* Too long for one instruction, as bytes that are pointed to and as numbers. */
static const char long_text[70001] = {[0] = 1, [35000] = 2, [35001] = 3, [69999] = 4, [70000] = 5};
static const char *const text_places[] = {long_text + 70000, long_text + 35001, long_text};
static const float long_table[40000] = {[0] = 1, [19999] = 2, [20000] = 3, [39999] = 4};

/* The first points to a part of a word of the second. */
static const struct named {
    char code[3];
    const char *name;
} names[] = {{"ab", "first"}, {"cd", "second"}};
static const char *const letters[] = {&names[1].code[1], names[0].code};

/* Every element is the start of a variable, and those have one type. */
static const char *const twins[] = {"one", "two"}, *const triplets[] = {"six", "ten"};
static const char *const *const families[] = {twins, triplets};

SAME_AS_HOST(tables_of_whole_variables) {
    return families[a & 1][b & 1][a % 3];
}

SAME_AS_HOST(long_tables) {
    static const unsigned places[] = {0, 1, 19999, 20000, 35000, 39999};
    uint64_t result = fold(*text_places[a % 3], long_text[places[b % 6]]);
    result = fold(result, long_table[places[a % 6]]);
    return fold(fold(result, *letters[b & 1]), names[a & 1].name[b % 5]);
}

SAME_AS_HOST(filling_and_moving) {
    _Alignas(8) unsigned char bytes[400];
    memset(bytes, a, sizeof bytes);
    for (int i = 0; i < 40; i++)
        bytes[i] = i;
    memset(bytes + 48, b, 24);
    memset(bytes + a % 7 + 80, 3, b % 9);
    memmove(bytes + a % 16, bytes + b % 16, a % 33);
    memmove(bytes + 1, bytes + b % 3, 21);
    return fold_bytes(0, bytes, sizeof bytes);
}

/* Several cases lead straight to one phi, and the loop has two entries. */
SAME_AS_HOST(tangled_flow) {
    uint64_t result = 5;
    switch (a % 8) {
    case 0:
    case 3:
    case 5:
        break;
    case 1:
        goto middle;
    case 2:
        result = b / 3;
        break;
    default:
        result = b * b;
    }
    for (; b % 16; b >>= 4) {
        result = result * 3 + b;
    middle:
        result ^= result >> 7;
    }
    return result;
}

static void nested_loops(unsigned *cell, unsigned bits) {
    do {
        for (size_t i = 0; i < (cell[1] & 3); i++)
            cell[2] = cell[2] * 3 + 1;
        for (size_t i = 0; i < 4; i++)
            if (cell[2] & 8)
                cell[0] = cell[0] * 5 + 1;
        cell[1] += 7;
    } while ((bits >>= 1) & 1);
}

KILN_KERNEL void run_nested_loops(unsigned *cells) {
    size_t i = kiln_global_id(0);
    nested_loops(cells + 3 * i, i);
}

/* The second inner loop is the same for all items, but they come to it different numbers of times. */
TEST(an_even_loop_in_an_uneven_one) {
    unsigned *cells = RANDOM_ARRAY(unsigned, 3 * 16), expected[3 * 16];
    memcpy(expected, cells, sizeof expected);
    for (int i = 0; i < 16; i++)
        nested_loops(expected + 3 * i, i);
    LAUNCH(KILN_RANGE(.global = {16}, .local = {16}), run_nested_loops, ON_DEVICE(cells));
    EXPECT_EACH(i, 3 * 16, cells[i], expected[i]);
}

SAME_AS_HOST(wide_switch) {
    switch ((unsigned __int128)(a % 3) << 64 | b % 3) {
    case 1:
        return a;
    case (unsigned __int128)1 << 64:
        return b * 3;
    case (unsigned __int128)2 << 64 | 1:
        return a / 7;
    default:
        return 9;
    }
}

/* bfloat is the top half of a float. */
KILN_KERNEL void add_bfloats(__bf16 *values) {
    size_t i = kiln_global_id(0);
    values[2 * i] += values[2 * i + 1];
}

TEST(bfloat_rounds_to_even) {
    uint16_t *bits = ARRAY(uint16_t, 6);
    memcpy(bits, (uint16_t[]){0x3f80, 0x3b80, 0x3f81, 0x3b80, 0x7f7f, 0x7f7f}, 12);
    LAUNCH(KILN_RANGE(.global = {3}, .local = {1}), add_bfloats, (__bf16 *)ON_DEVICE(bits));
    EXPECT_EACH(i, 3, bits[2 * i], ((int[]){0x3f80, 0x3f82, 0x7f80})[i]);
}

struct counters {
    _Atomic uint8_t bytes[3];
    _Atomic uint16_t shorts;
    _Atomic float real;
    int nand;
    int *_Atomic pointer;
    _Atomic uint64_t wide;
};

KILN_KERNEL void count(struct counters *counters) {
    size_t i = kiln_global_id(0);
    _Atomic int own = 1;
    counters->bytes[i % 3] += atomic_fetch_add(&own, 1);
    atomic_fetch_xor_explicit(&counters->shorts, 1 << i % 16, memory_order_acq_rel);
    counters->real += 0.5F;
    __atomic_fetch_nand(&counters->nand, -1, __ATOMIC_RELAXED);
    atomic_compare_exchange_strong(&counters->pointer, &(int *){NULL}, &counters->nand);
    atomic_thread_fence(memory_order_seq_cst);
    counters->wide += (uint64_t)own << 32;
}

TEST(atomics_of_every_type) {
    struct counters *counters = memset(ARRAY(struct counters, 1), 0, sizeof *counters),
                    *sent = ON_DEVICE(counters);
    LAUNCH(KILN_RANGE(.global = {99}, .local = {11}), count, sent);
    EXPECT_EACH(i, 3, counters->bytes[i], 33);
    EXPECT_EQ(counters->shorts, 7);
    EXPECT_EQ(counters->real, 49.5);
    EXPECT_EQ(counters->nand, -1);
    EXPECT(counters->pointer == &sent->nand);
    EXPECT_EQ(counters->wide, 198ULL << 32);
}

typedef int five_ints __attribute__((ext_vector_type(5)));

KILN_KERNEL void take_foreign_types(long *out, char first, __int128 wide, _Float16 small, five_ints ints,
                                    char last) {
    *out = first + (wide >> 70) + (long)small + ints[4] + last;
}

TEST(parameters_of_types_that_spirv_lacks) {
    long *out = ARRAY(long, 1);
    LAUNCH(KILN_RANGE(.global = {1}), take_foreign_types, ON_DEVICE(out), 1, (__int128)20 << 70, 300,
           ((five_ints){0, 0, 0, 0, 4000}), 5);
    EXPECT_EQ(*out, 4326);
}
