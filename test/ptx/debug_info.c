// -g adds source lines, wherever the file lies, and leaves ptxas free to optimise.
// RUN: rm -rf %t && mkdir -p '%t/é "x"' && cp %s '%t/é "x"/lines.c'
// RUN: %kilncc -O2 -g --emit=ptx '%t/é "x"/lines.c' -o %t/lines.ptx && FileCheck %s < %t/lines.ptx
// RUN: %if ptxas %{ ptxas -arch=sm_90 %t/lines.ptx -o %t/lines.cubin %}
// RUN: %if ptxas %{ nvdisasm -g %t/lines.cubin | FileCheck %s --check-prefix=MACHINE %}
// RUN: %kilncc -O2 --emit=ptx %s -o - | FileCheck %s --check-prefix=PLAIN
// RUN: %kilncc -O0 -g --targets=cuda %s -o %t/run && %on-cuda %t/run
#include "conformance/harness.h"
#include <math.h>

// CHECK: .target sm_75{{$}}
// PLAIN: .entry halve_roots
// PLAIN-NOT: {{\.loc |\.file}}

static float halve(float x) {
    return x * 0.5f;
}

KILN_KERNEL void halve_roots(float *data) {
    // CHECK: .loc [[FILE:[0-9]+]] [[@LINE+3]] 18
    // CHECK-NEXT: sqrt.rn.f32
    // MACHINE: lines.c", line [[@LINE+1]]
    float root = sqrtf(data[kiln_global_id(0)]);
    // CHECK: .loc [[FILE]] [[@LINE-8]] 14
    // CHECK-NEXT: mul.rn.f32
    data[kiln_global_id(0)] = halve(root);
}
// CHECK: .file [[FILE]] "{{.*}}lines.c"

TEST(halve_roots) {
    float *data = ARRAY(float, 1);
    *data = 9;
    LAUNCH(KILN_RANGE(.global = {1}), halve_roots, ON_DEVICE(data));
    EXPECT_EQ(*data, 1.5f);
}
