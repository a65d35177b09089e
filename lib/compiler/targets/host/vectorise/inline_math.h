#ifndef KILN_TARGETS_HOST_VECTORISE_INLINE_MATH_H
#define KILN_TARGETS_HOST_VECTORISE_INLINE_MATH_H

#include "ir/ir.h"

/* On the declaration of a function of device/lane_math.c for vectors of whole registers: libm's name for it, such as
 * "expf", and the name of the level. */
#define KILN_TAG_MATH "kiln.math"
#define KILN_TAG_MATH_LEVEL "kiln.math.level"
enum { KILN_MOST_MATH_REGISTERS = 4 };

bool kiln_host_inline_math(struct kiln_job *job);

#endif
