/* Conversions between floating point and 128-bit integers, for which a device has no support library. With
 * this flag a cast saturates. */
// RUN: %compile -O2 -fno-strict-float-cast-overflow && %run-everywhere
#include "same_as_host.h"

typedef __int128 wide2 __attribute__((ext_vector_type(2)));
typedef double double2 __attribute__((ext_vector_type(2)));

static uint64_t fold_wide(uint64_t result, unsigned __int128 value) {
    return fold(fold(result, value), value >> 64);
}

SAME_AS_HOST(saturating) {
    /* Most random bits are a double far out of range, so every other one gets an exponent near it. */
    a = b & 1 ? a : (a & ~(0x7ffULL << 52)) | (1020 + (b >> 8) % 136) << 52;
    double d;
    float f;
    _Float16 h;
    memcpy(&d, &a, sizeof d);
    memcpy(&f, &b, sizeof f);
    memcpy(&h, &b, sizeof h);
    uint64_t result = fold_wide(fold_wide(0, (__int128)d), (unsigned __int128)d);
    result = fold_wide(fold_wide(result, (__int128)f), (unsigned __int128)f);
    return fold_wide(fold_wide(result, (_BitInt(77))d), (__int128)h);
}

SAME_AS_HOST(vectors) {
    wide2 x = {(__int128)(a >> 1) * b, a}, y = {b | 1, (__int128)b << 20 | 1};
    wide2 rounded = __builtin_convertvector(__builtin_convertvector((x / y + x % y) >> 3, double2), wide2);
    return fold_wide(fold_wide(0, rounded.x), rounded.y);
}
