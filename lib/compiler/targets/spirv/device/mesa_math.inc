/* Included by mesa_math.c once for float and once for double. */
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

#define ABS NAME(__builtin_fabs)
#define LEAST_EXPONENT (3 - MAX_EXPONENT - DIGITS)

union NAME(both) {
    REAL real;
    BITS bits;
};

static bool NAME(is_ordinary)(REAL x) {
    return x != 0 && __builtin_isfinite(x);
}

static struct parts NAME(split)(REAL x) {
    BITS bits = (union NAME(both)){ABS(x)}.bits;
    int above_least = bits >> (DIGITS - 1) ? (int)(bits >> (DIGITS - 1)) - 1 : 0;
    return (struct parts){bits - ((BITS)above_least << (DIGITS - 1)), LEAST_EXPONENT + above_least};
}

/* The nearest number, with ties to even. x has at most 127 digits. */
APART static REAL NAME(nearest)(wide digits, int exponent) {
    if (!digits)
        return 0;
    struct parts x = with_length((struct parts){digits, exponent}, 127);
    int last = x.exponent + 127 - DIGITS;
    last = last < LEAST_EXPONENT ? LEAST_EXPONENT : last;
    if (last + DIGITS > MAX_EXPONENT)
        return NAME(__builtin_inf)();
    BITS quarters = shift_down(x.digits, last - x.exponent - 2);
    BITS rounded = (quarters + 1 + (quarters >> 2 & 1)) >> 2;
    return (union NAME(both)){.bits = ((BITS)(last - LEAST_EXPONENT) << (DIGITS - 1)) + rounded}.real;
}

static REAL NAME(join)(struct parts x, bool negative) {
    REAL magnitude = NAME(nearest)(x.digits, x.exponent);
    return negative ? -magnitude : magnitude;
}

/* spirv-avoid-split-fma calls this. */
APART REAL NAME(kiln_integer_fma)(REAL x, REAL y, REAL z) {
    if (!NAME(is_ordinary)(x) || !NAME(is_ordinary)(y))
        return x * y + z;
    if (!NAME(is_ordinary)(z))
        return z == 0 ? x * y : z;
    struct parts a = NAME(split)(x), b = NAME(split)(y), c = with_length(NAME(split)(z), 126);
    wide digits = (wide)(uint64_t)a.digits * (uint64_t)b.digits;
    struct parts product = with_length((struct parts){digits, a.exponent + b.exponent}, 126);
    bool negative = (x < 0) != (y < 0), subtract = negative != (z < 0);
    bool z_leads = c.exponent != product.exponent ? c.exponent > product.exponent : c.digits > product.digits;
    struct parts sum = z_leads ? c : product, other = z_leads ? product : c;
    wide aligned = shift_down(other.digits, sum.exponent - other.exponent);
    sum.digits += subtract ? -aligned : aligned;
    return NAME(join)(sum, sum.digits && (z_leads ? z < 0 : negative));
}

APART static REAL NAME(integer_fmod)(REAL x, REAL y) {
    if (!__builtin_isfinite(x) || y == 0 || __builtin_isnan(y))
        return NAME(__builtin_nan)("");
    if (ABS(x) < ABS(y))
        return x;
    struct parts a = NAME(split)(x), b = NAME(split)(y);
    uint64_t divisor = b.digits, rest = (uint64_t)a.digits % divisor;
    for (int left = a.exponent - b.exponent; left > 0; left -= 64 - DIGITS)
        rest = (rest << (left < 64 - DIGITS ? left : 64 - DIGITS)) % divisor;
    return NAME(join)((struct parts){rest, b.exponent}, x < 0);
}

REAL NAME(fmod)(REAL x, REAL y) {
    return has_fault(KILN_FAULT_SPLIT_FMA) ? NAME(integer_fmod)(x, y) : __spirv_ocl_fmod(x, y);
}

REAL NAME(remainder)(REAL x, REAL y) {
    if (!has_fault(KILN_FAULT_SPLIT_FMA))
        return __spirv_ocl_remainder(x, y);
    /* Each step is exact, and a tie goes to the even quotient. */
    REAL divisor = ABS(y), rest = NAME(integer_fmod)(ABS(x), 2 * divisor);
    if (rest > divisor - rest) {
        rest -= divisor;
        if (rest >= divisor - rest)
            rest -= divisor;
    }
    return __builtin_signbit(x) ? -rest : rest;
}

REAL NAME(ldexp)(REAL x, int n) {
    REAL result = __spirv_ocl_ldexp(x, n);
    if (!has_fault(KILN_FAULT_MATH_EDGES))
        return result;
    const int far = 4 * MAX_EXPONENT;
    if (__builtin_isnormal(x) && __builtin_isnormal(result) && -far < n && n < far)
        return result;
    if (!NAME(is_ordinary)(x))
        return x;
    struct parts parts = NAME(split)(x);
    parts.exponent += n < -far ? -far : n > far ? far : n;
    return NAME(join)(parts, x < 0);
}

REAL NAME(nextafter)(REAL x, REAL y) {
    if (!has_fault(KILN_FAULT_MATH_EDGES) || __builtin_isunordered(x, y))
        return __spirv_ocl_nextafter(x, y);
    union NAME(both) next = {x == 0 ? NAME(__builtin_copysign)(0, y) : x};
    next.bits += x == 0 || (x < y) == (x > 0) ? 1 : -1;
    return x == y ? y : next.real;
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

#undef ABS
#undef LEAST_EXPONENT
#undef REAL
#undef NAME
#undef BITS
#undef DIGITS
#undef MAX_EXPONENT
