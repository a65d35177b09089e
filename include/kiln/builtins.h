/** @file
 * OpenCL's vector types and built-in functions, for kernels and host code. docs/reference/language.md is the manual.
 *
 * The headers of builtins/ are the table from which the reference, `kiln doc` and the accuracy tests are
 * made. A row is a comment "signature: meaning [accuracy]" and the macro below it, which names the types it
 * takes. In a signature, T is one type for the whole call, and a scalar given for it stands for every lane.
 *
 * Each function is a macro that evaluates its arguments once. `(name)(...)` calls another function of that
 * name. The header also serves OpenCL C that is compiled with -cl-no-stdinc.
 */
#ifndef KILN_BUILTINS_H
#define KILN_BUILTINS_H

#if !defined(__clang__) || defined(__cplusplus)
#error "<kiln/builtins.h> is for C that is compiled by kilncc or clang"
#endif

/* The macros replace those of <math.h> and <tgmath.h>, and nest the names of their locals. */
#pragma clang system_header

#ifdef __OPENCL_C_VERSION__
#include <opencl-c-base.h>
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#else
/* These declare functions whose names become macros here, so they cannot be included afterwards. */
#include <math.h>
#include <stdlib.h>
#include <sys/select.h>
#endif

#include "builtins/types.h"

#include "builtins/generic.h"
#include "builtins/lanes.h"

#include "builtins/common.h"
#include "builtins/conversion.h"
#include "builtins/geometric.h"
#include "builtins/integer.h"
#include "builtins/math.h"
#include "builtins/relational.h"

#endif
