// Twenty levels of double calls would be a million copies, so large helpers stay calls.
// RUN: %kilncc --emit=llvm %s -o - | FileCheck %s
// RUN: %kilncc --emit=llvm -DLEAF='kiln_local_id(0)' %s -o - | FileCheck %s
// RUN: not %kilncc --emit=llvm -DLEAF='(kiln_barrier(), 3)' %s -o - 2>&1 | FileCheck %s --check-prefix=LIMIT
// CHECK: define {{.*}} @deep(
// CHECK: define internal {{.*}} @level
// LIMIT: error: kernel 'deep' has more than 2000000 instructions once its helpers are inlined
#include <kiln/kernel.h>

#ifndef LEAF
#define LEAF 3
#endif
#define LEVEL(name, below)              \
    static unsigned name(unsigned x) {  \
        return below(x) * below(x ^ 1); \
    }
#define FOUR(name, below) \
    LEVEL(name##a, below) LEVEL(name##b, name##a) LEVEL(name##c, name##b) LEVEL(name, name##c)

static unsigned level0(unsigned x) {
    return x * x + LEAF;
}
FOUR(level4, level0)
FOUR(level8, level4)
FOUR(level12, level8)
FOUR(level16, level12)
FOUR(level20, level16)

KILN_KERNEL void deep(unsigned *x) {
    *x = level20(*x);
}
