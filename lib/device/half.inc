/* Conversions between float and the bits of half and bfloat, for drivers without those types. The library of each
 * target that runs kiln_spirv_lower_half includes this. */
#include <stdint.h>

enum { FLOAT_INFINITY = 0x7f800000, HALF_INFINITY = 0x7c00, BIAS_DIFFERENCE = (127 - 15) << 23 };

union pun {
    float value;
    uint32_t bits;
};

static uint32_t bits_of(float value) {
    return (union pun){.value = value}.bits;
}

static float from_bits(uint32_t bits) {
    return (union pun){.bits = bits}.value;
}

/* To nearest, ties to even. */
static uint32_t drop_bits(uint32_t bits, unsigned count) {
    return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

float kiln_half_to_float(uint16_t half) {
    uint32_t sign = (uint32_t)(half & 0x8000) << 16, size = half & 0x7fff;
    if (size < 0x400)
        return from_bits(sign | bits_of((float)size * 0x1p-24F));
    return from_bits(sign |
                     (size >= HALF_INFINITY ? size << 13 | FLOAT_INFINITY : (size << 13) + BIAS_DIFFERENCE));
}

uint16_t kiln_float_to_half(float value) {
    uint32_t sign = bits_of(value) >> 16 & 0x8000, size = bits_of(value) & 0x7fffffff;
    if (size > FLOAT_INFINITY)
        return sign | HALF_INFINITY | 0x200 | (size >> 13 & 0x1ff);
    if (size >= bits_of(0x1p16F))
        return sign | HALF_INFINITY;
    /* Floats from 0.5 up are as far apart as subnormal halves, so the addition rounds. */
    if (size < bits_of(0x1p-14F))
        return sign | (bits_of(from_bits(size) + 0.5F) - bits_of(0.5F));
    return sign | drop_bits(size - BIAS_DIFFERENCE, 13);
}

float kiln_bfloat_to_float(uint16_t bfloat) {
    return from_bits((uint32_t)bfloat << 16);
}

uint16_t kiln_float_to_bfloat(float value) {
    uint32_t bits = bits_of(value);
    return (bits & 0x7fffffff) > FLOAT_INFINITY ? bits >> 16 | 0x40 : drop_bits(bits, 16);
}

/* The neighbouring float whose last bit is odd, unless the value is a float itself. Rounding that to fewer
 * bits gives what rounding the double would. */
float kiln_round_to_odd(double value) {
    float nearest = (float)value;
    if (!__builtin_islessgreater(nearest, value))
        return nearest;
    return from_bits((bits_of(nearest) - (__builtin_fabsf(nearest) > __builtin_fabs(value))) | 1);
}
