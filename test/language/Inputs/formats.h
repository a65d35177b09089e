/* The three floating-point formats, described in long double, which holds all their values exactly. */
#ifndef KILN_TEST_FORMATS_H
#define KILN_TEST_FORMATS_H

#include <math.h>
#include <stdbool.h>

#include "conformance/harness.h"

typedef long double exact;

struct format {
    int digits, min_exponent, max_exponent;
};
static const struct format half_format = {11, -14, 15}, float_format = {24, -126, 127},
                           double_format = {53, -1022, 1023};

static inline exact ulp_of(struct format format, exact x) {
    int exponent = x == 0 ? format.min_exponent : ilogbl(x);
    exponent = exponent < format.min_exponent ? format.min_exponent : exponent;
    exponent = exponent > format.max_exponent ? format.max_exponent : exponent;
    return ldexpl(1, exponent - format.digits + 1);
}

static inline exact largest_of(struct format format) {
    return ldexpl(2 - ldexpl(1, 1 - format.digits), format.max_exponent);
}

/* The mode is one of rintl, truncl, ceill and floorl. */
static inline exact round_to(struct format format, exact x, exact (*mode)(exact)) {
    if (!__builtin_isfinite(x))
        return x;
    exact rounded = mode(x / ulp_of(format, x)) * ulp_of(format, x), largest = largest_of(format);
    if (fabsl(rounded) <= largest)
        return rounded;
    bool goes_outwards = mode(copysignl(0.75L, x)) != 0;
    return copysignl(goes_outwards ? INFINITY : largest, x);
}

static inline bool is_identical(exact a, exact b) {
    return a != a ? b != b : a == b && !__builtin_signbit(a) == !__builtin_signbit(b);
}

enum { SPECIAL_REALS = 24 };
static inline exact special_real(struct format format, size_t i) {
    exact least_normal = ldexpl(1, format.min_exponent), least = ulp_of(format, 0);
    exact sizes[SPECIAL_REALS / 2] = {
        0,   INFINITY, NAN, least, least_normal - least,         least_normal,
        0.5, 1,        2.5, 3,     ldexpl(1, format.digits) - 1, largest_of(format)};
    return i % 2 ? -sizes[i / 2 % COUNT(sizes)] : sizes[i / 2 % COUNT(sizes)];
}

/* Mostly of everyday size, and now and then of any. */
static inline exact random_real(struct format format) {
    int span = format.max_exponent - format.min_exponent + format.digits;
    int exponent =
        random_bits() % 4 ? (int)(random_bits() % 10) - 4 : format.max_exponent - (int)(random_bits() % span);
    return round_to(format, ldexpl((int64_t)random_bits(), exponent - 63), rintl);
}

#endif
