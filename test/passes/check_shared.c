// A shared variable has no value, and no one address, before its group starts.
// REQUIRES: front-end
// DEFINE: %{refuses} = 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: not %kilncc -c %s -o %t.o %{refuses} --check-prefixes=CHECK,TOTAL
// RUN: not %kilncc -O2 -g -c %s -o %t.o %{refuses} --check-prefixes=CHECK,TOTAL
// RUN: not %kilncc -O2 -shared -fPIC %s -o %t.so %{refuses}
// RUN: not %kilncc -O0 -g --targets=host -shared -fPIC %s -o %t.so %{refuses}
// RUN: not %kilncc --emit=spirv %s -o %t.spv %{refuses}
// RUN: not %clang -fplugin=%front-end -fpass-plugin=%plugin -c %s -o %t.o %{refuses} --check-prefixes=CHECK,TOTAL
// RUN: %clang -fplugin=%front-end -S -emit-llvm %s -o %t.ll
// RUN: not %opt -passes='kiln<ptx>' -disable-output %t.ll %{refuses} --check-prefixes=CHECK,TOTAL
//
// Where the source is preprocessed without the front end, clang refuses them itself.
// RUN: not %clang -fpass-plugin=%plugin -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=CLANG
// RUN: %kilncc -E %s -o %t.i && not %kilncc -c %t.i -o %t.o 2>&1 | FileCheck %s --check-prefix=CLANG
// CLANG-COUNT-5: cannot have an initializer
//
// RUN: not %kilncc -DADDRESS --emit=ptx %s -o %t.ptx 2>&1 | FileCheck %s --check-prefix=ADDRESS
#include <kiln/kernel.h>

KILN_SHARED int tile[sizeof(int) == 4 ? 8 : 4];

#ifdef ADDRESS
KILN_GLOBAL int *start = tile;

KILN_KERNEL void point(int *out) {
    // ADDRESS: check_shared.c:[[@LINE+1]]:{{[0-9]+}}: error: 'start' is one for all groups, so it cannot point to
    *out = *start;
}
#else
// CHECK: check_shared.c:[[@LINE+2]]:1: error: the shared variable 'total' cannot have an initialiser
// CHECK-NEXT: | KILN_SHARED int total = 0;
KILN_SHARED int total = 0;
KILN_SHARED int unused = 1;

static int read_total(void) {
    // CHECK: note: 'total' is used here
    // CHECK: note: 'read_total' is called from kernel 'count'
    // CHECK: note: assign to it in the kernel, then call kiln_barrier()
    return total;
}

#define ZEROED(name) KILN_SHARED float name[2] = {0}

KILN_KERNEL void count(int *out) {
    out[0] = read_total();
    // CHECK: check_shared.c:[[@LINE+1]]:1: error: the shared variable 'bins' cannot
    KILN_SHARED int before, bins[4] = {0}, after;
    out[1] = before + bins[*out]++ + after + tile[0];
    // CHECK: check_shared.c:[[@LINE+1]]:1: error: the shared variable 'sums' cannot
    ZEROED(sums);
    out[2] = (int)sums[0];
    // CHECK: check_shared.c:[[@LINE+1]]:1: error: the shared variable 'limit' cannot
    KILN_SHARED const int limit = 5;
    out[3] = limit;
    out[4] = __extension__({
        KILN_SHARED int inner;
        inner++;
    });
}
#endif
// TOTAL: error: device code has 4 errors
