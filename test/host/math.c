// The math functions that vector code has inline, against libm's of long double. With $ROUNDS it tries more
// arguments, and prints the worst errors.
// REQUIRES: avx2
// RUN: %kilncc --targets=host -O2 %s -o %t -lm
// RUN: %on-host %t
// RUN: %on-host KILN_HOST_ISA=%vector-level %t
#include "conformance/harness.h"

#include <float.h>
#include <math.h>

/* The name, the arguments, and the bound in units in the last place. */
#define FUNCTIONS(X)  \
    X(exp, (x), 1)    \
    X(exp2, (x), 1)   \
    X(log, (x), 1)    \
    X(log2, (x), 1.3) \
    X(pow, (x, y), 1) \
    X(sin, (x), 1.5)  \
    X(cos, (x), 1.5)  \
    X(tanh, (x), 2.7)

#define AS_NUMBER(name, ...) FUNCTION_##name,
enum function { FUNCTIONS(AS_NUMBER) FUNCTION_COUNT };

#define AS_KERNEL(name, arguments, bound)                                              \
    KILN_KERNEL void name##_kernel(double *out, const double *xs, const double *ys) {  \
        size_t i = kiln_global_id(0);                                                  \
        double x = xs[i], y = ys[i];                                                   \
        (void)y;                                                                       \
        out[i] = name arguments;                                                       \
    }                                                                                  \
    KILN_KERNEL void name##f_kernel(double *out, const double *xs, const double *ys) { \
        size_t i = kiln_global_id(0);                                                  \
        float x = xs[i], y = ys[i];                                                    \
        (void)y;                                                                       \
        out[i] = name##f arguments;                                                    \
    }                                                                                  \
    static long double name##_reference(long double x, long double y) {                \
        (void)y;                                                                       \
        return name##l arguments;                                                      \
    }
FUNCTIONS(AS_KERNEL)

#define AS_ROW(name, arguments, bound) {#name, {name##_kernel, name##f_kernel}, name##_reference, bound},
static const struct {
    const char *name;
    void (*kernels[2])(double *, const double *, const double *);
    long double (*reference)(long double, long double);
    double bound;
} functions[] = {FUNCTIONS(AS_ROW)};

static const struct type {
    int digits, min_exponent, max_exponent;
} types[] = {{DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX_EXP}, {FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX_EXP}};

static double rounded(const struct type *type, long double x) {
    return type->digits == FLT_MANT_DIG ? (float)x : (double)x;
}

static double between(double low, double high) {
    return low + (high - low) * (random_bits() >> 11) * 0x1p-53;
}

static double of_size(int low, int high) {
    return ldexp(between(1, 2), (int)floor(between(low, high)));
}

static double either_sign(double x) {
    return between(-1, 1) < 0 ? -x : x;
}

static double special(const struct type *type, size_t index) {
    double least = ldexp(1, type->min_exponent - type->digits), normal = ldexp(1, type->min_exponent - 1);
    double largest = ldexp(1 - ldexp(1, -type->digits), type->max_exponent), odd = ldexp(1, type->digits) - 1;
    double sizes[] = {0, least, normal, 0.5, 1, 2, 3, 2.5, odd, odd + 1, 1e30, largest, INFINITY, NAN};
    return (index % 2 ? -1 : 1) * sizes[index / 2 % COUNT(sizes)];
}

/* The kinds take turns, so that each vector has lanes that are left to libm. */
static void choose(enum function f, const struct type *type, size_t i, double *x, double *y) {
    enum { SPECIALS = 28 };
    int lowest = type->min_exponent - type->digits - 2, highest = type->max_exponent;
    bool is_angle = f == FUNCTION_sin || f == FUNCTION_cos, is_power = f == FUNCTION_pow;
    double kinds[] = {of_size(lowest, highest),
                      -of_size(-30, 30),
                      between(0, 4),
                      between(0.68, 0.74),
                      1 + either_sign(of_size(-type->digits, -1)),
                      of_size(-8, 44),
                      is_angle ? (double)(floor(of_size(0, type->digits - 4)) * acosl(0)) : between(-2, 2),
                      between(lowest, highest + 1) * (f == FUNCTION_exp ? log(2) : 1)};
    *x = rounded(type, kinds[i % COUNT(kinds)]);
    *y = is_power ? between(lowest, highest + 1) / log2(fabs(*x)) / (i % 3 ? 1 : 30) : 0;
    *y = rounded(type, *x < 0 && i % 5 ? rint(*y) : *y);
    if (i < SPECIALS * SPECIALS) {
        *x = rounded(type, special(type, i));
        *y = rounded(type, special(type, i / SPECIALS));
    }
}

static double error_of(const struct type *type, double got, long double exact) {
    if (isnan(exact) || isnan(got))
        return isnan(exact) && isnan(got) ? 0 : INFINITY;
    if (!signbit(got) != !signbit(exact))
        return INFINITY;
    if (exact == 0 || isinf(got) || isinf(rounded(type, exact)))
        return got == rounded(type, exact) ? 0 : INFINITY;
    return ldexpl(fabsl(got - exact), type->digits - (int)fmax(ilogbl(exact) + 1, type->min_exponent));
}

TEST(errors_are_about_one_unit) {
    enum { N = 20011 };
    const char *rounds = getenv("ROUNDS");
    double *out = kiln_alloc(device, 3 * N * sizeof *out), *x = out + N, *y = x + N;
    for (enum function f = 0; f < FUNCTION_COUNT; f++) {
        for (const struct type *type = types; type < types + COUNT(types); type++) {
            double worst = 0, at[2] = {0};
            for (int round = rounds ? atoi(rounds) : 1; round > 0; round--) {
                for (size_t i = 0; i < N; i++)
                    choose(f, type, i, &x[i], &y[i]);
                kiln_launch(stream, KILN_RANGE(.global = {N}), functions[f].kernels[type - types], out, x, y);
                EXPECT_OK(kiln_stream_wait(stream));
                for (size_t i = 0; i < N; i++) {
                    double error = error_of(type, out[i], functions[f].reference(x[i], y[i]));
                    if (error > worst)
                        worst = error, at[0] = x[i], at[1] = y[i];
                }
            }
            if (rounds || worst > functions[f].bound)
                printf("%s%s(%a, %a) is %.3f ulp off\n", functions[f].name, type > types ? "f" : "", at[0],
                       at[1], worst);
            EXPECT(rounds || worst <= functions[f].bound);
        }
    }
    kiln_free(device, out);
}

KILN_KERNEL void mixed(float *x) {
    size_t i = kiln_global_id(0);
    x[i] = sinf(x[i]) + powf(x[i], 1.3f) * logf(x[i]);
}

/* It has too many calls for them to be inlined. */
KILN_KERNEL void mixed_in_long_kernel(float *x, float *unused) {
    size_t i = kiln_global_id(0);
    x[i] = sinf(x[i]) + powf(x[i], 1.3f) * logf(x[i]);
#pragma clang loop unroll(full)
    for (int k = 0; k < 40; k++)
        unused[i] = sinf(unused[i] + k);
}

TEST(a_result_depends_on_neither_the_neighbours_nor_the_kernel) {
    enum { N = 1003 };
    float *alone = ARRAY(float, N), *beside = ARRAY(float, N), *called = ARRAY(float, N),
          *unused = ARRAY(float, N);
    for (size_t i = 0; i < N; i++) {
        alone[i] = between(0, 50);
        called[i] = beside[i] = i % 3 ? alone[i] : i % 2 ? 1e-40f : 1e20f;
    }
    LAUNCH(KILN_RANGE(.global = {N}), mixed, ON_DEVICE(alone));
    LAUNCH(KILN_RANGE(.global = {N}), mixed, ON_DEVICE(beside));
    LAUNCH(KILN_RANGE(.global = {N}), mixed_in_long_kernel, ON_DEVICE(called), ON_DEVICE(unused));
    EXPECT_EACH(i, N, i % 3 == 0 || beside[i] == alone[i], true);
    EXPECT_EACH(i, N, called[i], beside[i]);
}

/* The base becomes a constant too late for lower-exact-math, so LLVM must not make this a call of exp10. */
KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(10, 1, 1) void tens(float *x) {
    x[kiln_local_id(0)] = powf(kiln_local_size(0), kiln_local_id(0));
}

TEST(late_powers_of_ten_are_exact) {
    float *x = ARRAY(float, 10);
    LAUNCH(KILN_RANGE(.global = {10}, .local = {10}), tens, ON_DEVICE(x));
    EXPECT_EACH(i, 10, x[i], (float)powl(10, i));
}
