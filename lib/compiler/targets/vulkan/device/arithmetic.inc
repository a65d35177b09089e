/* Part of math.inc: division, roots, and the functions that have one right result. */

/* Unlike fmax and fmin, these keep a NaN. */
static REAL NAME(at_least)(REAL x, REAL limit) {
    return x < limit ? limit : x;
}

static REAL NAME(at_most)(REAL x, REAL limit) {
    return x > limit ? limit : x;
}

/* 1 / x for an x in the range of float, within 2^-21 for float and 2^-42 for double. A double starts from a float's
 * estimate, since Vulkan promises no more of its own, which drivers make long. */
static REAL NAME(reciprocal)(REAL x) {
    REAL estimate = device_dividef(1, (float)x);
    return DIGITS == 24 ? estimate : estimate * MAD(-x, estimate, 2);
}

/* a / b within little over half an ulp, for a b in the range of float and an a far from underflow. */
static REAL NAME(quotient)(REAL a, REAL b) {
    if (has_trait(KILN_VULKAN_DIVIDES_EXACTLY))
        return NAME(device_divide)(a, b);
    REAL inverse = NAME(reciprocal)(b), estimate = a * inverse;
    return MAD(NAME(residual)(a, estimate, b), inverse, estimate);
}

/* The same within 2.5 ulp. */
static REAL NAME(rough_quotient)(REAL a, REAL b) {
    return DIGITS == 24 ? NAME(device_divide)(a, b) : NAME(quotient)(a, b);
}

/* A little more than 1 / x, for any x >= 0 that is not near overflow. A subnormal may count as 0. */
static REAL NAME(high_reciprocal)(REAL x) {
    if (DIGITS == 24)
        return NAME(reciprocal)(x) * (1 + 0x1p-20f);
    REAL scale = NAME(from_bits)(~NAME(bits_of)(x) & NAME(bits_of)(INFINITE)); /* which brings it to [2, 4) */
    return NAME(reciprocal)(MIN(x * scale, 4)) * (1 + TWO_TO(-38)) * scale;
}

/* a / b correctly rounded, for b >= +0, and residuals that do not underflow.
 *
 * One correction gives a result that is wrong only if a / b is next to a midpoint. As the inverse is too large, a
 * second correction then crosses that midpoint, and the exact residuals tell which side is nearer. An overflow or
 * a zero divisor makes the first infinite and the second NaN, which loses the comparison. The residuals are
 * b q - a, as that keeps the sign of a zero. */
static REAL NAME(nearest_quotient)(REAL a, REAL b) {
    const REAL largest = BY_TYPE(__FLT_MAX__, __DBL_MAX__);
    REAL inverse = NAME(high_reciprocal)(b);
    b = DIGITS == 24 ? MIN(b, largest) : NAME(at_most)(b, largest); /* a float's inverse has kept any NaN */
    REAL estimate = MAX(MIN(a * inverse, largest), -largest);
    REAL first = MAD(-NAME(residual)(-a, -b, estimate), inverse, estimate);
    REAL excess = NAME(residual)(-a, -b, first), second = MAD(-excess, inverse, first);
    /* Subnormal results can tie, and then an odd one must lose. */
    REAL to_beat = NAME(from_bits)(NAME(bits_of)(excess) + (NAME(bits_of)(first) & 1));
    return ABS(NAME(residual)(-a, -b, second)) < ABS(to_beat) ? second : first;
}

/* From 1 to 2, for parts with DIGITS digits. */
INLINE REAL NAME(significand)(PARTS x) {
    return NAME(from_bits)(x.digits + NAME(bits_of)(0.5f));
}

/* Divides the significands, and leaves the ends of the range to integers. */
APART static REAL NAME(divide_parts)(REAL a, REAL b) {
    if (!NAME(is_ordinary)(a) || !NAME(is_ordinary)(b))
        return a * COPYSIGN(b == 0 ? INFINITE : __builtin_isinf(b) ? 0 : __builtin_isnan(b) ? b : 1, b);
    PARTS top = NAME(with_length)(NAME(split)(a), DIGITS), bottom = NAME(with_length)(NAME(split)(b), DIGITS);
    REAL x = NAME(significand)(top), y = NAME(significand)(bottom);
    REAL quotient = NAME(nearest_quotient)(x, y), rest = NAME(residual)(x, y, quotient);
    /* A quarter of an ulp towards the true quotient keeps a subnormal from being rounded twice. */
    PARTS result = NAME(split)(quotient);
    result.digits = 4 * result.digits + (rest > 0) - (rest < 0);
    result.exponent += top.exponent - bottom.exponent - 2;
    return NAME(join)(result, NAME(has_sign)(a) != NAME(has_sign)(b));
}

REAL NAME(kiln_divide)(REAL a, REAL b) {
    if (has_trait(KILN_VULKAN_DIVIDES_EXACTLY))
        return NAME(device_divide)(a, b);
    if (!NAME(fuses)() ||
        !has_trait(BY_TYPE(KILN_VULKAN_KEEPS_SUBNORMALS, KILN_VULKAN_KEEPS_DOUBLE_SUBNORMALS)))
        return NAME(divide_parts)(a, b);
    /* Afterwards an operand is near an end of the range only if the quotient is far beyond it. */
    bool small = ABS(a) < TWO_TO(MAX_EXPONENT / 2) && ABS(b) < TWO_TO(MAX_EXPONENT / 2);
    REAL scale = COPYSIGN(small ? TWO_TO(MAX_EXPONENT * 7 / 16) : 0x1p-8f, b);
    return NAME(nearest_quotient)(a * scale, b * scale);
}

/* A little less than 1 / sqrt(x), and finite for 0. x must be well within the range of float. */
static REAL NAME(low_inverse_root)(REAL x) {
    REAL estimate = device_rsqrtf(device_fmaf((float)x, DIGITS == 24 ? 1 + 0x1p-19f : 1, __FLT_MIN__));
    return DIGITS == 24 ? estimate : estimate * MAD(x * estimate, -0.5f * estimate, 1.5f - TWO_TO(-48));
}

/* As the inverse is too small, one correction gives the result or the number below it. Tuckerman's test tells
 * which. */
static REAL NAME(nearest_root)(REAL x) {
    REAL inverse = NAME(low_inverse_root)(x), estimate = x * inverse;
    REAL lower = MAD(NAME(residual)(x, estimate, estimate), 0.5f * inverse, estimate);
    REAL upper = NAME(from_bits)(NAME(bits_of)(lower) + 1);
    return NAME(residual)(x, lower, upper) > 0 ? upper : lower;
}

REAL NAME(kiln_sqrt)(REAL x) {
    if (has_trait(KILN_VULKAN_DIVIDES_EXACTLY))
        return NAME(device_sqrt)(x);
    int half =
        (int)(NAME(bits_of)(x) >> DIGITS & (MAX_EXPONENT - 1)) - MAX_EXPONENT / 2; /* of its exponent */
    REAL up = TWO_TO(half), down = NAME(from_bits)(2 * NAME(bits_of)(1) - NAME(bits_of)(up));
    REAL root = NAME(nearest_root)(x * down * down) * up;
    return x == INFINITE ? x : root;
}

APART static REAL NAME(unfused_fma)(REAL x, REAL y, REAL z) {
    return NAME(integer_fma)(x, y, z);
}

REAL NAME(kiln_fma)(REAL x, REAL y, REAL z) {
    return NAME(fuses)() ? MAD(x, y, z) : NAME(unfused_fma)(x, y, z);
}

/* Adding a whole half would carry the number below 1/2 up to 1. */
REAL NAME(kiln_round)(REAL x) {
    return TRUNC(x + COPYSIGN(0.5f - TWO_TO(-1 - DIGITS), x));
}

REAL NAME(fmod)(REAL x, REAL y) {
    return NAME(integer_fmod)(x, y);
}

REAL NAME(remainder)(REAL x, REAL y) {
    return NAME(integer_remainder)(x, y);
}

REAL NAME(ldexp)(REAL x, int n) {
    return NAME(integer_ldexp)(x, n);
}

REAL NAME(nextafter)(REAL x, REAL y) {
    return NAME(integer_nextafter)(x, y);
}

REAL NAME(hypot)(REAL x, REAL y) {
    REAL size = ABS(x) + ABS(y), up = TWO_TO(MAX_EXPONENT * 11 / 16), down = TWO_TO(-MAX_EXPONENT * 11 / 16);
    bool large = size > TWO_TO(MAX_EXPONENT * 5 / 16), small = size < TWO_TO(-MAX_EXPONENT * 5 / 16);
    REAL scale = large ? down : small ? up : 1, a = x * scale, b = y * scale;
    REAL length = NAME(kiln_sqrt)(MAD(a, a, b * b)) * (large ? up : small ? down : 1);
    return __builtin_isinf(x) || __builtin_isinf(y) ? INFINITE : length;
}

/* Newton's method, from the device's estimate for a number from 1 to 8. */
REAL NAME(cbrt)(REAL x) {
    if (!NAME(is_ordinary)(x))
        return x;
    PARTS parts = NAME(with_length)(NAME(split)(x), DIGITS);
    int exponent = parts.exponent + DIGITS - 1, third = (exponent * 21845 + 10922) >> 16; /* rounded down */
    REAL cube = NAME(significand)(parts) * TWO_TO(exponent - 3 * third);
    REAL root = device_exp2f(device_log2f((float)cube) * (1.0f / 3));
    REAL slope = NAME(reciprocal)(3 * root * root);
    if (DIGITS > 24)
        root = MAD(MAD(-root, root * root, cube), slope, root);
    root = MAD(NAME(residual)(cube, root, root * root), slope, root);
    return COPYSIGN(root * TWO_TO(third), x);
}
