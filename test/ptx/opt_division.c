// Approximate instructions appear where the source allows them, and nowhere else.
// RUN: %kilncc -O2 --emit=ptx %s -o %t.ptx && %python %S/Inputs/labelled.py %s %t.ptx | FileCheck %s
// RUN: %if ptxas %{ ptxas -arch=sm_90 %t.ptx -o /dev/null %}
// RUN: %kilncc -O2 -ffast-math --emit=ptx %s -o %t.ptx
// RUN: %python %S/Inputs/labelled.py %s %t.ptx | FileCheck %s --check-prefix=FAST
#include <kiln/kernel.h>
#include <math.h>

// CHECK-LABEL: .entry standard(
// CHECK-NOT: approx
// CHECK: div.rn.f32
// CHECK-NOT: approx
// FAST-LABEL: .entry standard(
// FAST-NOT: {{sin|lg2}}.approx
// FAST: div.approx.f32
// FAST-NOT: {{sin|lg2}}.approx
// FAST: div.rn.f64
// FAST-NOT: {{sin|lg2}}.approx
KILN_KERNEL void standard(float *x, double *y) {
    x[0] = x[0] / x[1];
    x[2] = sqrtf(x[2]) + sinf(x[3]) + logf(x[4]);
    y[0] = y[0] / y[1];
}

// CHECK-LABEL: .entry roots(
// CHECK-NOT: approx
// FAST-LABEL: .entry roots(
// FAST: {{[[:space:]]}}sqrt.approx.f32
// FAST: rsqrt.approx.f32
KILN_KERNEL void roots(float *x) {
    x[0] = sqrtf(x[0]);
    x[1] = x[2] / sqrtf(x[1]);
}
