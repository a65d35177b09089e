// A change of sign stays a modifier of the arithmetic that follows it, and is a mask only where bits are seen.
// RUN: %kilncc -O2 --emit=ptx %s -o %t.ptx && %python %S/Inputs/labelled.py %s %t.ptx | FileCheck %s
#include <kiln/kernel.h>
#include <math.h>

// CHECK-LABEL: .entry before_arithmetic(
// CHECK: abs.f32
KILN_KERNEL void before_arithmetic(float *out, float x) {
    *out = fabsf(x) * 3;
}

// CHECK-LABEL: .entry stored(
// CHECK: xor.b64 {{.*}}, 0x8000000000000000;
KILN_KERNEL void stored(double *out, double x) {
    *out = -x;
}
