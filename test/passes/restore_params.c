// A kernel has one parameter for each C parameter, however x86-64 passes it.
// DEFINE: %{restore} = %opt -passes=kiln-mark-kernels,kiln-extract,kiln-restore-params -S | FileCheck %s
// DEFINE: %{ir} = %clang -S -emit-llvm -Xclang -disable-llvm-passes -Wno-psabi %s -o -
// RUN: %{ir} -O0 | %{restore}
// RUN: %{ir} -O2 -g -fno-discard-value-names | %{restore}
// RUN: %{ir} -O1 -ffast-math | %{restore}
#include <kiln/kernel.h>
#include <stdbool.h>
#include <string.h>

typedef float float2 __attribute__((ext_vector_type(2)));
typedef float float3 __attribute__((ext_vector_type(3)));
typedef float float8 __attribute__((ext_vector_type(8)));
typedef char char4 __attribute__((ext_vector_type(4)));

struct three {
    float a, b, c;
};
struct rgb {
    char r, g, b;
};
struct tail {
    double d;
    char c;
};
struct aligned {
    _Alignas(16) float x;
};
struct view {
    float *data;
};
struct large {
    long values[5];
};

// CHECK-LABEL: @split(
// CHECK-SAME: ptr byval(%struct.three) align 4 %{{[^,]+}}, ptr byval(%struct.rgb) align 1 %{{[^,]+}}, i32 noundef %{{[^,]+}})
KILN_KERNEL void split(struct three t, struct rgb c, int n) {
    (void)t, (void)c, (void)n;
}

// CHECK-LABEL: @padded(
// CHECK-SAME: ptr byval(%struct.tail) align 8 %{{[^,]+}}, ptr byval(%struct.aligned) align 16 %{{[^,]+}}, ptr byval(%struct.view) align 8 %{{[^,]+}})
KILN_KERNEL void padded(struct tail t, struct aligned a, struct view v) {
    (void)t, (void)a, (void)v;
}

// CHECK-LABEL: @scalars(
// CHECK-SAME: i8 %{{[^,]+}}, i16 noundef signext %{{[^,]+}}, ptr byval(i128) align 16 %{{[^,]+}}, ptr noundef byval(%struct.large) align 8 %{{[^,]+}})
KILN_KERNEL void scalars(bool b, short s, __int128 wide, struct large l) {
    (void)b, (void)s, (void)wide, (void)l;
}

// CHECK-LABEL: @vectors(
// CHECK-SAME: <2 x float> %{{[^,]+}}, <3 x float> {{[^,]+}}, <8 x float> %{{[^,]+}}, <4 x i8> %{{[^,]+}})
KILN_KERNEL void vectors(float2 a, float3 b, float8 c, char4 d) {
    (void)a, (void)b, (void)c, (void)d;
}

// The body's own first copy is not the prologue's.
// CHECK-LABEL: @copies(
// CHECK-SAME: ptr byval({ double, double }) align 8 %{{[^,]+}})
KILN_KERNEL void copies(_Complex double z) {
    struct three t;
    memcpy(&t, &z, sizeof t);
}

// CHECK-LABEL: @calls(
// CHECK: call void @split.called(
KILN_KERNEL void calls(void) {
    split((struct three){0}, (struct rgb){0}, 1);
}
