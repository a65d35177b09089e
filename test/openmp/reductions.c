// Reductions with every operator, on arrays, and with the user's own.
// RUN: %offload -O2
// RUN: %on-each %t
// RUN: %if host %{ %offload-to-host -O0 -g && %on-host %t %}
#include "conformance/harness.h"

#include <complex.h>
#include <omp.h>

static const int sizes[] = {0, 1, 77, 5003};

struct results {
    long sum, difference;
    double product;
    float least;
    short most;
    unsigned all_bits, any_bits;
    unsigned char odd_bits;
    bool all, any;
};

#define OPERATORS                                                                                     \
    reduction(+ : sum) reduction(- : difference) reduction(* : product) reduction(min : least)        \
        reduction(max : most) reduction(& : all_bits) reduction(| : any_bits) reduction(^ : odd_bits) \
            reduction(&& : all) reduction(|| : any)
#define PRAGMA(text) PRAGMA_(text)
#define PRAGMA_(text) _Pragma(#text)
#define REDUCE(name, directive)                                                                   \
    static struct results name(const int *values, int n) {                                        \
        long sum = 5, difference = 5;                                                             \
        double product = 3;                                                                       \
        float least = 1e9f;                                                                       \
        short most = -9;                                                                          \
        unsigned all_bits = ~1u, any_bits = 1;                                                    \
        unsigned char odd_bits = 7;                                                               \
        bool all = true, any = false;                                                             \
        PRAGMA(omp directive OPERATORS)                                                           \
        for (int i = 0; i < n; i++) {                                                             \
            sum += values[i], difference -= i, product *= i % 500 ? 1 : -2;                       \
            least = (float)values[i] < least ? (float)values[i] : least;                          \
            most = (short)values[i] > most ? (short)values[i] : most;                             \
            all_bits &= values[i] | 0xff0u, any_bits |= values[i] & 0xf0f, odd_bits ^= values[i]; \
            all = all && i != 76, any = any || i == 5000;                                         \
        }                                                                                         \
        return (struct results){sum,      difference, product,  least, most,                      \
                                all_bits, any_bits,   odd_bits, all,   any};                      \
    }
REDUCE(on_host, simd)
REDUCE(combined, target teams distribute parallel for map(to : values[0 : n]))
REDUCE(in_teams, target teams distribute parallel for num_teams(3) thread_limit(24) map(to : values[0 : n]))

TEST(every_operator) {
    for (size_t s = 0; s < COUNT(sizes); s++) {
        int n = sizes[s], *values = RANDOM_ARRAY(int, n);
        struct results want = on_host(values, n), all[] = {combined(values, n), in_teams(values, n)};
        for (struct results *got = all; got < all + COUNT(all); got++) {
            EXPECT(got->sum == want.sum && got->difference == want.difference &&
                   got->product == want.product);
            EXPECT(got->least == want.least && got->most == want.most && got->odd_bits == want.odd_bits);
            EXPECT(got->all_bits == want.all_bits && got->any_bits == want.any_bits);
            EXPECT(got->all == want.all && got->any == want.any);
        }
    }
}

struct best {
    float value;
    int index;
};

static struct best better(struct best a, struct best b) {
    return a.value > b.value || (a.value == b.value && a.index < b.index) ? a : b;
}

#pragma omp declare reduction(best : struct best : omp_out = better(omp_out, omp_in)) \
    initializer(omp_priv = {-1, 0})

TEST(the_users_own_and_complex) {
    for (size_t s = 0; s < COUNT(sizes); s++) {
        int n = sizes[s];
        struct best best = {-1, -1};
        double complex sum = I;
#pragma omp target parallel for reduction(best : best) reduction(+ : sum)
        for (int i = 0; i < n; i++) {
            best = better(best, (struct best){(float)(i * 7 % 61), i});
            sum += i + 2 * I;
        }
        EXPECT_EQ(best.index, n > 26 ? 26 : n - 1);
        EXPECT(creal(sum) == n * (n - 1) / 2.0 && cimag(sum) == 1 + 2 * n);
    }
}

/* The longest section is larger than a work-item's usual stack. */
TEST(arrays) {
    static const int lengths[] = {1, 37, 20000};
    for (size_t s = 0; s < COUNT(lengths); s++) {
        int bins = lengths[s], n = 3000, few[3] = {1, 1, 1};
        int *counts = memset(ARRAY(int, bins + 2), 0, (bins + 2) * sizeof(int));
#pragma omp target teams distribute parallel for reduction(+ : counts[1 : bins], few) map(counts[1 : bins])
        for (int i = 0; i < n; i++) {
            counts[1 + i % bins]++;
            few[i % 3] += 2;
        }
        EXPECT_EACH(i, bins + 2, counts[i], i < 1 || i > bins ? 0 : n / bins + (i - 1 < n % bins));
        EXPECT_EACH(i, 3, few[i], 2001);
    }
}

TEST(a_large_fixed_array) {
    enum { BINS = 150000 };
    static int counts[BINS];
#pragma omp target teams distribute reduction(+ : counts) num_teams(2)
    for (int i = 0; i < 1000; i++)
        counts[i * 150]++;
    EXPECT_EACH(i, BINS, counts[i], i % 150 == 0);
}

TEST(one_for_each_row) {
    enum { ROWS = 19 };
    double sums[ROWS], total = 0;
#pragma omp target teams distribute reduction(+ : total)
    for (int row = 0; row < ROWS; row++) {
        double sum = 0.5;
#pragma omp parallel for reduction(+ : sum)
        for (int i = 0; i < row * row; i++)
            sum += i;
        total += sums[row] = sum;
    }
    for (int row = 0; row < ROWS; row++) {
        EXPECT_EQ(sums[row], 0.5 + row * row * (row * row - 1) / 2.0);
        total -= sums[row];
    }
    EXPECT_EQ(total, 0);
}
