/* Pointers carry no qualifier, so the compiler must find out, or leave open, which memory each one reaches.
 */
// RUN: %compile -O2 -g && %run-everywhere
// RUN: %compile -O0 && %run-again
#include "same_as_host.h"

enum { GROUP = 24, N = 3 * GROUP };
#define GROUPS KILN_RANGE(.global = {N}, .local = {GROUP})

static const int primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
KILN_CONSTANT const int squares[] = {0, 1, 4, 9, 16, 25, 36, 49};

__attribute__((noinline)) static int sum_of_four(const int *values) {
    return values[0] + values[1] + values[2] + values[3];
}

struct four {
    int values[4];
};

KILN_KERNEL void one_helper(int (*out)[6], const int *global, struct four argument) {
    KILN_SHARED int shared[GROUP + 3];
    int i = kiln_global_id(0), t = kiln_local_id(0), private[] = {i, i, i, i, 0};
    for (int k = t; k < GROUP + 3; k += GROUP)
        shared[k] = k;
    kiln_barrier();
    out[i][0] = sum_of_four(global + i % 2);
    out[i][1] = sum_of_four(shared + t);
    out[i][2] = sum_of_four(private + i % 2);
    out[i][3] = sum_of_four(primes + i % 4);
    out[i][4] = sum_of_four(squares + i % 4);
    out[i][5] = sum_of_four(argument.values);
}

TEST(one_helper_for_every_space) {
    int(*out)[6] = make_array(N * sizeof *out), *global = memcpy(ARRAY(int, 8), primes, sizeof primes);
    LAUNCH(GROUPS, one_helper, ON_DEVICE(out), ON_DEVICE(global), (struct four){{1, 20, 300, 4000}});
    EXPECT_EACH(i, N, out[i][0], sum_of_four(global + i % 2));
    EXPECT_EACH(i, N, out[i][1], 4 * (i % GROUP) + 6);
    EXPECT_EACH(i, N, out[i][2], (4 - i % 2) * i);
    EXPECT_EACH(i, N, out[i][3], sum_of_four(primes + i % 4));
    EXPECT_EACH(i, N, out[i][4], sum_of_four(squares + i % 4));
    EXPECT_EACH(i, N, out[i][5], 4321);
}

KILN_KERNEL void read_any(int *out, const int *global, const int *choices, struct four argument) {
    KILN_SHARED int shared[GROUP];
    int i = kiln_global_id(0), t = kiln_local_id(0), private = 300 + i;
    shared[t] = 200 + i;
    kiln_barrier();
    const int *sources[] = {global + i,      shared + (t ^ 1),        &private, primes + i % 8,
                            squares + i % 8, argument.values + i % 4, NULL};
    const int *source = sources[choices[i]];
    out[i] = source ? *source : -1;
}

TEST(read_through_a_pointer_chosen_at_run_time) {
    int *out = ARRAY(int, N), *global = RANDOM_ARRAY(int, N), *choices = ARRAY(int, N);
    for (int i = 0; i < N; i++)
        choices[i] = i % 7;
    LAUNCH(GROUPS, read_any, ON_DEVICE(out), ON_DEVICE(global), ON_DEVICE(choices),
           (struct four){{40, 41, 42, 43}});
    EXPECT_EACH(
        i, N, out[i],
        ((int[]){global[i], 200 + (i ^ 1), 300 + i, primes[i % 8], squares[i % 8], 40 + i % 4, -1})[i % 7]);
}

KILN_KERNEL void write_any(int (*out)[4], int shift) {
    KILN_SHARED int shared[GROUP];
    int i = kiln_global_id(0), t = kiln_local_id(0), private = 0, choice = (i >> shift) % 3;
    out[i][0] = shared[t] = 0;
    int *target = choice == 0 ? &out[i][0] : choice == 1 ? &shared[t] : &private;
    *target = i + 1;
    kiln_barrier();
    out[i][1] = shared[t];
    out[i][2] = private;
    out[i][3] = (target == &out[i][0]) + 2 * (target == &shared[t]) + 3 * (target == &private);
}

TEST(write_through_a_pointer_chosen_at_run_time) {
    int(*out)[4] = make_array(N * sizeof *out);
    for (int shift = 0; shift <= 4; shift += 4) {
        LAUNCH(GROUPS, write_any, ON_DEVICE(out), shift);
        for (int space = 0; space < 3; space++)
            EXPECT_EACH(i, N, out[i][space], (i >> shift) % 3 == space ? i + 1 : 0);
        EXPECT_EACH(i, N, out[i][3], (i >> shift) % 3 + 1);
    }
}

KILN_SHARED unsigned at_file_scope[GROUP];

/* A running sum in which source and target change places at each step. The first source is global. */
KILN_KERNEL void swapped(unsigned *out, const unsigned *in) {
    KILN_SHARED unsigned at_block_scope[GROUP];
    int t = kiln_local_id(0);
    const unsigned *from = in + kiln_group_id(0) * GROUP;
    unsigned *to = at_file_scope, *spare = at_block_scope;
    for (size_t distance = 1; distance < kiln_local_size(0); distance *= 2) {
        to[t] = from[t] + ((size_t)t >= distance ? from[t - distance] : 0);
        kiln_barrier();
        unsigned *written = to;
        to = spare;
        from = spare = written;
    }
    out[kiln_global_id(0)] = from[t];
}

TEST(shared_arrays_swapped_in_a_loop) {
    unsigned *out = ARRAY(unsigned, N), *in = RANDOM_ARRAY(unsigned, N);
    LAUNCH(GROUPS, swapped, ON_DEVICE(out), ON_DEVICE(in));
    EXPECT_EACH(i, N, out[i], in[i] + (i % GROUP ? out[i - 1] : 0));
}

struct window {
    unsigned *start;
    int length;
};
static const struct window upper_half = {at_file_scope + GROUP / 2, GROUP / 2};
static const struct window *const windows[] = {NULL, &upper_half};

/* Clang makes constants of these tables, though what they point to differs from group to group. */
KILN_KERNEL void double_buffered(unsigned (*out)[2], int steps) {
    KILN_SHARED unsigned back[GROUP];
    unsigned *buffers[] = {at_file_scope, back};
    int i = kiln_global_id(0), t = kiln_local_id(0);
    at_file_scope[t] = i;
    kiln_barrier();
    const struct window *window = windows[steps % 2];
    out[i][0] = window->start[t % window->length];
    for (int step = 0; step < steps; step++) {
        buffers[1 - step % 2][t] = buffers[step % 2][(t + 1) % GROUP] + 1000;
        kiln_barrier();
    }
    out[i][1] = buffers[steps % 2][t];
}

TEST(tables_that_point_to_shared_arrays) {
    unsigned(*out)[2] = make_array(N * sizeof *out);
    LAUNCH(GROUPS, double_buffered, ON_DEVICE(out), 3);
    EXPECT_EACH(i, N, out[i][0], i - i % GROUP + GROUP / 2 + i % (GROUP / 2));
    EXPECT_EACH(i, N, out[i][1], i - i % GROUP + (i + 3) % GROUP + 3000);
}

struct node {
    const struct node *next;
    unsigned value;
};

/* The list starts in private memory, passes through shared memory, and ends in global memory. */
KILN_KERNEL void walk(unsigned *out, const struct node *nodes) {
    KILN_SHARED struct node links[GROUP];
    int i = kiln_global_id(0), t = kiln_local_id(0);
    links[t] = (struct node){t % 2 ? &links[t - 1] : &nodes[i], 1000};
    kiln_barrier();
    struct node head = {&links[t], 1000000};
    out[i] = 0;
    for (const struct node *node = &head; node; node = node->next)
        out[i] += node->value;
}

TEST(list_through_three_spaces) {
    unsigned *out = ARRAY(unsigned, N);
    struct node *nodes = ARRAY(struct node, N), *copy = ON_DEVICE(nodes);
    for (int i = 0; i < N; i++)
        nodes[i] = (struct node){i % 10 ? copy + i - 1 : NULL, 1};
    LAUNCH(GROUPS, walk, ON_DEVICE(out), ON_DEVICE(nodes));
    EXPECT_EACH(i, N, out[i], 1000000 + 1000 * (1 + i % 2) + (i & ~1) % 10 + 1);
}

KILN_KERNEL void addresses(int **pointers, long *distances, int *global, uintptr_t address) {
    KILN_SHARED char bytes[GROUP * sizeof(int) + 16];
    int i = kiln_global_id(0), t = kiln_local_id(0);
    int *aligned = (int *)(((uintptr_t)bytes + 16) & ~(uintptr_t)15);
    aligned[t] = i;
    kiln_barrier();
    ((int *)address)[i] = aligned[t ^ 1];
    pointers[i] = i % 5 ? global + i : NULL;
    distances[i] = (&aligned[t] - aligned) + 100 * ((int *)address + i - global);
}

TEST(pointers_as_numbers_and_results) {
    int **pointers = ARRAY(int *, N), *global = ARRAY(int, N), *copy = ON_DEVICE(global);
    long *distances = ARRAY(long, N);
    LAUNCH(GROUPS, addresses, ON_DEVICE(pointers), ON_DEVICE(distances), copy, (uintptr_t)copy);
    EXPECT_EACH(i, N, global[i], i ^ 1);
    EXPECT_EACH(i, N, (uintptr_t)pointers[i], i % 5 ? (uintptr_t)(copy + i) : 0);
    EXPECT_EACH(i, N, distances[i], i % GROUP + 100 * i);
}

#define FOUR(k) (k) * 2654435761u, ((k) + 1) * 2654435761u, ((k) + 2) * 2654435761u, ((k) + 3) * 2654435761u
static const unsigned beyond_64_kb[30000] = {FOUR(1), [16382] = FOUR(5), [29996] = FOUR(9)};
static const unsigned first_40_kb[10000] = {FOUR(13), [9996] = FOUR(17)};
static const unsigned second_40_kb[10000] = {FOUR(21), [9996] = FOUR(25)};

SAME_AS_HOST(tables_too_large_for_constant_memory) {
    uint64_t result = beyond_64_kb[a % 3 * 14998 + b % 4] + beyond_64_kb[16380 + b % 8];
    return fold(fold(result, first_40_kb[a % 2 * 9996 + b % 4]), second_40_kb[b % 2 * 9996 + a % 4]);
}

static const char alphabet[] = "abcdefghijklmnopqrstuvwxyz";
static const struct entry {
    const char *text;
    const int *number;
    const struct entry *next;
} entries[] = {
    {alphabet + 1, &primes[3], &entries[2]},
    {"a literal", squares + 7, NULL},
    {&alphabet[23], &(const int){42}, entries + 1},
};

SAME_AS_HOST(tables_that_point_into_tables) {
    for (const struct entry *entry = &entries[a % 3]; entry; entry = entry->next) {
        for (const char *c = entry->text; *c; c++)
            b = fold(b, *c);
        b = fold(b, *entry->number);
    }
    return b;
}

static const char *ordinal(unsigned n) {
    switch (n) {
    case 1:
        return "first";
    case 2:
        return "second";
    case 3:
        return "third";
    case 4:
        return "fourth";
    default:
        return "other";
    }
}

static int days_in(unsigned month) {
    switch (month) {
    case 0:
        return 310;
    case 1:
        return 281;
    case 2:
        return 312;
    case 3:
        return 303;
    case 4:
        return 314;
    case 5:
        return 305;
    default:
        return 0;
    }
}

SAME_AS_HOST(tables_that_the_compiler_makes) {
    static const double weights[2][3] = {{0.5, 1.5, 2.5}, {8, 16, 32}};
    short copied[] = {3, -1, 4, -1, 5, -9, 2, -6, 5, -3, 5};
    copied[a % 11] = (short)b;
    uint64_t result = fold(ordinal(a % 6)[b % 5], days_in(b % 8));
    result = fold(result, "0123456789abcdef"[a % 16] + __func__[b % 8]);
    return fold(fold(result, copied[b % 11]), 2 * weights[a % 2][b % 3]);
}

static const struct __attribute__((packed)) record {
    char tag;
    uint64_t wide;
    bool flag;
    union {
        uint16_t half;
        uint32_t word;
    };
    unsigned low : 5, high : 11;
} records[] = {
    {'a', UINT64_MAX / 3, true, {.half = 7}, 17, 2000}, {'b', 12345, false, {.word = 1 << 20}, 3, 1}, {0}};
static const unsigned char all_zeros[100];

SAME_AS_HOST(tables_of_awkward_types) {
    struct record record = records[a % 3];
    return fold(fold(record.tag + record.flag + all_zeros[b % 100], records[b % 3].wide),
                record.half + record.low * record.high);
}

static void order(uint64_t **low, uint64_t **high) {
    if (**low > **high) {
        uint64_t *larger = *low;
        *low = *high;
        *high = larger;
    }
}

SAME_AS_HOST(pointers_to_private_pointers) {
    uint64_t c = a ^ b, *by_size[] = {&a, &b, &c};
    for (int i = 0; i < 3; i++)
        order(&by_size[i % 2], &by_size[i % 2 + 1]);
    *by_size[1] += 5;
    return fold(fold(a, b), c);
}
