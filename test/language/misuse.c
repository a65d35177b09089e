// A wrong call of a builtin is an error at the user's line, with a message that says what it takes.
// RUN: not %clang -fsyntax-only -ferror-limit=0 %s -DWRONG 2>&1 | FileCheck %s
//
// Right calls raise no warning, with the standard headers before and after, or as OpenCL C.
// RUN: %clang -fsyntax-only -Wall -Wextra -Wshadow -Wconversion -Wpedantic -Werror -std=c11 %s
// RUN: %clang -fsyntax-only -Werror -D_GNU_SOURCE -include tgmath.h -include unistd.h %s
// RUN: %clang -fsyntax-only -Wall -Werror -x cl -cl-no-stdinc --target=spir64 %s
#include <kiln/builtins.h>

#ifndef __OPENCL_C_VERSION__
#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>
#endif

void use(float4 *out, float4 v, int4 n, uchar byte, double2 d, float *p) {
    out[0] = clamp(mix(v, sin(v), 0.5), 0, 1) + convert_float4_rtz(abs(n)) + vload4(byte, p);
    out[1].x = dot(v, normalize(v)) + (float)length(d) + add_sat(byte, byte);
#ifdef WRONG
    // CHECK: misuse.c:[[@LINE+1]]:{{.*}} error: {{.*}}sin takes half, float or double scalars and vectors
    sin(n);
    // CHECK: misuse.c:[[@LINE+1]]:{{.*}} error: {{.*}}popcount takes integer scalars and vectors
    popcount(v);
    // CHECK: misuse.c:[[@LINE+1]]:{{.*}} error: {{.*}}abs takes integers: use fabs
    abs(v.x);
    // CHECK: misuse.c:[[@LINE+1]]:{{.*}} error: {{.*}}add_sat needs arguments of one width
    add_sat(byte, 1);
    // CHECK: misuse.c:[[@LINE+1]]:{{.*}} error: {{.*}}incompatible type{{.*}}int
    max(v, n);
    // CHECK: misuse.c:[[@LINE+1]]:{{.*}} error: {{.*}}cross takes vectors of 3 or 4 lanes
    cross(d, d);
    // CHECK: misuse.c:[[@LINE+1]]:{{.*}} error: {{.*}}this conversion takes a value of 2 lanes
    convert_int2(v);
    // CHECK: misuse.c:[[@LINE+1]]:{{.*}} error: {{.*}}as many lanes as the values
    select(d, d, n);
    // CHECK: misuse.c:[[@LINE+1]]:{{.*}} error: {{.*}}take a pointer to half
    vload_half(0, p);
    // CHECK: misuse.c:[[@LINE+1]]:{{.*}} error: excess elements
    clamp(v, 0, 1, 2);
    // CHECK: misuse.c:[[@LINE+1]]:{{.*}} error: expected ')'
    sqrt(v, v);
    // CHECK: misuse.c:[[@LINE+1]]:{{.*}} error: {{.*}}too few arguments
    step(v);
    // CHECK-NOT: error:
    // CHECK: misuse.c:[[@LINE+1]]:{{.*}} error: {{.*}}too few arguments
    clamp(v, 0);
    // CHECK-NOT: error:
#endif
}
