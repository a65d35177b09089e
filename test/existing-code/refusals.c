// What only a pointer leads to builds. What direct calls lead to is refused, although a pointer may lead there too.
// REQUIRES: ptxas
// RUN: %kilncc --emit=ptx %s -o %t
// RUN: not %kilncc --emit=ptx -DWRONG %s -o %t 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: not %kilncc --emit=ptx -DCOMPARE %s -o %t 2>&1 | FileCheck %s --check-prefix=COMPARE
#include <kiln/kernel.h>
#include <stdio.h>

typedef int unary(int);

static int removes(int x) {
    // CHECK: [[@LINE+1]]:{{[0-9]+}}: error: 'remove' has no device definition
    return x ? remove("file") : 1;
}

static int reads(int x) {
    __asm__ volatile("pause");
    return x + getc(stdin);
}

static int apply(unary *f, int x) {
    return f(x);
}

KILN_KERNEL void through_pointers(int *out) {
    static unary *const table[] = {removes, reads};
    *out = table[*out & 1](*out) + apply(reads, *out);
}

#ifdef WRONG
KILN_KERNEL void directly(int *out) {
    // CHECK: [[@LINE+1]]:{{[0-9]+}}: error: this call does not match the definition of 'apply'
    *out = removes(*out) + ((int (*)(double))apply)(1);
}

__attribute__((target("cx16"))) KILN_KERNEL void wide(__int128 *pair) {
    // CHECK: [[@LINE+1]]:{{[0-9]+}}: error: a kernel has no atomic operations on more than 8 bytes
    __sync_val_compare_and_swap(pair, 0, 1);
}
#endif

#ifdef COMPARE
KILN_KERNEL void compares(int *out, unary *f) {
    // COMPARE: [[@LINE+1]]:{{[0-9]+}}: error: a pointer from the host cannot be compared with the function 'reads'
    *out = f == reads;
}
#endif
