// Locals that fit one by one are refused when together they pass CUDA's limit.
// RUN: not %kilncc -O2 --emit=ptx %s -o %t.ptx 2>&1 | FileCheck %s --implicit-check-not=error:
#include <kiln/kernel.h>

#define FILL(array, count)      \
    int array[count];           \
    for (int i = 0; i < n; i++) \
    array[out[i]] = i

// CHECK: check_frames.c:[[@LINE+1]]:{{[0-9]+}}: error: kernel 'two_arrays' needs 800000 bytes for local variables, over CUDA's limit of 524288
KILN_KERNEL void two_arrays(int *out, int n) {
    FILL(first, 100000);
    FILL(second, 100000);
    *out = first[n] + second[n];
}

#define TEN(x) x x x x x x x x x x

// It is too large to be inlined twice.
static int helper(int *out, int n) {
    FILL(own, 100000);
    TEN(TEN(TEN(n = own[n] * 3 + (n >> 1);)))
    return n;
}

// CHECK: check_frames.c:[[@LINE+2]]:{{[0-9]+}}: error: kernel 'through_a_call' needs 600000 bytes
// CHECK: note: 400000 of them are in 'helper'
KILN_KERNEL void through_a_call(int *out, int n) {
    FILL(own, 50000);
    *out = own[helper(out, n)];
}

// One call's memory is free again for the next.
KILN_KERNEL void two_calls(int *out, int n) {
    *out = helper(out, helper(out, n));
}
