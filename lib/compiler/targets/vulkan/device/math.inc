/* Included by math.c once for float and once for double. Each part uses only those before it. */
#include "device/parts.inc"

#include "pairs.inc"

#include "arithmetic.inc"

#include "exponential.inc"

#include "logarithm.inc"

#include "trigonometry.inc"

#include "special.inc"

#undef REAL
#undef NAME
#undef BY_TYPE
#undef BITS
#undef WIDE
#undef DIGITS
#undef MAX_EXPONENT
