// A shift by a whole word is no shift. NVK panics on one in conformance/stack.c, which it gets only in a thorough run.
// REQUIRES: spirv-val
// RUN: %kilncc -O2 --emit=vulkan %s -o %t && spirv-dis %t | FileCheck %s --implicit-check-not='OpShiftLeftLogical %ulong {{.*}} %ulong_32'
#include <kiln/kernel.h>

// CHECK: [[HIGH:%[0-9]+]] = OpUConvert %uint
// CHECK: OpCompositeConstruct %v2uint %uint_0 [[HIGH]]
KILN_KERNEL void move_up(unsigned long *x) {
    *x <<= 32;
}
