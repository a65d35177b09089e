/* Part of <kiln/builtins.h>: what each function does to one lane, for every scalar type. */
#ifndef KILN_BUILTINS_LANES_H
#define KILN_BUILTINS_LANES_H

#define KILN_OVERLOAD_ static inline __attribute__((overloadable, always_inline, nodebug, unused))
#define KILN_PI_ 3.14159265358979323846

/* A half converts to float as well as to double. enable_if breaks the tie, so half works through float. */
#define KILN_REAL_ float
#define KILN_LIBM_(name) __builtin_##name##f
#define KILN_LIMIT_(name) __FLT_##name##__
#define KILN_LANE_FUNCTION_ KILN_OVERLOAD_ __attribute__((enable_if(1, "")))
#include "real_lanes.inc"

#define KILN_REAL_ double
#define KILN_LIBM_(name) __builtin_##name
#define KILN_LIMIT_(name) __DBL_##name##__
#define KILN_LANE_FUNCTION_ KILN_OVERLOAD_
#include "real_lanes.inc"

/* Through float, these three would round to the wrong half. */
KILN_OVERLOAD_ half kiln_nextafter_(half x, half y) {
    short bits = __builtin_bit_cast(short, x);
    if (x != x || y != y || x == y)
        return x != x ? x : y;
    if (x == 0)
        return y < 0 ? -0x1p-24f : 0x1p-24f;
    return __builtin_bit_cast(half, (short)(bits + ((x < y) == (x > 0) ? 1 : -1)));
}

KILN_OVERLOAD_ half kiln_fract_(half x, float *whole) {
    float part = kiln_fract_((float)x, whole);
    return part > 0x1.ffcp-1f ? 0x1.ffcp-1f : part;
}

/* The product is exact. Rounding the sum to an odd float keeps what the second rounding needs to know. */
KILN_OVERLOAD_ half kiln_fma_(half x, half y, half z) {
    float product = (float)x * (float)y, sum = product + (float)z;
    float from_z = sum - product;
    float error = (product - (sum - from_z)) + ((float)z - from_z);
    if (__builtin_isfinite(sum) && error != 0 && !(__builtin_bit_cast(int, sum) & 1))
        sum = kiln_nextafter_(sum, error * __builtin_inff());
    return sum;
}

/* CUDA's conversion to float drops the sign of a NaN. */
KILN_OVERLOAD_ _Bool kiln_half_signbit_(half x) {
    return __builtin_bit_cast(short, x) < 0;
}

KILN_OVERLOAD_ half kiln_copysign_(half x, half y) {
    return __builtin_bit_cast(
        half, (ushort)((__builtin_bit_cast(ushort, x) & 0x7fff) | kiln_half_signbit_(y) << 15));
}

/* Integers need no overloads: each macro sees the lane type as kiln_lane_, and operands have no side effects.
 */
#define KILN_WIDTH_ (8 * (int)sizeof(kiln_lane_))
#define KILN_BITS_OF_(x) ((KILN_UNSIGNED_(sizeof(kiln_lane_)))(x))
#define KILN_MAX_OF_(type) ((type)(~0UL >> (64 - 8 * sizeof(type) + KILN_IS_SIGNED_(type))))
#define KILN_MIN_OF_(type) ((type)~KILN_MAX_OF_(type))
/* Holds the product of two lanes, and a third added to it. */
#define KILN_WIDE_(x)                                                                                  \
    KILN_IF_(KILN_IS_SIGNED_(kiln_lane_), (KILN_BY_SIZE_(sizeof(x), int, int, long, _BitInt(128)))(x), \
             (KILN_BY_SIZE_(sizeof(x), uint, uint, ulong, unsigned _BitInt(128)))(x))
/* clang would promote a narrow scalar to int, and then saturate at int's limits. */
#define KILN_SATURATE_(operation, x, y) \
    __builtin_elementwise_##operation((kiln_operand_)(x), (kiln_operand_)(y))[0]

#define kiln_min_(x, y) (y < x ? y : x)
#define kiln_max_(x, y) (x < y ? y : x)
#define kiln_clamp_(x, low, high)                                                                           \
    KILN_IF_(KILN_IS_REAL_(x),                                                                              \
             kiln_real_clamp_(KILN_FLOAT_LANE_OF_(x), KILN_FLOAT_LANE_OF_(low), KILN_FLOAT_LANE_OF_(high)), \
             kiln_min_(kiln_max_(x, low), high))
#define KILN_FLOAT_LANE_OF_(x) ((KILN_TYPE_(KILN_FLOAT_LANE_(x)))(x))

#define kiln_abs_(x) (x < 0 ? 0 - KILN_BITS_OF_(x) : KILN_BITS_OF_(x))
#define kiln_abs_diff_(x, y) (KILN_BITS_OF_(kiln_max_(x, y)) - KILN_BITS_OF_(kiln_min_(x, y)))
#define kiln_add_sat_(x, y) KILN_SATURATE_(add_sat, x, y)
#define kiln_sub_sat_(x, y) KILN_SATURATE_(sub_sat, x, y)
#define kiln_hadd_(x, y) ((x & y) + ((x ^ y) >> 1))
#define kiln_rhadd_(x, y) ((x | y) - ((x ^ y) >> 1))
#define kiln_mul_hi_(x, y) (KILN_WIDE_(x) * y >> KILN_WIDTH_)
#define kiln_mad_hi_(x, y, z) (KILN_BITS_OF_(kiln_mul_hi_(x, y)) + KILN_BITS_OF_(z))
#define kiln_mad_sat_(x, y, z)                                \
    KILN_CALL_(__auto_type kiln_sum_ = KILN_WIDE_(x) * y + z; \
               kiln_min_(kiln_max_(kiln_sum_, KILN_MIN_OF_(kiln_lane_)), KILN_MAX_OF_(kiln_lane_)))
#define kiln_mul24_(x, y) (1u * KILN_BITS_OF_(x) * KILN_BITS_OF_(y))
#define kiln_mad24_(x, y, z) (kiln_mul24_(x, y) + KILN_BITS_OF_(z))
#define kiln_clz_(x) __builtin_clzg(KILN_BITS_OF_(x), KILN_WIDTH_)
#define kiln_ctz_(x) __builtin_ctzg(KILN_BITS_OF_(x), KILN_WIDTH_)
#define kiln_popcount_(x) __builtin_popcountg(KILN_BITS_OF_(x))
#define kiln_rotate_(x, count)                              \
    (1u * KILN_BITS_OF_(x) << (count & (KILN_WIDTH_ - 1)) | \
     KILN_BITS_OF_(x) >> ((0u - (uint)count) & (KILN_WIDTH_ - 1)))

#endif
