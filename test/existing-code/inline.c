// At -O0 clang leaves out the body of a function that is inline but not static. Kernels need it all the same.
// REQUIRES: front-end
// RUN: %kilncc -O0 -c %S/Inputs/inline.c -o %t.o && %kilncc -O0 %s %t.o -o %t
// RUN: %on-each-platform %t
//
// An external definition stays strong, and the others yield to it.
// RUN: llvm-nm %t.o | FileCheck %s
// CHECK: T negate
// CHECK-NOT: own_id
// CHECK: W triple
#include "Inputs/inline.h"
#include "conformance/harness.h"

KILN_KERNEL void use_inline(int *out) {
    out[own_id()] = negate(triple(own_id()));
}

TEST(in_a_kernel_and_on_the_host) {
    int *out = ARRAY(int, 9);
    LAUNCH(KILN_RANGE(.global = {9}), use_inline, ON_DEVICE(out));
    EXPECT_EACH(i, 9, out[i], -3 * i);
    EXPECT(triple(2) == 6 && address_elsewhere() == triple);
}
