// A kernel that only follows its pointers pays nothing for the bias, and a second run gets the same code.
// RUN: %kilncc -O2 --targets=vulkan -shared -fPIC %s -o %t
// DEFINE: %{compile} = %on-radv RADV_DEBUG=cs,asm,nocache %compile-kernels %t
// RUN: %{compile} 2> %t.first && %{compile} 2> %t.second && diff %t.first %t.second
// RUN: %{compile} 2>&1 | FileCheck %s
#include <kiln/kernel.h>

// CHECK-LABEL: {{^}}direct
// CHECK-NOT: s_add_u32 {{.*}}, 0xffff{{....}}
// CHECK: s_endpgm
KILN_KERNEL void direct(int *out, const int *in) {
    *out = *in;
}

// CHECK-LABEL: {{^}}indirect
// CHECK: s_add_u32 {{.*}}, 0xffff{{....}}
KILN_KERNEL void indirect(int *restrict out, const int *const *in) {
    *out = **in;
}
