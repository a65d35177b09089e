/* Part of math.inc: exact sums and products, and polynomials. */

/* A number of twice the precision: high + low. */
PAIR {
    REAL high, low;
};

static bool NAME(fuses)(void) {
    return has_trait(BY_TYPE(KILN_VULKAN_FUSES, KILN_VULKAN_FUSES_DOUBLE));
}

/* The product of two of these is exact. So is that of what they leave. */
static REAL NAME(upper_half)(REAL x) {
    const BITS unit = (BITS)1 << (DIGITS + 1) / 2;
    return NAME(from_bits)((NAME(bits_of)(x) + unit / 2) & -unit);
}

/* Exact, unless it comes within DIGITS binades of underflow. Without a fused multiply-add it is Dekker's. */
INLINE PAIR NAME(product)(REAL a, REAL b) {
    REAL high = a * b;
    if (NAME(fuses)())
        return (PAIR){high, MAD(a, b, -high)};
    REAL a1 = NAME(upper_half)(a), a2 = a - a1, b1 = NAME(upper_half)(b), b2 = b - b1;
    return (PAIR){high, a1 * b1 - high + a1 * b2 + a2 * b1 + a2 * b2};
}

/* c - a b, rounded once, where a b is within a factor of two of c. */
static REAL NAME(residual)(REAL c, REAL a, REAL b) {
    if (NAME(fuses)())
        return MAD(-a, b, c);
    PAIR exact = NAME(product)(a, b);
    return c - exact.high - exact.low;
}

INLINE PAIR NAME(times)(PAIR a, REAL b) {
    PAIR exact = NAME(product)(a.high, b);
    return (PAIR){exact.high, MAD(a.low, b, exact.low)};
}

/* Exact, if the first is zero or has no lower an exponent than the second. */
INLINE PAIR NAME(ordered_sum)(REAL larger, REAL smaller) {
    REAL high = larger + smaller;
    return (PAIR){high, larger - high + smaller};
}

INLINE PAIR NAME(plus)(PAIR a, REAL b) {
    REAL high = a.high + b, from_b = high - a.high;
    return (PAIR){high, a.high - (high - from_b) + (b - from_b) + a.low};
}

INLINE REAL NAME(horner)(REAL x, const REAL *terms, int count) {
    REAL sum = terms[count - 1];
#pragma clang loop unroll(full)
    for (int i = count - 2; i >= 0; i--)
        sum = MAD(sum, x, terms[i]);
    return sum;
}
