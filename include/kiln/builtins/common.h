/* Part of <kiln/builtins.h>: the table of common functions. */
#ifndef KILN_BUILTINS_COMMON_H
#define KILN_BUILTINS_COMMON_H

/** T min(T x, T y): y if y < x, else x. [exact] */
#define min(...) KILN_BINARY_(NUMBER, min, __VA_ARGS__)
/** T max(T x, T y): y if x < y, else x. [exact] */
#define max(...) KILN_BINARY_(NUMBER, max, __VA_ARGS__)
/** T clamp(T x, T low, T high): x, kept from low to high. NaN gives low. [exact] */
#define clamp(...) KILN_TERNARY_(NUMBER, clamp, __VA_ARGS__)
/** T mix(T x, T y, T share): x + (y - x) share: x at 0, and y at 1. [4 ulp of terms] */
#define mix(...) KILN_TERNARY_(FLOAT, mix, __VA_ARGS__)
/** T step(T edge, T x): 0 if x < edge, else 1. [exact] */
#define step(...) KILN_BINARY_(FLOAT, step, __VA_ARGS__)
/** T smoothstep(T low, T high, T x): Rises smoothly from 0 at low to 1 at high. [8 ulp of terms] */
#define smoothstep(...) KILN_TERNARY_(FLOAT, smoothstep, __VA_ARGS__)
/** T sign(T x): 1 or -1. A zero stays as it is, and NaN gives 0. [exact] */
#define sign(...) KILN_UNARY_(FLOAT, sign, __VA_ARGS__)
/** T degrees(T x): x radians in degrees. [2 ulp] */
#define degrees(...) KILN_UNARY_(FLOAT, degrees, __VA_ARGS__)
/** T radians(T x): x degrees in radians. [2 ulp] */
#define radians(...) KILN_UNARY_(FLOAT, radians, __VA_ARGS__)

#endif
