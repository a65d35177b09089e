/* Included by exact.c once for float and once for double. Each function starts with a cheap test that nearly
 * all other arguments fail. */
#define BUILTIN(name) NAME(__builtin_##name)
#define RARELY(condition) __builtin_expect(condition, 0)
#define FRACTION (((BITS)1 << (DIGITS - 1)) - 1)
#define WIDEST_EXPONENT (EXPONENT_BIAS + DIGITS)
#define HALF_DIGITS ((DIGITS + 1) / 2)

static BITS NAME(bits_of)(REAL x) {
    BITS bits;
    __builtin_memcpy(&bits, &x, sizeof x);
    return bits;
}

static REAL NAME(from_bits)(BITS bits) {
    REAL x;
    __builtin_memcpy(&x, &bits, sizeof x);
    return x;
}

static bool NAME(is_whole)(REAL x, int low, int high) {
    return x >= low && x <= high && (REAL)(int)x == x;
}

/* Rounds to this many binary digits. */
static REAL NAME(shorten)(REAL x, int digits) {
    BITS unit = (BITS)1 << (DIGITS - digits);
    return NAME(from_bits)((NAME(bits_of)(x) + unit / 2) & -unit);
}

/* x * 2^n. It takes two steps, as 2^n itself may be out of range. */
static REAL NAME(scale)(REAL x, int n) {
    n = n < -3 * EXPONENT_BIAS / 2 ? -3 * EXPONENT_BIAS / 2 : n > EXPONENT_BIAS + 1 ? EXPONENT_BIAS + 1 : n;
    return x * NAME(from_bits)((BITS)((n >> 1) + EXPONENT_BIAS) << (DIGITS - 1)) *
           NAME(from_bits)((BITS)(n - (n >> 1) + EXPONENT_BIAS) << (DIGITS - 1));
}

static REAL NAME(whole_power)(REAL x, unsigned n) {
    REAL power = 1;
    for (; n; n /= 2, x *= x)
        power *= n % 2 ? x : 1;
    return power;
}

/* Products are compared after this factor, so that none is rounded as a subnormal. */
static REAL NAME(lift_for)(REAL x) {
    return BUILTIN(fabs)(x) < 1 ? (REAL)0x1p32 : 1;
}

/* With x as an odd number times a power of two, x^y can be exact only if y is n / 2^k, x has k exact square
 * roots, and the n-th power of the last root's odd part fits. */
REAL NAME(kiln_exact_pow)(REAL x, REAL y, REAL estimate) {
    enum { FINEST = 1024, LAST_POWER_OF_THREE = 33 };
    const BITS lower_half = FRACTION >> (HALF_DIGITS - 1);
    if (!NAME(is_whole)(y * FINEST, -WIDEST_EXPONENT * FINEST, WIDEST_EXPONENT * FINEST))
        return estimate;
    if (y == 1)
        return x;
    /* The result has y times as many digits as x. */
    int spare = y < 0 ? DIGITS - 1 : y < 1 ? 0 : DIGITS - 1 - (int)(DIGITS / y);
    if (!RARELY(!(NAME(bits_of)(x) & (((BITS)1 << spare) - 1)) || !__builtin_isnormal(x)))
        return estimate;
    int steps = (int)(y * FINEST);
    for (; steps % FINEST; steps *= 2) {
        REAL root = NAME(shorten)(BUILTIN(sqrt)(x), HALF_DIGITS), lift = NAME(lift_for)(x);
        if (!RARELY((root * lift) * (root * lift) == x * lift * lift))
            return estimate;
        x = root;
    }
    int n = steps / FINEST, lifted = BUILTIN(fabs)(x) < 1 ? 64 : 0;
    BITS bits = NAME(bits_of)(BUILTIN(fabs)(x) * (lifted ? (REAL)0x1p64 : 1));
    if (!RARELY(!(bits & lower_half) && x != 0 && __builtin_isfinite(x)))
        return estimate;

    unsigned digits = (unsigned)((bits & FRACTION) >> (DIGITS - HALF_DIGITS)) | 1u << (HALF_DIGITS - 1);
    int zeros = __builtin_ctz(digits), odd = (int)(digits >> zeros);
    int exponent = (int)(bits >> (DIGITS - 1)) - EXPONENT_BIAS - lifted - (HALF_DIGITS - 1) + zeros;
    if (odd != 1 && (n < 0 || n > LAST_POWER_OF_THREE))
        return estimate;
    REAL power = NAME(whole_power)((REAL)odd, odd == 1 ? 0 : n);
    return power > (REAL)(2 * FRACTION + 1) ? estimate : NAME(scale)(x < 0 && n % 2 ? -power : power, exponent * n);
}

REAL NAME(kiln_exact_exp2)(REAL x, REAL estimate) {
    return RARELY(NAME(is_whole)(x, -WIDEST_EXPONENT, EXPONENT_BIAS)) ? NAME(scale)(1, (int)x) : estimate;
}

REAL NAME(kiln_exact_exp10)(REAL x, REAL estimate) {
    return RARELY(NAME(is_whole)(x, 0, LAST_POWER_OF_TEN)) ? NAME(whole_power)(10, (int)x) : estimate;
}

/* A subnormal power of two has one bit in its fraction. */
REAL NAME(kiln_exact_log2)(REAL x, REAL estimate) {
    BITS bits = NAME(bits_of)(x);
    return RARELY(!(bits & FRACTION) || !(bits & (bits - 1))) ? BUILTIN(rint)(estimate) : estimate;
}

REAL NAME(kiln_exact_log10)(REAL x, REAL estimate) {
    REAL n = NAME(shorten)(estimate, DIGITS - 6);
    if (!RARELY(NAME(is_whole)(n, 1, LAST_POWER_OF_TEN)))
        return estimate;
    return NAME(whole_power)(10, (int)n) == x ? n : estimate;
}

REAL NAME(kiln_exact_cbrt)(REAL x, REAL estimate) {
    REAL root = NAME(shorten)(estimate, (DIGITS + 2) / 3), lift = NAME(lift_for)(x), lifted = root * lift;
    return lifted * lifted * lifted == x * (lift * lift * lift) ? root : estimate;
}

/* One step of Newton's method, for sides that are multiples of 1/64. The squares of the upper halves are exact,
 * and so is their difference. */
REAL NAME(kiln_exact_hypot)(REAL x, REAL y, REAL estimate) {
    if (!RARELY(BUILTIN(rint)(64 * x) == 64 * x && estimate < (REAL)0x1p60 && estimate > (REAL)0x1p-7))
        return estimate;
    REAL a = BUILTIN(fabs)(x), b = BUILTIN(fabs)(y), large = a < b ? b : a, small = a < b ? a : b;
    REAL e = NAME(shorten)(estimate, DIGITS / 2), l = NAME(shorten)(large, DIGITS / 2),
         s = NAME(shorten)(small, DIGITS / 2);
    REAL rest = (estimate - e) * (estimate + e) - (large - l) * (large + l) - (small - s) * (small + s);
    return estimate - (e * e - l * l - s * s + rest) / (2 * estimate);
}

REAL NAME(kiln_exact_tgamma)(REAL x, REAL estimate) {
    if (!RARELY(NAME(is_whole)(x, 1, LAST_FACTORIAL + 1)))
        return estimate;
    REAL factorial = 1;
    for (int i = 2; i < (int)x; i++)
        factorial *= i;
    return factorial;
}

#undef BUILTIN
#undef RARELY
#undef FRACTION
#undef WIDEST_EXPONENT
#undef HALF_DIGITS
#undef REAL
#undef NAME
#undef BITS
#undef DIGITS
#undef EXPONENT_BIAS
#undef LAST_POWER_OF_TEN
#undef LAST_FACTORIAL
