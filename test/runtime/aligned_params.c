/* Packed arguments are a C struct, though a GPU has over-aligned parameters elsewhere. */
// REQUIRES: cuda
// RUN: gcc %includes %s %link-runtime -o %t
// RUN: %on-cuda IMAGE=%S/Inputs/aligned.ptx %t
// RUN: %on-cuda IMAGE=%S/Inputs/aligned.ptx KILN_SIM_ARCH=75 %t
// RUN: %on-cuda IMAGE=%S/Inputs/aligned.ptx KILN_SIM_ARCH=100 %t
// RUN: %on-cuda IMAGE=%S/Inputs/aligned.ptx KILN_SIM_DRIVER=11080 %t
//
// The places in the constant bank, which the simulator copies:
// RUN: ptxas -arch=sm_90 %S/Inputs/aligned.ptx -o %t.cubin
// RUN: nvdisasm %t.cubin | FileCheck %s
// CHECK-DAG: c[0x0][0x278]
// CHECK-DAG: c[0x0][0x280]
// CHECK-DAG: c[0x0][0x210]
// CHECK-DAG: c[0x0][0x220]
// CHECK-DAG: c[0x0][0x240]
//
// A cubin does not tell the second kernel's alignment, so there its struct is refused.
// RUN: %on-cuda IMAGE=%t.cubin KILN_SIM_CUBIN_PTX=%S/Inputs/aligned.ptx %t
#include "Inputs/checks.h"

static kiln_kernel *kernel_named(const char *name) {
    return kiln_module_kernel(kiln_module_load_file(device, getenv("IMAGE")), name);
}

TEST(aligned_at_the_start) {
    long *out = ARRAY(long, 1);
    struct {
        _Alignas(64) long wide[8];
        long *out;
    } args = {{[7] = 42}, ON_DEVICE(out)};
    kiln_kernel *kernel = kernel_named("first");
    kiln_launch_packed(stream, LINE(1), kernel, &args, sizeof args);
    fetch_arrays(__FILE__, __LINE__);
    EXPECT_EQ(*out, 42);
    EXPECT(kiln_kernel_param(kernel, 1).offset == 64 &&
           kiln_kernel_get_info(kernel).args_size == sizeof args);
}

TEST(aligned_in_the_middle) {
    long *out = ARRAY(long, 1);
    struct {
        char small;
        _Alignas(32) long wide[4];
        long *out;
    } args = {2, {40}, ON_DEVICE(out)};
    kiln_kernel *kernel = kernel_named("middle");
    if (strstr(getenv("IMAGE"), ".cubin")) {
        EXPECT_STUCK(kiln_launch_packed(stream, LINE(1), kernel, &args, sizeof args), KILN_INVALID_ARGUMENT,
                     "96 were given");
        kiln_arg list[] = {{&args.small, 1}, {args.wide, sizeof args.wide}, {&args.out, sizeof args.out}};
        kiln_launch_args(stream, LINE(1), kernel, list, COUNT(list));
    } else {
        kiln_launch_packed(stream, LINE(1), kernel, &args, sizeof args);
    }
    fetch_arrays(__FILE__, __LINE__);
    EXPECT_EQ(*out, 42);
}
