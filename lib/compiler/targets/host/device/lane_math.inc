/* Included by lane_math.c once for float and once for double. */

/* A number as a sum, of which the second term is about the rounding error of the first. */
PAIR {
    REAL high, low;
};

INLINE REAL NAME(horner)(REAL x, const REAL *terms, int count, int step) {
    int last = (count - 1) / step * step;
    REAL sum = terms[last];
#pragma clang loop unroll(full)
    for (int i = last - step; i >= 0; i -= step)
        sum = FMA(sum, x, terms[i]);
    return sum;
}

/* A long polynomial takes its even and its odd terms apart, which halves its latency. */
INLINE REAL NAME(evaluate)(REAL x, const REAL *terms, int count) {
    if (count <= 5)
        return NAME(horner)(x, terms, count, 1);
    return FMA(NAME(horner)(x * x, terms + 1, count - 1, 2), x, NAME(horner)(x * x, terms, count, 2));
}

INLINE bool NAME(is_positive_normal)(REAL x) {
    return (x >= BY_TYPE(__FLT_MIN__, __DBL_MIN__)) & (x <= BY_TYPE(__FLT_MAX__, __DBL_MAX__));
}

/* ---- Exponentials ---- */

/* It leaves the sum of two biased exponents in the low bits. */
#define EXPONENT_ROUNDER (ROUNDER + 2 * EXPONENT_BIAS)
/* At its negative both factors of `scale` are 0. That is quicker than a product which underflows. */
#define EXPONENT_LIMIT (2 * EXPONENT_BIAS)

/* A NaN passes. */
INLINE REAL NAME(clamp)(REAL x, REAL limit) {
    x = x < -limit ? -limit : x;
    return x > limit ? limit : x;
}

/* x * 2^n, given n + EXPONENT_ROUNDER. It takes two factors, as 2^n itself may be out of range. */
INLINE REAL NAME(scale)(REAL x, REAL rounded) {
    BITS first = AS_BITS(rounded) >> 1 << (DIGITS - 1), second = (AS_BITS(rounded) << (DIGITS - 1)) - first;
    return NAME(kiln_host_scale)(x, rounded - EXPONENT_ROUNDER, x * AS_REAL(first) * AS_REAL(second));
}

INLINE REAL NAME(exp_near_zero)(REAL r) {
    return FMA(FMA(POLYNOMIAL(exp, r), r, 1), r, 1);
}

REAL NAME(kiln_host_lane_exp)(REAL x) {
    x = NAME(clamp)(x, EXPONENT_LIMIT * LN2);
    REAL rounded = FMA(x, LOG2_E, EXPONENT_ROUNDER), n = rounded - EXPONENT_ROUNDER;
    return NAME(scale)(NAME(exp_near_zero)(FMA(n, -LN2_LOW, FMA(n, -LN2, x))), rounded);
}

REAL NAME(kiln_host_lane_exp2)(REAL x) {
    x = NAME(clamp)(x, EXPONENT_LIMIT);
    REAL rounded = x + EXPONENT_ROUNDER, rest = x - (rounded - EXPONENT_ROUNDER);
    return NAME(scale)(NAME(exp_near_zero)(FMA(rest, LN2, rest * LN2_LOW)), rounded);
}

/* With g = exp(2 x) - 1 it is g / (g + 2). */
REAL NAME(kiln_host_lane_tanh)(REAL x) {
    REAL twice = 2 * ABS(x);
    twice = twice > DIGITS ? DIGITS : twice;
    REAL rounded = FMA(twice, LOG2_E, ROUNDER + EXPONENT_BIAS), n = rounded - (ROUNDER + EXPONENT_BIAS);
    REAL r = FMA(n, -LN2_LOW, FMA(n, -LN2, twice)), power = AS_REAL(AS_BITS(rounded) << (DIGITS - 1));
    REAL growth = FMA(FMA(POLYNOMIAL(exp, r), r * r, r), power, power - 1);
    return NAME(__builtin_copysign)(growth / (growth + 2), x);
}

/* ---- Logarithms ---- */

/* Writes a positive, normal x as 2^exponent * (1 + f), with 1 + f between the roots of 1/2 and 2. Returns f. */
INLINE REAL NAME(split)(REAL x, REAL *exponent) {
    const BITS lowest = AS_BITS(0.70710678118654752440), unit = (BITS)1 << (DIGITS - 1);
    BITS bits = AS_BITS(x) + (AS_BITS(1) - lowest);
    *exponent = AS_REAL(bits / unit | AS_BITS(ROUNDER)) - (ROUNDER + EXPONENT_BIAS);
    return AS_REAL(bits % unit + lowest) - 1;
}

/* f - log(1 + f) + addend. The logarithm is 2 atanh(s), and 2 s is f - s f. */
INLINE REAL NAME(log_shortfall)(REAL f, REAL addend) {
    REAL s = f / (2 + f), square = s * s;
    return FMA(s, FMA(-square, POLYNOMIAL(log, square), f), addend);
}

REAL NAME(kiln_host_lane_log)(REAL x) {
    kiln_host_refuse_if(!NAME(is_positive_normal)(x));
    REAL exponent, f = NAME(split)(x, &exponent);
    return FMA(exponent, LN2, f - NAME(log_shortfall)(f, exponent * -LN2_LOW));
}

REAL NAME(kiln_host_lane_log2)(REAL x) {
    kiln_host_refuse_if(!NAME(is_positive_normal)(x));
    REAL exponent, f = NAME(split)(x, &exponent);
    return exponent + FMA(f, LOG2_E, NAME(log_shortfall)(f, f * (-LOG2_E_LOW * LN2)) * -LOG2_E);
}

/* ---- Powers ---- */

/* a b + c, where c is the larger. */
INLINE PAIR NAME(add_product)(REAL a, REAL b, REAL c) {
    REAL sum = FMA(a, b, c);
    return (PAIR){sum, FMA(a, b, c - sum)};
}

/* exponent * log(2) + 2 s + s^3 * factor, with some ten more digits than the type has. */
INLINE PAIR NAME(fine_log)(REAL x) {
    REAL exponent, f = NAME(split)(x, &exponent), inverse = 1 / (2 + f);
    REAL s = f * inverse, s_low = FMA(-s, f, f - (s + s)) * inverse;
    REAL square = s * s, cube = square * s, cube_low = FMA(FMA(s, s, -square), s, FMA(square, s, -cube));
    PAIR factor = NAME(add_product)(square, POLYNOMIAL(fine_log, square), TWO_THIRDS);

    REAL head = FMA(exponent, LN2, s + s), low = FMA(exponent, LN2, -head) + (s + s);
    PAIR sum = NAME(add_product)(cube, factor.high, head);
    low = FMA(exponent, LN2_LOW, low);
    low = FMA(s_low, FMA(square, FMA(square, 2, 2), 2), low);
    low = FMA(cube_low, factor.high, low);
    low = FMA(cube, factor.low + TWO_THIRDS_LOW, low);
    return (PAIR){sum.high, sum.low + low};
}

/* Before its last rounding it is far less than half a unit off. So a power that the type can hold is exact. */
INLINE REAL NAME(fine_exp)(PAIR x) {
    REAL high = NAME(clamp)(x.high, EXPONENT_LIMIT * LN2);
    REAL rounded = FMA(high, LOG2_E, EXPONENT_ROUNDER), n = rounded - EXPONENT_ROUNDER;
    REAL r = FMA(n, -LN2, high), r_low = FMA(n, -LN2_LOW, high == x.high ? x.low : 0);
    REAL head = 1 + r, tail = FMA(POLYNOMIAL(exp, r), r * r, (1 - head) + r);
    return NAME(scale)(head + FMA(r_low, head + tail, tail), rounded);
}

REAL NAME(kiln_host_lane_pow)(REAL x, REAL y) {
    PAIR log = NAME(fine_log)(ABS(x));
    REAL product = y * (x == 0 ? -(REAL)__builtin_inf() : log.high);
    REAL size = NAME(fine_exp)((PAIR){product, FMA(y, log.low, FMA(y, log.high, -product))});

    bool is_whole = RINT(y) == y, is_odd = is_whole & (RINT(y / 2) != y / 2);
    kiln_host_refuse_if(!(NAME(is_positive_normal)(is_whole ? ABS(x) : x) | (x == 0)) | __builtin_isnan(product));
    return AS_REAL(AS_BITS(size) | (is_odd ? AS_BITS(x) & SIGN : 0));
}

/* ---- Sine and cosine ---- */

/* sin(x + quarters * pi / 2), for x >= 0. The sine and the cosine of one angle share all but the last lines. */
INLINE REAL NAME(turned_sine)(REAL x, BITS quarters) {
    kiln_host_refuse_if(!(x < BY_TYPE(0x1p19f, 0x1p40)));
    REAL rounded = FMA(x, (REAL)0.63661977236758134308, ROUNDER), n = rounded - ROUNDER;
    REAL exact = FMA(n, -HALF_PI, x), part = n * HALF_PI_LOW, r = exact - part;
    REAL r_low = FMA(n, -HALF_PI_LOWEST, ((exact - r) - part) - FMA(n, HALF_PI_LOW, -part));

    REAL square = r * r;
    REAL sine = r + FMA(POLYNOMIAL(sin, square), square * r, r_low);
    REAL cosine = 1 + FMA(POLYNOMIAL(cos, square), square, -r * r_low);
    quarters += AS_BITS(rounded);
    return AS_REAL(AS_BITS(quarters & 1 ? cosine : sine) ^ (quarters & 2) * (SIGN / 2));
}

REAL NAME(kiln_host_lane_sin)(REAL x) {
    return AS_REAL(AS_BITS(NAME(turned_sine)(ABS(x), 0)) ^ (AS_BITS(x) & SIGN));
}

REAL NAME(kiln_host_lane_cos)(REAL x) {
    return NAME(turned_sine)(ABS(x), 1);
}

/* ---- The lanes that were refused ---- */

/* `values` has the results, in which those lanes are NaN, and then each argument. */
#define REDO(name, ...)                                                           \
    __attribute__((cold)) void NAME(kiln_host_redo_##name)(REAL *values, size_t count) { \
        for (REAL *at = values; at < values + count; at++)                        \
            if (__builtin_isnan(*at))                                             \
                *at = NAME(__builtin_##name)(__VA_ARGS__);                        \
    }
REDO(log, at[count])
REDO(log2, at[count])
REDO(pow, at[count], at[2 * count])
REDO(sin, at[count])
REDO(cos, at[count])

#undef REDO
#undef EXPONENT_ROUNDER
#undef EXPONENT_LIMIT
#undef REAL
#undef NAME
#undef BY_TYPE
#undef BITS
#undef DIGITS
#undef EXPONENT_BIAS
