// A shared variable has no value, and no one address, before its group starts.
// RUN: not %kilncc -c -DVALUE %s -o %t.o 2>&1 | FileCheck %s --check-prefix=VALUE --implicit-check-not=note:
// RUN: not %kilncc --emit=ptx %s -o %t.ptx 2>&1 | FileCheck %s --check-prefix=ADDRESS
#include <kiln/kernel.h>

KILN_SHARED int tile[sizeof(int) == 4 ? 8 : 4];
KILN_GLOBAL int *start = tile;

KILN_KERNEL void count(int *out) {
#ifdef VALUE
    // VALUE: check_shared.c:[[@LINE+2]]:{{[0-9]+}}: error:
    // VALUE: check_shared.c:[[@LINE+1]]:5: note: a shared variable cannot have an initialiser; assign to it
    KILN_SHARED int bins[4] = {0};
#endif
    // ADDRESS: check_shared.c:[[@LINE+1]]:{{[0-9]+}}: error: 'start' is one for all groups, so it cannot point to
    *out = *start;
}
