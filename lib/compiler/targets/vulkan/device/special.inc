/* Part of math.inc: the error and gamma functions. */

/* erfc(x) for x >= 0. The variable is Shepherd and Laframboise's, in which one polynomial covers the range. */
APART static REAL NAME(upper_tail)(REAL x) {
    x = NAME(at_most)(x, BY_TYPE(10.25f, 27.5));
    REAL t = x < 1 ? NAME(quotient)(2 * x, x + 3) - 1 : NAME(quotient)(x - 3, x + 3);
    return NAME(quotient)(1 + POLYNOMIAL(erfc, t), 1 + 2 * x) * NAME(exp_of_pair)(NAME(product)(x, -x));
}

REAL NAME(erf)(REAL x) {
    REAL size = ABS(x), terms = POLYNOMIAL(erf, x * x);
    /* A small x times the terms alone could be flushed. */
    REAL near_zero = NAME(is_tiny)(x) ? size * (1 + terms) : MAD(size, terms, size);
    return COPYSIGN(size < 1 ? near_zero : 1 - NAME(upper_tail)(size), x);
}

REAL NAME(erfc)(REAL x) {
    REAL tail = NAME(upper_tail)(ABS(x));
    return x < 0 ? 2 - tail : tail;
}

/* log |gamma(x)|, for a finite x > -1/2 other than 0. It is Stirling's series from 8 on. Below that, the recurrence
 * leads to a polynomial around 2, which keeps the zeros at 1 and 2 accurate. */
INLINE PAIR NAME(log_gamma_right)(REAL x) {
    if (x >= 8) {
        REAL inverse = NAME(rough_quotient)(1, MIN(x, 0x1p40f));
        const long double constant = 0.41893853320467274178033L; /* (log(2 pi) - 1) / 2 */
        REAL small = MAD(inverse, POLYNOMIAL(stirling, inverse * inverse), HIGH(constant));
        PAIR log = NAME(log_as_pair)(x);
        return NAME(plus)(NAME(times)(NAME(ordered_sum)(log.high - 1, log.low), x - 0.5f), small);
    }
    REAL n = RINT(x), rest = x - n, product = n == 0 ? ABS(x) * (1 + x) : n == 1 ? x : 1;
    for (REAL step = 1; step <= n - 2; step++)
        product *= x - step;
    PAIR log = NAME(log_as_pair)(product);
    return NAME(plus)(n < 2 ? (PAIR){-log.high, -log.low} : log, rest * POLYNOMIAL(lgamma, rest));
}

/* The same for any finite x but a pole, by the reflection gamma(x) gamma(-x) = -pi / (x sin(pi x)). */
INLINE PAIR NAME(log_gamma)(REAL x) {
    bool reflects = x <= -0.5f;
    PAIR right = NAME(log_gamma_right)(reflects ? -x : x);
    if (!reflects)
        return right;
    REAL halves = RINT(2 * x);
    PAIR rest = NAME(times)((PAIR){HIGH(PI), LOW(PI)}, x - 0.5f * halves);
    REAL wave = NAME(sine)((REDUCED){rest.high, rest.low, NAME(is_odd)(halves)});
    PAIR log = NAME(log_as_pair)(ABS(x * wave)), sum = NAME(plus)(right, log.high);
    const long double log_pi = 1.14472988584940017414343L;
    return NAME(plus)((PAIR){-sum.high, LOW(log_pi) - sum.low - log.low}, HIGH(log_pi));
}

static bool NAME(is_pole)(REAL x) {
    return x <= 0 && FLOOR(x) == x;
}

REAL NAME(lgamma)(REAL x) {
    if (NAME(is_pole)(x) || !__builtin_isfinite(x))
        return __builtin_isnan(x) ? x : INFINITE;
    PAIR log = NAME(log_gamma)(x);
    return __builtin_isfinite(log.low) ? log.high + log.low : log.high;
}

REAL NAME(tgamma)(REAL x) {
    if (NAME(is_pole)(x) || !__builtin_isfinite(x))
        return x < 0 ? NOT_A_NUMBER : x == 0 ? COPYSIGN(INFINITE, x) : x;
    REAL magnitude = NAME(exp_of_pair)(NAME(log_gamma)(x));
    return x < 0 && NAME(is_odd)(FLOOR(x)) ? -magnitude : magnitude;
}
