// The form that each kind of access and branch takes. In an item loop, the wide step comes before the narrow one.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %kilncc --targets=host -O2 -shared -fPIC -save-temps -Rpass=kiln -Rpass-missed=kiln %s -o k.so 2> remarks
// RUN: FileCheck %s < k.host.ll
// RUN: FileCheck %s --check-prefix=REMARK --implicit-check-not=remark: < remarks
#include <kiln/kernel.h>
#include <math.h>

// CHECK-LABEL: define internal void @rows.baseline.0(
// CHECK-NOT: x float>
// CHECK-LABEL: define internal void @rows.avx2.0(
// CHECK-NOT: masked
// CHECK: load <32 x float>
// CHECK-NOT: masked
// CHECK: store <32 x float>
// CHECK-NOT: gather
// CHECK: call <8 x float> @llvm.masked.load
// CHECK-NOT: gather
// CHECK-LABEL: define internal void @rows.avx512.0(
// CHECK: load <64 x float>
// REMARK-DAG: shapes.c:[[@LINE+1]]:1: remark: kernel 'rows' is vectorised: 32 work-items at a time with AVX2, 64 with AVX-512
KILN_KERNEL void rows(float *out, const float *in, int width, int height) {
    int x = (int)kiln_global_id(0), y = (int)kiln_global_id(1);
    if (x < width && y < height)
        out[y * width + x] = in[y * width + x] * 2;
}

// The loop stays a scalar one, and what all items read is read once.
// CHECK-LABEL: define internal void @uniform_loop.avx2.0(
// CHECK: phi <32 x float>
// CHECK: load float,
// CHECK: call <32 x float> @llvm.fmuladd
// CHECK: icmp slt i32
// REMARK-DAG: remark: kernel 'uniform_loop' is vectorised: 32 work-items
KILN_KERNEL void uniform_loop(float *out, const float *coefficients, int count) {
    float x = out[kiln_global_id(0)], sum = 0;
    for (int k = 0; k < count; k++)
        sum = sum * x + coefficients[k];
    out[kiln_global_id(0)] = sum;
}

// CHECK-LABEL: define internal void @clamped.avx2.0(
// CHECK-NOT: gather.v32
// CHECK-COUNT-3: load <32 x float>
// CHECK-NOT: gather.v32
// CHECK: store <32 x float>
// REMARK-DAG: remark: kernel 'clamped' is vectorised
KILN_KERNEL void clamped(float *out, const float *in, int n) {
    int x = (int)kiln_global_id(0);
    out[x] = in[x > 0 ? x - 1 : 0] + in[x == n - 1 ? 0 : x + 1] + in[(unsigned)x + 2];
}

// CHECK-LABEL: define internal void @fields.avx2.0(
// CHECK-COUNT-3: load <32 x float>
// CHECK-NOT: load <32 x float>
// CHECK: store <96 x float>
// REMARK-DAG: remark: kernel 'fields' is vectorised
KILN_KERNEL void fields(float *restrict out, const float *restrict in) {
    int i = (int)kiln_global_id(0);
    out[3 * i] = in[3 * i + 1];
    out[3 * i + 1] = in[3 * i + 2] * 2;
    out[3 * i + 2] = in[3 * i] + 1;
}

// CHECK-LABEL: define internal void @butterfly.avx2.0(
// CHECK: load <32 x i32>
// CHECK: @llvm.x86.avx2.permd
// REMARK-DAG: remark: kernel 'butterfly' is vectorised
KILN_KERNEL void butterfly(int *out, const int *in, int distance) {
    int i = (int)kiln_global_id(0);
    out[i] = in[i ^ distance];
}

// CHECK-LABEL: define internal void @columns.avx2.0(
// CHECK-NOT: gather.v16
// CHECK-COUNT-16: load float,
// CHECK: store <16 x float> {{.*}} !nontemporal
// REMARK-DAG: remark: kernel 'columns' is vectorised
KILN_KERNEL void columns(float *out, const float *in, int n) {
    int x = (int)kiln_global_id(0), y = (int)kiln_global_id(1);
    out[y * n + x] = in[x * n + y];
}

// Four turns are read at once, and few rows are in flight.
// CHECK-LABEL: define internal void @row_sums.avx2.0(
// CHECK-COUNT-8: load <4 x float>
// REMARK-DAG: remark: kernel 'row_sums' is vectorised: 8 work-items
KILN_KERNEL void row_sums(float *out, const float *in, int n) {
    int row = (int)kiln_global_id(0);
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += in[row * n + k];
    out[row] = sum;
}

KILN_KERNEL void uneven_rows(float *out, const float *in, const int *starts, const int *columns) {
    size_t row = kiln_global_id(0);
    float sum = 0;
    // REMARK-DAG: shapes.c:[[@LINE+1]]:{{[0-9]+}}: remark: kernel 'uneven_rows' is not vectorised: scalar code is faster
    for (int k = starts[row]; k < starts[row + 1]; k++)
        sum += in[columns[k]];
    out[row] = sum;
}

// CHECK-LABEL: define internal void @along_y.avx2.0(
// CHECK: load <32 x float>
// REMARK-DAG: remark: kernel 'along_y' is vectorised along y
KILN_KERNEL void along_y(float *data, size_t n) {
    data[kiln_global_id(0) * n + kiln_global_id(1)] *= 2;
}

// Each turn is an item loop of its own.
// CHECK-LABEL: define internal void @grid_stride.avx2.1(
// CHECK: load <16 x float>
// REMARK-DAG: remark: kernel 'grid_stride' is vectorised
KILN_KERNEL void grid_stride(float *data, int n) {
    for (int i = kiln_global_id(0); i < n; i += kiln_global_size(0))
        data[i] *= 2;
}

// The steps share one item loop. The second runs for one vector, and the last for one item.
// CHECK-LABEL: define internal void @tree.avx2.0(
// CHECK: fadd <8 x float>
// CHECK-NOT: br
// CHECK: fadd float
// CHECK-NOT: br
// CHECK: ret void
// REMARK-DAG: remark: kernel 'tree' is vectorised
KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(64, 1, 1) void tree(float *out, const float *in) {
    float *tile = kiln_dynamic_shared();
    size_t t = kiln_local_id(0);
    tile[t] = in[kiln_global_id(0)];
    kiln_barrier();
    if (t < 8)
        tile[t] += tile[t + 8];
    kiln_barrier();
    if (t == 0)
        out[kiln_group_id(0)] = tile[0] + tile[7];
}

// Groups of another size than the guess run as steps. The unrolled group touches no shared memory.
// CHECK-LABEL: define internal void @tiles.avx2.0(
// CHECK: @llvm.prefetch
// RUN: FileCheck %s --check-prefix=UNROLLED < k.host.ll
// UNROLLED-LABEL: define internal void @tiles.avx512.groups(
// UNROLLED-COUNT-16: load <16 x float>
// UNROLLED-NOT: load <16 x float>
// UNROLLED-COUNT-16: store <16 x float>
// UNROLLED-NOT: store <16 x float>
// UNROLLED: ret void
// REMARK-DAG: remark: kernel 'tiles' keeps shared memory in registers with AVX2, for groups of 16 by 16 by 1
// REMARK-DAG: remark: kernel 'tiles' keeps shared memory in registers with AVX-512
// REMARK-DAG: remark: kernel 'tiles' is vectorised
KILN_KERNEL void tiles(float *data, size_t n) {
    KILN_SHARED float tile[16][16];
    size_t x = kiln_local_id(0), y = kiln_local_id(1), i = kiln_global_id(1) * n + kiln_global_id(0);
    tile[y][x] = data[i];
    kiln_barrier();
    data[i] = tile[x][y];
}

// Only the sum is kept for each item, the new in the place of the old: the counter is uniform, and the index is computed again.
// CHECK-LABEL: define internal void @kept.avx2.0(
// REMARK-DAG: remark: kernel 'kept' is vectorised
KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(64, 1, 1) void kept(float *out, int turns) {
    float *tile = kiln_dynamic_shared();
    size_t i = kiln_local_id(0);
    float sum = 0;
    for (int turn = 0; turn < turns; turn++) {
        tile[i] = sum + (float)turn;
        kiln_barrier();
        sum += tile[63 - i];
        kiln_barrier();
    }
    out[i] = sum;
}
// RUN: FileCheck %s --check-prefix=STATE < k.host.ll
// STATE: @kiln_host_table = {{.*}} ptr @kept.avx512, i64 {{[0-9]+}}, i64 4 }

// The common functions are inline, but for odd arguments. The others are weak, as an older libmvec lacks them.
// CHECK-LABEL: define internal void @math.avx2.0(
// CHECK-DAG: call <8 x float> @llvm.fma.v8f32
// CHECK-DAG: call void @kiln_host_redo_sinf
// CHECK-DAG: call <8 x float> @_ZGVdN8v_tanf
// CHECK-LABEL: define internal void @math.avx512.0(
// CHECK-DAG: call <16 x float> @llvm.fma.v16f32
// CHECK-DAG: call <16 x float> @_ZGVeN16v_tanf
// RUN: FileCheck %s --check-prefix=WEAK < k.host.ll
// WEAK: declare extern_weak <8 x float> @_ZGVdN8v_tanf(
// REMARK-DAG: remark: kernel 'math' is vectorised
KILN_KERNEL void math(float *data, const int *indices) {
    size_t i = kiln_global_id(0);
    // REMARK-DAG: shapes.c:[[@LINE+1]]:{{[0-9]+}}: remark: this load is a gather
    float x = data[indices[i]];
    // REMARK-DAG: shapes.c:[[@LINE+1]]:{{[0-9]+}}: remark: the call to 'tgammaf' runs lane by lane
    data[i] = sinf(x) + tanf(x) + tgammaf(x);
}

// CHECK-LABEL: define internal void @histogram.avx2.0(
// CHECK-NOT: atomicrmw
// CHECK-LABEL: define internal void @histogram.avx2(
// REMARK-DAG: remark: kernel 'histogram' is vectorised
KILN_KERNEL void histogram(const unsigned char *in) {
    int *bins = kiln_dynamic_shared();
    // REMARK-DAG: shapes.c:[[@LINE+1]]:{{[0-9]+}}: remark: an atomic or volatile access runs lane by lane
    __atomic_fetch_add(&bins[in[kiln_global_id(0)]], 1, __ATOMIC_RELAXED);
}

KILN_KERNEL void waits(int *lock) {
    // REMARK-DAG: shapes.c:[[@LINE+1]]:{{[0-9]+}}: remark: kernel 'waits' is not vectorised: this loop may wait for another work-item
    while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE))
        continue;
    __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
}

// REMARK-DAG: shapes.c:[[@LINE+1]]:1: remark: kernel 'column' is not vectorised: its groups are too narrow along x
KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(1, 1, 64) void column(int *out) {
    out[kiln_local_id(2)] = (int)kiln_group_id(0);
}

// Past a limit the calls stay, and share one body.
// RUN: FileCheck %s --check-prefix=MANY < k.host.ll
// MANY-DAG: call <16 x float> @kiln.expf.avx512.16(
// MANY-DAG: define internal <16 x float> @kiln.expf.avx512.16(
// REMARK-DAG: remark: kernel 'much_math' is vectorised
KILN_KERNEL void much_math(float *data) {
    float x = data[kiln_global_id(0)];
#pragma clang loop unroll(full)
    for (int k = 0; k < 60; k++)
        x = expf(-x);
    data[kiln_global_id(0)] = x;
}
