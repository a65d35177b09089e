// What vector code could get wrong: inactive lanes, indices that wrap, and work-items that wait for others.
// DEFINE: %{build} = %kilncc --targets=host -O2 -w %s -o %t -lm
// REQUIRES: avx2
// RUN: %{build}
// RUN: %on-host %t
// RUN: %on-host KILN_HOST_ISA=baseline %t
// RUN: env KILN_TEST_SHAPES=avx512 %{build} --arch=avx2
// RUN: %on-host %t
#include "Inputs/pages.h"

#include <limits.h>
#include <math.h>

#define GIB ((size_t)1 << 30)

struct triple {
    int a, b, c;
};

/* Each array has n elements, and ends where its page ends. */
struct ends {
    char *bytes;
    int *ints;
    double *doubles;
    struct triple *triples;
};

KILN_KERNEL void touch_ends(struct ends ends, int n) {
    int i = (int)kiln_global_id(0);
    if (i >= n)
        return;
    ends.bytes[i] += 1;
    ends.ints[i] += 2;
    ends.doubles[n - 1 - i] += i;
    struct triple old = ends.triples[i];
    ends.triples[i] = (struct triple){old.c + i, old.a + 1, old.b + 2};
}

KILN_KERNEL void read_last_field(int *out, const struct triple *triples, int n) {
    int i = (int)kiln_global_id(0);
    if (i < n)
        out[i] = triples[i].b;
}

TEST(inactive_lanes_do_not_fault) {
    static const int sizes[] = {1, 7, 8, 31, 64, 100};
    for (const int *size = sizes; size < sizes + COUNT(sizes); size++) {
        int n = *size, *out = ARRAY(int, n);
        struct ends ends = {before_fault(n), before_fault(n * sizeof(int)),
                            open_page(reserve(3 * PAGE) + PAGE), before_fault(n * sizeof(struct triple))};
        LAUNCH(KILN_RANGE(.global = {128}), touch_ends, ends, n);
        EXPECT_EACH(i, n, ends.bytes[i] + ends.ints[i], 3);
        EXPECT_EACH(i, n, ends.doubles[i], n - 1 - i);
        EXPECT_EACH(i, n, ends.triples[i].a * 100 + ends.triples[i].b * 10 + ends.triples[i].c, i * 100 + 12);

        /* The last element lacks its last field. */
        struct triple *cut = before_fault(n * sizeof *cut - sizeof cut->c);
        for (int i = 0; i < n; i++)
            cut[i].b = i;
        LAUNCH(KILN_RANGE(.global = {128}), read_last_field, ON_DEVICE(out), cut, n);
        EXPECT_EACH(i, n, out[i], i);
    }
}

KILN_KERNEL void divide(long *out, const int *a, const int *b, int minus_one) {
    int i = (int)kiln_global_id(0);
    long sum = 0;
    if (b[i] != 0 && a[i] != INT_MIN)
        sum = a[i] / b[i] + (long)a[i] * 5 % b[i];
    int wrapped = (int)((unsigned)INT_MIN + i);
    if (i > 0)
        sum += wrapped / minus_one;
    out[i] = sum;
}

TEST(inactive_lanes_do_not_divide) {
    enum { N = 64 };
    long *out = ARRAY(long, N);
    int *a = RANDOM_ARRAY(int, N), *b = RANDOM_ARRAY(int, N);
    for (int i = 0; i < N; i++) {
        b[i] = i % 3 == 0 ? 0 : i % 3 == 1 ? -1 : b[i] >> i % 30;
        a[i] = i % 5 == 1 ? INT_MIN : a[i];
    }
    LAUNCH(KILN_RANGE(.global = {N}), divide, ON_DEVICE(out), ON_DEVICE(a), ON_DEVICE(b), -1);
    EXPECT_EACH(i, N, out[i],
                (b[i] && a[i] != INT_MIN ? a[i] / b[i] + (long)a[i] * 5 % b[i] : 0) - (i ? INT_MIN + i : 0));
}

KILN_KERNEL void divide_by_one_number(int *out, const int *a, int b) {
    size_t i = kiln_global_id(0);
    out[3 * i] = a[i] / b;
    out[3 * i + 1] = (int)((unsigned)a[i] / (unsigned)b);
    out[3 * i + 2] = (int)((unsigned)a[i] % (unsigned)b);
}

/* A reciprocal is most likely to fail at a multiple of the divisor, or just below one. */
TEST(division_by_a_reciprocal_is_exact) {
    enum { N = 256 };
    static const int divisors[] = {1, 2, 3, 7, 49, 641, 65535, 6700417, INT_MAX, INT_MIN, -3, -2};
    int *out = ARRAY(int, 3 * N), *a = RANDOM_ARRAY(int, N);
    for (const int *b = divisors; b < divisors + COUNT(divisors); b++) {
        for (unsigned i = 0; i < N; i++) {
            unsigned near = i < 8 ? UINT_MAX >> i / 4 : (unsigned)a[i] * 2654435761U;
            a[i] = (int)((i & 2 ? near / *b * *b : (unsigned)((int)near / *b * *b)) - i % 2);
        }
        LAUNCH(KILN_RANGE(.global = {N}), divide_by_one_number, ON_DEVICE(out), ON_DEVICE(a), *b);
        EXPECT_EACH(i, N, out[3 * i], a[i] / *b);
        EXPECT_EACH(i, N, out[3 * i + 1], (int)((unsigned)a[i] / *b));
        EXPECT_EACH(i, N, out[3 * i + 2], (int)((unsigned)a[i] % *b));
    }
}

KILN_KERNEL void remainders(double *wide, float *narrow) {
    size_t i = kiln_global_id(0);
    wide[2 * i] = fmod(wide[2 * i], wide[2 * i + 1]);
    narrow[2 * i] = fmodf(narrow[2 * i], narrow[2 * i + 1]);
}

/* Just below a multiple, the rounded quotient is one too many. */
TEST(fmod_is_exact_around_multiples) {
    enum { N = 2048 };
    double *wide = ARRAY(double, 2 * N), *expected_wide = ARRAY(double, N);
    float *narrow = ARRAY(float, 2 * N), *expected_narrow = ARRAY(float, N);
    for (size_t i = 0; i < N; i++) {
        double y = sin((double)i + 1), factor = floor(pow(1.02, (double)i));
        wide[2 * i] = nextafter(y * factor, i % 2 ? 0 : y * factor);
        narrow[2 * i] = nextafterf((float)((float)y * floor(sqrt(factor))), 0);
        narrow[2 * i + 1] = (float)(wide[2 * i + 1] = y);
        expected_wide[i] = fmod(wide[2 * i], y);
        expected_narrow[i] = fmodf(narrow[2 * i], (float)y);
    }
    LAUNCH(KILN_RANGE(.global = {N}), remainders, ON_DEVICE(wide), ON_DEVICE(narrow));
    EXPECT_EACH(i, N, wide[2 * i] == expected_wide[i] && narrow[2 * i] == expected_narrow[i], true);
}

/* The items that do nothing hold places far outside the arrays. */
KILN_KERNEL void reverse_runs(int *restrict to, const int *restrict from, const int *places) {
    int place = places[kiln_global_id(0)];
    if (place >= 0)
        for (int k = 0; k < 4; k++)
            to[place + k] = from[place + 3 - k];
}

TEST(runs_touch_only_their_own_elements) {
    enum { N = 50 };
    int *to = before_fault(4 * N * sizeof(int)), *from = before_fault(4 * N * sizeof(int)),
        *places = ARRAY(int, N);
    for (int i = 0; i < 4 * N; i++)
        from[i] = i + 1;
    for (int i = 0; i < N; i++)
        places[i] = i % 3 == 1 ? INT_MIN / 2 : 4 * (N - 1 - i);
    LAUNCH(KILN_RANGE(.global = {N}), reverse_runs, to, from, ON_DEVICE(places));
    EXPECT_EACH(i, 4 * N, to[i], (N - 1 - i / 4) % 3 == 1 ? 0 : (i ^ 3) + 1);
}

/* Each turn reads what an earlier one wrote. Unrolled, the stores form runs, and so do the loads. */
#define DELAYED_SUM(row, count, delay, sum) \
    for (int k = 0; k < (count); k++) {     \
        (row)[k + (delay)] = (sum) + k;     \
        (sum) = 3 * (sum) + (row)[k];       \
    }

KILN_KERNEL void sum_delayed(unsigned *sums, unsigned *rows, int width) {
    unsigned *row = &rows[kiln_global_id(0) * width], sum = 0;
    DELAYED_SUM(row, width - 1, 1, sum)
    DELAYED_SUM(row, width - 3, 3, sum)
    sums[kiln_global_id(0)] = sum;
}

TEST(a_run_of_loads_sees_a_run_of_stores) {
    enum { N = 50, WIDTH = 30 };
    unsigned *rows = RANDOM_ARRAY(unsigned, N *WIDTH), *sums = ARRAY(unsigned, N), expected[N] = {0};
    for (size_t i = 0; i < N; i++) {
        unsigned row[WIDTH];
        memcpy(row, &rows[i * WIDTH], sizeof row);
        DELAYED_SUM(row, WIDTH - 1, 1, expected[i])
        DELAYED_SUM(row, WIDTH - 3, 3, expected[i])
    }
    LAUNCH(KILN_RANGE(.global = {N}, .local = {N}), sum_delayed, ON_DEVICE(sums), ON_DEVICE(rows), WIDTH);
    EXPECT_EACH(i, N, sums[i], expected[i]);
}

KILN_KERNEL void copy_unsigned(char *to, const char *from, unsigned start) {
    unsigned index = start + (unsigned)kiln_global_id(0);
    to[index] = from[index];
}

KILN_KERNEL void copy_signed(char *to, const char *from, unsigned start) {
    int index = (int)(start + (unsigned)kiln_global_id(0));
    to[index] = from[index];
}

/* The first lanes would overflow, but do not run. */
KILN_KERNEL void copy_after_overflow(char *to, const char *from, int start, int skipped) {
    int i = (int)kiln_global_id(0);
    if (i >= skipped)
        to[start - (skipped - i)] = from[start - (skipped - i)];
}

TEST(indices_wrap_within_a_vector) {
    enum { N = 64, BEFORE = 11 };
    char *from = reserve(4 * GIB), *to = reserve(4 * GIB);
    for (size_t page = 0; page < 4 * GIB; page += 4 * GIB - PAGE) {
        open_page(to + page);
        memcpy(open_page(from + page), RANDOM_ARRAY(char, PAGE), PAGE);
    }
    for (int form = 0; form < 3; form++) {
        memset(to, 0, PAGE);
        memset(to + 4 * GIB - PAGE, 0, PAGE);
        kiln_range range = KILN_RANGE(.global = {N}, .local = {N});
        if (form == 0)
            LAUNCH(range, copy_unsigned, to, from, -BEFORE);
        else if (form == 1)
            LAUNCH(range, copy_signed, to + 2 * GIB, from + 2 * GIB, 2 * GIB - BEFORE);
        else
            LAUNCH(range, copy_after_overflow, to + 2 * GIB, from + 2 * GIB, INT_MIN, BEFORE);
        EXPECT_EACH(i, N, to[i], i < N - BEFORE ? from[i] : 0);
        EXPECT_EACH(i, N, to[4 * GIB - 1 - i], i < BEFORE && form < 2 ? from[4 * GIB - 1 - i] : 0);
    }
}

KILN_KERNEL void number(int *out, size_t n) {
    if (kiln_global_id(0) < n)
        out[kiln_global_id(0)] = (int)kiln_global_id(0);
}

TEST(outputs_large_enough_to_stream) {
    enum { N = (1 << 22) + 3 };
    int *out = ARRAY(int, N + 1), wrong = 0;
    for (int shift = 0; shift < 2; shift++) {
        LAUNCH(KILN_RANGE(.global = {N}), number, ON_DEVICE(out + shift), N);
        for (int i = 0; i < N; i++)
            wrong += out[shift + i] != i;
    }
    EXPECT_EQ(wrong, 0);
}

KILN_KERNEL void count_under_lock(int *lock, int *total, int *tickets) {
    while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE))
        continue;
    int ticket = (*total)++;
    __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
    /* The address was the same for all, but the value is not. */
    kiln_barrier();
    tickets[ticket] = 1;
}

TEST(a_lock_between_neighbours) {
    enum { N = 128 };
    int *state = memset(ARRAY(int, 2), 0, 2 * sizeof(int)), *tickets = ARRAY(int, N);
    int *sent = ON_DEVICE(state);
    LAUNCH(KILN_RANGE(.global = {N}, .local = {64}), count_under_lock, sent, sent + 1, ON_DEVICE(tickets));
    EXPECT_EACH(i, N, tickets[i], 1);
}

KILN_KERNEL void combine(int *results, const int *values) {
    int value = values[kiln_global_id(0)];
    if (value % 3 == 0)
        return;
    kiln_atomic_add(&results[0], value);
    kiln_atomic_sub(&results[1], value);
    kiln_atomic_max(&results[2], -value);
    kiln_atomic_min(&results[3], value);
    kiln_atomic_and(&results[4], value | 64);
    kiln_atomic_or(&results[5], value);
    kiln_atomic_xor(&results[6], value);
    kiln_atomic_min((unsigned *)&results[7], value);
    kiln_atomic_max((unsigned *)&results[8], value);
}

TEST(atomics_on_one_address) {
    static const int start[] = {0, 0, -99, 99, -1, 0, 0, 99, 0},
                     expected[] = {300, -300, -1, 1, 64, 31, 0, 1, 29};
    int *results = memcpy(ARRAY(int, COUNT(start)), start, sizeof start), *values = ARRAY(int, 31),
        all_xor = 0;
    for (int i = 0; i < 31; i++) {
        values[i] = i;
        all_xor ^= i % 3 ? i : 0;
    }
    LAUNCH(KILN_RANGE(.global = {31}, .local = {31}), combine, ON_DEVICE(results), ON_DEVICE(values));
    EXPECT_EACH(i, COUNT(start), results[i], i == 6 ? all_xor : expected[i]);
}

/* The ids pass 2^31 in the middle of a vector. Only that group does anything. */
KILN_KERNEL void store_int_ids(char *middle, size_t group) {
    if (kiln_group_id(0) == group)
        middle[(int)kiln_global_id(0)] = 1;
}

TEST(more_items_than_an_int_counts) {
    enum { GROUP = 1000 };
    size_t group = 2 * GIB / GROUP, before = 2 * GIB % GROUP;
    char *start = reserve(4 * GIB), *low = open_page(start), *high = open_page(start + 4 * GIB - PAGE);
    LAUNCH(KILN_RANGE(.global = {(group + 1) * GROUP}, .local = {GROUP}), store_int_ids, start + 2 * GIB,
           group);
    EXPECT_EACH(i, PAGE, low[i], i < GROUP - (long)before);
    EXPECT_EACH(i, PAGE, high[PAGE - 1 - i], i < (long)before);
}

KILN_KERNEL void over_aligned(size_t *out) {
    KILN_SHARED _Alignas(1024) char shared[3];
    _Alignas(512) char own[5];
    volatile size_t addresses[] = {(size_t)shared, (size_t)own};
    kiln_barrier();
    out[kiln_local_id(0)] = addresses[0] % 1024 + addresses[1] % 512;
}

TEST(alignment_beyond_that_of_scratch) {
    size_t *out = ARRAY(size_t, 20);
    LAUNCH(KILN_RANGE(.global = {20}, .local = {20}), over_aligned, ON_DEVICE(out));
    EXPECT_EACH(i, 20, out[i], 0);
}

/* Each of the loops may run its whole turns without a mask, and both hang on one test. */
KILN_KERNEL void loop_on_each_side(int *out, const int *in, int split, int n) {
    int t = kiln_local_id(0), k = t, sum = 0;
    out[64 + t] = 1;
    if (t < split)
        do
            sum += in[k];
        while ((k += 64) < n);
    else
        do
            sum ^= in[k];
        while ((k += 64) < n);
    out[t] = sum;
}

TEST(two_loops_share_a_test) {
    int *in = ARRAY(int, 128), *out = ARRAY(int, 128);
    for (int i = 0; i < 128; i++)
        in[i] = 1000 * i + 7;
    LAUNCH(KILN_RANGE(.global = {64}, .local = {64}), loop_on_each_side, ON_DEVICE(out), ON_DEVICE(in), 5,
           128);
    EXPECT_EACH(t, 64, out[t], t < 5 ? in[t] + in[t + 64] : in[t] ^ in[t + 64]);
}

/* A counter that wraps goes on from 0, and comes below the limit again. */
#define SHARE_OUT(sum, first, limit, step, table)        \
    for (unsigned k = (first); k < (limit); k += (step)) \
    (sum) = (sum) * 31 + (table)[k % 256]

KILN_KERNEL void share_out(unsigned *out, const unsigned *table, unsigned start, unsigned limit,
                           unsigned step) {
    unsigned t = kiln_local_id(0), by_step = 0, by_group = 0;
    SHARE_OUT(by_step, start + t, limit, step, table);
    SHARE_OUT(by_group, t, limit % 1000, (unsigned)kiln_local_size(0), table);
    out[t] = by_step + kiln_group_reduce_add(by_group);
}

TEST(counters_of_shared_out_loops) {
    static const unsigned cases[][3] = {{0, 1000, 128},
                                        {0, 300, 1},
                                        {5, 777, 3},
                                        {0, 40, 128},
                                        {UINT_MAX - 900, UINT_MAX - 128, 128},
                                        {UINT_MAX - 900, UINT_MAX - 100, 1U << 27 | 1},
                                        {0, UINT_MAX - (1U << 28), 3U << 28},
                                        {UINT_MAX - 9, 500, 200}};
    static const unsigned sizes[] = {128, 64, 100, 8};
    unsigned *table = RANDOM_ARRAY(unsigned, 256), *out = ARRAY(unsigned, 128);
    for (size_t c = 0; c < COUNT(cases) * COUNT(sizes); c++) {
        unsigned size = sizes[c % COUNT(sizes)], total = 0, expected[128] = {0};
        const unsigned *loop = cases[c / COUNT(sizes)];
        for (unsigned t = 0; t < size; t++) {
            unsigned by_group = 0;
            SHARE_OUT(expected[t], loop[0] + t, loop[1], loop[2], table);
            SHARE_OUT(by_group, t, loop[1] % 1000, size, table);
            total += by_group;
        }
        LAUNCH(KILN_RANGE(.global = {size}, .local = {size}), share_out, ON_DEVICE(out), ON_DEVICE(table),
               loop[0], loop[1], loop[2]);
        EXPECT_EACH(t, size, out[t], expected[t] + total);
    }
}

#define TAKE_APART(i, width, height) \
    ((i) % (width) * 3 + (i) / (width) % (height) * 5 + (i) / (width) / (height) * 7)

KILN_KERNEL void take_apart(unsigned long *out, const long *table, long start, long width, long height) {
    size_t id = kiln_global_id(0);
    long i = start + (long)id;
    out[id] = TAKE_APART(i, width, height) ^ TAKE_APART((size_t)i, (size_t)width, (size_t)height) ^
              table[(i / width % height + i % width) & 255];
}

TEST(flat_indices_of_any_size_and_sign) {
    enum { LENGTH = 300 };
    static const long starts[] = {0, -150, INT_MAX - 150L, UINT_MAX - 150L, 1L << 53, -(1L << 40)};
    static const long divisors[] = {1, -1, 7, 100, -100, INT_MAX, 1L << 32 | 5};
    unsigned long *out = ARRAY(unsigned long, LENGTH);
    long *table = RANDOM_ARRAY(long, 256);
    for (size_t c = 0; c < COUNT(starts) * COUNT(divisors) * COUNT(divisors); c++) {
        long start = starts[c % COUNT(starts)], width = divisors[c / COUNT(starts) % COUNT(divisors)],
             height = divisors[c / COUNT(starts) / COUNT(divisors)];
        LAUNCH(KILN_RANGE(.global = {LENGTH}), take_apart, ON_DEVICE(out), ON_DEVICE(table), start, width,
               height);
        for (long i = start; i < start + LENGTH; i++)
            EXPECT_EQ(out[i - start], TAKE_APART(i, width, height) ^
                                          TAKE_APART((size_t)i, (size_t)width, (size_t)height) ^
                                          table[(i / width % height + i % width) & 255]);
    }
}

enum { AXES = 9 };

/* The code for these indices must not double with each axis. */
KILN_KERNEL void sum_along_axes(int *out, const int *table, const size_t *lengths) {
    size_t id = kiln_global_id(0), rest = id;
    int sum = 0;
#pragma unroll
    for (int axis = 0; axis < AXES; axis++) {
        sum += table[rest % lengths[axis]] + table[rest];
        rest /= lengths[axis];
    }
    out[id] = sum;
}

TEST(a_long_chain_of_divisions) {
    enum { LENGTH = 5000 };
    int *out = ARRAY(int, LENGTH), *table = ARRAY(int, LENGTH);
    size_t *lengths = ARRAY(size_t, AXES);
    for (int i = 0; i < LENGTH; i++)
        table[i] = i * i % 1009;
    for (int axis = 0; axis < AXES; axis++)
        lengths[axis] = axis ? 1 + axis % 3 : 100;
    LAUNCH(KILN_RANGE(.global = {LENGTH}), sum_along_axes, ON_DEVICE(out), ON_DEVICE(table),
           ON_DEVICE(lengths));
    for (size_t id = 0; id < LENGTH; id++) {
        int sum = 0;
        for (size_t axis = 0, rest = id; axis < AXES; rest /= lengths[axis++])
            sum += table[rest % lengths[axis]] + table[rest];
        EXPECT_EQ(out[id], sum);
    }
}

KILN_KERNEL void take_places(int *owners, int *end, float *sums, const unsigned char *needs) {
    int i = (int)kiln_global_id(0), need = needs[i] % 4;
    kiln_atomic_add(&sums[0], (float)need);
    if (!need)
        return;
    int first = kiln_atomic_add(end, need);
    for (int k = 0; k < need; k++)
        owners[first + k] = i;
    kiln_atomic_add(&sums[1], 1.0F);
}

TEST(one_addition_for_many_lanes) {
    enum { LENGTH = 20011 };
    unsigned char *needs = RANDOM_ARRAY(unsigned char, LENGTH);
    int *owners = ARRAY(int, 3 * LENGTH), *end = ARRAY(int, 1), total = 0, askers = 0;
    float *sums = ARRAY(float, 2);
    sums[0] = sums[1] = 0;
    *end = 0;
    LAUNCH(KILN_RANGE(.global = {LENGTH}), take_places, ON_DEVICE(owners), ON_DEVICE(end), ON_DEVICE(sums),
           ON_DEVICE(needs));
    for (int i = 0; i < LENGTH; i++) {
        total += needs[i] %= 4;
        askers += needs[i] > 0;
    }
    EXPECT_EQ(*end, total);
    EXPECT_EQ(sums[0], total);
    EXPECT_EQ(sums[1], askers);
    for (int place = 0; place < total; place++)
        EXPECT(owners[place] >= 0 && owners[place] < LENGTH && needs[owners[place]]-- > 0);
}
