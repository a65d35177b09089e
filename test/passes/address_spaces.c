// RUN: %kilncc --emit=llvm %s -o %t.ll
// RUN: %opt -passes='kiln-address-spaces<spirv>' -S %t.ll | FileCheck %s
// RUN: %kilncc --emit=ptx -DORDINARY %s -o - | FileCheck %s --check-prefix=PTX
// PTX-NOT: {{[[:space:]](ld|st)\.(volatile\.)?(v[24]\.)?[busf][0-9]+}}
#include <kiln/kernel.h>

// CHECK-DAG: @tile = internal addrspace(3) global
// CHECK-DAG: @weights = internal addrspace(2) constant
// CHECK-DAG: @fallback = internal addrspace(1) constant
// CHECK-DAG: @names = internal addrspace(1) constant [2 x ptr addrspace(1)]
KILN_SHARED float tile[64], other[64];
KILN_CONSTANT const float weights[4] = {1, 2, 3, 4};
KILN_CONSTANT const float fallback[4] = {5, 6, 7, 8};
static const char *const names[] = {"left", &"right"[1]}, *const *const all_names[] = {names, names + 1};

struct view {
    float *data;
    long len;
    long stride;
};

static float *at(float *base, size_t i) {
    return base + i;
}

// CHECK-LABEL: @through_helpers(ptr addrspace(1)
// CHECK-NOT: %tagged
// CHECK: load float, ptr addrspace(2)
// CHECK: store float %{{.*}}, ptr addrspace(3)
// CHECK: store float %{{.*}}, ptr addrspace(1)
KILN_KERNEL void through_helpers(float *out) {
    size_t i = kiln_local_id(0);
    *at(tile, i) = weights[i % 4];
    kiln_barrier();
    *at(out, i) = tile[63 - i];
}

// CHECK-LABEL: @swapped(
// CHECK-NOT: %tagged
// CHECK: phi ptr addrspace(3)
// CHECK-NOT: %tagged
KILN_KERNEL void swapped(float *out, int steps) {
    float *from = tile, *to = other;
    for (int s = 0; s < steps; s++) {
        to[kiln_local_id(0)] = from[63 - kiln_local_id(0)] + 1;
        kiln_barrier();
        float *was = from;
        from = to, to = was;
    }
    out[kiln_local_id(0)] = from[0];
}

// CHECK-LABEL: @loaded(
// CHECK-NOT: %tagged
// CHECK: load ptr addrspace(1), ptr addrspace(1)
// CHECK-NOT: %tagged
// CHECK: load ptr addrspace(1), ptr %v
// CHECK-NOT: %tagged
KILN_KERNEL void loaded(struct view v, float **rows, int k) {
    v.data[k] = rows[k][1] + all_names[k][0][k];
}

// CHECK-LABEL: @maybe_null(
// CHECK-NOT: %tagged
KILN_KERNEL void maybe_null(float *out, const float *in, int n) {
    const float *best = NULL;
    for (int i = 0; i < n; i++)
        best = in[i] > 0 ? in + i : best;
    *out = best ? *best : fallback[n % 4];
}

// CHECK-LABEL: @difference(
// CHECK-NOT: %tagged
KILN_KERNEL void difference(long **out) {
    const float *p = tile;
    while (*p > 0)
        p++;
    **out = p - tile;
}

// A table that meets another pointer is global, so the choice stays in one space.
// CHECK-LABEL: @table_or_data(
// CHECK-NOT: %tagged
// CHECK: ret void
KILN_KERNEL void table_or_data(float *out, const float *in) {
    *out = (in ? in : fallback)[kiln_local_id(0)];
}

#ifndef ORDINARY
// CHECK-LABEL: @two_spaces(
// CHECK: select i1 %{{.*}}, ptr addrspace(1) %tagged, ptr addrspace(1) %out
// CHECK: lshr i64 %{{.*}}, 56
// CHECK: store float 1.0{{.*}}, ptr addrspace(3)
// CHECK: store float 1.0{{.*}}, ptr addrspace(1)
KILN_KERNEL void two_spaces(float *out, int which) {
    (which ? out : tile)[kiln_local_id(0)] = 1;
    kiln_barrier();
    out[0] = tile[1];
}

// Address 0 is valid in shared memory, so the pointer needs a tag.
// CHECK-LABEL: @shared_or_null(
// CHECK: select i1 %{{.*}}, ptr addrspace(1) null, ptr addrspace(1) %tagged
KILN_KERNEL void shared_or_null(float **out, int which) {
    *out = which ? tile : NULL;
}
#endif
