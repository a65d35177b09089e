/* The functions of <math.h> that Mesa gets wrong, in the place of those of math.c. Where the driver has the
 * fault, they compute with integers. */
#include <stdint.h>

#include "targets/spirv/device/faults.h"

#define BUILTIN __attribute__((overloadable, const))

#define REAL float
#define NAME(name) name##f
#define BITS uint32_t
#define WIDE uint64_t
#define DIGITS __FLT_MANT_DIG__
#define MAX_EXPONENT __FLT_MAX_EXP__
#include "mesa_math.inc"

#define REAL double
#define NAME(name) name
#define BITS uint64_t
#define WIDE unsigned __int128
#define DIGITS __DBL_MANT_DIG__
#define MAX_EXPONENT __DBL_MAX_EXP__
#include "mesa_math.inc"

APART static struct angle reduce(double x) {
    if (__builtin_fabs(x) < 0.78 || !__builtin_isfinite(x))
        return (struct angle){x, 0};
    struct angle angle = reduce_angle(__builtin_fabs(x));
    return x < 0 ? (struct angle){-angle.rest, -angle.quarters} : angle;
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
