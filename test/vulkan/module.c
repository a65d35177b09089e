// What a module declares, and what its kernels look like to a Vulkan host.
// REQUIRES: spirv-val
// DEFINE: %{flags} = -O2
// DEFINE: %{show} = %kilncc %{flags} --emit=vulkan %s -o %t.spv && spirv-val --target-env vulkan1.2 %t.spv && spirv-dis %t.spv
// RUN: %{show} | FileCheck %s --implicit-check-not=Float64 --implicit-check-not=Int8 --implicit-check-not=OpExtension --implicit-check-not=DescriptorSet --implicit-check-not=" Sin "
// REDEFINE: %{flags} = -O0 -g -DREQUIRED
// RUN: %{show} | FileCheck %s --check-prefix=REQUIRED --implicit-check-not="BuiltIn WorkgroupSize"
// REDEFINE: %{flags} = -O3 -ffast-math
// RUN: %{show} | FileCheck %s --check-prefix=FAST --implicit-check-not=OpFunctionCall
//
// RUN: %clang -O2 -S -emit-llvm -Xclang -disable-llvm-passes %s -o %t.ll
// RUN: %opt -passes='kiln<vulkan>' -S %t.ll | FileCheck %s --check-prefix=IR
// IR: target triple = "spirv1.5-unknown-vulkan1.2"
// IR: define {{.*}} @scale(
// IR: call i32 @kiln.vulkan.pushed(i32 0)
//
// RUN: echo 'int helper(void) { return 1; }' > %t.c && not %kilncc --emit=vulkan %t.c -o %t.none 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: error: {{.*}}kernel
#include <kiln/kernel.h>
#include <math.h>

// CHECK: Version: 1.5
// CHECK: OpMemoryModel PhysicalStorageBuffer64 Vulkan
// CHECK: OpEntryPoint GLCompute [[SCALE:%[0-9]+]] "scale"
// CHECK: OpEntryPoint GLCompute [[PICK:%[0-9]+]] "pick"
// CHECK: OpExecutionMode [[SCALE]] LocalSize 16 8 1
// CHECK: OpExecutionMode [[SCALE]] SignedZeroInfNanPreserve 32
// CHECK: OpExecutionMode [[SCALE]] RoundingModeRTE 32

// No shared or private memory, and the five words of a struct { float *; float *; float; }.
// CHECK: OpString "kiln.kernel [[#]] 0 0 0 0 1 2 3 4"
// FAST: OpFDiv %float
KILN_KERNEL KILN_WORK_GROUP_SIZE_HINT(16, 8, 1) void scale(float *y, const float *x, float a) {
    y[kiln_global_id(0)] = x[kiln_global_id(0)] / a;
}

struct table {
    int at[40];
};

// It has 256 bytes of shared memory, and is indirect.
// CHECK: OpString "kiln.kernel [[#]] 256 0 1"
// CHECK: OpDecorate {{.*}} BuiltIn WorkgroupSize
// REQUIRED: OpEntryPoint GLCompute [[PICK:%[0-9]+]] "pick"
// REQUIRED: OpExecutionMode [[PICK]] LocalSize 8 4 2
#ifdef REQUIRED
KILN_REQD_WORK_GROUP_SIZE(8, 4, 2)
#endif
KILN_KERNEL void pick(int *out, struct table table) {
    KILN_SHARED int tile[64];
    size_t i = kiln_local_id(0);
    tile[i] = table.at[out[i]];
    kiln_barrier();
    out[i] = tile[63 - i];
}
