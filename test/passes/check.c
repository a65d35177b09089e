// Every fault is reported in one run, with its line and the calls that lead to it, and leaves no output.
// RUN: rm -f %t.out
// RUN: not %kilncc %s -o %t.out 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: not %kilncc -O2 -g --targets=host %s -o %t.out 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: not %kilncc --emit=spirv %s -o %t.out 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: test ! -e %t.out
#include <kiln/kernel.h>
#include <stdio.h>
#include <stdlib.h>

// CHECK: check.c:[[@LINE+2]]:{{[0-9]+}}: error: kernel 'total' must return void
// CHECK-NEXT: | KILN_KERNEL int total(void) {
KILN_KERNEL int total(void) {
    return 0;
}

// CHECK: check.c:[[@LINE+1]]:{{[0-9]+}}: error: kernel 'many' cannot be variadic
KILN_KERNEL void many(int count, ...) {
    (void)count;
}

static void *open_log(void) {
    // CHECK: check.c:[[@LINE+3]]:12: error: 'fopen' has no device definition
    // CHECK-NEXT: |     return fopen("log", "w");
    // CHECK-NEXT: |            ^
    return fopen("log", "w");
}

static void *prepare(void) {
    // CHECK: check.c:[[@LINE+1]]:12: note: 'open_log' is called from 'prepare'
    return open_log();
}

KILN_KERNEL void files(void **out) {
    // CHECK: check.c:[[@LINE+2]]:14: note: 'prepare' is called from kernel 'files'
    // CHECK: note: define it in a file that kilncc compiles
    out[0] = prepare();
}

KILN_KERNEL void assorted(int *out, int n) {
    // CHECK: check.c:[[@LINE+1]]:{{[0-9]+}}: error: long double is not available in a kernel
    out[2] = (int)(n * 0.1L);
    // CHECK: check.c:[[@LINE+1]]:{{[0-9]+}}: error: the host's asm cannot run in a kernel
    __asm__ volatile("pause");
}

KILN_CONSTANT int fixed[4] = {1, 2, 3, 4};

// CHECK: check.c:[[@LINE+2]]:{{[0-9]+}}: error: kernel 'greedy' requires groups of 64 x 64 x 1 work-items
// CHECK: check.c:[[@LINE+1]]:{{[0-9]+}}: error: kernel 'greedy' uses 65536 bytes of shared memory, over the limit of 49152
KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(64, 64, 1) void greedy(float *out) {
    KILN_SHARED float tile[128][128];
    tile[0][kiln_local_id(0)] = 1;
    // CHECK: check.c:[[@LINE+1]]:{{[0-9]+}}: error: a kernel cannot write to 'fixed', which is in constant memory
    fixed[kiln_local_id(0)] = 1;
    *out = tile[0][1];
}

int defined_elsewhere(void);

KILN_KERNEL void incomplete(int *out) {
    // CHECK: check.c:[[@LINE+1]]:{{[0-9]+}}: error: 'defined_elsewhere' has no device definition
    *out = defined_elsewhere();
}

struct huge {
    char bytes[5000];
};
// CHECK: check.c:[[@LINE+1]]:{{[0-9]+}}: error: the parameters of kernel 'wide' take 5000 bytes, over the limit of 4096
KILN_KERNEL void wide(struct huge h) {
    (void)h;
}

int main(void) {
    return 0;
}
