/* Part of <kiln/builtins.h>: the floating-point functions on one lane. lanes.h includes this for float and
 * for double. Section 7.5 of the OpenCL C specification lists the results at zeros and infinities. */

#define KILN_LIBM1_(name)                                         \
    KILN_LANE_FUNCTION_ KILN_REAL_ kiln_##name##_(KILN_REAL_ x) { \
        return KILN_LIBM_(name)(x);                               \
    }
#define KILN_LIBM2_(name)                                                       \
    KILN_LANE_FUNCTION_ KILN_REAL_ kiln_##name##_(KILN_REAL_ x, KILN_REAL_ y) { \
        return KILN_LIBM_(name)(x, y);                                          \
    }
/* clang-format off */
KILN_LIBM1_(acos) KILN_LIBM1_(acosh) KILN_LIBM1_(asin) KILN_LIBM1_(asinh) KILN_LIBM1_(atan) KILN_LIBM1_(atanh)
KILN_LIBM1_(ceil) KILN_LIBM1_(cos) KILN_LIBM1_(cosh) KILN_LIBM1_(erf) KILN_LIBM1_(erfc)
KILN_LIBM1_(exp) KILN_LIBM1_(exp10) KILN_LIBM1_(exp2) KILN_LIBM1_(expm1) KILN_LIBM1_(fabs) KILN_LIBM1_(floor)
KILN_LIBM1_(lgamma) KILN_LIBM1_(log) KILN_LIBM1_(log10) KILN_LIBM1_(log1p) KILN_LIBM1_(log2) KILN_LIBM1_(logb)
KILN_LIBM1_(rint) KILN_LIBM1_(round) KILN_LIBM1_(sin) KILN_LIBM1_(sinh) KILN_LIBM1_(sqrt) KILN_LIBM1_(tan)
KILN_LIBM1_(tanh) KILN_LIBM1_(tgamma) KILN_LIBM1_(trunc)
KILN_LIBM2_(atan2) KILN_LIBM2_(copysign) KILN_LIBM2_(fdim) KILN_LIBM2_(fmax) KILN_LIBM2_(fmin) KILN_LIBM2_(fmod)
KILN_LIBM2_(hypot) KILN_LIBM2_(nextafter) KILN_LIBM2_(pow) KILN_LIBM2_(remainder)
/* clang-format on */

#pragma push_macro("T")
#undef T
#define T KILN_REAL_
#define KILN_NAN_ ((T)__builtin_nanf(""))
#define KILN_INFINITY_ ((T)__builtin_inff())

    /* ---- Math ---- */

    KILN_LANE_FUNCTION_ T kiln_fma_(T x, T y, T z) {
    return KILN_LIBM_(fma)(x, y, z);
}

KILN_LANE_FUNCTION_ T kiln_mad_(T x, T y, T z) {
    return x * y + z;
}

KILN_LANE_FUNCTION_ T kiln_rsqrt_(T x) {
    return 1 / kiln_sqrt_(x);
}

/* glibc's cube root of a double is up to 4 ulp off, so it gets one of Newton's steps. */
KILN_LANE_FUNCTION_ T kiln_cbrt_(T x) {
    T root = KILN_LIBM_(cbrt)(x);
    return sizeof(T) == 4 || x == 0 || __builtin_isinf(x) ? root : root + (x / (root * root) - root) / 3;
}

KILN_LANE_FUNCTION_ T kiln_maxmag_(T x, T y) {
    return kiln_fabs_(x) > kiln_fabs_(y) ? x : kiln_fabs_(y) > kiln_fabs_(x) ? y : kiln_fmax_(x, y);
}

KILN_LANE_FUNCTION_ T kiln_minmag_(T x, T y) {
    return kiln_fabs_(x) < kiln_fabs_(y) ? x : kiln_fabs_(y) < kiln_fabs_(x) ? y : kiln_fmin_(x, y);
}

KILN_LANE_FUNCTION_ T kiln_acospi_(T x) {
    return kiln_acos_(x) / (T)KILN_PI_;
}

KILN_LANE_FUNCTION_ T kiln_asinpi_(T x) {
    return kiln_asin_(x) / (T)KILN_PI_;
}

KILN_LANE_FUNCTION_ T kiln_atanpi_(T x) {
    return kiln_atan_(x) / (T)KILN_PI_;
}

KILN_LANE_FUNCTION_ T kiln_atan2pi_(T y, T x) {
    return kiln_atan2_(y, x) / (T)KILN_PI_;
}

/* x less the nearest even number, which is exact, and lies in [-1, 1]. */
KILN_LANE_FUNCTION_ T kiln_half_turns_(T x) {
    return x - 2 * kiln_rint_(x / 2);
}

KILN_LANE_FUNCTION_ T kiln_sinpi_(T x) {
    T turns = kiln_half_turns_(x), size = kiln_fabs_(turns);
    T folded = size > 0.5f ? 1 - size : size;
    return kiln_copysign_(kiln_sin_(folded * (T)KILN_PI_), folded == 0 ? x : turns);
}

KILN_LANE_FUNCTION_ T kiln_cospi_(T x) {
    return kiln_sin_((0.5f - kiln_fabs_(kiln_half_turns_(x))) * (T)KILN_PI_);
}

KILN_LANE_FUNCTION_ T kiln_tanpi_(T x) {
    return kiln_sinpi_(x) / kiln_cospi_(x);
}

KILN_LANE_FUNCTION_ T kiln_powr_(T x, T y) {
    _Bool no_limit = y == 0 ? x == 0 || __builtin_isinf(x) : x == 1 && __builtin_isinf(y);
    return !(x >= 0) || y != y || no_limit ? KILN_NAN_ : kiln_pow_(kiln_fabs_(x), y);
}

KILN_LANE_FUNCTION_ T kiln_pown_(T x, int n) {
    /* A float cannot hold every int. */
    int rest = sizeof(T) == 4 && (n > 1 << 24 || n < -(1 << 24)) ? n % 256 : 0;
    T power = kiln_pow_(x, (T)(n - rest));
    return rest ? power * kiln_pow_(x, (T)rest) : power;
}

KILN_LANE_FUNCTION_ T kiln_rootn_(T x, int n) {
    if (n == 0 || (x < 0 && n % 2 == 0))
        return KILN_NAN_;
    T size = kiln_fabs_(x), exponent = 1 / (T)n, root = kiln_pow_(size, exponent);
    /* The logarithm magnifies the rounding of 1/n, so a first-order term takes it out again. */
    if (root != 0 && __builtin_isfinite(root))
        root += root * (kiln_fma_(-exponent, (T)n, (T)1) * exponent * kiln_log_(size));
    /* An exact root beyond the second has at most a third of the digits. */
    int scale;
    T fraction = KILN_LIBM_(frexp)(root, &scale), steps = sizeof(T) == 4 ? 0x1p8f : 0x1p18f;
    T brief = kiln_rint_(fraction * steps) / steps;
    if (kiln_fabs_(brief - fraction) < 16 * KILN_LIMIT_(EPSILON) && size >= KILN_LIMIT_(MIN) &&
        kiln_pown_(KILN_LIBM_(ldexp)(brief, scale), n) == size)
        root = KILN_LIBM_(ldexp)(brief, scale);
    return n % 2 ? kiln_copysign_(root, x) : root;
}

KILN_LANE_FUNCTION_ T kiln_ldexp_(T x, int n) {
    return KILN_LIBM_(ldexp)(x, n);
}

KILN_LANE_FUNCTION_ int kiln_ilogb_(T x) {
    return x != x ? FP_ILOGBNAN : KILN_LIBM_(ilogb)(x);
}

KILN_LANE_FUNCTION_ T kiln_frexp_(T x, int *exponent) {
    T fraction = KILN_LIBM_(frexp)(x, exponent);
    if (!__builtin_isfinite(x))
        *exponent = 0;
    return fraction;
}

KILN_LANE_FUNCTION_ T kiln_modf_(T x, T *whole) {
    *whole = kiln_trunc_(x);
    return kiln_copysign_(__builtin_isinf(x) ? 0 : x - *whole, x);
}

KILN_LANE_FUNCTION_ T kiln_fract_(T x, T *whole) {
    *whole = kiln_floor_(x);
    T part = x - *whole, below_one = 1 - KILN_LIMIT_(EPSILON) / 2;
    return x == 0 || __builtin_isinf(x) ? kiln_copysign_((T)0, x) : part > below_one ? below_one : part;
}

KILN_LANE_FUNCTION_ T kiln_sincos_(T x, T *cosine) {
    *cosine = kiln_cos_(x);
    return kiln_sin_(x);
}

KILN_LANE_FUNCTION_ T kiln_lgamma_r_(T x, int *sign) {
    T below = kiln_floor_(x);
    _Bool negative = x == 0 ? __builtin_signbit(x) : x < 0 && x != below && kiln_half_turns_(below) != 0;
    *sign = negative ? -1 : 1;
    return kiln_lgamma_(x);
}

/* libm's remquo gives three bits of the quotient, and OpenCL's seven. */
KILN_LANE_FUNCTION_ T kiln_remquo_(T x, T y, int *quotient) {
    T divisor = kiln_fabs_(y), dividend = kiln_fmod_(kiln_fabs_(x), 128 * divisor);
    T rest = kiln_remainder_(dividend, divisor);
    int low_bits = rest == rest ? (int)kiln_rint_(dividend / divisor - rest / divisor) % 128 : 0;
    *quotient = !__builtin_signbit(x) == !__builtin_signbit(y) ? low_bits : -low_bits;
    return __builtin_signbit(x) ? -rest : rest;
}

/* ---- Math that the target may approximate ---- */

#pragma float_control(precise, off, push)
#define KILN_NATIVE_(name, parameters, value)                \
    KILN_LANE_FUNCTION_ T kiln_native_##name##_ parameters { \
        return value;                                        \
    }
KILN_NATIVE_(cos, (T x), KILN_LIBM_(cos)(x))
KILN_NATIVE_(divide, (T x, T y), x / y)
KILN_NATIVE_(exp, (T x), KILN_LIBM_(exp)(x))
KILN_NATIVE_(exp10, (T x), KILN_LIBM_(exp10)(x))
KILN_NATIVE_(exp2, (T x), KILN_LIBM_(exp2)(x))
KILN_NATIVE_(log, (T x), KILN_LIBM_(log)(x))
KILN_NATIVE_(log10, (T x), KILN_LIBM_(log10)(x))
KILN_NATIVE_(log2, (T x), KILN_LIBM_(log2)(x))
KILN_NATIVE_(powr, (T x, T y), KILN_LIBM_(pow)(x, y))
KILN_NATIVE_(recip, (T x), 1 / x)
KILN_NATIVE_(rsqrt, (T x), 1 / KILN_LIBM_(sqrt)(x))
KILN_NATIVE_(sin, (T x), KILN_LIBM_(sin)(x))
KILN_NATIVE_(sqrt, (T x), KILN_LIBM_(sqrt)(x))
KILN_NATIVE_(tan, (T x), KILN_LIBM_(tan)(x))
#pragma float_control(pop)

/* ---- Common ---- */

KILN_LANE_FUNCTION_ T kiln_real_clamp_(T x, T low, T high) {
    return kiln_fmin_(kiln_fmax_(x, low), high);
}

KILN_LANE_FUNCTION_ T kiln_degrees_(T x) {
    return x * (T)(180 / KILN_PI_);
}

KILN_LANE_FUNCTION_ T kiln_radians_(T x) {
    return x * (T)(KILN_PI_ / 180);
}

KILN_LANE_FUNCTION_ T kiln_mix_(T x, T y, T share) {
    return x + (y - x) * share;
}

KILN_LANE_FUNCTION_ T kiln_step_(T edge, T x) {
    return x < edge ? (T)0 : (T)1;
}

KILN_LANE_FUNCTION_ T kiln_smoothstep_(T low, T high, T x) {
    T t = kiln_real_clamp_((x - low) / (high - low), (T)0, (T)1);
    return t * t * (3 - 2 * t);
}

KILN_LANE_FUNCTION_ T kiln_sign_(T x) {
    return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0;
}

/* ---- Geometric: these see all lanes at once, and the count is a constant ---- */

KILN_LANE_FUNCTION_ T kiln_dot_(const T *x, const T *y, int lanes) {
    T sum = x[0] * y[0];
#pragma clang loop unroll(enable)
    for (int i = 1; i < lanes; i++)
        sum += x[i] * y[i];
    return sum;
}

KILN_LANE_FUNCTION_ void kiln_scale_(T *x, T factor, int lanes) {
#pragma clang loop unroll(enable)
    for (int i = 0; i < lanes; i++)
        x[i] *= factor;
}

/* Scales x by a power of two if its squares overflow or vanish, and returns the factor that undoes that. */
KILN_LANE_FUNCTION_ T kiln_rescale_(T *x, int lanes) {
    T sum = kiln_dot_(x, x, lanes), large = sizeof(T) == 4 ? 0x1p100f : (T)0x1p600;
    _Bool vanishes = sum<KILN_LIMIT_(MIN) / KILN_LIMIT_(EPSILON), overflows = sum> KILN_LIMIT_(MAX);
    kiln_scale_(x, vanishes ? large : overflows ? 1 / large : 1, lanes);
    return vanishes ? 1 / large : overflows ? large : 1;
}

KILN_LANE_FUNCTION_ T kiln_fast_length_(T *x, int lanes) {
    return kiln_sqrt_(kiln_dot_(x, x, lanes));
}

KILN_LANE_FUNCTION_ T kiln_length_(T *x, int lanes) {
    T factor = kiln_rescale_(x, lanes);
    return factor * kiln_fast_length_(x, lanes);
}

KILN_LANE_FUNCTION_ void kiln_fast_normalize_(T *x, int lanes) {
    T sum = kiln_dot_(x, x, lanes);
    kiln_scale_(x, sum == 0 ? 1 : kiln_rsqrt_(sum), lanes);
}

KILN_LANE_FUNCTION_ void kiln_normalize_(T *x, int lanes) {
    kiln_rescale_(x, lanes);
    if (kiln_dot_(x, x, lanes) == KILN_INFINITY_) {
#pragma clang loop unroll(enable)
        for (int i = 0; i < lanes; i++)
            x[i] = kiln_copysign_(__builtin_isinf(x[i]) ? (T)1 : (T)0, x[i]);
    }
    kiln_fast_normalize_(x, lanes);
}

/* ---- Conversions: the sign of x - exact, with no rounding ---- */

KILN_LANE_FUNCTION_ int kiln_compare_(T x, T exact) {
    return (x > exact) - (x < exact);
}

KILN_LANE_FUNCTION_ int kiln_compare_(T x, long exact) {
    return x >= 0x1p63f ? 1 : x < -0x1p63f ? -1 : ((long)x > exact) - ((long)x < exact);
}

KILN_LANE_FUNCTION_ int kiln_compare_(T x, ulong exact) {
    return x >= 0x1p64f ? 1 : ((ulong)x > exact) - ((ulong)x < exact);
}

#pragma pop_macro("T")
#undef KILN_REAL_
#undef KILN_LIBM_
#undef KILN_LIMIT_
#undef KILN_LANE_FUNCTION_
