/* The functions in which glibc is too slow, or passes OpenCL's bound for the error, over others in which it does
 * not. The figures are units in the last place, measured with glibc 2.36. */

__attribute__((const)) double log2(double x);
__attribute__((const)) double exp2(double x);

/* libm's cbrt is 3.1 off and libmvec's cbrtf 2.9, where 2 is allowed. One Newton step mends the estimate. */
double cbrt(double x) {
    double root = __builtin_copysign(exp2(log2(__builtin_fabs(x)) * (1.0 / 3)), x);
    return x == 0 || __builtin_isinf(x) ? x : root + (x / (root * root) - root) * (1.0 / 3);
}

float cbrtf(float x) {
    return (float)__builtin_copysign(exp2(log2(__builtin_fabs(x)) * (1.0 / 3)), x);
}

/* libmvec has no fmod, and libm's takes a turn for each bit of the quotient. While the quotient is small, one
 * division gives it, or one too many. These are glibc's other names for the two, for all the other cases. */
__attribute__((const)) float fmodf32(float x, float y);
__attribute__((const)) double fmodf64(double x, double y);

double fmod(double x, double y) {
    double size = __builtin_fabs(x), divisor = __builtin_fabs(y), quotient = size / divisor;
    if (!(quotient < 0x1p52 && divisor < __builtin_inf()))
        return fmodf64(x, y);
    double rest = __builtin_fma(-__builtin_trunc(quotient), divisor, size);
    return __builtin_copysign(rest < 0 ? rest + divisor : rest, x);
}

/* In doubles the quotient's whole part and the product are exact. */
float fmodf(float x, float y) {
    double size = __builtin_fabsf(x), divisor = __builtin_fabsf(y), quotient = size / divisor;
    if (!(quotient < 0x1p24 && divisor < __builtin_inf()))
        return fmodf32(x, y);
    return __builtin_copysignf((float)(size - (int)quotient * divisor), x);
}
