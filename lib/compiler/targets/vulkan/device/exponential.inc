/* Part of math.inc: exp and its kin. Each splits its result into 2^n exp(r), with |r| <= log(2) / 2. */

/* Constants in two parts, of which the first is so short that its product with any exponent is exact. */
#define LN2_SHORT BY_TYPE(0x1.62e4p-1f, 0x1.62e42fefa38p-1)
#define LN2_REST BY_TYPE(0x1.7f7d1cp-20f, 0x1.ef35793c7673p-45)
#define LOG10_2_SHORT BY_TYPE(0x1.3442p-2f, 0x1.34413509f78p-2)
#define LOG10_2_REST BY_TYPE(-0x1.95ec1p-19f, 0x1.fef311f12b358p-46)

/* The n for 2^x. Where it is cut short, r is large and the result overflows anyway. */
static REAL NAME(doublings)(REAL x) {
    return MIN(RINT(x), 1.5f * MAX_EXPONENT);
}

/* x 2^n. It takes two steps, as 2^n itself may be out of range. */
static REAL NAME(scale)(REAL x, int n) {
    return x * TWO_TO(n >> 1) * TWO_TO(n - (n >> 1));
}

static REAL NAME(scaled_exp)(REAL r, int n) {
    return NAME(scale)(MAD(MAD(POLYNOMIAL(exp, r), r, 1), r, 1), n);
}

/* 2^more exp(x) */
static REAL NAME(exp_times_two_to)(REAL x, int more) {
    x = NAME(at_least)(x, -MAX_EXPONENT);
    REAL n = NAME(doublings)(x * HIGH(1 / LN2));
    return NAME(scaled_exp)(MAD(n, -LN2_REST, MAD(n, -LN2_SHORT, x)), (int)n + more);
}

/* Out of range, the low part may be anything. */
INLINE REAL NAME(exp_of_pair)(PAIR x) {
    REAL high = NAME(at_least)(x.high, -MAX_EXPONENT), low = ABS(x.high) < MAX_EXPONENT ? x.low : 0;
    REAL n = NAME(doublings)(high * HIGH(1 / LN2));
    return NAME(scaled_exp)(MAD(n, -LN2_SHORT, high) + MAD(n, -LN2_REST, low), (int)n);
}

REAL NAME(exp)(REAL x) {
    return NAME(exp_times_two_to)(x, 0);
}

REAL NAME(exp2)(REAL x) {
    x = NAME(at_least)(x, -1.5f * MAX_EXPONENT);
    REAL n = NAME(doublings)(x);
    return NAME(scaled_exp)((x - n) * HIGH(LN2), (int)n);
}

REAL NAME(exp10)(REAL x) {
    x = NAME(at_least)(x, -0.5f * MAX_EXPONENT);
    REAL n = NAME(doublings)(x * HIGH(LN10 / LN2));
    return NAME(scaled_exp)(MAD(n, -LOG10_2_REST, MAD(n, -LOG10_2_SHORT, x)) * HIGH(LN10), (int)n);
}

/* 2^n (1 - 2^-n + r + ...), where the terms that can cancel are exact. */
REAL NAME(expm1)(REAL x) {
    REAL within = NAME(at_most)(NAME(at_least)(x, -DIGITS), MAX_EXPONENT);
    REAL n = NAME(doublings)(within * HIGH(1 / LN2));
    REAL high = MAD(n, -LN2_SHORT, within), low = n * -LN2_REST, r = high + low;
    PAIR head = NAME(ordered_sum)(1 - TWO_TO(-(int)MIN(n, 2 * DIGITS)), high);
    REAL sum = head.high + MAD(r * r, POLYNOMIAL(exp, r), low + head.low);
    return x == 0 ? x : NAME(scale)(sum, (int)n);
}

/* exp(-x) / 2 from exp(x) / 2, or something too small to matter. */
static REAL NAME(other_half)(REAL half) {
    return NAME(quotient)(0.25f, MIN(half, 0x1p40f));
}

REAL NAME(cosh)(REAL x) {
    REAL half = NAME(exp_times_two_to)(ABS(x), -1);
    return half + NAME(other_half)(half);
}

REAL NAME(sinh)(REAL x) {
    REAL size = ABS(x), square = x * x, half = NAME(exp_times_two_to)(size, -1);
    REAL near_zero = MAD(size, square * POLYNOMIAL(sinh, square), size);
    return COPYSIGN(size < 1 ? near_zero : half - NAME(other_half)(half), x);
}

/* Whether x + x^3 rounds to x. */
static bool NAME(is_tiny)(REAL x) {
    return ABS(x) < TWO_TO(-DIGITS / 2 - 1);
}

REAL NAME(tanh)(REAL x) {
    REAL grown = NAME(expm1)(2 * NAME(at_most)(ABS(x), 20));
    REAL part = NAME(quotient)(grown > 2 ? 2 : grown, grown + 2);
    return NAME(is_tiny)(x) ? x : COPYSIGN(grown > 2 ? 1 - part : part, x);
}
