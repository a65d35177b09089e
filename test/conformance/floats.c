/* Floating-point operations whose results C fixes to the last bit. */
// RUN: %compile -O2 -ffp-contract=off && %run-everywhere
// RUN: %compile -O0 -ffp-contract=off && %run-again
#include "same_as_host.h"

#include <math.h>

/* Any pattern of bits, so subnormals, infinities and NaNs too. */
static float any_float(uint32_t bits) {
    return (union {
               uint32_t bits;
               float value;
           }){bits}
        .value;
}

static double any_double(uint64_t bits) {
    return (union {
               uint64_t bits;
               double value;
           }){bits}
        .value;
}

/* Within 2^20 of zero, and often a whole or half number. */
static double moderate(uint64_t bits) {
    return bits & 1 ? (int64_t)bits * 0x1p-43 : (int16_t)(bits >> 1) * 0.5;
}

/* NaNs differ between devices, and count as one value. */
static uint64_t fold_real(uint64_t result, double value) {
    return fold(result, isnan(value) ? 1
                                     : (union {
                                           double value;
                                           uint64_t bits;
                                       }){value}
                                           .bits);
}

SAME_AS_HOST(float_arithmetic) {
    float x = any_float(a), y = any_float(b), u = moderate(a), v = moderate(b);
    float all[] = {x + y, x - y, x * y, x / y, -x, 1 / y, x / 3, sqrtf(x), u / v, u + v - u, x * 0, x + 0};
    uint64_t result = 0;
    for (size_t i = 0; i < COUNT(all); i++)
        result = fold_real(result, all[i]);
    return result;
}

SAME_AS_HOST(double_arithmetic) {
    double x = any_double(a), y = any_double(b), u = moderate(a), v = moderate(b);
    double all[] = {x + y, x - y, x * y, x / y, -x, 1 / y, x / 3, sqrt(x), u / v, u + v - u, x * 0, x + 0};
    uint64_t result = 0;
    for (size_t i = 0; i < COUNT(all); i++)
        result = fold_real(result, all[i]);
    return result;
}

/* A fused operation would give the product's rounding error instead of zero. */
SAME_AS_HOST(products_are_not_fused) {
    double x = moderate(a), y = moderate(b);
    float u = x, v = y;
    volatile double product = x * y;
    volatile float float_product = u * v;
    uint64_t result = fold_real(fold_real(0, x * y - product), u * v - float_product);
    return fold_real(fold_real(result, fma(x, y, -product)), fmaf(u, v, -float_product));
}

SAME_AS_HOST(comparisons_and_classes) {
    float x = any_float(a), y = any_float(b);
    double z = any_double(a);
    bool all[] = {
        x < y,    x <= y,      x == y,    x != y,      !(x >= y),   isunordered(x, y), islessgreater(x, y),
        z > y,    isnan(x),    isinf(x),  isfinite(y), isnormal(y), signbit(x),        isnan(z),
        isinf(z), isnormal(z), signbit(z)};
    uint64_t result = fold(fold_bytes(0, all, sizeof all), fpclassify(x) * 8 + fpclassify(z));
    return fold_real(fold_real(result, x < y ? x : y), x > y ? x : y);
}

SAME_AS_HOST(conversions) {
    double x = moderate(a);
    float u = moderate(b);
    double all[] = {
        (float)a,          (float)(int64_t)a, (double)a,           (double)(int64_t)a,   (float)(uint32_t)b,
        (float)(int32_t)b, (float)(int8_t)b,  (double)(uint16_t)b, (float)any_double(a), any_float(b)};
    uint64_t result =
        fold(fold((int32_t)x, (int64_t)u), fold((uint32_t)fabsf(u * 4000), (uint64_t)fabs(x * 0x1.fp43)));
    result = fold(fold(result, (uint8_t)fabsf(u / 4200)), (int16_t)(x / 33) + (bool)any_float(a));
    for (size_t i = 0; i < COUNT(all); i++)
        result = fold_real(result, all[i]);
    return result;
}

SAME_AS_HOST(rounding_to_integers) {
    double x = moderate(a);
    float u = moderate(b);
    uint64_t result = fold(fold(lrint(x), lrintf(u)), fold(lround(x), lroundf(u)));
    result = fold(fold(result, llrint(x) + llrintf(u)), llround(x) + llroundf(u));
    return fold(fold(result, x == 0 ? 0 : ilogb(x)), u == 0 ? 0 : ilogbf(u));
}

SAME_AS_HOST(functions_with_two_results) {
    double x = moderate(a), y = moderate(b) + 0.25, whole;
    float u = x, v = y, float_whole;
    int exponents[2], quotients[2];
    uint64_t result = fold_real(fold_real(0, frexp(x, &exponents[0])), frexpf(u, &exponents[1]));
    result = fold_real(fold_real(result, modf(x, &whole)), modff(u, &float_whole));
    result = fold_real(fold_real(result, remquo(x, y, &quotients[0])), remquof(u, v, &quotients[1]));
    result = fold_real(fold_real(result, whole), float_whole);
    /* C promises only the last three bits of a quotient. */
    return fold(fold(result, exponents[0] * 256 + exponents[1]), quotients[0] % 8 * 16 + quotients[1] % 8);
}

SAME_AS_HOST(exact_functions_of_any_value) {
    float x = any_float(a), y = any_float(b);
    double z = any_double(a), w = any_double(b);
    double all[] = {nextafterf(x, y), nextafter(z, w), fmodf(x, y),         fmod(z, w),
                    roundf(x),        round(z),        ldexpf(x, (int8_t)b)};
    uint64_t result = 0;
    for (size_t i = 0; i < COUNT(all); i++)
        result = fold_real(result, all[i]);
    return result;
}

/* Without -ffast-math, a sum keeps its order. */
SAME_AS_HOST(compensated_sum) {
    float sum = 0, lost = 0, plain = 0;
    for (int i = 0; i < 24; i++) {
        float term = moderate(a = fold(a, b)), corrected = term - lost, next = sum + corrected;
        lost = next - sum - corrected;
        sum = next;
        plain += term;
    }
    return fold_real(fold_real(fold_real(0, sum), lost), plain);
}

KILN_KERNEL void results_in_memory(int *exponents, float *wholes, float *fractions) {
    KILN_SHARED float shared[32];
    int i = kiln_global_id(0);
    fractions[i] = modff(i + 0.25f, i % 2 ? &wholes[i] : &shared[i]) + frexpf(1 << i % 16, &exponents[i]);
    if (i % 2 == 0)
        wholes[i] = shared[i];
}

TEST(second_results_in_global_and_shared_memory) {
    int *exponents = ARRAY(int, 32);
    float *wholes = ARRAY(float, 32), *fractions = ARRAY(float, 32);
    LAUNCH(KILN_RANGE(.global = {32}), results_in_memory, ON_DEVICE(exponents), ON_DEVICE(wholes),
           ON_DEVICE(fractions));
    EXPECT_EACH(i, 32, exponents[i], i % 16 + 1);
    EXPECT_EACH(i, 32, wholes[i], i);
    EXPECT_EACH(i, 32, fractions[i], 0.75);
}
