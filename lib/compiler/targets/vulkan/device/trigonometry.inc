/* Part of math.inc: the circular functions and their inverses. */
#define REDUCED struct NAME(reduced)

/* An angle with a second part to its rest. */
REDUCED {
    REAL rest, low;
    int quarters;
};

/* Cody and Waite's method, for x >= 0. Of the four parts of pi / 2, three have exact products with n, and two
 * leave an exact difference. */
INLINE REDUCED NAME(reduce)(REAL x) {
    if (__builtin_expect(x > BY_TYPE(0x1p12f, 0x1p22) && x < INFINITE, 0)) {
        ANGLE angle = NAME(reduce_angle)(x);
        return (REDUCED){angle.rest, 0, angle.quarters};
    }
    /* The sum is rounded to a whole number, which its last bits hold. */
    const REAL shift = 1.5f * TWO_TO(DIGITS - 1);
    REAL shifted = MAD(x, HIGH(2 / PI), shift), n = shifted - shift;
    REAL exact =
        MAD(n, -BY_TYPE(-0x1.2cp-18f, -0x1.de973cp-31), MAD(n, -BY_TYPE(0x1.922p0f, 0x1.921fb548p0), x));
    PAIR rest = NAME(ordered_sum)(exact, n * -BY_TYPE(0x1.11p-26f, -0x1.cb3b39ap-55));
    REAL low = MAD(n, -BY_TYPE(0x1.68c234p-39f, 0x1.45c06e0e68948p-86), rest.low);
    return (REDUCED){rest.high, low, (int)NAME(bits_of)(shifted)};
}

/* These two leave out the quarters. */
INLINE REAL NAME(sine_of_rest)(REDUCED a) {
    REAL square = a.rest * a.rest;
    return a.rest + MAD(a.rest * square, POLYNOMIAL(sin, square), a.low);
}

INLINE REAL NAME(cosine_of_rest)(REDUCED a) {
    REAL square = a.rest * a.rest;
    return 1 + MAD(square, POLYNOMIAL(cos, square), -a.rest * a.low);
}

/* Negates x if the top bit is set. */
static REAL NAME(flip_sign)(REAL x, BITS bits) {
    return NAME(from_bits)(NAME(bits_of)(x) ^ (bits & (BITS)1 << (WIDTH - 1)));
}

INLINE REAL NAME(sine)(REDUCED a) {
    REAL sine = NAME(sine_of_rest)(a), cosine = NAME(cosine_of_rest)(a);
    return NAME(flip_sign)(a.quarters & 1 ? cosine : sine, (BITS)a.quarters << (WIDTH - 2));
}

REAL NAME(sin)(REAL x) {
    return NAME(flip_sign)(NAME(sine)(NAME(reduce)(ABS(x))), NAME(bits_of)(x));
}

REAL NAME(cos)(REAL x) {
    REDUCED a = NAME(reduce)(ABS(x));
    a.quarters = (a.quarters & 3) + 1;
    return NAME(sine)(a);
}

REAL NAME(tan)(REAL x) {
    REDUCED a = NAME(reduce)(ABS(x));
    REAL sine = NAME(sine_of_rest)(a), cosine = NAME(cosine_of_rest)(a);
    bool odd = a.quarters & 1;
    REAL tangent = NAME(quotient)(odd ? -cosine : sine, odd ? sine : cosine);
    return NAME(is_tiny)(x) ? x : NAME(flip_sign)(tangent, NAME(bits_of)(x));
}

/* n pi / 2 + high + low, for n from 0 to 2. */
static REAL NAME(after_quarters)(REAL n, REAL high, REAL low) {
    PAIR head = NAME(ordered_sum)(n * HIGH(PI / 2), high);
    return head.high + (MAD(n, LOW(PI / 2), low) + head.low);
}

/* asin(size) up to 1/2, and acos(size) above that. */
INLINE PAIR NAME(short_arc)(REAL size) {
    bool steep = size > 0.5f;
    REAL square = steep ? MAD(size, -0.5f, 0.5f) : size * size;
    REAL first = steep ? 2 * NAME(kiln_sqrt)(square) : size;
    return (PAIR){first, first * square * POLYNOMIAL(asin, square)};
}

REAL NAME(asin)(REAL x) {
    PAIR arc = NAME(short_arc)(ABS(x));
    REAL angle = ABS(x) > 0.5f ? NAME(after_quarters)(1, -arc.high, -arc.low) : arc.high + arc.low;
    return COPYSIGN(angle, x);
}

REAL NAME(acos)(REAL x) {
    PAIR arc = NAME(short_arc)(ABS(x));
    REAL quarters = x > 0.5f ? 0 : x < -0.5f ? 2 : 1, sign = (x > 0) == (ABS(x) > 0.5f) ? 1 : -1;
    return NAME(after_quarters)(quarters, sign * arc.high, sign * arc.low);
}

/* n pi / 2 + atan(slope), for |slope| <= 1. */
static REAL NAME(inclination)(REAL n, REAL slope) {
    REAL square = slope * slope;
    return NAME(after_quarters)(n, slope, slope * square * POLYNOMIAL(atan, square));
}

REAL NAME(atan)(REAL x) {
    REAL size = ABS(x), inverse = NAME(quotient)(-1, MIN(size, 0x1p60f));
    return COPYSIGN(NAME(inclination)(size > 1 ? 1 : 0, size > 1 ? inverse : size), x);
}

REAL NAME(atan2)(REAL y, REAL x) {
    REAL rise = ABS(y), run = ABS(x);
    bool steep = rise > run, left = __builtin_signbit(x);
    REAL slope = NAME(kiln_divide)(steep ? run : rise, steep ? rise : run);
    if (rise == run)
        slope = rise == 0 ? 0 : 1;
    return COPYSIGN(NAME(inclination)(steep ? 1 : left ? 2 : 0, steep != left ? -slope : slope), y);
}
