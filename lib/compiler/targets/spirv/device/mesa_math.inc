/* Included by mesa_math.c once for float and once for double. */
#include "device/parts.inc"

BUILTIN REAL __spirv_ocl_exp(REAL);
BUILTIN REAL __spirv_ocl_fmod(REAL, REAL);
BUILTIN REAL __spirv_ocl_ldexp(REAL, int);
BUILTIN REAL __spirv_ocl_lgamma(REAL);
BUILTIN REAL __spirv_ocl_log(REAL);
BUILTIN REAL __spirv_ocl_nextafter(REAL, REAL);
BUILTIN REAL __spirv_ocl_pow(REAL, REAL);
BUILTIN REAL __spirv_ocl_remainder(REAL, REAL);
BUILTIN REAL __spirv_ocl_sinpi(REAL);
BUILTIN REAL __spirv_ocl_tgamma(REAL);

/* spirv-avoid-split-fma calls this. */
APART REAL NAME(kiln_integer_fma)(REAL x, REAL y, REAL z) {
    return NAME(integer_fma)(x, y, z);
}

REAL NAME(fmod)(REAL x, REAL y) {
    return has_fault(KILN_FAULT_SPLIT_FMA) ? NAME(integer_fmod)(x, y) : __spirv_ocl_fmod(x, y);
}

REAL NAME(remainder)(REAL x, REAL y) {
    return has_fault(KILN_FAULT_SPLIT_FMA) ? NAME(integer_remainder)(x, y) : __spirv_ocl_remainder(x, y);
}

REAL NAME(ldexp)(REAL x, int n) {
    REAL result = __spirv_ocl_ldexp(x, n);
    if (!has_fault(KILN_FAULT_MATH_EDGES))
        return result;
    const int far = 4 * MAX_EXPONENT;
    if (__builtin_isnormal(x) && __builtin_isnormal(result) && -far < n && n < far)
        return result;
    return NAME(integer_ldexp)(x, n);
}

REAL NAME(nextafter)(REAL x, REAL y) {
    return has_fault(KILN_FAULT_MATH_EDGES) ? NAME(integer_nextafter)(x, y) : __spirv_ocl_nextafter(x, y);
}

/* libclc takes exp of lgamma, which loses a bit for each doubling of the result's exponent. This is Stirling's
 * series from 10 on, the recurrence below that, and the reflection for negative numbers. */
APART static REAL NAME(stirling_gamma)(REAL x) {
    if (ABS(x) < (REAL)0x1p-60)
        return 1 / x;
    if (x < 0 && x == NAME(__builtin_floor)(x))
        return NAME(__builtin_nan)("");
    const REAL beyond_range = sizeof(REAL) == 4 ? 45 : 190;
    REAL size = ABS(x) > beyond_range ? beyond_range : ABS(x), steps = 0, product = 1;
    for (; size + steps < 10; steps++)
        product *= size + steps;
    REAL z = size + steps, lost = size - (z - steps), w = 1 / (z * z), series = (REAL)1 / 156;
    series = (REAL)-691 / 360360 + w * series;
    series = (REAL)1 / 1188 + w * series;
    series = (REAL)-1 / 1680 + w * series;
    series = (REAL)1 / 1260 + w * series;
    series = (REAL)-1 / 360 + w * series;
    series = ((REAL)1 / 12 + w * series) / z + lost * __spirv_ocl_log(z - (REAL)0.5);
    const REAL pi = (REAL)3.14159265358979323846, root_of_two_pi = (REAL)2.50662827463100050242;
    /* The power alone would overflow before the result does. */
    REAL half = __spirv_ocl_pow(z, (z - (REAL)0.5) / 2);
    REAL rest = root_of_two_pi * __spirv_ocl_exp(series) * __spirv_ocl_exp(-z) * half;
    if (x < 0)
        return pi / __spirv_ocl_sinpi(x) * (product / size) / rest / half;
    return rest * half / product;
}

REAL NAME(tgamma)(REAL x) {
    return has_fault(KILN_FAULT_MATH_EDGES) ? NAME(stirling_gamma)(x) : __spirv_ocl_tgamma(x);
}

REAL NAME(lgamma)(REAL x) {
    return has_fault(KILN_FAULT_MATH_EDGES) && __builtin_isinf(x) ? ABS(x) : __spirv_ocl_lgamma(x);
}

#undef REAL
#undef NAME
#undef BITS
#undef WIDE
#undef DIGITS
#undef MAX_EXPONENT
