/* The functions of math.def, and the operations that Vulkan does not round correctly.
 * docs/internals/vulkan-math.md has the method.
 *
 * Nothing here may use /, sqrt, fma or round on floating-point values, as the compiler turns those into calls of
 * this library. A float function may not use double, so a constant is either exact with an f, or cast to REAL. */
#include "device/polynomials.h"
#include "targets/vulkan/device/builtins.h"

#define FLOOR NAME(__builtin_floor)
#define MAX NAME(__builtin_fmax)
#define MIN NAME(__builtin_fmin)
#define RINT NAME(__builtin_rint)
#define TRUNC NAME(__builtin_trunc)
/* Fused or not, as the device likes. */
#define MAD NAME(device_fma)
#define TWO_TO NAME(power_of_two)
#define PAIR struct NAME(pair)
#define POLYNOMIAL(name, x) NAME(horner)(x, NAME(name##_terms), sizeof NAME(name##_terms) / sizeof(REAL))

/* A constant as the sum of two numbers. */
#define HIGH(constant) ((REAL)(constant))
#define LOW(constant) ((REAL)((constant) - HIGH(constant)))
#define PI 3.14159265358979323846264L
#define LN2 0.69314718055994530941723L
#define LN10 2.30258509299404568401799L

#define REAL float
#define NAME(name) name##f
#define BY_TYPE(for_float, for_double) (for_float)
#define BITS uint32_t
#define WIDE uint64_t
#define DIGITS __FLT_MANT_DIG__
#define MAX_EXPONENT __FLT_MAX_EXP__
#include "math.inc"

#define REAL double
#define NAME(name) name
#define BY_TYPE(for_float, for_double) (for_double)
#define BITS uint64_t
#define WIDE unsigned __int128
#define DIGITS __DBL_MANT_DIG__
#define MAX_EXPONENT __DBL_MAX_EXP__
#include "math.inc"
