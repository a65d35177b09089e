/* Included by complex.c once for float and once for double. */
REAL NAME(atan2)(REAL, REAL), NAME(hypot)(REAL, REAL), NAME(exp)(REAL), NAME(log)(REAL), NAME(log1p)(REAL);
REAL NAME(sin)(REAL), NAME(cos)(REAL), NAME(sinh)(REAL), NAME(cosh)(REAL);

#define COMPLEX REAL _Complex
#define BUILTIN(name) NAME(__builtin_##name)

static bool NAME(is_infinite)(REAL x, REAL y) {
    return __builtin_isinf(x) || __builtin_isinf(y);
}

/* One for an infinite part, and zero for any other, with its sign. */
static REAL NAME(unit)(REAL x) {
    return BUILTIN(copysign)(__builtin_isinf(x) ? 1 : 0, x);
}

static COMPLEX NAME(scaled_product)(REAL scale, REAL a, REAL b, REAL c, REAL d) {
    return __builtin_complex(scale * (a * c - b * d), scale * (a * d + b * c));
}

static REAL NAME(direction)(REAL part, bool of_infinity) {
    return of_infinity || __builtin_isnan(part) ? NAME(unit)(part) : part;
}

/* C's Annex G: a product that came out as two NaNs may really be infinite. */
COMPLEX MULTIPLY(REAL a, REAL b, REAL c, REAL d) {
    REAL x = a * c - b * d, y = a * d + b * c;
    bool left = NAME(is_infinite)(a, b), right = NAME(is_infinite)(c, d);
    bool overflowed = NAME(is_infinite)(a * c, b * d) || NAME(is_infinite)(a * d, b * c);
    if (!__builtin_isnan(x) || !__builtin_isnan(y) || !(left || right || overflowed))
        return __builtin_complex(x, y);
    return NAME(scaled_product)(BUILTIN(inf)(), NAME(direction)(a, left), NAME(direction)(b, left),
                                NAME(direction)(c, right), NAME(direction)(d, right));
}

REAL NAME(creal)(COMPLEX z) {
    return __real__ z;
}

REAL NAME(cimag)(COMPLEX z) {
    return __imag__ z;
}

COMPLEX NAME(conj)(COMPLEX z) {
    return __builtin_complex(__real__ z, -__imag__ z);
}

REAL NAME(cabs)(COMPLEX z) {
    return NAME(hypot)(__real__ z, __imag__ z);
}

REAL NAME(carg)(COMPLEX z) {
    return NAME(atan2)(__imag__ z, __real__ z);
}

/* A zero stays one beside a factor that has overflowed. */
static REAL NAME(times)(REAL factor, REAL part) {
    return part == 0 ? BUILTIN(copysign)(1, factor) * part : factor * part;
}

COMPLEX NAME(cexp)(COMPLEX z) {
    REAL size = NAME(exp)(__real__ z);
    return __builtin_complex(size * NAME(cos)(__imag__ z), NAME(times)(size, NAME(sin)(__imag__ z)));
}

/* Near the unit circle, the logarithm of the rounded modulus would lose most of its digits. */
COMPLEX NAME(clog)(COMPLEX z) {
    REAL x = BUILTIN(fabs)(__real__ z), y = BUILTIN(fabs)(__imag__ z), size = NAME(cabs)(z);
    REAL large = x > y ? x : y, small = x > y ? y : x;
    bool near = size > (REAL)0.75 && size < (REAL)1.5;
    return __builtin_complex(near ? NAME(log1p)(BUILTIN(fma)(small, small, (large - 1) * (large + 1))) / 2
                                  : NAME(log)(size),
                             NAME(carg)(z));
}

COMPLEX NAME(cpow)(COMPLEX base, COMPLEX exponent) {
    return NAME(cexp)(exponent * NAME(clog)(base));
}

COMPLEX NAME(csqrt)(COMPLEX z) {
    REAL x = __real__ z, y = __imag__ z;
    if (z == 0 || __builtin_isinf(y))
        return __builtin_complex(BUILTIN(fabs)(y), y);
    REAL root =
        BUILTIN(fabs)(x) + BUILTIN(fabs)(y) > 1 ? (REAL)0.5 : 2; /* its square scales the sum into range */
    REAL large = BUILTIN(sqrt)((BUILTIN(fabs)(x) * (root * root) + NAME(cabs)(z * (root * root))) / 2) / root;
    REAL small = BUILTIN(fabs)(y) / (2 * large);
    return __builtin_complex(x < 0 ? small : large, BUILTIN(copysign)(x < 0 ? large : small, y));
}

COMPLEX NAME(csinh)(COMPLEX z) {
    return __builtin_complex(NAME(sinh)(__real__ z) * NAME(cos)(__imag__ z),
                             NAME(times)(NAME(cosh)(__real__ z), NAME(sin)(__imag__ z)));
}

COMPLEX NAME(ccosh)(COMPLEX z) {
    return __builtin_complex(NAME(cosh)(__real__ z) * NAME(cos)(__imag__ z),
                             NAME(times)(NAME(sinh)(__real__ z), NAME(sin)(__imag__ z)));
}

COMPLEX NAME(csin)(COMPLEX z) {
    COMPLEX turned = NAME(csinh)(__builtin_complex(-__imag__ z, __real__ z));
    return __builtin_complex(__imag__ turned, -__real__ turned);
}

COMPLEX NAME(ccos)(COMPLEX z) {
    return NAME(ccosh)(__builtin_complex(-__imag__ z, __real__ z));
}

#undef BUILTIN
#undef COMPLEX
#undef MULTIPLY
#undef NAME
#undef REAL
