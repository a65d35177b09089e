// In OpenCL C, a division by zero and one that overflows give some value, and nothing else happens.
// REQUIRES: front-end
// RUN: %kilncc -w %s %S/Inputs/division.cl -o %t
// RUN: %on-each %t

// A constant divisor costs nothing, and C is left alone.
// RUN: echo 'kernel void f(global int *x) { const int d = 7; x[0] = x[1] / d + x[2] % 8; }' > %t.cl
// RUN: %kilncc --emit=llvm %t.cl -o - | FileCheck %s --implicit-check-not=select
// RUN: echo 'KILN_KERNEL void f(int *x) { x[0] /= x[1]; }' > %t.c
// RUN: %kilncc --emit=llvm -include kiln/kernel.h %t.c -o - | FileCheck %s --implicit-check-not=select
// CHECK: sdiv i32
#include "conformance/harness.h"

#include <kiln/builtins.h>

#define DIVISION_TEST(name, T, least)                                                     \
    void divide_##name(T *n, T *d);                                                       \
    TEST(name) {                                                                          \
        const T edges[] = {0, 1, (T) - 1, 2, 100, (T) - 7, least, (T)(least + 1)};        \
        enum { N = COUNT(edges) };                                                        \
        T *n = ARRAY(T, N * N), *d = ARRAY(T, N * N);                                     \
        for (int i = 0; i < N * N; i++)                                                   \
            n[i] = edges[i / N], d[i] = edges[i % N];                                     \
        LAUNCH(KILN_RANGE(.global = {N * N}), divide_##name, ON_DEVICE(n), ON_DEVICE(d)); \
        for (int i = 0; i < N * N; i++) {                                                 \
            T a = edges[i / N], b = edges[i % N];                                         \
            bool unspecified = b == 0 || (least && a == least && b == (T) - 1);           \
            EXPECT_EQ_AT(i, "the quotient", n[i], unspecified ? 77 : a / b);              \
            EXPECT_EQ_AT(i, "the remainder", d[i], unspecified ? 77 : a % b);             \
        }                                                                                 \
    }
DIVISION_TEST(char, int8_t, INT8_MIN)
DIVISION_TEST(short, int16_t, INT16_MIN)
DIVISION_TEST(int, int32_t, INT32_MIN)
DIVISION_TEST(uint, uint32_t, 0)
DIVISION_TEST(long, int64_t, INT64_MIN)
DIVISION_TEST(ulong, uint64_t, 0)

void constants(int *out, int n);
int quotient_or_zero(int n, int d);

TEST(constant_divisors) {
    static const int expected[] = {0, 100, 50, -100, 0, 8, 4, -8, 5, 5, 5, 5};
    int *out = ARRAY(int, COUNT(expected));
    LAUNCH(KILN_RANGE(.global = {1}), constants, ON_DEVICE(out), 8);
    EXPECT_EACH(i, COUNT(expected), out[i], expected[i]);
}

TEST(called_on_the_host) {
    EXPECT_EQ(quotient_or_zero(6, 0), 0);
    EXPECT_EQ(quotient_or_zero(6, -1), -6);
}
