// REQUIRES: front-end
// RUN: %kilncc -Wno-unused-value -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: %kilncc -w -c %s -o %t.o 2>&1 | count 0
#include <kiln/builtins.h>

// CHECK: literals.h:5:12: warning: in C, (colour)(a, b, ...)
#include "Inputs/literals.h"

float next(void);

void fill(float4 *out, int2 *pairs, const char **text) {
    // CHECK: literals.c:[[@LINE+1]]:14: warning: in C, (float4)(a, b, ...) fills every lane with the last value; write (float4){a, b, ...}
    out[0] = (float4)(next(), next(), next(), 1.0f);
    // CHECK: literals.c:[[@LINE+1]]:{{.*}} warning: in C, (int2)
    pairs['"' - '"'] = (int2)(1, 2);
    // CHECK: literals.c:[[@LINE+2]]:{{.*}} warning: in C, (float2)
    // CHECK: literals.h:1:{{.*}} note: expanded from macro 'PAIR'
    out[2].xy = PAIR(next(), next());
#ifdef __OPENCL_VERSION__
    out[3] = (float4)(1, 2, 3, 4);
#endif

    out[1] = (float4)(max(next(), 0)) + (float4)((float4){1, 2, 3, 4}) + (float4){1, 2, 3, 4};
    *text = "\"(float4)(1, 2, 3, 4)"; /* (float4)(1, 2, 3, 4) */
}
