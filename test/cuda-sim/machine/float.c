/* Floating-point instructions and conversions. All are computed in double, under the instruction's rounding
 * mode, and rounded again to their type; double is wide enough that this changes nothing, except in fma.
 * The .approx instructions give the correctly rounded result, which is within every documented bound. */
#include "warp.h"

#include <fenv.h>
#include <float.h>
#include <math.h>

union bits {
    uint64_t u64;
    uint32_t u32;
    double f64;
    float f32;
};

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7fff, FLOAT_NAN = 0x7fffffff };

static double from_half(uint16_t half) {
    int exponent = half >> 10 & 31, fraction = half & 1023;
    double magnitude = exponent == 31 ? (fraction ? NAN : INFINITY)
                       : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                      : ldexp(fraction, -24);
    return half & HALF_SIGN ? -magnitude : magnitude;
}

static uint16_t to_half(double x) {
    uint16_t sign = signbit(x) ? HALF_SIGN : 0;
    if (!isfinite(x))
        return isnan(x) ? HALF_NAN : sign | HALF_INFINITY;
    int exponent = fabs(x) < 0x1p-14 ? -14 : ilogb(x);
    /* A fraction that rounds up to 2048 carries into the exponent. */
    int half = (exponent + 14) * 1024 + (int)fabs(nearbyint(ldexp(x, 10 - exponent)));
    if (half < HALF_INFINITY)
        return sign | half;
    bool rounds_away = fegetround() == FE_TONEAREST || fegetround() == (sign ? FE_DOWNWARD : FE_UPWARD);
    return sign | (rounds_away ? HALF_INFINITY : HALF_INFINITY - 1);
}

INLINE double flush(double x, enum type type, unsigned modifiers) {
    double smallest = type == F64 ? DBL_MIN : type == F32 ? FLT_MIN : 0x1p-14;
    return (modifiers & FTZ) && fabs(x) < smallest ? copysign(0, x) : x;
}

INLINE double decode(uint64_t value, enum type type, unsigned modifiers) {
    union bits bits = {value};
    return flush(type == F32 ? bits.f32 : type == F64 ? bits.f64 : from_half(value), type, modifiers);
}

/* As on a GPU, a single or half NaN comes out with no sign or payload. */
INLINE uint64_t encode(double x, enum type type, unsigned modifiers) {
    if (modifiers & SAT)
        x = x > 0 ? fmin(x, 1) : 0;
    if (type == F64)
        return (union bits){.f64 = flush(x, type, modifiers)}.u64;
    if (type == F32)
        return isnan(x) ? FLOAT_NAN : (union bits){.f32 = (float)flush((float)x, type, modifiers)}.u32;
    return to_half(modifiers & FTZ ? flush(from_half(to_half(x)), type, modifiers) : x);
}

uint64_t add_floats(uint64_t a, uint64_t b, enum type type, unsigned modifiers) {
    return encode(decode(a, type, modifiers) + decode(b, type, modifiers), type, modifiers);
}

/* Unlike fmin, this orders the two zeros. */
static double smaller(double a, double b) {
    return isnan(a) || b < a || (a == b && signbit(b)) ? b : a;
}

/* The fast double forms see, and give, only the upper 32 bits. */
static double coarse(double x, const struct instruction *in) {
    if (in->type != F64 || !(in->modifiers & FTZ) || isnan(x))
        return x;
    return (union bits){(union bits){.f64 = x}.u64 >> 32 << 32}.f64;
}

static double approximate_quotient(double a, double b) {
    return fabs(b) > 0x1p126 ? a * copysign(0, b) : a / b;
}

static bool is_subnormal(double x, enum type type) {
    return x != 0 && flush(x, type, FTZ) == 0;
}

enum { ROUNDED = ROUND | FTZ | SAT, WIDE = ONLY(F32) | ONLY(F64), SCALARS = WIDE | ONLY(F16) };

#define ARITHMETIC(X)                                                                  \
    X(add, "add", "rrr", FLOATS, ROUNDED, a + b)                                       \
    X(sub, "sub", "rrr", FLOATS, ROUNDED, a - b)                                       \
    X(mul, "mul", "rrr", FLOATS, ROUNDED, (a * b))                                     \
    X(fma, "fma", "rrrr", FLOATS, ROUNDED, type == F32 ? fmaf(a, b, c) : fma(a, b, c)) \
    X(mad, "mad", "rrrr", WIDE, ROUNDED, type == F32 ? fmaf(a, b, c) : fma(a, b, c))   \
    X(div, "div", "rrr", WIDE, ROUND | FTZ, a / b)                                     \
    X(div_full, "div.full", "rrr", ONLY(F32), FTZ, a / b)                              \
    X(div_approx, "div.approx", "rrr", ONLY(F32), FTZ, approximate_quotient(a, b))     \
    X(rcp, "rcp", "rr", WIDE, ROUND | FTZ, 1 / a)                                      \
    X(rcp_approx, "rcp.approx", "rr", WIDE, FTZ, coarse(1 / coarse(a, in), in))        \
    X(sqrt, "sqrt", "rr", WIDE, ROUND | FTZ, sqrt(a))                                  \
    X(sqrt_approx, "sqrt.approx", "rr", ONLY(F32), FTZ, sqrt(a))                       \
    X(rsqrt, "rsqrt.approx", "rr", WIDE, FTZ, coarse(1 / sqrt(coarse(a, in)), in))     \
    X(sin, "sin.approx", "rr", ONLY(F32), FTZ, sin(a))                                 \
    X(cos, "cos.approx", "rr", ONLY(F32), FTZ, cos(a))                                 \
    X(lg2, "lg2.approx", "rr", ONLY(F32), FTZ, log2(a))                                \
    X(ex2, "ex2.approx", "rr", FLOATS, FTZ, exp2(a))                                   \
    X(tanh, "tanh.approx", "rr", FLOATS, 0, tanh(a))                                   \
    X(abs, "abs", "rr", FLOATS, FTZ, fabs(a))                                          \
    X(neg, "neg", "rr", FLOATS, FTZ, -a)                                               \
    X(min, "min", "rrr", FLOATS, FTZ, smaller(a, b))                                   \
    X(max, "max", "rrr", FLOATS, FTZ, -smaller(-a, -b))                                \
    X(min_nan, "min.NaN", "rrr", FLOATS, FTZ, isunordered(a, b) ? NAN : smaller(a, b)) \
    X(max_nan, "max.NaN", "rrr", FLOATS, FTZ, isunordered(a, b) ? NAN : -smaller(-a, -b))

#define COMPARISONS(X)                                           \
    X(eq, "setp.eq", "rrr", FLOATS, FTZ, a == b)                 \
    X(ne, "setp.ne", "rrr", FLOATS, FTZ, islessgreater(a, b))    \
    X(lt, "setp.lt", "rrr", FLOATS, FTZ, a < b)                  \
    X(le, "setp.le", "rrr", FLOATS, FTZ, a <= b)                 \
    X(gt, "setp.gt", "rrr", FLOATS, FTZ, a > b)                  \
    X(ge, "setp.ge", "rrr", FLOATS, FTZ, a >= b)                 \
    X(equ, "setp.equ", "rrr", FLOATS, FTZ, !islessgreater(a, b)) \
    X(neu, "setp.neu", "rrr", FLOATS, FTZ, a != b)               \
    X(ltu, "setp.ltu", "rrr", FLOATS, FTZ, !(a >= b))            \
    X(leu, "setp.leu", "rrr", FLOATS, FTZ, !(a > b))             \
    X(gtu, "setp.gtu", "rrr", FLOATS, FTZ, !(a <= b))            \
    X(geu, "setp.geu", "rrr", FLOATS, FTZ, !(a < b))             \
    X(num, "setp.num", "rrr", FLOATS, FTZ, !isunordered(a, b))   \
    X(nan, "setp.nan", "rrr", FLOATS, FTZ, isunordered(a, b))    \
    X(finite, "testp.finite", "rr", WIDE, 0, isfinite(a))        \
    X(infinite, "testp.infinite", "rr", WIDE, 0, isinf(a))       \
    X(number, "testp.number", "rr", WIDE, 0, !isnan(a))          \
    X(notanumber, "testp.notanumber", "rr", WIDE, 0, isnan(a))   \
    X(subnormal, "testp.subnormal", "rr", WIDE, 0, is_subnormal(a, type))

typedef double operation(double a, double b, double c, enum type type, const struct instruction *in);

INLINE uint64_t compute(operation *op, uint64_t a, uint64_t b, uint64_t c, enum type type, unsigned modifiers,
                        bool compares, const struct instruction *in) {
    double x =
        op(decode(a, type, modifiers), decode(b, type, modifiers), decode(c, type, modifiers), type, in);
    return compares ? x != 0 : encode(x, type, modifiers);
}

static void run_any_type(struct warp *warp, const struct instruction *in, uint32_t lanes, operation *op,
                         bool compares) {
    each_lane(lane, lanes) {
        uint64_t a = operand(warp, in, 1)[lane], b = operand(warp, in, 2)[lane],
                 c = operand(warp, in, 3)[lane];
        uint64_t result = compute(op, a, b, c, in->type, in->modifiers, compares, in);
        if (in->type == F16X2) {
            uint64_t upper = compute(op, a >> 16, b >> 16, c >> 16, F16, in->modifiers, compares, in);
            if (compares)
                warp->rows[in->second_result][lane] = upper;
            else
                result |= upper << 16;
        }
        operand(warp, in, 0)[lane] = result;
    }
}

/* Plain single precision is most of what runs, so it gets a loop with the operation inlined. */
INLINE void run(struct warp *warp, const struct instruction *in, uint32_t lanes, operation *op,
                bool compares) {
    if (in->type != F32 || (in->modifiers & (FTZ | SAT))) {
        run_any_type(warp, in, lanes, op, compares);
        return;
    }
    uint64_t *result = operand(warp, in, 0);
    const uint64_t *a = operand(warp, in, 1), *b = operand(warp, in, 2), *c = operand(warp, in, 3);
    each_lane(lane, lanes)
        result[lane] = compute(op, a[lane], b[lane], c[lane], F32, 0, compares, in);
}

#define HANDLER(tag, value, compares)                                                                    \
    static double op_##tag(double a, double b, double c, enum type type, const struct instruction *in) { \
        (void)b, (void)c, (void)type, (void)in;                                                          \
        return value;                                                                                    \
    }                                                                                                    \
    static void run_##tag(struct warp *warp, const struct instruction *in, uint32_t lanes) {             \
        run(warp, in, lanes, op_##tag, compares);                                                        \
    }
#define AS_ARITHMETIC(tag, name, shape, types, modifiers, value) HANDLER(tag, value, false)
#define AS_COMPARISON(tag, name, shape, types, modifiers, value) HANDLER(tag, value, true)
ARITHMETIC(AS_ARITHMETIC)
COMPARISONS(AS_COMPARISON)

/* The sign comes from the first source, and even a NaN keeps its bits. */
static void copy_sign(struct warp *warp, const struct instruction *in, uint32_t lanes) {
    uint64_t sign = UINT64_C(1) << (type_bits[in->type] - 1);
    each_lane(lane, lanes)
        operand(warp, in, 0)[lane] =
            (operand(warp, in, 1)[lane] & sign) | (operand(warp, in, 2)[lane] & ~sign);
}

/* ---- Conversions. A long double holds every 64-bit integer. ---- */

static long double integer_value(uint64_t bits, enum type type) {
    return is_signed(type) ? (long double)(int64_t)extend(bits, type) : (long double)extend(bits, type);
}

static uint64_t saturate(long double x, enum type type) {
    uint64_t most = UINT64_MAX >> (64 - type_bits[type] + is_signed(type));
    if (x >= most)
        return most;
    if (!is_signed(type))
        return x > 0 ? (uint64_t)x : 0;
    return x < -(long double)most ? ~most : (uint64_t)(int64_t)x;
}

static uint64_t converted(uint64_t bits, const struct instruction *in) {
    enum type to = in->type, from = in->source_type;
    if (from < F16 && to < F16)
        return in->modifiers & SAT ? saturate(integer_value(bits, from), to) : extend(extend(bits, from), to);
    if (from < F16) {
        long double x = integer_value(bits, from);
        return encode(to == F32 ? (float)x : (double)x, to, in->modifiers);
    }
    /* In a conversion, .ftz is about single precision alone. */
    double x = decode(bits, from, from == F32 ? in->modifiers : 0);
    if (in->modifiers & ROUND_INTEGRAL)
        x = nearbyint(x);
    if (to >= F16)
        return encode(x, to, to == F32 ? in->modifiers : in->modifiers & ~FTZ);
    if (isnan(x))
        return from == F64 || type_bits[to] == 64 ? extend(UINT64_C(1) << (type_bits[to] - 1), to) : 0;
    return saturate(x, to);
}

static void convert(struct warp *warp, const struct instruction *in, uint32_t lanes) {
    each_lane(lane, lanes)
        operand(warp, in, 0)[lane] = converted(operand(warp, in, 1)[lane], in);
}

static void convert_pair(struct warp *warp, const struct instruction *in, uint32_t lanes) {
    each_lane(lane, lanes)
        operand(warp, in, 0)[lane] =
            converted(operand(warp, in, 1)[lane], in) << 16 | converted(operand(warp, in, 2)[lane], in);
}

#define AS_ROW(tag, name, shape, types, modifiers, value) {name, shape, types, modifiers, run_##tag, false},
const struct opcode float_opcodes[] = {
    {"cvt", "rr", INTEGERS | SCALARS, ROUNDED | ROUND_INTEGRAL, convert, false},
    {"cvt", "rrr", ONLY(F16X2), ROUND, convert_pair, false},
    {"copysign", "rrr", WIDE, 0, copy_sign, false},
    ARITHMETIC(AS_ROW) COMPARISONS(AS_ROW){0},
};
