/* The worst device that Vulkan allows, on the CPU: what builtins.h declares, for a given set of traits. */
#include <math.h>
#include <string.h>

#include "targets/vulkan/device/builtins.h"

static int traits;
/* Estimates err as far down or up as they may, or somewhere between. */
static enum lean { DOWN, UP, BETWEEN, LEANS } lean;

int spec_constant(int id, int otherwise) {
    return id == KILN_VULKAN_TRAITS ? traits : otherwise;
}

/* The value at the given distance, and never beyond it once it is a float. */
static double off_by(double exact, double distance, bool is_float) {
    uint64_t bits;
    memcpy(&bits, &exact, sizeof bits);
    double share = lean == BETWEEN ? (int64_t)(bits * 0x9e3779b97f4a7c15) * 0x1p-63 : lean == UP ? 1 : -1;
    if (exact == 0 || !isfinite(exact))
        return exact;
    double moved = exact + share * distance;
    float rounded = moved;
    if (!is_float || fabs(rounded - exact) <= distance || !isnormal(rounded))
        return is_float ? rounded : moved;
    uint32_t word;
    memcpy(&word, &rounded, sizeof word);
    word += fabs(rounded) < fabs(exact) ? 1 : -1;
    memcpy(&rounded, &word, sizeof word);
    return rounded;
}

/* For a float's 24 digits, at any exponent. */
static double ulps(double count, double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    bits &= 0x7ff0000000000000;
    memcpy(&x, &bits, sizeof bits);
    return x * 0x1p-23 * count;
}

/* Nothing is promised for a divisor beyond 2^-126 and 2^126, so it counts as zero or infinite. */
#define DEFINE_ESTIMATES(T, f, FUSES)                                                                       \
    T device_divide##f(T a, T b) {                                                                          \
        if (traits & KILN_VULKAN_DIVIDES_EXACTLY)                                                           \
            return a / b;                                                                                   \
        double q = (double)a / b;                                                                           \
        q = fabs(b) < 0x1p-126 ? a / (0 * b) : fabs(b) > 0x1p126 ? 0 * q : q;                               \
        return off_by(q, ulps(2.5, q), sizeof(T) == 4);                                                     \
    }                                                                                                       \
    T device_sqrt##f(T x) {                                                                                 \
        return traits & KILN_VULKAN_DIVIDES_EXACTLY ? sqrt##f(x) : device_divide##f(1, device_rsqrt##f(x)); \
    }                                                                                                       \
    T device_rsqrt##f(T x) {                                                                                \
        return off_by(1 / sqrt(x), ulps(2, 1 / sqrt(x)), sizeof(T) == 4);                                   \
    }                                                                                                       \
    T device_fma##f(T x, T y, T z) {                                                                        \
        return traits & FUSES || lean == BETWEEN ? fma##f(x, y, z) : x * y + z;                             \
    }
DEFINE_ESTIMATES(float, f, KILN_VULKAN_FUSES)
DEFINE_ESTIMATES(double, , KILN_VULKAN_FUSES_DOUBLE)

float device_exp2f(float x) {
    double exact = exp2l(x);
    return off_by(exact, ulps(3 + 2 * fabs(x), exact), true);
}

float device_log2f(float x) {
    double exact = log2l(x);
    return off_by(exact, x >= 0.5 && x <= 2 ? 0x1p-21 : ulps(3, exact), true);
}
