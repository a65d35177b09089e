// A loop is rotated only if that lets something leave it.
// REQUIRES: spirv-val
// RUN: %kilncc -O2 --emit=vulkan %s -o %t && spirv-dis %t | FileCheck %s --check-prefix=ROTATED
// RUN: %kilncc -O2 --emit=vulkan -DWITH_KEY=0 %s -o %t && spirv-dis %t | FileCheck %s --check-prefix=KEPT
#include <kiln/kernel.h>

#ifndef WITH_KEY
#define WITH_KEY 1
#endif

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
        total += in[i] ^ (WITH_KEY ? *key : 0);
    *out = total;
}
