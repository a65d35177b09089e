/* The common functions of <math.h>, for one lane of vector code. vectorise/inline_math.c widens them.
 * docs/internals/host-math.md has the methods.
 *
 * Each must compile to one block that touches no memory, so conditions are joined with & and |. Every vector level
 * has a fused multiply-add, and kernels always round to nearest. */
#include "device/device.h"
#include "device/polynomials.h"

/* Leaves the lane to libm, whatever the function goes on to return. */
void kiln_host_refuse_if(bool condition);
/* x * 2^n by one instruction. A level that has none takes `otherwise`, which has the same bits. */
__attribute__((const)) float kiln_host_scalef(float x, float n, float otherwise);
__attribute__((const)) double kiln_host_scale(double x, double n, double otherwise);

#define INLINE static inline __attribute__((always_inline))
#define ABS NAME(__builtin_fabs)
#define FMA NAME(__builtin_fma)
#define RINT NAME(__builtin_rint)
#define AS_BITS(x) __builtin_bit_cast(BITS, (REAL)(x))
#define AS_REAL(bits) __builtin_bit_cast(REAL, (BITS)(bits))
#define PAIR struct NAME(pair)
#define POLYNOMIAL(name, x) NAME(evaluate)(x, NAME(name##_terms), sizeof NAME(name##_terms) / sizeof(REAL))

#define SIGN AS_BITS(-0.0)
/* A sum with this is rounded to a whole number, which its low bits then hold. */
#define ROUNDER ((REAL)((BITS)3 << (DIGITS - 2)))

/* Constants as sums, of which each term is the nearest to what those before it leave. */
#define LN2 BY_TYPE(0x1.62e43p-1f, 0x1.62e42fefa39efp-1)
#define LN2_LOW BY_TYPE(-0x1.05c61p-29f, 0x1.abc9e3b39803fp-56)
#define LOG2_E BY_TYPE(0x1.715476p0f, 0x1.71547652b82fep0)
#define LOG2_E_LOW BY_TYPE(0x1.4ae0cp-26f, 0x1.777d0ffda0d24p-56)
#define TWO_THIRDS BY_TYPE(0x1.555556p-1f, 0x1.5555555555555p-1)
#define TWO_THIRDS_LOW BY_TYPE(-0x1.555556p-26f, 0x1.5555555555555p-55)
#define HALF_PI BY_TYPE(0x1.921fb6p0f, 0x1.921fb54442d18p0)
#define HALF_PI_LOW BY_TYPE(-0x1.777a5cp-25f, 0x1.1a62633145c07p-54)
#define HALF_PI_LOWEST BY_TYPE(-0x1.ee59dap-50f, -0x1.f1976b7ed8fbcp-110)

#define REAL float
#define NAME(name) name##f
#define BY_TYPE(for_float, for_double) (for_float)
#define BITS uint32_t
#define DIGITS 24
#define EXPONENT_BIAS 127
#include "lane_math.inc"

#define REAL double
#define NAME(name) name
#define BY_TYPE(for_float, for_double) (for_double)
#define BITS uint64_t
#define DIGITS 53
#define EXPONENT_BIAS 1023
#include "lane_math.inc"
