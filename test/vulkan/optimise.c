// A loop is rotated only if that lets something leave it.
// REQUIRES: spirv-val
// RUN: %kilncc -O2 --emit=vulkan -DTERM='in[i] ^ *key' %s -o %t && spirv-dis %t | FileCheck %s --check-prefix=ROTATED
// RUN: %kilncc -O2 --emit=vulkan -DTERM='in[i]' %s -o %t && spirv-dis %t | FileCheck %s --check-prefix=KEPT
#include <kiln/kernel.h>

// ROTATED: {{OpS(Greater|Less)Than}}
// ROTATED: OpLoad {{.*}} Aligned
// ROTATED: OpLoopMerge
// ROTATED: OpLoad {{.*}} Aligned
// ROTATED-NOT: OpLoad {{.*}} Aligned

// KEPT-NOT: {{OpS(Greater|Less)Than}}
// KEPT: OpLoopMerge
// KEPT: {{OpS(Greater|Less)Than}}
// KEPT: OpLoad {{.*}} Aligned
KILN_KERNEL void sum(int *out, const int *in, const int *key, int n) {
    int total = 0;
    for (int i = 0; i < n; i++)
        total += TERM;
    *out = total;
}
