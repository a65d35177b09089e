// Vectors of bytes and shorts arrive whole, in kernels and in helpers that stay calls. Report 128853.
// RUN: %kilncc -O2 --emit=ptx %s -o %t.ptx && %python %S/Inputs/labelled.py %s %t.ptx | FileCheck %s
// RUN: %if ptxas %{ ptxas -arch=sm_90 %t.ptx -o /dev/null %}
// RUN: %kilncc -O2 --targets=cuda %s -o %t && %on-cuda %t
#include "conformance/harness.h"

typedef signed char char2 __attribute__((ext_vector_type(2)));
typedef signed char char3 __attribute__((ext_vector_type(3)));
typedef short short8 __attribute__((ext_vector_type(8)));

#define TIMES_8(code) code code code code code code code code

// The part that never runs makes it too large to inline at each call.
static char2 combine(char2 a, char3 b, volatile int *never) {
    if (never) {
        TIMES_8(TIMES_8(TIMES_8(*never += 1;)))
    }
    return a - b.zx;
}

// CHECK-LABEL: .entry small_vectors(
// CHECK: .param .u16 small_vectors_param_2,
// CHECK: .param .u32 small_vectors_param_3,
// CHECK: .param .align 16 .b8 small_vectors_param_4[16]
// CHECK: call
KILN_KERNEL void small_vectors(int *out, int *never, char2 a, char3 b, short8 c) {
    TIMES_8(a = combine(a, b, never);)
    out[0] = (int)a.x;
    out[1] = (int)a.y;
    out[2] = c.s7;
}

TEST(small_vectors) {
    int *out = ARRAY(int, 3);
    LAUNCH(KILN_RANGE(.global = {1}), small_vectors, ON_DEVICE(out), NULL, (char2){1, -2}, (char3){-3, 4, 5},
           (short8){1, 2, 3, 4, 5, 6, 7, -800});
    EXPECT_EACH(i, 3, out[i], ((int[]){-39, 22, -800})[i]);
}
