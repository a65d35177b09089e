// RUN: %kernels | %opt -passes=kiln-host-simplify-steps -S | FileCheck %s
#include <kiln/kernel.h>

// The item's own value waits in its state, the group's in the carried area, and the id is not kept.
// CHECK-LABEL: define i1 @kept.step0(
// CHECK-DAG: [[OWN:%[0-9]+]] = load double, ptr %arrayidx
// CHECK-DAG: [[STATE:%[0-9]+]] = getelementptr [8 x i8], ptr %state, i64 %lane
// CHECK-DAG: store double [[OWN]], ptr [[STATE]]
// CHECK-LABEL: define i1 @kept.step1(
// CHECK-DAG: getelementptr [8 x i8], ptr %state, i64 %lane
// CHECK-DAG: getelementptr inbounds i8, ptr %carried, i64 12
// CHECK-DAG: getelementptr double, ptr %out, i64 %x
// CHECK-NOT: define
// CHECK: "host-simplify-steps: barriers 1, shared 0, carried 16, state 8,
KILN_KERNEL void kept(double *out, int *scale) {
    size_t t = kiln_local_id(0);
    double own = out[t + 1];
    int common = *scale;
    kiln_barrier();
    out[t] = own * common;
}
