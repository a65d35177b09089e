// A small private array that only counted loops index lives in registers.
// RUN: %kilncc -O2 --emit=ptx %s -o %t.ptx && %python %S/Inputs/labelled.py %s %t.ptx | FileCheck %s
// RUN: %if ptxas %{ ptxas -arch=sm_90 %t.ptx -o /dev/null %}
// RUN: %kilncc -O2 --targets=cuda %s -o %t && %on-cuda %t
#include "conformance/harness.h"

#define ONE KILN_RANGE(.global = {1}, .local = {1})

static unsigned mix(const unsigned *in) {
    unsigned w[64], sum = 0;
    for (int i = 0; i < 16; i++)
        w[i] = in[i];
    for (int i = 16; i < 64; i++)
        w[i] = w[i - 16] + (w[i - 15] >> 7 ^ w[i - 15] << 14) + w[i - 7] * w[i - 2];
    for (int i = 63; i >= 0; i--)
        sum = (sum << 5 | sum >> 27) + w[i];
    return sum;
}

// CHECK-LABEL: .entry schedule(
// CHECK-NOT: .local
KILN_KERNEL void schedule(unsigned *words) {
    words[0] = mix(words);
}

TEST(schedule) {
    unsigned *words = RANDOM_ARRAY(unsigned, 16), expected = mix(words);
    LAUNCH(ONE, schedule, ON_DEVICE(words));
    EXPECT_EQ(words[0], expected);
}

// The inner loop's bound is known only once the outer one is unrolled.
// CHECK-LABEL: .entry bubble_sort(
// CHECK-NOT: .local
KILN_KERNEL void bubble_sort(int *keys) {
    int v[16];
    memcpy(v, keys, sizeof v);
    for (int i = 0; i < 16; i++) {
        for (int j = 0; j < 15 - i; j++) {
            int low = v[j] < v[j + 1] ? v[j] : v[j + 1];
            v[j + 1] ^= v[j] ^ low;
            v[j] = low;
        }
    }
    memcpy(keys, v, sizeof v);
}

TEST(bubble_sort) {
    int *keys = ARRAY(int, 16);
    for (int i = 0; i < 16; i++)
        keys[i] = i * 7 % 16;
    LAUNCH(ONE, bubble_sort, ON_DEVICE(keys));
    EXPECT_EACH(i, 16, keys[i], i);
}

// CHECK-LABEL: .entry kept_rolled(
// CHECK: .local
KILN_KERNEL void kept_rolled(int *data) {
    int v[32];
#pragma nounroll
    for (int i = 0; i < 32; i++)
        v[i] = data[i] * data[i];
    for (int i = 0; i < 32; i++)
        data[i] = v[31 - i];
}

// Unrolling would gain nothing here, so the loop with the division stays.
// CHECK-LABEL: .entry indexed_by_data(
// CHECK: div.rn
// CHECK: bra
// CHECK: ld.local
KILN_KERNEL void indexed_by_data(float *data, int pick) {
    float v[100];
    for (int i = 0; i < 100; i++)
        v[i] = data[i] / data[i + 1];
    data[0] = v[pick];
}
