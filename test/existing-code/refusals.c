// A function's address on the host means nothing on a device, so a kernel cannot take one from the host.
// REQUIRES: ptxas
// RUN: not %kilncc --emit=ptx %s -o %t 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: not %kilncc --emit=ptx -DCOMPARE %s -o %t 2>&1 | FileCheck %s --check-prefix=COMPARE
#include <kiln/kernel.h>

typedef int unary(int);

static int twice(int x) {
    return 2 * x;
}

#ifdef COMPARE
KILN_KERNEL void compares(int *out, unary *f) {
    // COMPARE: [[@LINE+1]]:{{[0-9]+}}: error: a pointer from the host cannot be compared with the function 'twice'
    *out = f == twice;
}
#endif

KILN_KERNEL void from_argument(int *out, unary *f) {
    unary *chosen = f ? f : twice;
    // CHECK: [[@LINE+1]]:{{[0-9]+}}: error: a kernel cannot call through a function pointer whose targets are unknown
    *out = chosen(1);
}

struct options {
    long scale, offset;
    unary *f;
};

KILN_KERNEL void from_struct(int *out, struct options options) {
    // CHECK: [[@LINE+1]]:{{[0-9]+}}: error: a kernel cannot call through a function pointer whose targets are unknown
    *out = options.f(1);
}

KILN_KERNEL void from_memory(int *out, const struct options *options) {
    // CHECK: [[@LINE+1]]:{{[0-9]+}}: error: a kernel cannot call through a function pointer whose targets are unknown
    *out = options->f(1);
}

static int again(int x);
static unary *const steps[] = {twice, again};

static int again(int x) {
    // CHECK: [[@LINE+1]]:{{[0-9]+}}: error: the call of 'again' is recursive
    return steps[x & 1](x / 2) + 1;
}

KILN_KERNEL void recurses(int *out) {
    *out = again(*out);
}
