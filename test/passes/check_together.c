// No kind of refusal hides another.
// REQUIRES: front-end
// DEFINE: %{refuses} = 2>&1 | FileCheck %s
// RUN: not %kilncc %s -o %t %{refuses}
// RUN: not %kilncc -O2 -g %s -o %t %{refuses}
// RUN: not %kilncc --emit=ptx %s -o %t %{refuses}
// RUN: not %clang -fplugin=%front-end -fpass-plugin=%plugin -Rpass=kiln %s -o %t %{refuses}
// RUN: %clang -fplugin=%front-end -S -emit-llvm %s -o %t.ll
// RUN: not %opt -passes='kiln<spirv>' -disable-output %t.ll %{refuses}
#include <kiln/kernel.h>
#include <stdio.h>

// CHECK: error: kernel 'faulty' must return void
// CHECK: error: kernel 'faulty' cannot be variadic
// CHECK: error: kernel 'faulty' uses 65540 bytes of shared memory
static int helper(int n) {
    // CHECK: check_together.c:[[@LINE+3]]:1: error: the shared variable 'ticket' cannot have an initialiser
    // CHECK: note: 'helper' is called from kernel 'faulty'
    // CHECK: note: assign to it in the kernel
    KILN_SHARED int ticket = 0;
    KILN_SHARED int tile[128][128];
    tile[n][n] = ticket++;
    // CHECK: error: 'fopen' has no device definition
    n += fopen("log", "w") != NULL;
    // CHECK: error: long double is not available
    n += (int)(n * 0.1L);
    // CHECK: error: the host's asm cannot run
    __asm__ volatile("pause");
    return tile[1][n];
}

KILN_KERNEL int faulty(int n, ...) {
    return helper(n);
}

int main(void) {
    return 0;
}
