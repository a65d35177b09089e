/* Part of math.inc: logarithms, and the functions that are built on them. Each splits its argument into
 * 2^n (1 + f), with 1 + f from sqrt(1/2) to sqrt(2). Then log(1 + f) is 2 atanh(s), with s = f / (2 + f). */
#define FACTORS struct NAME(factors)

FACTORS {
    REAL n, f;
};

INLINE FACTORS NAME(factor)(REAL x) {
    bool subnormal = x < TWO_TO(2 - MAX_EXPONENT);
    BITS bits = NAME(bits_of)(x * (subnormal ? TWO_TO(DIGITS) : 1));
    /* The exponent lies in the upper 32 bits. */
    const int below = WIDTH - 32, fraction = DIGITS - 1 - below;
    int32_t n = (int32_t)((bits - NAME(bits_of)(0.70710678f)) >> below) >> fraction;
    REAL f = NAME(from_bits)(bits - ((BITS)n << (DIGITS - 1))) - 1;
    return (FACTORS){(REAL)(subnormal ? n - DIGITS : n), f};
}

/* f - log(1 + f), which is under a fifth of f, and so needs less care. */
static REAL NAME(log_shortfall)(REAL f, REAL s) {
    return s * MAD(-(s * s), POLYNOMIAL(log, s * s), f);
}

static REAL NAME(with_log_limits)(REAL x, REAL result) {
    REAL undefined = x == 0 ? -INFINITE : NOT_A_NUMBER, defined = x == INFINITE ? x : result;
    return x > 0 ? defined : undefined;
}

REAL NAME(log)(REAL x) {
    FACTORS a = NAME(factor)(x);
    REAL shortfall = NAME(log_shortfall)(a.f, NAME(rough_quotient)(a.f, 2 + a.f));
    return NAME(with_log_limits)(x, MAD(a.n, LN2_SHORT, a.f + MAD(a.n, LN2_REST, -shortfall)));
}

/* The logarithm to another base, from those of e and of 2. */
INLINE REAL NAME(log_to_base)(REAL x, PAIR of_e, PAIR of_two) {
    FACTORS a = NAME(factor)(x);
    REAL shortfall = NAME(log_shortfall)(a.f, NAME(quotient)(a.f, 2 + a.f));
    REAL small = MAD(-shortfall, of_e.high, MAD(a.f, of_e.low, a.n * of_two.low));
    return NAME(with_log_limits)(x, MAD(a.n, of_two.high, MAD(a.f, of_e.high, small)));
}

REAL NAME(log2)(REAL x) {
    return NAME(log_to_base)(x, (PAIR){HIGH(1 / LN2), LOW(1 / LN2)}, (PAIR){1, 0});
}

REAL NAME(log10)(REAL x) {
    return NAME(log_to_base)(x, (PAIR){HIGH(1 / LN10), LOW(1 / LN10)}, (PAIR){LOG10_2_SHORT, LOG10_2_REST});
}

REAL NAME(log1p)(REAL x) {
    PAIR sum = NAME(ordered_sum)(1, x);
    FACTORS a = NAME(factor)(sum.high);
    REAL f = a.n == 0 ? x : a.f, lost = a.n == 0 || a.n >= DIGITS ? 0 : sum.low * NAME(reciprocal)(sum.high);
    REAL small = MAD(a.n, LN2_REST, lost) - NAME(log_shortfall)(f, NAME(quotient)(f, 2 + f));
    PAIR head = NAME(ordered_sum)(a.n * LN2_SHORT, f);
    return x == 0 ? x : NAME(with_log_limits)(sum.high, head.high + (small + head.low));
}

/* log(x) with about ten more bits, for a finite x > 0. The low part may be as large as 2^-18 of the high one. */
INLINE PAIR NAME(log_as_pair)(REAL x) {
    FACTORS a = NAME(factor)(x);
    PAIR divisor = NAME(ordered_sum)(2, a.f);
    REAL inverse = NAME(reciprocal)(divisor.high);
    REAL s = DIGITS == 24 ? a.f * inverse : NAME(quotient)(a.f, divisor.high);
    REAL s_low = MAD(-s, divisor.low, NAME(residual)(a.f, s, divisor.high)) * inverse;

    PAIR square = NAME(product)(s, s), cube = NAME(times)(square, s);
    REAL z = square.high;
    PAIR series = NAME(ordered_sum)(HIGH(2.0L / 3), MAD(z, POLYNOMIAL(fine_log, z), LOW(2.0L / 3)));
    PAIR tail = NAME(times)(cube, series.high);
    REAL low = MAD(s_low, MAD(z, 2, 2), MAD(cube.high, series.low, tail.low));

    PAIR head = NAME(ordered_sum)(a.n * LN2_SHORT, 2 * s), sum = NAME(ordered_sum)(head.high, tail.high);
    return (PAIR){sum.high, MAD(a.n, LN2_REST, head.low + sum.low + low)};
}

static bool NAME(is_odd)(REAL whole) {
    return TRUNC(0.5f * whole) != 0.5f * whole;
}

REAL NAME(pow)(REAL x, REAL y) {
    REAL size = ABS(x);
    PAIR log = NAME(log_as_pair)(size);
    log.high = size == 0 ? -INFINITE : size < INFINITE ? log.high : size;
    REAL power = NAME(exp_of_pair)(NAME(times)(log, y));
    power = y == 0 || size == 1 ? 1 : power;
    bool is_whole = TRUNC(y) == y, is_complex = !is_whole && x < 0 && x > -INFINITE;
    power = COPYSIGN(power, is_whole && NAME(is_odd)(y) ? x : 1);
    return is_complex ? NOT_A_NUMBER : power;
}

/* From here on, asinh(x) and acosh(x) are log(2 x). */
#define FAR_FROM_ONE 0x1p28f

REAL NAME(asinh)(REAL x) {
    REAL size = ABS(x), square = x * x;
    bool far = size > FAR_FROM_ONE;
    REAL more = far ? -1 : NAME(quotient)(square, 1 + NAME(kiln_sqrt)(1 + square));
    return NAME(is_tiny)(x) ? x : COPYSIGN(NAME(log1p)(size + more) + (far ? HIGH(LN2) : 0), x);
}

REAL NAME(acosh)(REAL x) {
    REAL over = x - 1;
    bool far = x > FAR_FROM_ONE;
    REAL more = far ? 0 : NAME(kiln_sqrt)(MAD(over, over, 2 * over));
    return x < 1 ? NOT_A_NUMBER : NAME(log1p)(over + more) + (far ? HIGH(LN2) : 0);
}

REAL NAME(atanh)(REAL x) {
    REAL size = ABS(x), half = size + NAME(quotient)(x * x, 1 - size);
    REAL result = size < 1 ? 0.5f * NAME(log1p)(2 * half) : size == 1 ? INFINITE : NOT_A_NUMBER;
    return NAME(is_tiny)(x) ? x : COPYSIGN(result, x);
}
