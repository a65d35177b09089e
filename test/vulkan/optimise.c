// A loop is rotated only if that lets something leave it, or if all items load the same in it.
// REQUIRES: spirv-val
// RUN: %kilncc -O2 --emit=vulkan %s -o %t && spirv-dis %t | FileCheck %s --check-prefix=ROTATED
// RUN: %kilncc -O2 --emit=vulkan -DWITH_KEY=0 %s -o %t && spirv-dis %t | FileCheck %s --check-prefix=KEPT
// RUN: %kilncc -O2 --emit=vulkan -DWITH_KEY=0 -DITEM=0 %s -o %t && spirv-dis %t | FileCheck %s --check-prefix=UNIFORM
#include <kiln/kernel.h>

#ifndef WITH_KEY
#define WITH_KEY 1
#endif
#ifndef ITEM
#define ITEM kiln_local_id(0)
#endif

// ROTATED: {{OpS(Greater|Less)Than}}
// ROTATED: OpLoad {{.*}} Aligned
// ROTATED: OpLoopMerge
// ROTATED: OpLoad {{.*}} Aligned
// ROTATED-NOT: OpLoad {{.*}} Aligned

// UNIFORM-NOT: SubgroupLocalInvocationId
// UNIFORM: {{OpS(Greater|Less)Than}}
// UNIFORM: OpLoopMerge

// KEPT-NOT: {{OpS(Greater|Less)Than}}
// KEPT: OpLoopMerge
// KEPT: {{OpS(Greater|Less)Than}}
// KEPT: OpLoad {{.*}} Aligned
KILN_KERNEL void sum(int *out, const int *in, const int *key, int n) {
    int total = 0;
    in += ITEM;
    for (int i = 0; i < n; i++)
        total += in[i] ^ (WITH_KEY ? *key : 0);
    *out = total;
}
