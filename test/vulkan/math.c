/* The math library of the Vulkan target, compiled for the CPU, where it can meet devices that lavapipe is not.
 * It takes the place of the C library's float and double functions, and the long double ones are the reference.
 *
 * The arguments are the number of inputs for each function, and then the only function to try. */
// DEFINE: %{cc} = %clang -O2 -ffp-contract=off -fno-slp-vectorize -I%root/lib -I%root/lib/compiler
// RUN: %{cc} -ffreestanding -S -emit-llvm %root/lib/compiler/targets/vulkan/device/math.c -o %t.ll
// RUN: %{cc} -fno-builtin -I%root/test %s %t.ll -lm -o %t && %t 8000

/* The compiler would turn these into calls of the library itself. */
// RUN: not grep -E 'fdiv|frem|@llvm\.(sqrt|fma|fmuladd|round)\.' %t.ll
// RUN: not grep -E 'alloca|<[0-9]+ x |x86_fp80|fp128|\bi16\b' %t.ll
/* Float functions need no optional type. */
// RUN: sed -n '/^define[^@]* float @/,/^}/p' %t.ll > %t.float.ll && grep -q 'define.*@tgammaf' %t.float.ll
// RUN: not grep -E '\b(double|i128)\b' %t.float.ll
#define _GNU_SOURCE
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "Inputs/primitives.h"
#include "conformance/subnormals.h"

/* The function, its arguments, the size of ordinary inputs, and the bound in ulp. */
#define FUNCTIONS(X)             \
    X(acos, (x), 1, 2)           \
    X(acosh, (x), 4, 2.5)        \
    X(asin, (x), 1, 2)           \
    X(asinh, (x), 4, 2.5)        \
    X(atan, (x), 4, 2)           \
    X(atan2, (x, y), 4, 2)       \
    X(atanh, (x), 1, 2.5)        \
    X(cbrt, (x), 8, 1.5)         \
    X(cos, (x), 8, 2)            \
    X(cosh, (x), 4, 2)           \
    X(erf, (x), 4, 2)            \
    X(erfc, (x), 8, 5)           \
    X(exp, (x), 4, 2)            \
    X(exp10, (x), 4, 2)          \
    X(exp2, (x), 4, 2)           \
    X(expm1, (x), 2, 2)          \
    X(fmod, (x, y), 8, 0)        \
    X(hypot, (x, y), 4, 1.5)     \
    X(ldexp, (x, (int)z), 4, 0)  \
    X(lgamma, (x), 12, 6)        \
    X(log, (x), 4, 2)            \
    X(log10, (x), 4, 2.5)        \
    X(log1p, (x), 2, 1.75)       \
    X(log2, (x), 4, 2.5)         \
    X(nextafter, (x, y), 4, 0)   \
    X(pow, (x, y), 4, 2)         \
    X(remainder, (x, y), 8, 0)   \
    X(sin, (x), 8, 2)            \
    X(sinh, (x), 4, 2.5)         \
    X(tan, (x), 8, 4)            \
    X(tanh, (x), 2, 2.5)         \
    X(tgamma, (x), 12, 6)        \
    X(kiln_divide, (x, y), 4, 0) \
    X(kiln_fma, (x, y, z), 4, 0) \
    X(kiln_round, (x), 8, 0)     \
    X(kiln_sqrt, (x), 4, 0)

float kiln_dividef(float, float), kiln_fmaf(float, float, float), kiln_roundf(float), kiln_sqrtf(float);
double kiln_divide(double, double), kiln_fma(double, double, double), kiln_round(double), kiln_sqrt(double);

#define AS_NUMBER(name, ...) IS_##name,
enum function { FUNCTIONS(AS_NUMBER) FUNCTION_COUNT };

#define AS_ROW(name, arguments, size, bound) {#name, size, bound},
static const struct {
    const char *name;
    double size, bound;
} functions[] = {FUNCTIONS(AS_ROW)};

static const struct device {
    int traits;
    bool flushes;
} devices[] = {
#define FUSES (KILN_VULKAN_FUSES | KILN_VULKAN_FUSES_DOUBLE)
#define KEEPS (KILN_VULKAN_KEEPS_SUBNORMALS | KILN_VULKAN_KEEPS_DOUBLE_SUBNORMALS)
#define EXACT KILN_VULKAN_DIVIDES_EXACTLY
    {0, false},
    {0, true},
    {KEEPS, false},
    {FUSES, false},
    {FUSES, true},
    {FUSES | KEEPS, false},
    {EXACT, false},
    {EXACT, true},
    {EXACT | FUSES, true},
    {EXACT | FUSES | KEEPS, false},
};

static struct type {
    const char *suffix;
    int digits, min_exponent, max_exponent;
    long double least_normal, largest;
} type;

static long double rounded(long double x) {
    return type.digits == FLT_MANT_DIG ? (float)x : (double)x;
}

static long double next_after(long double x, long double y) {
    return type.digits == FLT_MANT_DIG ? nexttowardf(x, y) : nexttoward(x, y);
}

/* Rounding these a second time would spoil them. */
#define IN_TYPE(name, ...) (type.digits == FLT_MANT_DIG ? name##f(__VA_ARGS__) : name(__VA_ARGS__))
#define kiln_dividel(x, y) (type.digits == FLT_MANT_DIG ? (float)x / (float)y : (double)x / (double)y)
#define kiln_fmal(x, y, z) IN_TYPE(fma, x, y, z)
#define kiln_sqrtl(x) IN_TYPE(sqrt, x)
#define kiln_roundl roundl
#define nextafterl next_after

#define FLOAT_CASE(name, arguments, ...) \
    case IS_##name:                      \
        return name##f arguments;
#define DOUBLE_CASE(name, arguments, ...) \
    case IS_##name:                       \
        return name arguments;
#define REFERENCE_CASE(name, arguments, ...) \
    case IS_##name:                          \
        return name##l arguments;

/* They stay calls, so that nothing moves across set_flushing. */
__attribute__((noinline)) static float in_float(int function, float x, float y, float z) {
    switch (function) { FUNCTIONS(FLOAT_CASE) }
    abort();
}

__attribute__((noinline)) static double in_double(int function, double x, double y, double z) {
    switch (function) { FUNCTIONS(DOUBLE_CASE) }
    abort();
}

static long double reference(int function, long double x, long double y, long double z) {
    switch (function) { FUNCTIONS(REFERENCE_CASE) }
    abort();
}

/* ---- Inputs ---- */

struct input {
    long double x, y, z;
};

static uint64_t random_bits(void) {
    static uint64_t state = 1;
    state ^= state << 13, state ^= state >> 7, state ^= state << 17;
    return state * 0x2545f4914f6cdd1d;
}

static int between(int low, int high) {
    return low + (random_bits() >> 32) % (high - low + 1);
}

static long double up_to(long double size) {
    return (int64_t)random_bits() * 0x1p-63L * size;
}

static long double nudged(long double x) {
    x = rounded(x);
    return rounded(x + ldexpl(between(-2, 2), (x && isfinite(x) ? ilogbl(x) : 0) + 1 - type.digits));
}

static long double any_power(void) {
    return ldexpl(between(0, 1) ? 1 : -1, between(type.min_exponent - type.digits, type.max_exponent - 1));
}

enum { SPECIALS = 26 };

static long double special(int index) {
    long double sizes[SPECIALS / 2] = {
        0,    next_after(0, 1), type.least_normal, 1e-20, next_after(0.5, 0), 0.5, 1, 2, 3,
        1e10, type.largest,     INFINITY,          NAN};
    return rounded(index % 2 ? -sizes[index / 2] : sizes[index / 2]);
}

static long double any_number(double size) {
    switch (between(0, 9)) {
    case 0:
    case 1:
        return rounded(any_power() * (1.5 + up_to(0.5)));
    case 2:
        return nudged(any_power());
    case 3:
        return rounded(up_to(ldexpl(1, between(-30, 30))));
    case 4: /* out to where the exponentials overflow */
        return rounded(up_to(type.max_exponent * 1.2 / (1 << between(0, 5))));
    case 5:
        return rounded(between(-8, 8) / 2.0 + up_to(ldexpl(1, -between(1, type.digits))));
    default:
        return rounded(up_to(size));
    }
}

/* An odd b, and the a for which a / b lies as near a midpoint as can be: a 2^(digits + 1) = b m + a little. */
static struct input hard_quotient(void) {
    int digits = type.digits;
    uint64_t b = (between(0, 3) ? random_bits() >> (64 - digits) | 1ul << (digits - 1)
                                : (1ul << digits) - between(1, 64)) |
                 1;
    uint64_t inverse = b;
    for (int i = 0; i < 5; i++)
        inverse *= 2 - b * inverse;
    int little = 2 * between(-2, 1) + 1, shift = digits + between(0, 1);
    uint64_t m = (-little * inverse & ((1ul << shift) - 1)) | 1ul << digits;
    return (struct input){(uint64_t)(((__int128)b * m + little) >> shift), b};
}

/* The x whose root lies as near a midpoint m as can be, by lifting a root of m^2 = a little. */
static long double hard_square(void) {
    int shift = type.digits + between(1, 2), little = 8 * (between(-200, 200) >> between(0, 7)) + 1;
    uint64_t m = 1;
    for (int bit = 3; bit < shift; bit++)
        m += ((m * m - little) >> bit & 1) << (bit - 1);
    m = ((between(0, 1) ? m : -m) & ((1ul << type.digits) - 1)) | 1ul << type.digits;
    return ldexpl((uint64_t)(((__int128)m * m - little) >> shift), shift % 2 - type.digits);
}

/* Makes an input one that is hard for the function. */
static struct input harder(enum function function, struct input in) {
    long double power = any_power(), least = next_after(0, 1);
    switch (function) {
    case IS_kiln_divide:
        if (between(0, 1)) {
            in = hard_quotient();
            return (struct input){ldexpl(in.x, -type.digits) * any_power(),
                                  ldexpl(in.y, -type.digits) * power};
        }
        /* Around a tie among subnormals, and around the ends of the range. */
        long double ends[] = {(between(0, 1 << between(0, 22)) + 0.5L) * least, type.least_normal,
                              type.largest};
        in.y = between(0, 1) ? in.y : between(1, 1 << between(0, 12)) * power;
        return (struct input){nudged(ends[between(0, 2)] * in.y), in.y};
    case IS_kiln_sqrt:
        return (struct input){ldexpl(hard_square(), ilogbl(power) & -2)};
    case IS_kiln_fma:
        if (between(0, 1))
            return (struct input){in.x, in.y, nudged(-in.x * in.y * ldexpl(1, between(-1, 1)))};
        /* A product that is a tie, or that makes one. */
        in.x = power * between(1, 1 << (type.digits / 2 + 1));
        in.y = between(1, 1 << (type.digits / 2 + 1));
        return (struct input){in.x, in.y, between(0, 1) ? any_power() : ldexpl(power, between(-60, 110))};
    case IS_sin:
    case IS_cos:
    case IS_tan:
        return (struct input){nudged(between(0, 1 << between(1, 24)) * M_PI_2l)};
    case IS_pow: /* a large result that is still in range */
        in.x = between(0, 1) ? in.x : rounded(1.1 + up_to(0.5));
        in.y = up_to(type.max_exponent * 1.1) / log2l(fabsl(in.x));
        return (struct input){in.x, in.x < 0 ? rintl(in.y) : in.y};
    default:
        return (struct input){in.x, nudged(in.x * between(-8, 8) / 4), in.z};
    }
}

static struct input input_for(enum function function, long index) {
    double size = functions[function].size;
    struct input in = {any_number(size), any_number(size), any_number(size)};
    if (index < SPECIALS * SPECIALS)
        in = (struct input){special(index % SPECIALS), special(index / SPECIALS),
                            special(between(0, SPECIALS - 1))};
    else if (index == SPECIALS * SPECIALS) /* the number nearest to a multiple of pi / 2 */
        in.x = type.digits == FLT_MANT_DIG ? 0x1.f37c8ap95 : 0x1.6ac5b262ca1ffp849;
    else if (index % 2)
        in = harder(function, in);
    if (function == IS_ldexp)
        in.z = index % 16 ? between(-2 * type.max_exponent, 2 * type.max_exponent) : between(-1, 1) * 2e9;
    return (struct input){rounded(in.x), rounded(in.y), rounded(in.z)};
}

/* ---- Checks ---- */

static long double run(const struct device *device, enum function function, struct input in) {
    volatile float floats[] = {in.x, in.y, in.z};
    volatile double doubles[] = {in.x, in.y, in.z};
    traits = device->traits;
    set_flushing(device->flushes);
    if (type.digits == FLT_MANT_DIG)
        floats[0] = in_float(function, floats[0], floats[1], floats[2]);
    else
        doubles[0] = in_double(function, doubles[0], doubles[1], doubles[2]);
    set_flushing(false);
    return type.digits == FLT_MANT_DIG ? floats[0] : doubles[0];
}

static bool is_subnormal(long double x) {
    return x != 0 && fabsl(x) < type.least_normal;
}

/* In units of `ulp`. A special value must be the right one, and so must the sign of a zero. */
static double error_of(long double got, long double exact, long double ulp) {
    if (isnan(got) || isnan(exact))
        return isnan(got) && isnan(exact) ? 0 : INFINITY;
    if ((got == 0 || exact == 0) && (!signbit(got) != !signbit(exact) || got != 0))
        return INFINITY;
    if (isinf(got) && got == rounded(exact))
        return 0;
    return isinf(exact) ? INFINITY
                        : fabsl((isinf(got) ? copysignl(type.largest + ulp, got) : got) - exact) / ulp;
}

static bool is_within_bound(enum function function, long count) {
    double worst = 0, bound = functions[function].bound;
    char where[200] = "";
    for (long i = 0; i < count; i++) {
        struct input in = input_for(function, i);
        long double exact = reference(function, in.x, in.y, in.z);
        exact = bound ? exact : rounded(exact);
        /* lgamma has zeros between its poles, where terms cancel. */
        long double size = fmaxl(fabsl(exact), function == IS_lgamma && in.x < 0 ? 1 : type.least_normal);
        long double ulp = ldexpl(1, ilogbl(fminl(size, type.largest)) + 1 - type.digits);
        bool needs_subnormals = is_subnormal(in.x) || is_subnormal(in.y) || is_subnormal(in.z) ||
                                (exact != 0 && fabsl(exact) <= type.least_normal + bound * ulp);
        for (size_t d = 0; d < sizeof devices / sizeof *devices; d++) {
            lean = between(0, LEANS - 1);
            long double got = run(&devices[d], function, in);
            double error = devices[d].flushes && needs_subnormals ? 0 : error_of(got, exact, ulp);
            if (error > worst) {
                worst = error;
                snprintf(where, sizeof where, "(%a, %a, %a) is %a for %a; traits %d, flushes %d, lean %d",
                         (double)in.x, (double)in.y, (double)in.z, (double)got, (double)exact, traits,
                         devices[d].flushes, lean);
            }
        }
    }
    printf("%s %s%s: %.2f ulp %s\n", worst <= bound ? "ok" : "WRONG", functions[function].name, type.suffix,
           worst, where);
    return worst <= bound;
}

int main(int argc, char **argv) {
    static const struct type types[] = {{"f", FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX_EXP, FLT_MIN, FLT_MAX},
                                        {"", DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX_EXP, DBL_MIN, DBL_MAX}};
    if (argc < 2)
        return fprintf(stderr, "usage: %s COUNT [FUNCTION]\n", argv[0]), 2;
    int wrong = 0;
    for (int f = 0; f < FUNCTION_COUNT; f++)
        for (int t = 0; t < 2 && (argc < 3 || !strcmp(argv[2], functions[f].name)); t++) {
            type = types[t];
            /* The basic operations are cheap, and have the rarest hard cases. */
            wrong += !is_within_bound(f, atol(argv[1]) * (f >= IS_kiln_divide ? 10 : 1));
        }
    return wrong != 0;
}
