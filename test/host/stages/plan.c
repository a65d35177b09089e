// RUN: %kernels | %opt -passes=kiln-host-widths -S | FileCheck %s --implicit-check-not='x float>'
#include <kiln/kernel.h>

// CHECK: define {{.*}}@half({{.*}} #[[HALF:[0-9]+]] {
KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(64, 1, 1) void half(float *out) {
    size_t t = kiln_local_id(0);
    out[t] *= 2;
    kiln_barrier();
    if (t < 24)
        out[t] += out[t + 32];
}

// CHECK: define {{.*}}@narrow({{.*}} #[[NARROW:[0-9]+]] {
KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(8, 1, 1) void narrow(float *out) {
    out[kiln_local_id(0)] *= 2;
}

// Four turns of the walk along a row become one.
// CHECK-LABEL: define i1 @row_sums.step0(
// CHECK: %add{{[0-9]*}}.3 = fadd float
KILN_KERNEL void row_sums(float *out, const float *in, size_t n) {
    size_t i = kiln_global_id(0);
    float sum = 0;
    for (size_t k = 0; k < n; k++)
        sum += in[i * n + k];
    out[i] = sum;
}

// CHECK-NOT: @half.step0.trip_count
// CHECK-LABEL: define i64 @half.step1.trip_count(
// CHECK: ret i64 24

// CHECK-DAG: attributes #[[HALF]] = {{.*}}, gangs 1 16 32"
// CHECK-DAG: attributes #[[NARROW]] = {{.*}}, gangs 1 8 8"
