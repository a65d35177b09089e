#include "tensor/elements/operations.h"

#include <stdlib.h>
#include <string.h>

/* Snippets are in the order float, signed, unsigned, bool. Kernels are compiled with -fwrapv. */
#define ANY(snippet) {snippet, snippet, snippet, snippet}
#define FLOAT_OR(real, other) {real, other, other, other}
#define BITS(snippet) {NULL, snippet, snippet, snippet}
#define MATH1(name, cost) {#name, 1, TYPING_FLOAT, cost, {"__builtin_" #name "$f($0)"}}
#define MATH2(name, cost) {#name, 2, TYPING_FLOAT, cost, {"__builtin_" #name "$f($0, $1)"}}
#define ROUNDING(name) {#name, 1, TYPING_COMMON, COST_SIMPLE, FLOAT_OR("__builtin_" #name "$f($0)", "$0")}
#define COMPARISON(name, sign) {#name, 2, TYPING_COMPARE, COST_SIMPLE, ANY("$0 " sign " $1")}

#define MINIMUM "$1 != $1 ? $1 : $1 < $0 ? $1 : $0"
#define MAXIMUM "$1 != $1 ? $1 : $1 > $0 ? $1 : $0"
#define SHIFTS_OUT "(unsigned long)$1 >= 8 * sizeof $0"
#define ROUNDS_UP "($0 % $1 != 0 && ($0 < 0) != ($1 < 0))"

/* Sorted by name. */
static const struct kiln_operation operations[] = {
    {"abs", 1, TYPING_COMMON, COST_SIMPLE, {"__builtin_fabs$f($0)", "$0 < 0 ? -$0 : $0", "$0", "$0"}},
    MATH1(acos, COST_FUNCTION),
    MATH1(acosh, COST_FUNCTION),
    {"add", 2, TYPING_COMMON, COST_SIMPLE, ANY("$0 + $1")},
    {"and", 2, TYPING_LOGIC, COST_SIMPLE, ANY("$0 & $1")},
    MATH1(asin, COST_FUNCTION),
    MATH1(asinh, COST_FUNCTION),
    MATH1(atan, COST_FUNCTION),
    MATH2(atan2, COST_FUNCTION),
    MATH1(atanh, COST_FUNCTION),
    {"bit_and", 2, TYPING_COMMON, COST_SIMPLE, BITS("$0 & $1")},
    {"bit_not", 1, TYPING_COMMON, COST_SIMPLE, {NULL, "~$0", "~$0", "!$0"}},
    {"bit_or", 2, TYPING_COMMON, COST_SIMPLE, BITS("$0 | $1")},
    {"bit_xor", 2, TYPING_COMMON, COST_SIMPLE, BITS("$0 ^ $1")},
    MATH1(cbrt, COST_FUNCTION),
    ROUNDING(ceil),
    {"clamp", 3, TYPING_COMMON, 2 * COST_SIMPLE, ANY("clamp_$N($0, $1, $2)")},
    MATH2(copysign, COST_SIMPLE),
    MATH1(cos, COST_FUNCTION),
    MATH1(cosh, COST_FUNCTION),
    {"degrees", 1, TYPING_FLOAT, COST_SIMPLE, {"$0 * 57.295779513082320877$f"}},
    {"div", 2, TYPING_DIVIDE, COST_DIVISION, {"$0 / $1"}},
    COMPARISON(eq, "=="),
    MATH1(erf, COST_FUNCTION),
    MATH1(erfc, COST_FUNCTION),
    MATH1(exp, COST_FUNCTION),
    MATH1(exp10, COST_FUNCTION),
    MATH1(exp2, COST_FUNCTION),
    MATH1(expm1, COST_FUNCTION),
    {"fdim", 2, TYPING_FLOAT, COST_SIMPLE, {"$0 <= $1 ? 0 : $0 - $1"}},
    ROUNDING(floor),
    {"floor_div",
     2,
     TYPING_NUMBER,
     COST_FUNCTION,
     {"floor_div_$N($0, $1)", "$1 == 0 ? 0 : $1 == -1 ? -$0 : $0 / $1 - " ROUNDS_UP, "$1 ? $0 / $1 : 0"}},
    {"fma", 3, TYPING_FLOAT, COST_SIMPLE, {"__builtin_fma$f($0, $1, $2)"}},
    {"fmax", 2, TYPING_COMMON, COST_SIMPLE, ANY("($1 > $0) | ($0 != $0) ? $1 : $0")},
    {"fmin", 2, TYPING_COMMON, COST_SIMPLE, ANY("($1 < $0) | ($0 != $0) ? $1 : $0")},
    {"fmod",
     2,
     TYPING_NUMBER,
     COST_FUNCTION,
     {"__builtin_fmod$f($0, $1)", "$1 == 0 || $1 == -1 ? 0 : $0 % $1", "$1 ? $0 % $1 : 0"}},
    COMPARISON(ge, ">="),
    COMPARISON(gt, ">"),
    MATH2(hypot, COST_FUNCTION),
    {"isfinite", 1, TYPING_TEST, COST_SIMPLE, FLOAT_OR("__builtin_fabs$f($0) < __builtin_inff()", "1")},
    {"isinf", 1, TYPING_TEST, COST_SIMPLE, FLOAT_OR("__builtin_fabs$f($0) == __builtin_inff()", "0")},
    {"isnan", 1, TYPING_TEST, COST_SIMPLE, ANY("$0 != $0")},
    COMPARISON(le, "<="),
    MATH1(lgamma, COST_FUNCTION),
    MATH1(log, COST_FUNCTION),
    MATH1(log10, COST_FUNCTION),
    MATH1(log1p, COST_FUNCTION),
    MATH1(log2, COST_FUNCTION),
    COMPARISON(lt, "<"),
    {"max", 2, TYPING_COMMON, COST_SIMPLE, ANY(MAXIMUM)},
    {"min", 2, TYPING_COMMON, COST_SIMPLE, ANY(MINIMUM)},
    {"mix", 3, TYPING_FLOAT, 3 * COST_SIMPLE, {"$0 + ($1 - $0) * $2"}},
    {"mod",
     2,
     TYPING_NUMBER,
     COST_FUNCTION,
     {"mod_$N($0, $1)", "$1 == 0 || $1 == -1 ? 0 : $0 % $1 + (" ROUNDS_UP " ? $1 : 0)", "$1 ? $0 % $1 : 0"}},
    {"mul", 2, TYPING_COMMON, COST_SIMPLE, ANY("$0 * $1")},
    COMPARISON(ne, "!="),
    {"neg", 1, TYPING_COMMON, COST_SIMPLE, {"-$0", "-$0", "-$0"}},
    {"not", 1, TYPING_LOGIC, COST_SIMPLE, ANY("!$0")},
    {"or", 2, TYPING_LOGIC, COST_SIMPLE, ANY("$0 | $1")},
    {"pow", 2, TYPING_NUMBER, 2 * COST_FUNCTION, FLOAT_OR("__builtin_pow$f($0, $1)", "power_$N($0, $1)")},
    {"radians", 1, TYPING_FLOAT, COST_SIMPLE, {"$0 * 0.017453292519943295769$f"}},
    MATH1(rint, COST_SIMPLE),
    ROUNDING(round),
    {"rsqrt", 1, TYPING_FLOAT, 2 * COST_DIVISION, {"1 / __builtin_sqrt$f($0)"}},
    {"shift_left", 2, TYPING_NUMBER, COST_SIMPLE, BITS(SHIFTS_OUT " ? 0 : $0 << $1")},
    {"shift_right", 2, TYPING_NUMBER, COST_SIMPLE, BITS(SHIFTS_OUT " ? -($0 < 0) : $0 >> $1")},
    {"sign",
     1,
     TYPING_COMMON,
     COST_SIMPLE,
     {"$0 != $0 ? $0 : ($0 > 0) - ($0 < 0)", "($0 > 0) - ($0 < 0)", "$0 > 0"}},
    {"signbit", 1, TYPING_TEST, COST_SIMPLE, FLOAT_OR("__builtin_copysign$f(1, $0) < 0", "$0 < 0")},
    MATH1(sin, COST_FUNCTION),
    MATH1(sinh, COST_FUNCTION),
    {"smoothstep", 3, TYPING_FLOAT, 2 * COST_DIVISION, {"smoothstep_$N($0, $1, $2)"}},
    MATH1(sqrt, COST_DIVISION),
    {"square", 1, TYPING_NUMBER, COST_SIMPLE, ANY("$0 * $0")},
    {"step", 2, TYPING_FLOAT, COST_SIMPLE, {"$1 < $0 ? 0 : 1"}},
    {"sub", 2, TYPING_COMMON, COST_SIMPLE, {"$0 - $1", "$0 - $1", "$0 - $1"}},
    MATH1(tan, COST_FUNCTION),
    MATH1(tanh, COST_FUNCTION),
    MATH1(tgamma, COST_FUNCTION),
    ROUNDING(trunc),
    {"where", 3, TYPING_SELECT, COST_SIMPLE, ANY("$0 ? $1 : $2")},
    {"xor", 2, TYPING_LOGIC, COST_SIMPLE, ANY("$0 != $1")},
};

static int compare_names(const void *name, const void *operation) {
    return strcmp(name, ((const struct kiln_operation *)operation)->name);
}

const struct kiln_operation *kiln_find_operation(const char *name) {
    return bsearch(name, operations, KILN_COUNT(operations), sizeof *operations, compare_names);
}

const struct kiln_operation kiln_random_bits = {"random", 2, TYPING_COMMON, COST_FUNCTION,
                                                ANY("random_$N($0, $1)")};

const char *kiln_cast_snippet(kiln_dtype from, kiln_dtype to) {
    if (kiln_is_float(from) && !kiln_is_float(to) && to != KILN_BOOL)
        return "$0 != $0 ? 0 : $0 <= $L ? $L : $0 >= $H ? $H : ($T)$0";
    return "$0";
}

/* $W is the type, or float for a half. */
const struct kiln_helper kiln_helpers[] = {
    {"clamp_$N", "static $W clamp_$N($W x, $W low, $W high) {\n"
                 "x = (low > x) | (low != low) ? low : x;\n"
                 "return (high < x) | (high != high) ? high : x;\n"
                 "}\n"},
    {"smoothstep_$N", "static $W smoothstep_$N($W low, $W high, $W x) {\n"
                      "$W t = (x - low) / (high - low);\n"
                      "t = t < 0 ? 0 : t > 1 ? 1 : t;\n"
                      "return t * t * (3 - 2 * t);\n"
                      "}\n"},
    {"mod_$N", "static $W mod_$N($W a, $W b) {\n"
               "const $W rest = __builtin_fmod$f(a, b);\n"
               "return rest == 0 ? __builtin_copysign$f(0, b) : (rest < 0) != (b < 0) ? rest + b : rest;\n"
               "}\n"},
    /* Dividing what is left after the exact remainder keeps a == b * floor_div(a, b) + mod(a, b). */
    {"floor_div_$N", "static $W floor_div_$N($W a, $W b) {\n"
                     "const $W rest = __builtin_fmod$f(a, b);\n"
                     "const $W whole = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0));\n"
                     "const $W below = __builtin_floor$f(whole);\n"
                     "return b == 0 ? a / b : whole == 0 ? __builtin_copysign$f(0, a / b)\n"
                     "    : below + (whole - below > 0.5$f);\n"
                     "}\n"},
    {"power_$N", "static $W power_$N($W base, $W exponent) {\n"
                 "if (exponent < 0)\n"
                 "    return base == 1 || base == -1 ? (exponent & 1 ? base : 1) : 0;\n"
                 "$W result = 1;\n"
                 "for (; exponent; exponent >>= 1, base *= base)\n"
                 "    result *= exponent & 1 ? base : 1;\n"
                 "return result;\n"
                 "}\n"},
    /* SplitMix64 (Steele, Lea and Flood, 2014), whose n-th number can be had without those before it. */
    {"random_$N", "static $W random_$N($W position, $W key) {\n"
                  "$W x = key + (position + 1) * 0x9e3779b97f4a7c15;\n"
                  "x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;\n"
                  "x = (x ^ x >> 27) * 0x94d049bb133111eb;\n"
                  "return x ^ x >> 31;\n"
                  "}\n"},
    /* Within one period of the tensor, which is where nearly all indices are, these two do not divide. */
    {"wrap_$N", "static $W wrap_$N($W i, $W length) {\n"
                "i += i < 0 ? length : i >= length ? -length : 0;\n"
                "if (__builtin_expect(i < 0 || i >= length, 0))\n"
                "    i = (i % length + length) % length;\n"
                "return i;\n"
                "}\n"},
    {"mirror_$N", "static $W mirror_$N($W i, $W last) {\n"
                  "i = i < 0 ? -i : i;\n"
                  "if (__builtin_expect(i > 2 * last, 0))\n"
                  "    i = last ? i % (2 * last) : 0;\n"
                  "return i > last ? 2 * last - i : i;\n"
                  "}\n"},
    {NULL, NULL},
};

/* A NaN beats any number. Between equals, or two NaNs, the earlier position wins. */
#define WINS(sign) "($1 " sign " $0) | (($1 != $1) & ($0 == $0)) | ((($1 == $0) | ($1 != $1)) & ($3 < $2))"

const struct kiln_folding kiln_folding[] = {
    [FOLD_SUM] = {"0", "$0 + $1", false},    [FOLD_PRODUCT] = {"1", "$0 * $1", false},
    [FOLD_MIN] = {"$H", MINIMUM, false},     [FOLD_MAX] = {"$L", MAXIMUM, false},
    [FOLD_ARGMIN] = {"$H", WINS("<"), true}, [FOLD_ARGMAX] = {"$L", WINS(">"), true},
};
