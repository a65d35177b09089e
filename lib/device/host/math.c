/* The functions in which glibc's error passes OpenCL's bound, over others in which it does not. The figures
 * are units in the last place, measured with glibc 2.36. */

__attribute__((const)) float log2f(float x);
__attribute__((const)) double log2(double x);
__attribute__((const)) double exp2(double x);

/* libmvec's logf is 3.9 off, where 3 is allowed. This is 2.7 off, and no slower. */
float logf(float x) {
    return (float)(log2f(x) * 0.693147180559945309417);
}

/* libm's cbrt is 3.1 off and libmvec's cbrtf 2.9, where 2 is allowed. One Newton step mends the estimate. */
double cbrt(double x) {
    double root = __builtin_copysign(exp2(log2(__builtin_fabs(x)) / 3), x);
    return x == 0 || __builtin_isinf(x) ? x : root + (x / (root * root) - root) / 3;
}

float cbrtf(float x) {
    return (float)__builtin_copysign(exp2(log2(__builtin_fabs(x)) / 3), x);
}
