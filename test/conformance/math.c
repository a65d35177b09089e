/* <math.h> in float and double, against the host's long double functions. */
// RUN: %compile -O2 && %run-everywhere
// RUN: %if vulkan %{ %on-vulkan KILN_VULKAN_TRAITS=0 %t %}
// RUN: %quick-compile -O0
// RUN: %on-each-quick %t
// RUN: %compile -O3 -ffast-math && %run-again
#include "harness.h"
#include "subnormals.h"

#include <float.h>
#include <math.h>

/* The function, its arguments, the range of ordinary inputs, and the OpenCL C specification's bound in units
 * in the last place. A bound of 0.5 asks for the correctly rounded result. */
#define FUNCTIONS(X)                 \
    X(acos, (x), -1, 1, 4)           \
    X(acosh, (x), 1, 100, 4)         \
    X(asin, (x), -1, 1, 4)           \
    X(asinh, (x), -100, 100, 4)      \
    X(atan, (x), -10, 10, 5)         \
    X(atan2, (x, y), -10, 10, 6)     \
    X(atanh, (x), -1, 1, 5)          \
    X(cbrt, (x), -100, 100, 2)       \
    X(ceil, (x), -10, 10, 0)         \
    X(copysign, (x, y), -10, 10, 0)  \
    X(cos, (x), -10, 10, 4)          \
    X(cosh, (x), -20, 20, 4)         \
    X(erf, (x), -4, 4, 16)           \
    X(erfc, (x), -4, 8, 16)          \
    X(exp, (x), -30, 30, 3)          \
    X(exp2, (x), -30, 30, 3)         \
    X(expm1, (x), -2, 2, 3)          \
    X(fabs, (x), -10, 10, 0)         \
    X(fdim, (x, y), -10, 10, 0.5)    \
    X(floor, (x), -10, 10, 0)        \
    X(fma, (x, y, x), -10, 10, 0.5)  \
    X(fmax, (x, y), -10, 10, 0)      \
    X(fmin, (x, y), -10, 10, 0)      \
    X(fmod, (x, y), -10, 10, 0)      \
    X(hypot, (x, y), -100, 100, 4)   \
    X(ldexp, (x, k), -10, 10, 0.5)   \
    X(log, (x), 0, 100, 3)           \
    X(log10, (x), 0, 100, 3)         \
    X(log1p, (x), -1, 2, 2)          \
    X(log2, (x), 0, 100, 3)          \
    X(logb, (x), -100, 100, 0)       \
    X(nearbyint, (x), -10, 10, 0)    \
    X(pow, (x, y), 0, 10, 16)        \
    X(remainder, (x, y), -10, 10, 0) \
    X(rint, (x), -10, 10, 0)         \
    X(round, (x), -10, 10, 0)        \
    X(scalbn, (x, k), -10, 10, 0.5)  \
    X(sin, (x), -10, 10, 4)          \
    X(sinh, (x), -20, 20, 4)         \
    X(sqrt, (x), 0, 100, 0.5)        \
    X(tan, (x), -1.5, 1.5, 5)        \
    X(tanh, (x), -5, 5, 5)           \
    X(tgamma, (x), 0, 20, 16)        \
    X(trunc, (x), -10, 10, 0)

#define AS_NUMBER(name, ...) FUNCTION_##name,
enum { FUNCTIONS(AS_NUMBER) FUNCTION_COUNT };

#define AS_ROW(name, arguments, low, high, ulps) {#name, low, high, ulps},
static const struct function {
    const char *name;
    double low, high, ulps;
} functions[] = {FUNCTIONS(AS_ROW)};

#define FLOAT_CASE(name, arguments, ...) \
    case FUNCTION_##name:                \
        return name##f arguments;
#define DOUBLE_CASE(name, arguments, ...) \
    case FUNCTION_##name:                 \
        return name arguments;
#define REFERENCE_CASE(name, arguments, ...) \
    case FUNCTION_##name:                    \
        return name##l arguments;

static float in_float(int function, float x, float y, int k) {
    switch (function) { FUNCTIONS(FLOAT_CASE) }
    return 0;
}

static double in_double(int function, double x, double y, int k) {
    switch (function) { FUNCTIONS(DOUBLE_CASE) }
    return 0;
}

static long double reference(int function, long double x, long double y, int k) {
    switch (function) { FUNCTIONS(REFERENCE_CASE) }
    return 0;
}

static int exponent_for(int i) {
    return i % 41 - 20;
}

KILN_KERNEL void floats(double *out, const double *x, const double *y, int function, int n) {
    int i = kiln_global_id(0);
    if (i < n)
        out[i] = in_float(function, x[i], y[i], exponent_for(i));
}

KILN_KERNEL void doubles(double *out, const double *x, const double *y, int function, int n) {
    int i = kiln_global_id(0);
    if (i < n)
        out[i] = in_double(function, x[i], y[i], exponent_for(i));
}

struct precision {
    void (*kernel)(double *, const double *, const double *, int, int);
    int digits, min_exponent;
    double largest, least;
};

static long double rounded(const struct precision *p, long double value) {
    return p->digits == FLT_MANT_DIG ? (float)value : (double)value;
}

#ifdef __FAST_MATH__
enum { SPECIALS = 0 };

/* The flag gives up the bounds, but a result must still be that of the right function. */
static bool is_right(const struct precision *p, int function, double got, long double exact) {
    (void)function;
    return fabsl(got - exact) <= ldexpl(1 + fabsl(exact), -p->digits / 2);
}
#else
enum { SPECIALS = 14 };

static bool is_right(const struct precision *p, int function, double got, long double exact) {
    if (isnan(exact) || isinf(rounded(p, exact)))
        return isnan(exact) ? isnan(got) : got == rounded(p, exact);
    if (exact == 0 && function != FUNCTION_fmax && function != FUNCTION_fmin)
        return got == 0 && !signbit(got) == !signbit(exact);
    if (isinf(got)) /* one step past the largest number */
        return fabsl(copysignl(p->largest, got) - exact) <=
               (functions[function].ulps - 1) * ldexpl(p->largest, -p->digits);
    int exponent = exact == 0 ? p->min_exponent : ilogbl(exact) + 1;
    long double ulp = ldexpl(1, (exponent > p->min_exponent ? exponent : p->min_exponent) - p->digits);
    return fabsl(got - exact) <= functions[function].ulps * ulp;
}

static double special(const struct precision *p, int index) {
    double values[SPECIALS] = {0.0,   -0.0, 1,          -1,       0.5,      -2.5,      3,
                               1e-20, 1e10, p->largest, p->least, INFINITY, -INFINITY, NAN};
    return rounded(p, values[index]);
}
#endif

static double ordinary(const struct precision *p, const struct function *f) {
    return rounded(p, f->low + (f->high - f->low) * ldexpl(random_bits(), -64));
}

static bool may_be_flushed(const struct precision *p, long double x) {
    return x != 0 && fabsl(x) < ldexpl(1, p->min_exponent - 1) && flushes_subnormals(device);
}

static void expect_within_bounds(const struct precision *p) {
    enum { N = SPECIALS * SPECIALS + 201 };
    double *out = ARRAY(double, N), *x = ARRAY(double, N), *y = ARRAY(double, N);
    int wrong = 0;
    for (int f = 0; f < FUNCTION_COUNT; f++) {
        for (int i = 0; i < N; i++)
            x[i] = ordinary(p, &functions[f]), y[i] = ordinary(p, &functions[f]);
#ifndef __FAST_MATH__
        for (int i = 0; i < SPECIALS * SPECIALS; i++)
            x[i] = special(p, i % SPECIALS), y[i] = special(p, i / SPECIALS);
#endif
        LAUNCH(KILN_RANGE(.global = {N}), p->kernel, ON_DEVICE(out), ON_DEVICE(x), ON_DEVICE(y), f, N);
        for (int i = 0; i < N; i++) {
            long double exact = reference(f, x[i], y[i], exponent_for(i));
            if (is_right(p, f, out[i], exact) || may_be_flushed(p, x[i]) || may_be_flushed(p, y[i]) ||
                (may_be_flushed(p, exact) && out[i] == 0))
                continue;
            fprintf(stderr, "%s of %.17g (and %.17g) is %.17g, not %.19Lg\n", functions[f].name, x[i], y[i],
                    out[i], exact);
            wrong++;
            break;
        }
    }
    EXPECT_EQ(wrong, 0);
}

TEST(float_functions) {
    expect_within_bounds(&(struct precision){floats, FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX, FLT_TRUE_MIN});
}

TEST(double_functions) {
    expect_within_bounds(&(struct precision){doubles, DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX, DBL_TRUE_MIN});
}

/* Forms that the optimiser rewrites into other functions and intrinsics, most of them under -ffast-math. */
enum { FORMS = 20 };
static void rewritten_forms(double *out, float x, double y, int k) {
    double all[FORMS] = {
        powf(x, 2),     powf(x, 0.5f),     powf(2, x),      powf(10, x),     powf(x, k),
        pow(y, -3),     pow(y, 1 / 3.0),   pow(y, k),       exp2(k),         1 / sqrtf(x),
        1 / sqrt(y),    sinf(x) * cosf(x), sin(y) / cos(y), exp(y) * exp(x), logf(expf(x)),
        (float)sqrt(x), (float)floor(x),   x < y ? x : y,   lgammaf(x + 2),  lgamma(y + 2),
    };
    memcpy(out, all, sizeof all);
}

KILN_KERNEL void rewritten(double (*out)[FORMS], const double *in) {
    int i = kiln_global_id(0);
    rewritten_forms(out[i], in[i], in[i], i % 7 - 3);
}

TEST(forms_that_the_optimiser_rewrites) {
    enum { N = 32 };
    double(*out)[FORMS] = make_array(N * sizeof *out), *in = ARRAY(double, N), expected[FORMS];
    for (int i = 0; i < N; i++)
        in[i] = 0.3 + i / 8.0;
    LAUNCH(KILN_RANGE(.global = {N}), rewritten, ON_DEVICE(out), ON_DEVICE(in));
    for (int i = 0; i < N; i++) {
        rewritten_forms(expected, in[i], in[i], i % 7 - 3);
        for (int form = 0; form < FORMS; form++)
            if (!(fabs(out[i][form] - expected[form]) <= 1e-5 * (1 + fabs(expected[form]))))
                FAIL("form %d of %g is %.9g, not %.9g", form, in[i], out[i][form], expected[form]);
    }
}
