// Device variables, also of another file, and inline PTX.
// RUN: %kilncc -O2 %s %S/Inputs/other_variables.c -o %t
// RUN: %on-each-platform %t
// RUN: %if ptxas %{ %kilncc -O2 --emit=ptx %s %S/Inputs/other_variables.c -o - | FileCheck %s %}
// CHECK-DAG: .visible .const {{.*}} weights[16]
// CHECK-DAG: .visible .global {{.*}} total
#include "conformance/harness.h"

KILN_CONSTANT float weights[4] = {1, 2, 3, 4};
KILN_CONSTANT const int fixed = 3;
KILN_GLOBAL long total = 100;
static KILN_GLOBAL int hidden = 1;
static KILN_GLOBAL struct {
    char tag;
    int *target;
} unused_by_kernels;

extern int elsewhere;
int *other_hidden(void);

KILN_KERNEL void weigh(float *out) {
    size_t i = kiln_global_id(0);
    out[i] = weights[i % 4] * (float)fixed;
    kiln_atomic_add(&total, (long)i);
}

TEST(start_with_their_initialisers_and_keep_what_is_written) {
    float *out = ARRAY(float, 8), copy[4];
    long sum;
    LAUNCH(KILN_RANGE(.global = {8}), weigh, ON_DEVICE(out));
    EXPECT_EACH(i, 8, out[i], 3 * (i % 4 + 1));

    kiln_variable_write(stream, &weights[1], (float[]){20, 30}, 2 * sizeof(float));
    kiln_launch(stream, KILN_RANGE(.global = {8}), weigh, ON_DEVICE(out));
    kiln_variable_read(stream, &sum, &total, sizeof sum);
    kiln_variable_read(stream, copy, weights, sizeof copy);
    kiln_variable_write(stream, &total, &(long){0}, sizeof total);
    LAUNCH(KILN_RANGE(.global = {8}), weigh, ON_DEVICE(out));
    const float expected[] = {1, 20, 30, 4};
    EXPECT_EACH(i, 4, copy[i], expected[i]);
    EXPECT_EACH(i, 8, out[i], 3 * expected[i % 4]);
    EXPECT_EQ(sum, 100 + 2 * 28);
}

KILN_KERNEL void read_all(int *out) {
    static KILN_GLOBAL int calls = 43;
    out[3] = ++calls;
    out[0] = hidden;
    out[1] = *other_hidden();
    out[2] = elsewhere++;
}

TEST(of_other_files) {
    int *out = ARRAY(int, 4), after;
    kiln_variable_write(stream, &hidden, &(int){11}, sizeof(int));
    kiln_variable_write(stream, other_hidden(), &(int){22}, sizeof(int));
    LAUNCH(KILN_RANGE(.global = {1}), read_all, ON_DEVICE(out));
    kiln_variable_read(stream, &after, &elsewhere, sizeof after);
    EXPECT_OK(kiln_stream_wait(stream));
    EXPECT(out[0] == 11 && out[1] == 22 && out[2] == 33 && out[3] == 44 && after == 34);
}

TEST(copies_from_device_memory) {
    char *tag = memset(ARRAY(char, 1), 'k', 1), back;
    kiln_variable_write(stream, &unused_by_kernels.tag, ON_DEVICE(tag), 1);
    kiln_variable_read(stream, &back, &unused_by_kernels, 1);
    EXPECT_OK(kiln_stream_wait(stream));
    EXPECT_EQ(back, 'k');
}

TEST(mistakes_stick_to_the_stream) {
    float values[5] = {0};
    kiln_variable_write(stream, &weights[2], values, 3 * sizeof(float));
    EXPECT_EQ(kiln_stream_wait(stream), KILN_OUT_OF_RANGE);
    EXPECT(strstr(kiln_last_error(), "12 bytes at offset 8 overrun the 16-byte device variable 'weights'"));
    kiln_variable_read(stream, values, &fixed, sizeof fixed);
    EXPECT_EQ(kiln_stream_wait(stream), KILN_INVALID_ARGUMENT);
    kiln_variable_read(stream, NULL, weights, sizeof weights);
    EXPECT_EQ(kiln_stream_wait(stream), KILN_INVALID_ARGUMENT);
}

/* It has a host copy too, which must assemble. */
double scaled_lane(float scale, long offset);
double scaled_lane(float scale, long offset) {
    if (kiln_target() != KILN_TARGET_CUDA)
        return scale * (float)(kiln_local_id(0) % 32) + (double)offset;
    float product;
    double wide;
    KILN_PTX("{ .reg .u32 lane; mov.u32 lane, %%laneid; cvt.rn.f32.u32 %0, lane; }", "=r"(product));
    KILN_PTX("mul.f32 %0, %0, %2; cvt.rn.f64.s64 %1, %3;", "+r"(product), "=r"(wide) : "r"(scale),
             "r"(offset));
    KILN_PTX("membar.cta;", : : "memory");
    return product + wide;
}

KILN_KERNEL void lanes(double *out, float scale) {
    out[kiln_global_id(0)] = scaled_lane(scale, 1L << 40);
}

TEST(inline_ptx) {
    double *out = ARRAY(double, 64);
    LAUNCH(KILN_RANGE(.global = {64}, .local = {64}), lanes, ON_DEVICE(out), 0.5f);
    EXPECT_EACH(i, 64, out[i], 0x1p40 + i % 32 * 0.5);
}
