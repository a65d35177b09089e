/* What each floating-point row of the table should give for one lane, in long double.
 * A reference sees x, y, z and n, the whole vectors xs and ys, and the `result` that it may add to. */
#ifndef KILN_TEST_REAL_REFERENCES_H
#define KILN_TEST_REAL_REFERENCES_H

#include "formats.h"

struct expected {
    exact value;
    exact second;  /* what is stored through a pointer */
    exact terms;   /* the size of the terms, for an error that cancellation can magnify */
    bool any_zero; /* the sign of a zero is not defined */
    bool undefined;
};

#define STORES(stored, value) (result->second = (stored), (value))
#define TERMS(size, value) (result->terms = (size), (value))
#define ANY_ZERO(value) (result->any_zero = true, (value))
#define IF_DEFINED(condition, value) (result->undefined = !(condition), (value))
#define TRUTH(condition) ((condition) ? (lanes == 1 ? 1 : -1) : 0)
#define FITS(size) (fabsl(size) <= largest_of(working))
#define PI 3.14159265358979323846264338327950288L

/* Reducing first keeps the product with pi exact enough. */
static exact exact_sinpi(exact x) {
    exact turns = remainderl(x, 2);
    if (turns == truncl(turns))
        return copysignl(0, x);
    return sinl(PI * (fabsl(turns) > 0.5L ? copysignl(1, turns) - turns : turns));
}

static exact exact_cospi(exact x) {
    return sinl(PI * (0.5L - fabsl(remainderl(x, 2))));
}

static exact exact_powr(exact x, exact y) {
    return x < 0 ? NAN : expl(y * logl(fabsl(x))) != expl(y * logl(fabsl(x))) ? NAN : powl(fabsl(x), y);
}

static exact exact_rootn(exact x, int n) {
    if (n == 0 || (x < 0 && n % 2 == 0))
        return NAN;
    return copysignl(powl(fabsl(x), 1.0L / n), n % 2 ? x : 1);
}

static exact exact_quotient_bits(exact x, exact y) {
    exact dividend = fmodl(fabsl(x), 128 * fabsl(y)), rest = remainderl(dividend, fabsl(y));
    exact bits = rest != rest ? 0 : fmodl(rintl((dividend - rest) / fabsl(y)), 128);
    return bits == 0 || __builtin_signbit(x) == __builtin_signbit(y) ? fabsl(bits) : -bits;
}

static exact exact_fract(struct format format, exact x) {
    if (x == 0 || __builtin_isinf(x))
        return copysignl(0, x);
    return x != x ? x : fminl(round_to(format, x - floorl(x), rintl), 1 - ulp_of(format, 0.5L));
}

static exact exact_nextafter(struct format format, exact x, exact y) {
    if (x != x || y != y || x == y)
        return x != x ? x : y;
    if (__builtin_isinf(x))
        return copysignl(largest_of(format), x);
    return round_to(format, nextafterl(x, y), x < y ? ceill : floorl);
}

/* Long double has too few spare bits to round a double's sum twice. */
static exact exact_fma(struct format format, exact x, exact y, exact z) {
    return format.digits == 53 ? (fma)(x, y, z) : format.digits == 24 ? fmaf(x, y, z) : fmal(x, y, z);
}

static exact exact_bitselect(struct format format, exact x, exact y, exact mask) {
    union {
        _Float16 half;
        float single;
        double whole;
        uint64_t bits;
    } v[3] = {0};
    exact values[] = {x, y, mask};
    for (int i = 0; i < 3; i++)
        format.digits == 53   ? (v[i].whole = values[i])
        : format.digits == 24 ? (v[i].single = values[i])
                              : (v[i].half = values[i]);
    v[0].bits ^= (v[0].bits ^ v[1].bits) & v[2].bits;
    return format.digits == 53 ? v[0].whole : format.digits == 24 ? v[0].single : v[0].half;
}

static exact sum_of_products(const double *xs, const double *ys, int lanes, bool sizes) {
    exact sum = 0;
    for (int i = 0; i < lanes; i++)
        sum += sizes ? fabsl((exact)xs[i] * ys[i]) : (exact)xs[i] * ys[i];
    return sum;
}

/* The distance from ys, or from the origin. */
static exact exact_length(const double *xs, const double *ys, int lanes) {
    exact sum = 0;
    for (int i = 0; i < lanes; i++)
        sum += powl((exact)xs[i] - (ys ? ys[i] : 0), 2);
    return sqrtl(sum);
}

static exact exact_normalize(const double *xs, exact x, int lanes) {
    exact size = exact_length(xs, NULL, lanes), infinities = 0;
    for (int i = 0; i < lanes; i++)
        infinities += __builtin_isinf(xs[i]) != 0;
    if (__builtin_isinf(size))
        return copysignl(__builtin_isinf(x) ? 1 / sqrtl(infinities) : 0, x);
    return size == 0 ? x : x / size;
}

#define SQUARE_FITS(size) \
    (FITS((size) * (size)) && ((size) == 0 || (size) * (size) > ldexpl(1, working.min_exponent)))
#define SMOOTH(t) ((t) * (t) * (3 - 2 * (t)))

#define REF_min y < x ? y : x
#define REF_max x < y ? y : x
#define REF_clamp ANY_ZERO(fminl(fmaxl(x, y), z))
#define REF_mix                                  \
    IF_DEFINED(FITS(y - x) && FITS((y - x) * z), \
               TERMS(fabsl(x) + fabsl((y - x) * z) + fabsl(z) * ulp_of(format, 0), x + (y - x) * z))
#define REF_step !(y < x)
#define REF_smoothstep \
    IF_DEFINED(x < y && FITS(y - x) && FITS(z - x), TERMS(1, SMOOTH(fminl(fmaxl((z - x) / (y - x), 0), 1))))
#define REF_sign x != x ? 0 : x == 0 ? x : copysignl(1, x)
#define REF_degrees 180 * x / PI
#define REF_radians x / 180 * PI

#define REF_sqrt sqrtl(x)
#define REF_rsqrt 1 / sqrtl(x)
#define REF_cbrt cbrtl(x)
#define REF_hypot hypotl(x, y)
#define REF_pow powl(x, y)
#define REF_powr exact_powr(x, y)
#define REF_pown powl(x, n)
#define REF_rootn exact_rootn(x, n)
#define REF_exp expl(x)
#define REF_exp2 exp2l(x)
#define REF_exp10 powl(10, x)
#define REF_expm1 expm1l(x)
#define REF_log logl(x)
#define REF_log2 log2l(x)
#define REF_log10 log10l(x)
#define REF_log1p log1pl(x)
#define REF_sin sinl(x)
#define REF_cos cosl(x)
#define REF_tan tanl(x)
#define REF_sincos STORES(cosl(x), sinl(x))
#define REF_sinpi exact_sinpi(x)
#define REF_cospi exact_cospi(x)
#define REF_tanpi exact_sinpi(x) / exact_cospi(x)
#define REF_asin asinl(x)
#define REF_acos acosl(x)
#define REF_atan atanl(x)
#define REF_atan2 atan2l(x, y)
#define REF_asinpi asinl(x) / PI
#define REF_acospi acosl(x) / PI
#define REF_atanpi atanl(x) / PI
#define REF_atan2pi atan2l(x, y) / PI
#define REF_sinh sinhl(x)
#define REF_cosh coshl(x)
#define REF_tanh tanhl(x)
#define REF_asinh asinhl(x)
#define REF_acosh acoshl(x)
#define REF_atanh atanhl(x)
#define REF_erf erfl(x)
#define REF_erfc erfcl(x)
#define REF_tgamma ANY_ZERO(tgammal(x))
#define REF_lgamma TERMS(fmaxl(1, fabsl(lgammal(x))), lgammal(x))
#define REF_lgamma_r STORES((lgammal(x), x != x ? 1 : signgam), REF_lgamma)
#define REF_floor floorl(x)
#define REF_ceil ceill(x)
#define REF_trunc truncl(x)
#define REF_round roundl(x)
#define REF_rint rintl(x)
#define REF_fract STORES(floorl(x), exact_fract(format, x))
#define REF_modf modfl(x, &result->second)
#define REF_fmod fmodl(x, y)
#define REF_remainder remainderl(x, y)
#define REF_remquo STORES(exact_quotient_bits(x, y), remainderl(x, y))
#define REF_fma exact_fma(format, x, y, z)
#define REF_mad IF_DEFINED(FITS(x *y), TERMS(fabsl(x *y) + fabsl(z), x * y + z))
#define REF_fabs fabsl(x)
#define REF_copysign IF_DEFINED(y == y, copysignl(x, y))
#define REF_fdim x <= y ? 0 : exact_fma(format, 1, x, -y)
#define REF_fmin ANY_ZERO(fminl(x, y))
#define REF_fmax ANY_ZERO(fmaxl(x, y))
#define REF_minmag ANY_ZERO(fabsl(x) < fabsl(y) ? x : fabsl(y) < fabsl(x) ? y : fminl(x, y))
#define REF_maxmag ANY_ZERO(fabsl(x) > fabsl(y) ? x : fabsl(y) > fabsl(x) ? y : fmaxl(x, y))
#define REF_ldexp ldexpl(x, n)
#define REF_frexp STORES(x == 0 || !__builtin_isfinite(x) ? 0 : ilogbl(x) + 1, frexpl(x, &(int){0}))
#define REF_logb logbl(x)
#define REF_ilogb ilogbl(x)
#define REF_nextafter exact_nextafter(format, x, y)

#define REF_half_sqrt REF_sqrt
#define REF_half_rsqrt REF_rsqrt
#define REF_half_recip 1 / x
#define REF_half_divide x / y
#define REF_half_exp REF_exp
#define REF_half_exp2 REF_exp2
#define REF_half_exp10 REF_exp10
#define REF_half_log REF_log
#define REF_half_log2 REF_log2
#define REF_half_log10 REF_log10
#define REF_half_powr REF_powr
#define REF_half_sin REF_sin
#define REF_half_cos REF_cos
#define REF_half_tan REF_tan
#define REF_native_sqrt REF_sqrt
#define REF_native_rsqrt REF_rsqrt
#define REF_native_recip REF_half_recip
#define REF_native_divide REF_half_divide
#define REF_native_exp REF_exp
#define REF_native_exp2 REF_exp2
#define REF_native_exp10 REF_exp10
#define REF_native_log REF_log
#define REF_native_log2 REF_log2
#define REF_native_log10 REF_log10
#define REF_native_powr REF_powr
#define REF_native_sin REF_sin
#define REF_native_cos REF_cos
#define REF_native_tan REF_tan

#define REF_dot                                            \
    IF_DEFINED(FITS(sum_of_products(xs, ys, lanes, true)), \
               TERMS(sum_of_products(xs, ys, lanes, true), ANY_ZERO(sum_of_products(xs, ys, lanes, false))))
#define REF_length exact_length(xs, NULL, lanes)
#define REF_distance exact_length(xs, ys, lanes)
#define REF_normalize exact_normalize(xs, x, lanes)
#define REF_fast_length IF_DEFINED(SQUARE_FITS(REF_length), REF_length)
#define REF_fast_distance IF_DEFINED(SQUARE_FITS(REF_distance), REF_distance)
#define REF_fast_normalize IF_DEFINED(SQUARE_FITS(REF_length), REF_normalize)

#define REF_isequal TRUTH(x == y)
#define REF_isnotequal TRUTH(x != y)
#define REF_isgreater TRUTH(x > y)
#define REF_isgreaterequal TRUTH(x >= y)
#define REF_isless TRUTH(x < y)
#define REF_islessequal TRUTH(x <= y)
#define REF_islessgreater TRUTH(x<y || x> y)
#define REF_isordered TRUTH(x == x && y == y)
#define REF_isunordered TRUTH(x != x || y != y)
#define REF_isfinite TRUTH(fabsl(x) < INFINITY)
#define REF_isinf TRUTH(fabsl(x) == INFINITY)
#define REF_isnan TRUTH(x != x)
#define REF_isnormal TRUTH(fabsl(x) < INFINITY && fabsl(x) >= ldexpl(1, format.min_exponent))
#define REF_signbit IF_DEFINED(x == x, TRUTH(copysignl(1, x) < 0))
#define REF_select (lanes == 1 ? n != 0 : n < 0) ? y : x
#define REF_bitselect IF_DEFINED(x == x && y == y && z == z, exact_bitselect(format, x, y, z))

#endif
