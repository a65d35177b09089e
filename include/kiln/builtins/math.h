/* Part of <kiln/builtins.h>: the table of math functions. */
#ifndef KILN_BUILTINS_MATH_H
#define KILN_BUILTINS_MATH_H

/* A function of T and int. */
#define KILN_WITH_INT_(KIND, name, ...)                                                            \
    KILN_CALL_(KILN_BIND2_(__VA_ARGS__); KILN_OPERANDS1_(name, KIND); KILN_DECLARE_(kiln_y_, int); \
               kiln_y_ = kiln_b_; KILN_MAP_(kiln_lane_, kiln_##name##_(KILN_X_, KILN_Y_)))

#define KILN_TO_INT_(KIND, name, ...) \
    KILN_CALL_(KILN_BIND1_(__VA_ARGS__); KILN_OPERANDS1_(name, KIND); KILN_MAP_(int, kiln_##name##_(KILN_X_)))

/* Half computes as float. */
#define KILN_WORKING_ KILN_TYPE_(_Generic((kiln_lane_)0, double: (double)0, default: 0.0f))

/* Maps a function with a second result, which it computes as a `working` and stores as a `lane`. */
#define KILN_MAP_AND_STORE_(name, pointer, lane, working, ...)                              \
    KILN_DECLARE_(kiln_r_, kiln_lane_);                                                     \
    KILN_DECLARE_(kiln_second_, lane);                                                      \
    KILN_EACH_LANE_(working kiln_out_;                                                      \
                    kiln_r_[kiln_i_] = (kiln_lane_)kiln_##name##_(__VA_ARGS__, &kiln_out_); \
                    kiln_second_[kiln_i_] = (lane)kiln_out_)                                \
    *pointer = KILN_UNWRAP_(kiln_second_);                                                  \
    KILN_UNWRAP_(kiln_r_)

/* The pointer counts towards T, as modf(1.5f, &a_double) is a call that C defines. */
#define KILN_STORES_REAL_(KIND, name, ...)                                       \
    KILN_CALL_(KILN_BIND2_(__VA_ARGS__); KILN_TYPE_(*kiln_b_) kiln_pointee_ = 0; \
               KILN_SHAPE_(name, KIND, KILN_COMMON_(kiln_a_, kiln_pointee_));    \
               kiln_operand_ kiln_x_ = KILN_OPERAND_(kiln_a_);                   \
               KILN_MAP_AND_STORE_(name, kiln_b_, kiln_lane_, KILN_WORKING_, KILN_X_))
#define KILN_STORES_INT_(KIND, name, ...)                             \
    KILN_CALL_(KILN_BIND2_(__VA_ARGS__); KILN_OPERANDS1_(name, KIND); \
               KILN_MAP_AND_STORE_(name, kiln_b_, int, int, KILN_X_))
#define KILN_BINARY_STORES_INT_(KIND, name, ...)                                  \
    KILN_CALL_(KILN_BIND3_(kiln_pair_, __VA_ARGS__); KILN_OPERANDS2_(name, KIND); \
               KILN_MAP_AND_STORE_(name, kiln_c_, int, int, KILN_X_, KILN_Y_))

/* With three arguments, it is the sincos of <math.h>. */
#define KILN_SINCOS_(KIND, name, ...) KILN_CHOOSE_SINCOS_(__VA_ARGS__, )(__VA_ARGS__)
#define KILN_CHOOSE_SINCOS_(x, cosine, ...) KILN_SINCOS_##__VA_OPT__(LIBM_)##AS_
#define KILN_SINCOS_AS_(...) KILN_STORES_REAL_(FLOAT, sincos, __VA_ARGS__)
#define KILN_SINCOS_LIBM_AS_(...) (sincos)(__VA_ARGS__)

/* ---- Powers and logarithms ---- */

/** T sqrt(T x): The square root. [3 ulp] */
#define sqrt(...) KILN_UNARY_(FLOAT, sqrt, __VA_ARGS__)
/** T rsqrt(T x): 1 / sqrt(x). [2 ulp] */
#define rsqrt(...) KILN_UNARY_(FLOAT, rsqrt, __VA_ARGS__)
/** T cbrt(T x): The cube root. [2 ulp] */
#define cbrt(...) KILN_UNARY_(FLOAT, cbrt, __VA_ARGS__)
/** T hypot(T x, T y): sqrt(x² + y²), without overflow on the way. [4 ulp] */
#define hypot(...) KILN_BINARY_(FLOAT, hypot, __VA_ARGS__)
/** T pow(T x, T y): x to the power y. [16 ulp] */
#define pow(...) KILN_BINARY_(FLOAT, pow, __VA_ARGS__)
/** T powr(T x, T y): exp(y log x), so NaN for x < 0. [16 ulp] */
#define powr(...) KILN_BINARY_(FLOAT, powr, __VA_ARGS__)
/** T pown(T x, intN n): x to the power n. [16 ulp] */
#define pown(...) KILN_WITH_INT_(FLOAT, pown, __VA_ARGS__)
/** T rootn(T x, intN n): The n-th root. [16 ulp] */
#define rootn(...) KILN_WITH_INT_(FLOAT, rootn, __VA_ARGS__)
/** T exp(T x): e to the power x. [3 ulp] */
#define exp(...) KILN_UNARY_(FLOAT, exp, __VA_ARGS__)
/** T exp2(T x): 2 to the power x. [3 ulp] */
#define exp2(...) KILN_UNARY_(FLOAT, exp2, __VA_ARGS__)
/** T exp10(T x): 10 to the power x. [3 ulp] */
#define exp10(...) KILN_UNARY_(FLOAT, exp10, __VA_ARGS__)
/** T expm1(T x): exp(x) - 1, accurate near 0. [3 ulp] */
#define expm1(...) KILN_UNARY_(FLOAT, expm1, __VA_ARGS__)
/** T log(T x): The natural logarithm. [3 ulp] */
#define log(...) KILN_UNARY_(FLOAT, log, __VA_ARGS__)
/** T log2(T x): The logarithm to base 2. [3 ulp] */
#define log2(...) KILN_UNARY_(FLOAT, log2, __VA_ARGS__)
/** T log10(T x): The logarithm to base 10. [3 ulp] */
#define log10(...) KILN_UNARY_(FLOAT, log10, __VA_ARGS__)
/** T log1p(T x): log(1 + x), accurate near 0. [2 ulp] */
#define log1p(...) KILN_UNARY_(FLOAT, log1p, __VA_ARGS__)

/* ---- Trigonometric and hyperbolic ---- */

/** T sin(T x): The sine of x radians. [4 ulp] */
#define sin(...) KILN_UNARY_(FLOAT, sin, __VA_ARGS__)
/** T cos(T x): The cosine of x radians. [4 ulp] */
#define cos(...) KILN_UNARY_(FLOAT, cos, __VA_ARGS__)
/** T tan(T x): The tangent of x radians. [5 ulp] */
#define tan(...) KILN_UNARY_(FLOAT, tan, __VA_ARGS__)
/** T sincos(T x, T *cosine): Returns sin(x), and stores cos(x). [4 ulp] */
#define sincos(...) KILN_SINCOS_(FLOAT, sincos, __VA_ARGS__)
/** T sinpi(T x): sin(πx). [4 ulp] */
#define sinpi(...) KILN_UNARY_(FLOAT, sinpi, __VA_ARGS__)
/** T cospi(T x): cos(πx). [4 ulp] */
#define cospi(...) KILN_UNARY_(FLOAT, cospi, __VA_ARGS__)
/** T tanpi(T x): tan(πx). [6 ulp] */
#define tanpi(...) KILN_UNARY_(FLOAT, tanpi, __VA_ARGS__)
/** T asin(T x): The arc sine. [4 ulp] */
#define asin(...) KILN_UNARY_(FLOAT, asin, __VA_ARGS__)
/** T acos(T x): The arc cosine. [4 ulp] */
#define acos(...) KILN_UNARY_(FLOAT, acos, __VA_ARGS__)
/** T atan(T x): The arc tangent. [5 ulp] */
#define atan(...) KILN_UNARY_(FLOAT, atan, __VA_ARGS__)
/** T atan2(T y, T x): The angle of the point (x, y), from -π to π. [6 ulp] */
#define atan2(...) KILN_BINARY_(FLOAT, atan2, __VA_ARGS__)
/** T asinpi(T x): asin(x) / π. [5 ulp] */
#define asinpi(...) KILN_UNARY_(FLOAT, asinpi, __VA_ARGS__)
/** T acospi(T x): acos(x) / π. [5 ulp] */
#define acospi(...) KILN_UNARY_(FLOAT, acospi, __VA_ARGS__)
/** T atanpi(T x): atan(x) / π. [5 ulp] */
#define atanpi(...) KILN_UNARY_(FLOAT, atanpi, __VA_ARGS__)
/** T atan2pi(T y, T x): atan2(y, x) / π. [6 ulp] */
#define atan2pi(...) KILN_BINARY_(FLOAT, atan2pi, __VA_ARGS__)
/** T sinh(T x): The hyperbolic sine. [4 ulp] */
#define sinh(...) KILN_UNARY_(FLOAT, sinh, __VA_ARGS__)
/** T cosh(T x): The hyperbolic cosine. [4 ulp] */
#define cosh(...) KILN_UNARY_(FLOAT, cosh, __VA_ARGS__)
/** T tanh(T x): The hyperbolic tangent. [5 ulp] */
#define tanh(...) KILN_UNARY_(FLOAT, tanh, __VA_ARGS__)
/** T asinh(T x): The inverse of sinh. [4 ulp] */
#define asinh(...) KILN_UNARY_(FLOAT, asinh, __VA_ARGS__)
/** T acosh(T x): The inverse of cosh. [4 ulp] */
#define acosh(...) KILN_UNARY_(FLOAT, acosh, __VA_ARGS__)
/** T atanh(T x): The inverse of tanh. [5 ulp] */
#define atanh(...) KILN_UNARY_(FLOAT, atanh, __VA_ARGS__)

/* ---- Special functions ---- */

/** T erf(T x): The error function. [16 ulp] */
#define erf(...) KILN_UNARY_(FLOAT, erf, __VA_ARGS__)
/** T erfc(T x): 1 - erf(x), accurate for large x. [16 ulp] */
#define erfc(...) KILN_UNARY_(FLOAT, erfc, __VA_ARGS__)
/** T tgamma(T x): The gamma function. [16 ulp] */
#define tgamma(...) KILN_UNARY_(FLOAT, tgamma, __VA_ARGS__)
/** T lgamma(T x): The logarithm of the size of tgamma(x). [16 ulp of terms] */
#define lgamma(...) KILN_UNARY_(FLOAT, lgamma, __VA_ARGS__)
/** T lgamma_r(T x, intN *sign): Returns lgamma(x), and stores the sign of tgamma(x). [16 ulp of terms] */
#define lgamma_r(...) KILN_STORES_INT_(FLOAT, lgamma_r, __VA_ARGS__)

/* ---- Rounding and remainders ---- */

/** T floor(T x): Rounds down. [exact] */
#define floor(...) KILN_UNARY_(FLOAT, floor, __VA_ARGS__)
/** T ceil(T x): Rounds up. [exact] */
#define ceil(...) KILN_UNARY_(FLOAT, ceil, __VA_ARGS__)
/** T trunc(T x): Rounds towards zero. [exact] */
#define trunc(...) KILN_UNARY_(FLOAT, trunc, __VA_ARGS__)
/** T round(T x): Rounds to the nearest integer, ties away from zero. [exact] */
#define round(...) KILN_UNARY_(FLOAT, round, __VA_ARGS__)
/** T rint(T x): Rounds to the nearest integer, ties to even. [exact] */
#define rint(...) KILN_UNARY_(FLOAT, rint, __VA_ARGS__)
/** T fract(T x, T *whole): Returns x - floor(x), kept below 1, and stores floor(x). [exact] */
#define fract(...) KILN_STORES_REAL_(FLOAT, fract, __VA_ARGS__)
/** T modf(T x, T *whole): Returns x - trunc(x), and stores trunc(x). [exact] */
#define modf(...) KILN_STORES_REAL_(FLOAT, modf, __VA_ARGS__)
/** T fmod(T x, T y): x - y trunc(x / y), with the sign of x. [exact] */
#define fmod(...) KILN_BINARY_(FLOAT, fmod, __VA_ARGS__)
/** T remainder(T x, T y): x - y rint(x / y). [exact] */
#define remainder(...) KILN_BINARY_(FLOAT, remainder, __VA_ARGS__)
/** T remquo(T x, T y, intN *q): Returns remainder(x, y), and stores the quotient's sign and low 7 bits.
 * [exact] */
#define remquo(...) KILN_BINARY_STORES_INT_(FLOAT, remquo, __VA_ARGS__)

/* ---- Arithmetic ---- */

/** T fma(T x, T y, T z): x y + z, rounded once. [exact] */
#define fma(...) KILN_TERNARY_(FLOAT, fma, __VA_ARGS__)
/** T mad(T x, T y, T z): x y + z, fused or not, whichever is faster. [2 ulp of terms] */
#define mad(...) KILN_TERNARY_(FLOAT, mad, __VA_ARGS__)
/** T fabs(T x): The absolute value. [exact] */
#define fabs(...) KILN_UNARY_(FLOAT, fabs, __VA_ARGS__)
/** T copysign(T x, T y): The size of x with the sign of y. [exact] */
#define copysign(...) KILN_BINARY_(FLOAT, copysign, __VA_ARGS__)
/** T fdim(T x, T y): x - y if that is positive, else 0. [exact] */
#define fdim(...) KILN_BINARY_(FLOAT, fdim, __VA_ARGS__)
/** T fmin(T x, T y): The smaller. If one is NaN, the other. [exact] */
#define fmin(...) KILN_BINARY_(FLOAT, fmin, __VA_ARGS__)
/** T fmax(T x, T y): The larger. If one is NaN, the other. [exact] */
#define fmax(...) KILN_BINARY_(FLOAT, fmax, __VA_ARGS__)
/** T minmag(T x, T y): The one of smaller size, else fmin(x, y). [exact] */
#define minmag(...) KILN_BINARY_(FLOAT, minmag, __VA_ARGS__)
/** T maxmag(T x, T y): The one of larger size, else fmax(x, y). [exact] */
#define maxmag(...) KILN_BINARY_(FLOAT, maxmag, __VA_ARGS__)

/* ---- Parts of a number ---- */

/** T ldexp(T x, intN n): x times 2 to the power n. [exact] */
#define ldexp(...) KILN_WITH_INT_(FLOAT, ldexp, __VA_ARGS__)
/** T frexp(T x, intN *n): Splits x into a fraction of size 0.5 to 1, and a power of two. [exact] */
#define frexp(...) KILN_STORES_INT_(FLOAT, frexp, __VA_ARGS__)
/** T logb(T x): The exponent of x. [exact] */
#define logb(...) KILN_UNARY_(FLOAT, logb, __VA_ARGS__)
/** intN ilogb(T x): The exponent of x; FP_ILOGB0 for 0, and FP_ILOGBNAN for NaN. [exact] */
#define ilogb(...) KILN_TO_INT_(FLOAT, ilogb, __VA_ARGS__)
/** T nextafter(T x, T y): The neighbour of x in the direction of y. [exact] */
#define nextafter(...) KILN_BINARY_(FLOAT, nextafter, __VA_ARGS__)

/* In C, nan takes a string. */
#ifdef __OPENCL_C_VERSION__
#define nan(code)                                                \
    KILN_CALL_(KILN_BIND1_(code); KILN_OPERANDS1_(nan, INTEGER); \
               KILN_MAP_(KILN_BY_SIZE_(sizeof(kiln_lane_), half, half, float, double), __builtin_nanf("")))
#endif

/* ---- Fast approximations ---- */

/** T native_sqrt(T x): About sqrt(x), for finite arguments and results. [approximate] */
#define native_sqrt(...) KILN_UNARY_(FLOAT, native_sqrt, __VA_ARGS__)
/** T native_rsqrt(T x): About rsqrt(x), for finite arguments and results. [approximate] */
#define native_rsqrt(...) KILN_UNARY_(FLOAT, native_rsqrt, __VA_ARGS__)
/** T native_recip(T x): About 1 / x, for finite arguments and results. [approximate] */
#define native_recip(...) KILN_UNARY_(FLOAT, native_recip, __VA_ARGS__)
/** T native_divide(T x, T y): About x / y, for finite arguments and results. [approximate] */
#define native_divide(...) KILN_BINARY_(FLOAT, native_divide, __VA_ARGS__)
/** T native_exp(T x): About exp(x), for finite arguments and results. [approximate] */
#define native_exp(...) KILN_UNARY_(FLOAT, native_exp, __VA_ARGS__)
/** T native_exp2(T x): About exp2(x), for finite arguments and results. [approximate] */
#define native_exp2(...) KILN_UNARY_(FLOAT, native_exp2, __VA_ARGS__)
/** T native_exp10(T x): About exp10(x), for finite arguments and results. [approximate] */
#define native_exp10(...) KILN_UNARY_(FLOAT, native_exp10, __VA_ARGS__)
/** T native_log(T x): About log(x), for finite arguments and results. [approximate] */
#define native_log(...) KILN_UNARY_(FLOAT, native_log, __VA_ARGS__)
/** T native_log2(T x): About log2(x), for finite arguments and results. [approximate] */
#define native_log2(...) KILN_UNARY_(FLOAT, native_log2, __VA_ARGS__)
/** T native_log10(T x): About log10(x), for finite arguments and results. [approximate] */
#define native_log10(...) KILN_UNARY_(FLOAT, native_log10, __VA_ARGS__)
/** T native_powr(T x, T y): About powr(x, y), for finite arguments and results. [approximate] */
#define native_powr(...) KILN_BINARY_(FLOAT, native_powr, __VA_ARGS__)
/** T native_sin(T x): About sin(x), for finite arguments and results. [approximate] */
#define native_sin(...) KILN_UNARY_(FLOAT, native_sin, __VA_ARGS__)
/** T native_cos(T x): About cos(x), for finite arguments and results. [approximate] */
#define native_cos(...) KILN_UNARY_(FLOAT, native_cos, __VA_ARGS__)
/** T native_tan(T x): About tan(x), for finite arguments and results. [approximate] */
#define native_tan(...) KILN_UNARY_(FLOAT, native_tan, __VA_ARGS__)

#define kiln_recip_(x) (1 / (KILN_WORKING_)x)
#define kiln_divide_(x, y) ((KILN_WORKING_)x / y)
/** T half_sqrt(T x): The same as sqrt(x). [16 ulp] */
#define half_sqrt(...) KILN_UNARY_(FLOAT, sqrt, __VA_ARGS__)
/** T half_rsqrt(T x): The same as rsqrt(x). [16 ulp] */
#define half_rsqrt(...) KILN_UNARY_(FLOAT, rsqrt, __VA_ARGS__)
/** T half_recip(T x): The same as 1 / x. [16 ulp] */
#define half_recip(...) KILN_UNARY_(FLOAT, recip, __VA_ARGS__)
/** T half_divide(T x, T y): The same as x / y. [16 ulp] */
#define half_divide(...) KILN_BINARY_(FLOAT, divide, __VA_ARGS__)
/** T half_exp(T x): The same as exp(x). [16 ulp] */
#define half_exp(...) KILN_UNARY_(FLOAT, exp, __VA_ARGS__)
/** T half_exp2(T x): The same as exp2(x). [16 ulp] */
#define half_exp2(...) KILN_UNARY_(FLOAT, exp2, __VA_ARGS__)
/** T half_exp10(T x): The same as exp10(x). [16 ulp] */
#define half_exp10(...) KILN_UNARY_(FLOAT, exp10, __VA_ARGS__)
/** T half_log(T x): The same as log(x). [16 ulp] */
#define half_log(...) KILN_UNARY_(FLOAT, log, __VA_ARGS__)
/** T half_log2(T x): The same as log2(x). [16 ulp] */
#define half_log2(...) KILN_UNARY_(FLOAT, log2, __VA_ARGS__)
/** T half_log10(T x): The same as log10(x). [16 ulp] */
#define half_log10(...) KILN_UNARY_(FLOAT, log10, __VA_ARGS__)
/** T half_powr(T x, T y): The same as powr(x, y). [16 ulp] */
#define half_powr(...) KILN_BINARY_(FLOAT, powr, __VA_ARGS__)
/** T half_sin(T x): The same as sin(x). [16 ulp] */
#define half_sin(...) KILN_UNARY_(FLOAT, sin, __VA_ARGS__)
/** T half_cos(T x): The same as cos(x). [16 ulp] */
#define half_cos(...) KILN_UNARY_(FLOAT, cos, __VA_ARGS__)
/** T half_tan(T x): The same as tan(x). [16 ulp] */
#define half_tan(...) KILN_UNARY_(FLOAT, tan, __VA_ARGS__)

#endif
