// Only a kernel whose work-items may end before a barrier pays for that, and only where barriers need it.
// RUN: %kilncc -O2 --emit=llvm --targets=opencl %s -o - | FileCheck %s
// RUN: %kilncc -O2 --emit=llvm --targets=cuda %s -o - | not grep kiln_meeting
#include <kiln/kernel.h>

// CHECK-LABEL: define {{.*}} @whole_groups_return(
// CHECK-NOT: {{kiln_meeting|kiln_apart}}
KILN_KERNEL void whole_groups_return(int *p, const int *counts) {
    size_t i = kiln_global_id(0);
    if (!counts[kiln_group_id(0)])
        return;
    while (kiln_group_any(p[i]-- > 0))
        kiln_barrier();
    if (p[i])
        __builtin_trap();
}

// CHECK-LABEL: define {{.*}} @items_trap(
// CHECK: store i32 0, {{.*}} @kiln_meeting
// CHECK: call {{.*}}@_Z7barrierj
// CHECK-NOT: {{_Z7barrierj|llvm.trap}}
// CHECK: {{^}}}
KILN_KERNEL void items_trap(int *p) {
    size_t i = kiln_global_id(0);
    if (p[i] < 0)
        __builtin_trap();
    kiln_barrier();
    p[i] += p[0];
    kiln_barrier();
    p[i] += p[1];
    kiln_barrier();
}
