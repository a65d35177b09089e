// An index is 32 bits wide where the source narrows it or its range allows, and only there.
// RUN: %kilncc -O2 --emit=ptx %s -o %t.ptx && %python %S/Inputs/labelled.py %s %t.ptx | FileCheck %s
// RUN: %if ptxas %{ ptxas -arch=sm_90 %t.ptx -o /dev/null %}
// RUN: %kilncc -O2 --targets=cuda %s -o %t && %on-cuda %t
#include "conformance/harness.h"

// CHECK-LABEL: .entry as_int(
// CHECK: mad.lo.s32 [[I:%r[0-9]+]],
// CHECK-NOT: {{cvt|shl|shr}}
// CHECK: mul.wide.s32 %rd{{[0-9]+}}, [[I]], 4;
KILN_KERNEL void as_int(int *out, int n) {
    int i = kiln_global_id(0);
    if (i < n)
        out[i] = i;
}

// CHECK-LABEL: .entry next_int(
// CHECK-NOT: {{shl.b64|shr.s64|mul.lo.s64}}
KILN_KERNEL void next_int(int *out, const int *in) {
    int i = kiln_global_id(0);
    out[3 * i] = in[i + 1] - in[i];
}

// CHECK-LABEL: .entry as_unsigned(
// CHECK: mad.lo.s32 [[I:%r[0-9]+]],
// CHECK-NOT: {{cvt|shl|and}}
// CHECK: mul.wide.u32 %rd{{[0-9]+}}, [[I]], 4;
KILN_KERNEL void as_unsigned(int *out, unsigned n) {
    unsigned i = kiln_global_id(0);
    if (i < n)
        out[i] = i;
}

// CHECK-LABEL: .entry within_group(
// CHECK-NOT: {{(div|rem|mul.hi|setp.*)\.[su]64}}
KILN_KERNEL void within_group(size_t *out) {
    size_t i = kiln_local_id(0);
    if (i < kiln_local_size(0) / 2)
        out[i] = i % kiln_local_size(1) + i / 3;
}

// A launch may have more than 2^32 work-items.
// CHECK-LABEL: .entry as_size(
// CHECK-NOT: mad.lo.s32
// CHECK: setp.{{..}}.u64
KILN_KERNEL void as_size(char *out, size_t n) {
    size_t i = kiln_global_id(0);
    if (i < n)
        out[i] = 1;
}

enum { FORMS = 8 };

static void narrow(long *out, int a, unsigned b, size_t i) {
    size_t wide = (size_t)a * b - (i << 30);
    out[0] = (int)wide;
    out[1] = (unsigned)wide;
    out[2] = (int)wide * 8L;
    out[3] = (int)(wide << 3);
    out[4] = wide;
    out[5] = (int)(i + 0x7ffffffc);
    out[6] = (int)(i * 0x60000003 - 5) * 4L;
    out[7] = (int)(wide * 3 + 1);
}

KILN_KERNEL void wrapping(long *out, int a, unsigned b) {
    narrow(out + FORMS * kiln_global_id(0), a, b, kiln_global_id(0));
}

TEST(wrapping) {
    long *out = ARRAY(long, 8 * FORMS), expected[8 * FORMS];
    for (size_t i = 0; i < 8; i++)
        narrow(expected + FORMS * i, -123456789, 0xfedcba98, i);
    LAUNCH(KILN_RANGE(.global = {8}, .local = {4}), wrapping, ON_DEVICE(out), -123456789, 0xfedcba98);
    EXPECT_EACH(i, 8 * FORMS, out[i], expected[i]);
}
