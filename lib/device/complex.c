/* The helpers that clang calls to multiply and divide complex numbers, and the common part of <complex.h>. */
#include <float.h>

#include "device/device.h"

#define REAL float
#define NAME(name) name##f
#define MULTIPLY __mulsc3
#include "complex.inc"

#define REAL double
#define NAME(name) name
#define MULTIPLY __muldc3
#include "complex.inc"

/* C's Annex G: a quotient that came out as two NaNs may really be infinite, or zero. */
static double _Complex recover_quotient(double a, double b, double c, double d, double x, double y) {
    double infinity = __builtin_inf();
    if (!__builtin_isnan(x) || !__builtin_isnan(y))
        return __builtin_complex(x, y);
    if (c == 0 && d == 0 && !(__builtin_isnan(a) && __builtin_isnan(b)))
        return __builtin_complex(__builtin_copysign(infinity, c) * a, __builtin_copysign(infinity, c) * b);
    if (is_infinite(a, b) && __builtin_isfinite(c) && __builtin_isfinite(d))
        return scaled_product(infinity, unit(a), unit(b), c, -d);
    if (is_infinite(c, d) && __builtin_isfinite(a) && __builtin_isfinite(b))
        return scaled_product(0, a, b, unit(c), -unit(d));
    return __builtin_complex(x, y);
}

/* Double has the range for the plain formula. */
float _Complex __divsc3(float a, float b, float c, float d) {
    double norm = (double)c * c + (double)d * d;
    return recover_quotient(a, b, c, d, ((double)a * c + (double)b * d) / norm,
                            ((double)b * c - (double)a * d) / norm);
}

/* Smith's method, after scaling by a power of two that keeps the sums from overflowing or losing bits. */
double _Complex __divdc3(double a, double b, double c, double d) {
    double larger = __builtin_fmax(__builtin_fabs(c), __builtin_fabs(d));
    double scale = larger >= DBL_MAX / 2 ? 0.5 : larger < DBL_EPSILON ? 1 / DBL_EPSILON : 1;
    a *= scale, b *= scale, c *= scale, d *= scale;
    if (__builtin_fabs(c) < __builtin_fabs(d)) {
        double ratio = c / d, divisor = c * ratio + d;
        return recover_quotient(a, b, c, d, (a * ratio + b) / divisor, (b * ratio - a) / divisor);
    }
    double ratio = d / c, divisor = d * ratio + c;
    return recover_quotient(a, b, c, d, (b * ratio + a) / divisor, (b - a * ratio) / divisor);
}
