// RUN: %kernels | %opt -passes=kiln-host-vectorise -S | FileCheck %s --implicit-check-not=kiln_host_table
#include <kiln/kernel.h>

// CHECK-LABEL: define i1 @scale.step0.avx2.wide(
// CHECK-NOT: masked
// CHECK: give_up:
// CHECK-NEXT: ret i1 false
// CHECK-NOT: masked
// CHECK: fmul <32 x float>
// CHECK-NOT: masked
// CHECK-LABEL: define i1 @scale.step0.avx2.narrow(
// CHECK-NOT: give_up
// CHECK: @llvm.masked.load.v8f32
// CHECK-LABEL: define i1 @scale.step0.avx512.wide(
// CHECK: fmul <64 x float>
// CHECK-LABEL: define i1 @scale.step0.avx512.narrow(
// CHECK: @llvm.masked.store.v16f32
KILN_KERNEL void scale(float *out, size_t n) {
    size_t i = kiln_global_id(0);
    if (i < n)
        out[i] *= 3;
}
