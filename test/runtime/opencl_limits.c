/* OpenCL drivers that lack something, or that are strict about it. */
// REQUIRES: opencl, spirv-val
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir
// RUN: gcc %includes %opencl-headers -shared -fPIC %S/Inputs/strict_gpu.c -Wl,--no-as-needed %link-opencl -o gpu.so
// RUN: %kilncc -O2 --targets=opencl %s -o %t

// The kernels that can run are built at once, and the one with 64-bit atomics is tried by itself.
// RUN: %on-opencl KILN_OPENCL_LIBRARY=%t.dir/gpu.so %t
// RUN: spirv-val 1.spv && spirv-val 2.spv && not test -e 3.spv
// RUN: %on-opencl KILN_OPENCL_LIBRARY=%t.dir/gpu.so REFUSED_KERNEL=unlucky %t the_other_kernels_run
// RUN: %if rusticl %{ %on-rusticl RUSTICL_FEATURES= %t the_other_kernels_run no_double %}
#include "Inputs/checks.h"

KILN_KERNEL void idle(void) {}

KILN_KERNEL void unlucky(int *out) {
    *out = 13;
}

static const float float_table[] = {1.5F, 2.5F, 4};
static const double double_table[] = {0.1, 0.2, 0.3};

KILN_KERNEL void with_float(int *data) {
    KILN_SHARED int values[2];
    int i = kiln_local_id(0), own[3] = {7, 8, 9};
    own[data[i] % 3] = values[i] = float_table[data[i] % 3] * 2;
    kiln_barrier();
    data[i] = values[1 - i] + own[1];
}

KILN_KERNEL void with_double(int *data) {
    *data = double_table[*data % 3] * data[1];
}

KILN_KERNEL void with_long_atomics(long *sum) {
    kiln_atomic_add(sum, 1);
}

/* First, while nothing is allocated. */
TEST(a_launch_without_any_memory) {
    EXPECT_OK(kiln_launch(stream, LINE(1), idle));
}

TEST(no_double) {
    EXPECT_STUCK(kiln_launch(stream, LINE(1), with_double, zeros(stream, 2)), KILN_UNSUPPORTED,
                 "has no double, which kernel 'with_double' uses");
}

TEST(no_long_atomics) {
    EXPECT_STUCK(kiln_launch(stream, LINE(1), with_long_atomics, (long *)zeros(stream, 2)), KILN_UNSUPPORTED,
                 "has no 64-bit atomics, which kernel 'with_long_atomics' uses");
}

TEST(the_other_kernels_run) {
    int *data = memcpy(ARRAY(int, 2), (int[]){1, 2}, 2 * sizeof *data);
    LAUNCH(KILN_RANGE(.global = {2}, .local = {2}), with_float, ON_DEVICE(data));
    EXPECT_EQ(data[0], 8 + 5);
    EXPECT_EQ(data[1], 5 + 8);
    if (getenv("REFUSED_KERNEL"))
        EXPECT_STUCK(kiln_launch(stream, LINE(1), unlucky, ON_DEVICE(data)), KILN_COMPILE_ERROR,
                     "refused the SPIR-V");
}

static void set_to_42(void *value) {
    *(int *)value = 42;
}

TEST(a_pinned_source_is_read_in_its_turn) {
    int *pinned = memset(kiln_alloc_pinned(device, 2 * sizeof *pinned), 0, 2 * sizeof *pinned);
    int *data = zeros(stream, 3);
    close_gate(stream);
    kiln_stream_callback(stream, set_to_42, pinned);
    kiln_copy(stream, data, pinned, sizeof *pinned);
    kiln_copy(stream, pinned + 1, data, sizeof *pinned);
    kiln_copy_2d(stream, data + 1, sizeof *data, pinned, sizeof *data, 1, 2);
    open_gate();
    EXPECT_EACH(i, 3, read_int(stream, data + i), 42);
}
