/* Reduced cases of faults in OpenCL drivers. docs/devices/spirv.md lists them with their workarounds. */
// RUN: %compile -O2 -ffp-contract=off -lm && %run-everywhere
#include "same_as_host.h"

#include <math.h>

/* ---- llvmpipe loads from an address that all items share, even if none of them should. ---- */

static int guarded_sum(const int *const *list, const int *absent, long far, int n) {
    static const int table[] = {3, 1, 4, 1, 5, 9, 2, 6};
    int sum = 0;
    for (int k = 0; k < n; k++) {
        if (list[k])
            sum += *list[k];
        if (k + far < 8)
            sum ^= table[k + far];
        if (absent)
            sum *= absent[k];
    }
    return sum;
}

KILN_KERNEL void guarded(int *out, const int *const *list, const int *absent, long far, int n) {
    out[kiln_global_id(0)] = guarded_sum(list, absent, far, n);
}

KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(1, 1, 1) void guarded_alone(int *out, const int *const *list,
                                                                  const int *absent, long far, int n) {
    int i = kiln_global_id(0);
    out[i] = guarded_sum(list + i, absent, far, n - i);
}

TEST(loads_that_no_item_reaches) {
    int *out = ARRAY(int, 3), *values = ARRAY(int, 1);
    const int **list = ARRAY(const int *, 6);
    *values = 7;
    for (int k = 0; k < 6; k++)
        list[k] = k < 3 ? ON_DEVICE(values) : NULL;
    LAUNCH(KILN_RANGE(.global = {3}), guarded, ON_DEVICE(out), ON_DEVICE(list), NULL, 1L << 28, 6);
    EXPECT_EACH(i, 3, out[i], 21);
    LAUNCH(KILN_RANGE(.global = {3}), guarded_alone, ON_DEVICE(out), ON_DEVICE(list), NULL, 1L << 28, 6);
    EXPECT_EACH(i, 3, out[i], 21 - 7 * i);
}

/* ---- llvmpipe rounds addresses in shared memory down. ---- */

struct __attribute__((packed)) odd {
    char tag;
    uint64_t wide;
    short narrow[2];
    int __attribute__((vector_size(8))) pair;
};

KILN_KERNEL void unaligned_in_shared(struct odd *copies, uint64_t *sums) {
    KILN_SHARED struct odd all[16];
    int t = kiln_local_id(0);
    all[t].tag = t;
    all[t].wide = 0x0102030405060708u * t;
    all[t].narrow[t % 2] = 1000 + t, all[t].narrow[1 - t % 2] = 0;
    all[t].pair = (__typeof__(all->pair)){t << 20, -t};
    kiln_barrier();
    copies[t] = all[15 - t];
    sums[t] = all[t ^ 1].wide + all[t ^ 1].narrow[1 - t % 2] + all[t ^ 1].pair[t % 2];
}

TEST(packed_structs_in_shared_memory) {
    struct odd *copies = ARRAY(struct odd, 16);
    uint64_t *sums = ARRAY(uint64_t, 16);
    LAUNCH(KILN_RANGE(.global = {16}, .local = {16}), unaligned_in_shared, ON_DEVICE(copies),
           ON_DEVICE(sums));
    for (int t = 0; t < 16; t++) {
        struct odd got = copies[15 - t];
        EXPECT(got.tag == t && got.wide == 0x0102030405060708u * t && got.narrow[t % 2] == 1000 + t);
        EXPECT(got.pair[0] == t << 20 && got.pair[1] == -t);
        EXPECT_EQ(sums[t ^ 1], got.wide + got.narrow[t % 2] + got.pair[(t ^ 1) % 2]);
    }
}

/* ---- With AVX-512, LLVM merges the wrong bits if a choice may keep one of the values. ---- */

/* The order of the operands decides, so each case has a kernel of its own. */
#define MERGE(name, T, merged, kept)                                                                        \
    static T name##_of(T a, T b, int merge) {                                                               \
        a *= 3, b *= 5;                                                                                     \
        return merge ? merged : kept;                                                                       \
    }                                                                                                       \
    KILN_KERNEL void name(T *out, const T *a, const T *b, const int *merge) {                               \
        size_t i = kiln_global_id(0);                                                                       \
        out[i] = name##_of(a[i], b[i], merge[i]);                                                           \
    }                                                                                                       \
    TEST(name) {                                                                                            \
        T *out = ARRAY(T, 64), *a = ARRAY(T, 64), *b = ARRAY(T, 64);                                        \
        int *merge = ARRAY(int, 64);                                                                        \
        for (int i = 0; i < 64; i++)                                                                        \
            a[i] = (int)random_bits(), b[i] = (int)random_bits(), merge[i] = i % 3;                         \
        LAUNCH(KILN_RANGE(.global = {64}, .local = {64}), name, ON_DEVICE(out), ON_DEVICE(a), ON_DEVICE(b), \
               ON_DEVICE(merge));                                                                           \
        EXPECT_EACH(i, 64, out[i], name##_of(a[i], b[i], merge[i]));                                        \
    }
MERGE(bits_or_first, unsigned, (a & 0xffff0) | (b & ~0xffff0), a)
MERGE(bits_or_second, unsigned, (a & 0xffff0) | (b & ~0xffff0), b)
MERGE(sign_or_first, float, copysignf(a, b), a)
MERGE(sign_or_second, float, copysignf(a, b), b)

/* ---- Intel's CPU runtime computes with the address of another private variable than the item's. ---- */

SAME_AS_HOST(private_addresses_as_numbers) {
    uint64_t cells[8] = {0};
    uintptr_t first = ((uintptr_t)cells + 16) & ~(uintptr_t)7,
              second = ((uintptr_t)cells + 40) & ~(uintptr_t)7;
    *(uint64_t *)(a & 1 ? first : second) = b;
    return fold(cells[2], cells[5]) + cells[a % 8];
}

/* ---- llvmpipe splits fma, and libclc is wrong at the edges. ---- */

#define AS(type, ...)                  \
    (((union {                         \
         __typeof__(__VA_ARGS__) from; \
         type to;                      \
     }){__VA_ARGS__})                  \
         .to)

static uint64_t fold_real(uint64_t result, double value) {
    return fold(result, isnan(value) ? 1 : AS(uint64_t, value));
}

/* Sums that cancel, that are subnormal, and that a far smaller term rounds. */
SAME_AS_HOST(fma_rounds_once) {
    uint64_t result = 0;
    for (int turn = 0; turn < 24; turn++, a = fold(a, b), b = fold(b, a)) {
        double x = AS(double, a), y = AS(double, b), near = ldexp(-x * y, turn % 3 * (turn - 12) * 3);
        float u = AS(float, (uint32_t)a), v = AS(float, (uint32_t)b),
              close = ldexpf(-u * v, turn % 3 * (turn - 12));
        result = fold_real(fold_real(result, fma(x, y, near)), fmaf(u, v, close));
        result = fold_real(fold_real(result, fma(x, y, AS(double, a ^ b))),
                           fmaf(u, v, AS(float, (uint32_t)(a >> 32))));
    }
    return result;
}

SAME_AS_HOST(remainders_and_scaling_are_exact) {
    double x = AS(double, a), y = AS(double, b);
    float u = AS(float, (uint32_t)a), v = AS(float, (uint32_t)b);
    double all[] = {remainder(x, y),           remainderf(u, v), remainder((int8_t)a, 2),
                    ldexp(x, (int16_t)b / 16), ldexp(x, (int)b), ldexpf(u, (int)b)};
    uint64_t result = 0;
    for (size_t i = 0; i < COUNT(all); i++)
        result = fold_real(result, all[i]);
    return result;
}

/* Mesa drops fabs of a square root, which the conversion to half relied on. */
SAME_AS_HOST(root_of_minus_zero_in_half) {
    _Float16 root = __builtin_elementwise_sqrt(AS(_Float16, (uint16_t)(a << 15 | b % 0x7c00 * (a % 2 == 0))));
    return AS(uint16_t, root);
}

KILN_KERNEL void far_from_zero(double (*out)[5], const double *angle, const double *x) {
    int i = kiln_global_id(0);
    out[i][0] = sin(angle[i]);
    out[i][1] = cos(angle[i]);
    out[i][2] = tan(angle[i]);
    out[i][3] = tgamma(x[i]);
    out[i][4] = tgammaf(x[i] / 6);
}

KILN_KERNEL void at_the_edges(float *x) {
    x[0] = lgammaf(x[0]), x[1] = tgammaf(x[1]), x[2] = erfcf(x[2]), x[3] = erfcf(x[3]);
}

static bool is_within(double ulps, int digits, double got, long double exact) {
    return fabsl(got - exact) <= ulps * ldexpl(1, ilogbl(exact) + 1 - digits);
}

TEST(large_angles_and_gamma) {
    enum { N = 400 };
    double(*out)[5] = make_array(N * sizeof *out), *angle = ARRAY(double, N), *x = ARRAY(double, N);
    for (int i = 0; i < N; i++) {
        angle[i] = i % 2 ? ldexp((int64_t)random_bits(), i * 2 - 64) : (i - 101) * (double)M_PI_2;
        x[i] = ldexp((int64_t)random_bits(), -63) * (i % 2 ? 160 : 12);
    }
    LAUNCH(KILN_RANGE(.global = {N}), far_from_zero, ON_DEVICE(out), ON_DEVICE(angle), ON_DEVICE(x));
    EXPECT_EACH(i, N, is_within(4, 53, out[i][0], sinl(angle[i])), true);
    EXPECT_EACH(i, N, is_within(4, 53, out[i][1], cosl(angle[i])), true);
    EXPECT_EACH(i, N, is_within(5, 53, out[i][2], tanl(angle[i])), true);
    EXPECT_EACH(i, N, is_within(16, 53, out[i][3], tgammal(x[i])), true);
    EXPECT_EACH(i, N, is_within(16, 24, out[i][4], tgammal((float)(x[i] / 6))), true);
}

TEST(gamma_and_erfc_at_the_edges) {
    float *x = memcpy(ARRAY(float, 4), (float[]){-INFINITY, -0x1p-126F, 9.875F, 9.1F}, 4 * sizeof *x);
    LAUNCH(KILN_RANGE(.global = {1}), at_the_edges, ON_DEVICE(x));
    EXPECT_EQ(x[0], INFINITY);
    EXPECT(is_within(16, 24, x[1], -0x1p126L));
    EXPECT(flushes_subnormals(device) || (x[2] > 0 && fabsl(x[2] - erfcl(9.875)) <= 16 * 0x1p-149L));
    EXPECT(is_within(16, 24, x[3], erfcl(9.1F)));
}

/* ---- Mesa miscounts the turns of a loop whose counter ends it by wrapping. ---- */

enum { WRAPPING_LOOPS = 8, MOST_TURNS = 32 };

/* Each stores its counter, so that no compiler does without the loop. */
static void wrap_counters(long (*out)[MOST_TURNS], bool always) {
    long *at = out[0];
    for (unsigned i = -22; i > 6; i++)
        *at++ = i;
    at = out[1];
    for (unsigned i = 5; i < -3U; i--)
        *at++ = i;
    at = out[2];
    for (signed char i = 120; i >= -124; i = (signed char)(i + 1))
        *at++ = (long)i;
    at = out[3];
    for (unsigned long i = -9; always && i >= 8; i += 2)
        *at++ = (long)i;
    at = out[4];
    unsigned short last = -7;
    do
        *at++ = last;
    while (++last > 4);
    at = out[5];
    for (unsigned i = -5;; i++) {
        *at++ = i;
        if (i < 7 || !always)
            break;
    }
    for (unsigned step = 1; step < 3; step++) {
        at = out[5 + step];
        for (unsigned i = -6 * step; i > 6; i += step)
            *at++ = i;
    }
}

KILN_KERNEL void wrapping_loops(long (*out)[MOST_TURNS], bool always) {
    wrap_counters(out, always);
}

TEST(counters_that_wrap) {
    long expected[WRAPPING_LOOPS][MOST_TURNS] = {0};
    long(*out)[MOST_TURNS] = memset(make_array(sizeof expected), 0, sizeof expected);
    wrap_counters(expected, true);
    LAUNCH(KILN_RANGE(.global = {1}), wrapping_loops, ON_DEVICE(out), true);
    EXPECT_EACH(i, WRAPPING_LOOPS * MOST_TURNS, out[i / MOST_TURNS][i % MOST_TURNS],
                expected[i / MOST_TURNS][i % MOST_TURNS]);
}

/* Mesa took the address that comes out of the loops for undefined, and so chose the other. */
KILN_KERNEL void after_loops(int *out, int *other, int which) {
    int own = which, *chosen = &own;
    if (which == 3) {
        chosen = other;
        for (int i = 0; i < 2; i++)
            other[i] = 72;
    } else {
        int *unused[4][3];
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < 3; j++)
                unused[i][j] = NULL;
        (void)unused;
    }
    int rest = which ? -8 % which : 1;
    *chosen += rest;
    *out = *chosen + own;
}

TEST(a_value_that_leaves_a_loop) {
    int *out = ARRAY(int, 3);
    LAUNCH(KILN_RANGE(.global = {1}), after_loops, ON_DEVICE(out), ON_DEVICE(out + 1), 5);
    EXPECT_EQ(*out, 4);
}

/* The first value of such a struct is copied from constant memory with volatile loads. */
KILN_KERNEL void volatile_start(long *out, int turns) {
    for (int i = 0; i < turns; i++) {
        volatile struct {
            long first, second;
        } pair = {7, 9};
        out[i] = pair.first;
    }
}

TEST(volatile_loads_of_constants) {
    long *out = ARRAY(long, 2);
    LAUNCH(KILN_RANGE(.global = {1}), volatile_start, ON_DEVICE(out), 2);
    EXPECT_EACH(i, 2, out[i], 7);
}

static void add_later_elements(int *values, int n) {
    for (int i = 13; i < 1024; i++)
        values[i - 13] += values[i];
    for (long i = 0; i < n; i += 2) {
        values[i] += values[i + 3];
        values[i + 1] += values[i + 4];
    }
}

KILN_KERNEL void dependent_turns(int *values, int n) {
    add_later_elements(values, n);
}

TEST(turns_that_depend_on_one_another) {
    int *values = ARRAY(int, 1024), expected[1024];
    for (int i = 0; i < 1024; i++)
        values[i] = expected[i] = i;
    LAUNCH(KILN_RANGE(.global = {1}), dependent_turns, ON_DEVICE(values), 1000);
    add_later_elements(expected, 1000);
    EXPECT_EACH(i, 1024, values[i], expected[i]);
}

/* ---- Mesa drops fabs of a root, which may be -0. ---- */

KILN_KERNEL void divide_by_sizes(float *out, float zero, float one) {
    float root = sqrtf(zero);
    out[0] = one / fabsf(root);
    out[1] = one / fabsf(floorf(root));
    out[2] = one / fabsf(root * (one * one));
    out[3] = one / copysignf(root, 1);
    out[4] = (float)(one / fabs((double)root + (double)root));
}

TEST(size_of_a_negative_zero) {
    float *out = ARRAY(float, 5);
    LAUNCH(KILN_RANGE(.global = {1}), divide_by_sizes, ON_DEVICE(out), -0.0f, 1);
    EXPECT_EACH(i, 5, out[i] == INFINITY, true);
}
