/* The functions of <math.h> that Mesa gets wrong, in the place of those of math.c. Where the driver has the
 * fault, they compute with integers. */
#include <stdint.h>

#include "targets/spirv/device/faults.h"

typedef unsigned __int128 wide;
#define BUILTIN __attribute__((overloadable, const))
#define APART __attribute__((noinline))

/* A finite number's magnitude: digits * 2^exponent. */
struct parts {
    wide digits;
    int exponent;
};

static int length_of(wide x) {
    return x >> 64 ? 128 - __builtin_clzl(x >> 64) : (uint64_t)x ? 64 - __builtin_clzl(x) : 0;
}

static struct parts with_length(struct parts x, int length) {
    int shift = length - length_of(x.digits);
    return (struct parts){x.digits << shift, x.exponent - shift};
}

/* The last bit is set if any are lost, which is all that rounding needs to know of them. */
static wide shift_down(wide x, int shift) {
    if (shift >= 128)
        return x != 0;
    return x >> shift | (x >> shift << shift != x);
}

#define REAL float
#define NAME(name) name##f
#define BITS uint32_t
#define DIGITS __FLT_MANT_DIG__
#define MAX_EXPONENT __FLT_MAX_EXP__
#include "mesa_math.inc"

#define REAL double
#define NAME(name) name
#define BITS uint64_t
#define DIGITS __DBL_MANT_DIG__
#define MAX_EXPONENT __DBL_MAX_EXP__
#include "mesa_math.inc"

/* 64 bits of 2 / pi, where bit 64 is the first after the point. */
static uint64_t two_over_pi(unsigned bit) {
    static const uint64_t words[] = {
        0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
        0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
        0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
        0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
    return words[bit / 64] << bit % 64 | words[bit / 64 + 1] >> 1 >> (63 - bit % 64);
}

struct angle {
    double rest; /* within pi / 4 of zero */
    long quarters;
};

/* Payne and Hanek's method: only 192 bits of 2 / pi bear on the last turn of the product. */
APART static struct angle reduce(double x) {
    if (__builtin_fabs(x) < 0.78 || !__builtin_isfinite(x))
        return (struct angle){x, 0};
    struct parts parts = split(x);
    wide digits = (uint64_t)parts.digits;
    unsigned first = parts.exponent + 62;
    wide turn = (digits * two_over_pi(first) << 64) + digits * two_over_pi(first + 64) +
                (digits * two_over_pi(first + 128) >> 64);
    bool before = turn >> 125 & 1;
    long quarters = (long)(turn >> 126) + before;
    struct parts rest = with_length((struct parts){before ? -(turn << 2) : turn << 2, -128}, 128);
    const uint64_t half_pi = 0xc90fdaa22168c235; /* times 2^-63 */
    rest = (struct parts){(rest.digits >> 64) * half_pi >> 2, rest.exponent + 64 - 63 + 2};
    return (struct angle){join(rest, before != (x < 0)), x < 0 ? -quarters : quarters};
}

BUILTIN double __spirv_ocl_sin(double);
BUILTIN double __spirv_ocl_cos(double);
BUILTIN double __spirv_ocl_tan(double);

static double keep_zero(double x, double result) {
    return has_fault(KILN_FAULT_MATH_EDGES) && x == 0 ? x : result;
}

static double sine_of(struct angle x) {
    double result = x.quarters & 1 ? __spirv_ocl_cos(x.rest) : __spirv_ocl_sin(x.rest);
    return x.quarters & 2 ? -result : result;
}

double sin(double x) {
    return keep_zero(x, has_fault(KILN_FAULT_SPLIT_FMA) ? sine_of(reduce(x)) : __spirv_ocl_sin(x));
}

double cos(double x) {
    if (!has_fault(KILN_FAULT_SPLIT_FMA))
        return __spirv_ocl_cos(x);
    struct angle angle = reduce(x);
    angle.quarters++;
    return sine_of(angle);
}

double tan(double x) {
    struct angle angle = has_fault(KILN_FAULT_SPLIT_FMA) ? reduce(x) : (struct angle){x, 0};
    double result = __spirv_ocl_tan(angle.rest);
    return keep_zero(x, angle.quarters & 1 ? -1 / result : result);
}

BUILTIN float __spirv_ocl_erfc(float);

/* libclc gives zero for a subnormal result. There the asymptotic series is exact enough. */
float erfcf(float x) {
    if (!has_fault(KILN_FAULT_MATH_EDGES) || !(x > 9 && x < 11))
        return __spirv_ocl_erfc(x);
    const float root_of_pi = 1.7724538509F;
    float head = __builtin_truncf(x * 256) / 256, w = 1 / (2 * x * x); /* head * head is exact */
    float half = __spirv_ocl_exp(-head * head / 2), series = 1 - w * (1 - 3 * w * (1 - 5 * w * (1 - 7 * w)));
    return __spirv_ocl_exp((head - x) * (head + x)) * series / (x * root_of_pi) * half * half;
}

#define ODD_FUNCTION(name)                          \
    BUILTIN double __spirv_ocl_##name(double);      \
    double name(double x) {                         \
        return keep_zero(x, __spirv_ocl_##name(x)); \
    }
ODD_FUNCTION(atan)
ODD_FUNCTION(erf)
ODD_FUNCTION(expm1)
