// What OpenCL cannot do is an error with a place, and leaves no output.
// REQUIRES: spirv-val
// RUN: rm -f %t && not %kilncc -w -mcx16 --emit=spirv %s -o %t 2>&1 | FileCheck %s && not test -e %t
#include <kiln/kernel.h>

KILN_KERNEL void wide_atomic(__int128 *counter) {
    // CHECK: refusals.c:[[@LINE+1]]:{{[0-9]+}}: error: a kernel has no atomic operations on more than 8 bytes
    __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}
