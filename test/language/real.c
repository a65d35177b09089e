// Every floating-point row of the table, against long double and within the accuracy that the row states.
// RUN: %kilncc -O2 %s -o %t
// RUN: %on-each-platform %t
#include <kiln/builtins.h>

#include "Inputs/real_references.h"
#include "Inputs/rows.h"
#include "conformance/subnormals.h"

enum { SAMPLES = 1024 };

struct inputs {
    _Alignas(16) double x[SAMPLES], y[SAMPLES], z[SAMPLES];
    int n[SAMPLES];
};

struct outputs {
    _Alignas(16) double value[SAMPLES], second[SAMPLES];
};

/* ---- Each shape of signature: how it is called, and the type that it must have ---- */

#define CALL_T_T(f) T, f(x)
#define CALL_T_T_T(f) T, f(x, y)
#define CALL_T_T_T_T(f) T, f(x, y, z)
#define CALL_T_T_T_B(f) T, f(x, y, n)
#define CALL_T_T_intN(f) T, f(x, n)
#define CALL_T_T_TP(f) T, f(x, &real)
#define CALL_T_T_intNP(f) T, f(x, &integer)
#define CALL_T_T_T_intNP(f) T, f(x, y, &integer)
#define CALL_intN_T(f) intN, f(x)
#define CALL_B_T(f) __typeof__(x < y), f(x)
#define CALL_B_T_T(f) __typeof__(x < y), f(x, y)
#define CALL_S_T(f) S, f(x)
#define CALL_S_T_T(f) S, f(x, y)

#define RUN(type, call)                                                               \
    {                                                                                 \
        T real = 0;                                                                   \
        intN integer = 0;                                                             \
        __auto_type value = call;                                                     \
        _Static_assert(_Generic(value, type: 1, default: 0), "the result type");      \
        for (int lane = 0; lane < LANES; lane++) {                                    \
            out->value[LANES * i + lane] = LANE(value, lane);                         \
            out->second[LANES * i + lane] =                                           \
                LANE(integer, lane) ? (double)LANE(integer, lane) : LANE(real, lane); \
        }                                                                             \
        out++;                                                                        \
    }
#define LANE(x, lane) KILN_IF_(KILN_IS_VECTOR_(x), KILN_VECTOR_PART_(x)[lane], x)
#define RUN_EXPANDED(...) RUN(__VA_ARGS__)
#define AS_RUN(name, shape, measure, bound) RUN_EXPANDED(CALL_##shape(name))

#define DEFINE_KERNEL(scalar, N, lanes)                                                       \
    static void compute_##scalar##N(struct outputs *out, const struct inputs *in, size_t i) { \
        typedef scalar S;                                                                     \
        typedef scalar##N T;                                                                  \
        typedef int##N intN;                                                                  \
        enum { LANES = lanes };                                                               \
        T x = convert_##scalar##N(((const double##N *)in->x)[i]);                             \
        T y = convert_##scalar##N(((const double##N *)in->y)[i]);                             \
        T z = convert_##scalar##N(((const double##N *)in->z)[i]);                             \
        intN n = ((const intN *)in->n)[i];                                                    \
        REAL_ROWS(AS_RUN)                                                                     \
    }                                                                                         \
    KILN_KERNEL void all_of_##scalar##N(struct outputs *out, const struct inputs *in) {       \
        compute_##scalar##N(out, in, kiln_global_id(0));                                      \
    }
DEFINE_KERNEL(half, , 1)
DEFINE_KERNEL(float, , 1)
DEFINE_KERNEL(double, , 1)
DEFINE_KERNEL(float, 2, 2)

/* ---- The references ---- */

enum measure { EXACT, ULP, ULP_OF_TERMS, APPROXIMATE };

struct sample {
    struct format format;
    const struct inputs *in;
    int index, lanes;
    bool flushes;
};

#define AS_REFERENCE(name, shape, measure, bound)                                                    \
    static int reference_##name(struct expected *result, struct sample at) {                         \
        __attribute__((unused)) struct format format = at.format,                                    \
                                              working = format.digits == 53 ? format : float_format; \
        __attribute__((unused)) int lanes = at.lanes, n = at.in->n[at.index];                        \
        __attribute__((unused)) exact x = at.in->x[at.index], y = at.in->y[at.index],                \
                                      z = at.in->z[at.index];                                        \
        __attribute__((unused)) const double *xs = &at.in->x[at.index / lanes * lanes],              \
                                             *ys = &at.in->y[at.index / lanes * lanes];              \
        result->value = REF_##name;                                                                  \
        return bound;                                                                                \
    }
REAL_ROWS(AS_REFERENCE)

#define AS_ROW(name, shape, measure, bound) {#name, #shape, measure, reference_##name},
static const struct row {
    const char *name, *shape;
    enum measure measure;
    int (*reference)(struct expected *result, struct sample at); /* returns the bound, in ulp */
} rows[] = {REAL_ROWS(AS_ROW)};

static bool is_within(struct format format, exact got, exact value, const struct expected *expected,
                      enum measure measure, int bound) {
    exact rounded = round_to(format, value, rintl);
    if (is_identical(got, rounded) || (got == rounded && (expected->any_zero || measure >= ULP_OF_TERMS)))
        return true;
    if (measure == EXACT || value == 0 && measure == ULP)
        return false;
    if (measure == APPROXIMATE)
        return fabsl(got - value) <= 0x1p-10L * fmaxl(1, fabsl(value));
    /* Infinity is the step after the largest number. */
    if (isinf(got))
        got = copysignl(ldexpl(1, format.max_exponent + 1), got);
    /* Half is computed as float, so only its last rounding counts. */
    exact ulp = ulp_of(format, measure == ULP ? value : expected->terms);
    return fabsl(got - value) <= (format.digits == 11 ? 1 : bound) * ulp;
}

static bool is_everyday(exact x) {
    return x > 0.05L && x < 4;
}

/* Half is computed as float, where its subnormals are normal. */
static bool is_subnormal(struct format format, exact x) {
    return format.digits > 11 && x != 0 && fabsl(x) < ldexpl(1, format.min_exponent);
}

/* A geometric function sees every lane. */
static bool has_subnormal(struct sample at, const struct expected *expected) {
    bool found = is_subnormal(at.format, expected->value) || is_subnormal(at.format, at.in->z[at.index]);
    for (int lane = 0, first = at.index / at.lanes * at.lanes; lane < at.lanes; lane++)
        found |= is_subnormal(at.format, at.in->x[first + lane]) ||
                 is_subnormal(at.format, at.in->y[first + lane]);
    return found;
}

static bool is_right(const struct row *row, const struct outputs *out, struct sample at) {
    struct expected expected = {0};
    int bound = row->reference(&expected, at), i = at.index;
    exact x = at.in->x[i], y = at.in->y[i];
    if (expected.undefined || (row->measure == APPROXIMATE && !(is_everyday(x) && is_everyday(y))))
        return true;
    if (at.flushes && has_subnormal(at, &expected))
        return true;
    bool right = strncmp(row->shape, "intN", 4) == 0
                     ? out->value[i] == expected.value
                     : is_within(at.format, out->value[i], expected.value, &expected, row->measure, bound);
    if (strstr(row->shape, "intNP"))
        right &= out->second[i] == expected.second;
    else
        right &= is_within(at.format, out->second[i], expected.second, &expected, row->measure, bound);
    if (!right)
        fprintf(stderr, "%s of x = %La, y = %La, z = %a, n = %d gives %a and %a, not %La and %La\n",
                row->name, x, y, at.in->z[i], at.in->n[i], out->value[i], out->second[i], expected.value,
                expected.second);
    return right;
}

static void expect_all_right(const struct outputs *out, const struct inputs *in, struct format format,
                             int lanes, bool flushes) {
    int wrong_rows = 0;
    for (size_t row = 0; row < COUNT(rows); row++) {
        int i = 0;
        while (i < SAMPLES && is_right(&rows[row], &out[row], (struct sample){format, in, i, lanes, flushes}))
            i++;
        wrong_rows += i < SAMPLES;
    }
    EXPECT_EQ(wrong_rows, 0);
}

/* Every pair of special values, then random ones. */
static struct inputs *make_inputs(struct format format) {
    static const int special_ints[] = {0, 1, -1, 2, -2, 3, -3, 150, -150, 1100, -1100, 16777217, INT32_MIN};
    struct inputs *in = ARRAY(struct inputs, 1);
    for (int i = 0; i < SAMPLES; i++) {
        bool special = i < SPECIAL_REALS * SPECIAL_REALS;
        in->x[i] = special ? special_real(format, i) : random_real(format);
        in->y[i] = special ? special_real(format, i / SPECIAL_REALS) : random_real(format);
        in->z[i] = special && i % 5 ? special_real(format, random_bits()) : random_real(format);
        in->n[i] = special ? special_ints[i % COUNT(special_ints)] : (int)(random_bits() % 21) - 10;
    }
    return in;
}

#define DEFINE_TEST(scalar, N, lanes)                                                                       \
    TEST(scalar##N) {                                                                                       \
        struct inputs *in = make_inputs(scalar##_format);                                                   \
        struct outputs *out = ARRAY(struct outputs, COUNT(rows));                                           \
        LAUNCH(KILN_RANGE(.global = {SAMPLES / lanes}), all_of_##scalar##N, ON_DEVICE(out), ON_DEVICE(in)); \
        expect_all_right(out, in, scalar##_format, lanes, flushes_subnormals(device));                      \
    }
DEFINE_TEST(half, , 1)
DEFINE_TEST(float, , 1)
DEFINE_TEST(double, , 1)
DEFINE_TEST(float, 2, 2)

TEST(host_code) {
    struct inputs *in = make_inputs(float_format);
    struct outputs *out = ARRAY(struct outputs, COUNT(rows));
    for (size_t i = 0; i < SAMPLES; i++)
        compute_float(out, in, i);
    expect_all_right(out, in, float_format, 1, false);
}
