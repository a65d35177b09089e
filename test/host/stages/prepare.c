// RUN: %kernels -o %t.bc
// RUN: %opt -passes=kiln-host-shared -S %t.bc | FileCheck %s --check-prefix=SHARED
// RUN: %opt -passes=kiln-host-private -S %t.bc | FileCheck %s
#include <kiln/kernel.h>

// A stage that is named is the last to run.
// SHARED-LABEL: define {{.*}}@two_tiles(
// SHARED: call void @kiln_barrier()
// SHARED: "kiln.stage"="host-shared: barriers 0, shared 384,

// CHECK-LABEL: define {{.*}}@two_tiles(
// CHECK-NOT: @kiln_barrier
// CHECK: br label %resume
KILN_KERNEL void two_tiles(float *out) {
    KILN_SHARED float a[64], b[32];
    size_t t = kiln_local_id(0);
    a[t] = b[t % 32] = out[t];
    kiln_barrier();
    out[t] = a[63 - t] + b[t / 2];
}

// CHECK-LABEL: define {{.*}}@grid_stride(
// CHECK: br label %resume
KILN_KERNEL void grid_stride(float *out, size_t n) {
    for (size_t i = kiln_global_id(0); i < n; i += kiln_global_size(0))
        out[i] += 1;
}

// CHECK-LABEL: define {{.*}}@along_y(
// CHECK: [[X:%[0-9]+]] = call i64 @kiln_global_id(i32 1)
// CHECK: mul i64 {{.*}}[[X]]
KILN_KERNEL void along_y(float *out, size_t n) {
    out[kiln_global_id(0) * n + kiln_global_id(1)] += 1;
}

// CHECK-LABEL: define {{.*}}@own_array(
// CHECK-NOT: alloca
// CHECK: call ptr @kiln.temporary()
KILN_KERNEL void own_array(int *out) {
    int own[8];
    size_t i = kiln_global_id(0);
    for (int k = 0; k < 8; k++)
        own[k] = out[i] * k;
    out[i] = own[out[i]];
}

// CHECK-DAG: "two_tiles"{{.*}}"host-private: barriers 1, shared 384,
// CHECK-DAG: "along_y"{{.*}}, along y,
// CHECK-DAG: "own_array"{{.*}}, temporary 32,
