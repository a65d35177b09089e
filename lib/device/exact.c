/* What kiln-exact-math puts after a target's own functions. Each takes the arguments and the target's result,
 * which is a few ulp off at most. It returns the true result if the type can hold that, else the target's. */
#include "device/device.h"

#define REAL float
#define NAME(name) name##f
#define BITS uint32_t
#define DIGITS 24
#define EXPONENT_BIAS 127
#define LAST_POWER_OF_TEN 10
#define LAST_FACTORIAL 13
#include "exact.inc"

#define REAL double
#define NAME(name) name
#define BITS uint64_t
#define DIGITS 53
#define EXPONENT_BIAS 1023
#define LAST_POWER_OF_TEN 22
#define LAST_FACTORIAL 22
#include "exact.inc"
