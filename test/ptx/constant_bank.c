// The padding of over-aligned constants counts towards the 64 KB of constant memory.
// RUN: %kilncc -O2 --emit=ptx %s -o %t.ptx && FileCheck %s < %t.ptx
// RUN: %if ptxas %{ ptxas -arch=sm_90 %t.ptx -o /dev/null %}
#include <kiln/kernel.h>

// CHECK-DAG: .const .align 32768 .b8 {{.*}}first
// CHECK-DAG: .const .align 32768 .b8 {{.*}}second
// CHECK-DAG: .global .align 32768 .b8 {{.*}}third
KILN_CONSTANT const _Alignas(32768) int first[4] = {1, 2, 3, 4};
KILN_CONSTANT const _Alignas(32768) int second[4] = {5, 6, 7, 8};
KILN_CONSTANT const _Alignas(32768) int third[4] = {9, 10, 11, 12};

KILN_KERNEL void sum(int *out, int i) {
    *out = first[i] + second[i] + third[i];
}
