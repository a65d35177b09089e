/* Floating-point operations done with integers, for targets whose drivers cannot be trusted with them.
 *
 * Include it once for each type, with REAL, NAME(name), DIGITS and MAX_EXPONENT as in <float.h>, and two unsigned
 * types: BITS of the same size, and WIDE of twice that. */
#ifndef KILN_DEVICE_PARTS_INC
#define KILN_DEVICE_PARTS_INC

#include <stdbool.h>
#include <stdint.h>

/* Keeps one copy of a large function in the module. */
#define APART __attribute__((noinline, unused))
/* For a function with a struct or a wide integer, which must leave no trace of a calling convention. C's would pack
 * two floats into a vector. */
#define INLINE __attribute__((always_inline, swiftcall)) static inline

#define ABS NAME(__builtin_fabs)
#define COPYSIGN NAME(__builtin_copysign)
#define INFINITE NAME(__builtin_inf)()
#define NOT_A_NUMBER NAME(__builtin_nan)("")
#define WIDTH (8 * (int)sizeof(BITS))
#define LEAST_EXPONENT (3 - MAX_EXPONENT - DIGITS)
#define PARTS struct NAME(parts)
#define ANGLE struct NAME(angle)

/* 32 bits of 2 / pi, from `shift` bits into a word. Word 2 is the first after the point. */
static inline uint32_t two_over_pi(unsigned word, unsigned shift) {
    static const uint32_t words[] = {
        0x00000000, 0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041,
        0xfe5163ab, 0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e,
        0xe88235f5, 0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b,
        0x1ff897ff, 0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d,
        0x7527bac7, 0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046, 0xfc7b6bab};
    return words[word] << shift | words[word + 1] >> 1 >> (31 - shift);
}

#endif

/* A finite number's magnitude: digits * 2^exponent. */
PARTS {
    BITS digits;
    int exponent;
};

union NAME(both) {
    REAL real;
    BITS bits;
};

static inline BITS NAME(bits_of)(REAL x) {
    return (union NAME(both)){x}.bits;
}

static inline REAL NAME(from_bits)(BITS bits) {
    return (union NAME(both)){.bits = bits}.real;
}

/* It must be a normal number. */
static inline REAL NAME(power_of_two)(int n) {
    return NAME(from_bits)((BITS)(n + MAX_EXPONENT - 1) << (DIGITS - 1));
}

static inline bool NAME(is_ordinary)(REAL x) {
    return x != 0 && __builtin_isfinite(x);
}

/* A device that flushes subnormal numbers would not find one to be below zero. */
static inline bool NAME(has_sign)(REAL x) {
    return NAME(bits_of)(x) >> (WIDTH - 1);
}

/* These two take no zero. */
static inline int NAME(length_of)(BITS x) {
    return WIDTH - (WIDTH == 32 ? __builtin_clz(x) : __builtin_clzl(x));
}

INLINE int NAME(wide_length_of)(WIDE x) {
    BITS high = x >> WIDTH;
    return NAME(length_of)(high ? high : (BITS)x) + (high ? WIDTH : 0);
}

INLINE PARTS NAME(with_length)(PARTS x, int length) {
    int shift = length - NAME(length_of)(x.digits);
    return (PARTS){x.digits << shift, x.exponent - shift};
}

INLINE PARTS NAME(split)(REAL x) {
    BITS bits = NAME(bits_of)(x) << 1 >> 1;
    int above_least = bits >> (DIGITS - 1) ? (int)(bits >> (DIGITS - 1)) - 1 : 0;
    return (PARTS){bits - ((BITS)above_least << (DIGITS - 1)), LEAST_EXPONENT + above_least};
}

/* The nearest number, with ties to even. The top bit of the digits must be clear. */
APART static REAL NAME(nearest)(BITS digits, int exponent) {
    if (!digits)
        return 0;
    PARTS x = NAME(with_length)((PARTS){digits, exponent}, WIDTH - 1);
    int last = x.exponent + WIDTH - 1 - DIGITS;
    last = last < LEAST_EXPONENT ? LEAST_EXPONENT : last;
    int lost = last - x.exponent;
    if (last + DIGITS > MAX_EXPONENT || lost >= WIDTH)
        return lost >= WIDTH ? 0 : INFINITE;
    BITS rounded = (x.digits + ((BITS)1 << (lost - 1)) - 1 + (x.digits >> lost & 1)) >> lost;
    return NAME(from_bits)(((BITS)(last - LEAST_EXPONENT) << (DIGITS - 1)) + rounded);
}

INLINE REAL NAME(join)(PARTS x, bool negative) {
    REAL magnitude = NAME(nearest)(x.digits, x.exponent);
    return negative ? -magnitude : magnitude;
}

/* The last bit is set if any are lost, which is all that rounding needs to know of them. */
INLINE WIDE NAME(shift_down)(WIDE x, int shift) {
    shift = shift < 2 * WIDTH ? shift : 2 * WIDTH - 1;
    return x >> shift | (x >> shift << shift != x);
}

static inline REAL NAME(integer_fma)(REAL x, REAL y, REAL z) {
    if (!NAME(is_ordinary)(x) || !NAME(is_ordinary)(y))
        return x * y + z;
    if (!NAME(is_ordinary)(z))
        return z == 0 ? x * y : z;
    PARTS a = NAME(with_length)(NAME(split)(x), WIDTH - 1), b = NAME(with_length)(NAME(split)(y), WIDTH - 1);
    PARTS c = NAME(with_length)(NAME(split)(z), WIDTH - 2);
    /* Both terms end in zeros, so bits are lost only from one that is too small to cancel the other. */
    WIDE product = (WIDE)a.digits * b.digits, addend = (WIDE)c.digits << WIDTH;
    int lead = c.exponent - WIDTH - (a.exponent + b.exponent);
    WIDE larger = lead > 0 ? addend : product;
    WIDE smaller = NAME(shift_down)(lead > 0 ? product : addend, lead > 0 ? lead : -lead);
    bool product_is_negative = NAME(has_sign)(x) != NAME(has_sign)(y), subtract = product_is_negative != NAME(has_sign)(z);
    bool crosses = subtract && smaller > larger;
    WIDE sum = crosses ? smaller - larger : subtract ? larger - smaller : larger + smaller;
    if (!sum)
        return 0;
    int spare = 2 * WIDTH - 1 - NAME(wide_length_of)(sum);
    PARTS result = {NAME(shift_down)(sum << spare, WIDTH), c.exponent - (lead > 0 ? 0 : lead) - spare};
    return NAME(join)(result, (lead > 0 ? NAME(has_sign)(z) : product_is_negative) != crosses);
}

APART static REAL NAME(integer_fmod)(REAL x, REAL y) {
    if (!__builtin_isfinite(x) || y == 0 || __builtin_isnan(y))
        return NOT_A_NUMBER;
    if (ABS(x) < ABS(y))
        return x;
    PARTS a = NAME(split)(x), b = NAME(split)(y);
    do {
        int left = a.exponent - b.exponent, step = left < WIDTH - DIGITS ? left : WIDTH - DIGITS;
        a = (PARTS){(a.digits << step) % b.digits, a.exponent - step};
    } while (a.exponent > b.exponent);
    return NAME(join)(a, NAME(has_sign)(x));
}

/* Each step is exact, and a tie goes to the even quotient. */
static inline REAL NAME(integer_remainder)(REAL x, REAL y) {
    REAL divisor = ABS(y), rest = NAME(integer_fmod)(ABS(x), 2 * divisor);
    if (rest > divisor - rest) {
        rest -= divisor;
        if (rest >= divisor - rest)
            rest -= divisor;
    }
    return __builtin_signbit(x) ? -rest : rest;
}

static inline REAL NAME(integer_ldexp)(REAL x, int n) {
    if (!NAME(is_ordinary)(x))
        return x;
    const int far = 4 * MAX_EXPONENT;
    PARTS parts = NAME(split)(x);
    parts.exponent += n < -far ? -far : n > far ? far : n;
    return NAME(join)(parts, NAME(has_sign)(x));
}

static inline REAL NAME(integer_nextafter)(REAL x, REAL y) {
    if (__builtin_isunordered(x, y))
        return x + y;
    BITS from = NAME(bits_of)(x == 0 ? COPYSIGN(0, y) : x);
    return x == y ? y : NAME(from_bits)(x == 0 || (x < y) == (x > 0) ? from + 1 : from - 1);
}

ANGLE {
    REAL rest;    /* within pi / 4 of zero */
    int quarters; /* of a turn; only the last two bits count */
};

/* The nth run of WIDTH bits of 2 / pi, from a given bit on. */
INLINE WIDE NAME(two_over_pi_run)(unsigned bit, unsigned n) {
    unsigned word = bit / 32 + n * (WIDTH / 32);
    uint64_t high = two_over_pi(word, bit % 32);
    return WIDTH == 32 ? high : high << 32 | two_over_pi(word + 1, bit % 32);
}

/* Payne and Hanek's method, for a finite x of at least 1/2: only three runs of 2 / pi bear on the last turn of the
 * product. */
INLINE ANGLE NAME(reduce_angle)(REAL x) {
    PARTS parts = NAME(split)(x);
    unsigned first = parts.exponent + 62;
    WIDE turn = (parts.digits * NAME(two_over_pi_run)(first, 0) << WIDTH) +
                parts.digits * NAME(two_over_pi_run)(first, 1) +
                (parts.digits * NAME(two_over_pi_run)(first, 2) >> WIDTH);
    bool before = turn >> (2 * WIDTH - 3) & 1;
    WIDE fraction = before ? ~(turn << 2) : turn << 2;
    /* No number is so near a multiple of pi / 2 that the upper half is zero. */
    int zeros = WIDTH - NAME(length_of)(fraction >> WIDTH);
    const BITS quarter_pi = 0xc90fdaa22168c235 >> (64 - WIDTH);
    BITS digits = (fraction << zeros >> WIDTH) * quarter_pi >> WIDTH;
    REAL rest = (REAL)digits * NAME(power_of_two)(1 - WIDTH - zeros);
    return (ANGLE){before ? -rest : rest, (int)(turn >> (2 * WIDTH - 2)) + before};
}
