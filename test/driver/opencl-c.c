// A C program launches the kernels of a .cl file that is linked with it.
// RUN: %kilncc -std=c11 -Wall -Werror -Wno-psabi -cl-std=CL1.2 %s %S/Inputs/kernels.cl -o %t
// RUN: %on-each-platform %t
#include "conformance/harness.h"
#include <kiln/builtins.h>

typedef struct {
    float x, y, z;
} point;

typedef struct {
    int index;
    float weight;
    double more;
} mixed;

typedef struct {
    long values[5];
} large;

void filter(int *out, const int *in, const int *extra, int n);
void reverse(int *data);
void sum_groups(long *sums, size_t small_bytes, size_t large_bytes, int base);
void count(int *counts, unsigned long *total, float *last);
void restride(int2 *out, const int2 *in, int2 *plain);
void builtins(float *out, const float *in, float4 scale);
void by_value(double *out, point p, char c, uchar4 bytes, mixed m, float2 pair, large l, int3 triple,
              float8 wide, mixed again, short s, mixed late, char3 tiny);

TEST(global_and_constant_pointers) {
    int *out = ARRAY(int, 65), *in = ARRAY(int, 67), *extra = ARRAY(int, 3);
    for (int i = 0; i < 67; i++)
        in[i] = i * i;
    extra[0] = 100, extra[1] = 0, extra[2] = -1;
    LAUNCH(KILN_RANGE(.global = {65}), filter, ON_DEVICE(out), ON_DEVICE(in), ON_DEVICE(extra), 65);
    EXPECT_EACH(i, 65, out[i], 101 * in[i] + 2 * in[i + 1] + 3 * in[i + 2] + 1);
}

TEST(attributes_and_local_arrays) {
    int *data = ARRAY(int, 48);
    for (int i = 0; i < 48; i++)
        data[i] = i;
    LAUNCH(KILN_RANGE(.global = {48}), reverse, ON_DEVICE(data));
    EXPECT_EACH(i, 48, data[i], i ^ 15);
    kiln_kernel_info info = kiln_kernel_get_info(kiln_kernel_of(device, reverse));
    EXPECT_EQ(info.required_size[0], 16);
    EXPECT(strcmp(info.vec_type_hint, "int4") == 0);
}

TEST(local_arguments) {
    long *sums = ARRAY(long, 3);
    LAUNCH(KILN_RANGE(.global = {75}, .local = {25}), sum_groups, ON_DEVICE(sums), 25, 25 * sizeof(long), 7);
    EXPECT_EACH(group, 3, sums[group], 10101 * 300 + 25 * (7 + 250000 * group));
}

TEST(atomics) {
    int *counts = memset(ARRAY(int, 6), 0, 6 * sizeof(int));
    unsigned long *total = ARRAY(unsigned long, 1);
    float *last = ARRAY(float, 2);
    *total = 1, *last = -1;
    LAUNCH(KILN_RANGE(.global = {30}, .local = {10}), count, ON_DEVICE(counts), ON_DEVICE(total),
           ON_DEVICE(last));
    const int expected[] = {30, -30, -24, 0xfffff, 90, 9 + 19 + 29};
    EXPECT_EACH(i, 6, counts[i], expected[i]);
    EXPECT_EQ(*total, (30UL << 32) + 1);
    EXPECT(last[0] == 2.5f && last[1] == -1);
}

TEST(group_copies) {
    int2 *out = ARRAY(int2, 41), *in = RANDOM_ARRAY(int2, 63), *plain = ARRAY(int2, 21);
    int2 untouched = out[1];
    LAUNCH(KILN_RANGE(.global = {4, 2}, .local = {4, 2}), restride, ON_DEVICE(out), ON_DEVICE(in),
           ON_DEVICE(plain));
    EXPECT_EACH(i, 41, out[i].y, i % 2 ? untouched.y : in[i / 2 * 3].y);
    EXPECT_EACH(i, 21, plain[i].x, in[3 * i].x);
}

TEST(builtin_functions) {
    float *out = ARRAY(float, 7), *in = ARRAY(float, 4);
    in[0] = 1.25f, in[1] = 2, in[2] = -3, in[3] = 4;
    LAUNCH(KILN_RANGE(.global = {1}), builtins, ON_DEVICE(out), ON_DEVICE(in), ((float4){2, 3, 4, 5}));
    const float expected[] = {10, 0, 6, 2.5f, 62.5f, 10.25f, 255 + 17};
    EXPECT_EACH(i, 7, out[i], expected[i]);
}

TEST(structs_and_vectors_by_value) {
    double *out = ARRAY(double, 18);
    LAUNCH(KILN_RANGE(.global = {1}), by_value, ON_DEVICE(out), (point){1, 2, 3}, 4, (uchar4){5, 0, 0, 6},
           (mixed){7, 8, 9}, (float2){0, 10}, (large){{0, 0, 0, 0, 11}}, (int3){0, 0, 12},
           (float8){0, 0, 0, 0, 0, 0, 0, 13}, (mixed){0, 0, 14}, 15, (mixed){16, 0, 17}, (char3){0, 0, 18});
    EXPECT_EACH(i, 18, out[i], i + 1);
}
