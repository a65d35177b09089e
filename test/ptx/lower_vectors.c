// A lane whose number is known only at run time is read and written in the right space, without local memory.
// RUN: %kilncc -O2 --emit=ptx %s -o %t.ptx && %python %S/Inputs/labelled.py %s %t.ptx | FileCheck %s
// RUN: %if ptxas %{ ptxas -arch=sm_90 %t.ptx -o /dev/null %}
// RUN: %kilncc -O2 --targets=cuda %s -o %t && %on-cuda %t
#include "conformance/harness.h"

typedef long pair __attribute__((ext_vector_type(2)));

// CHECK-LABEL: .entry swap_lanes(
// CHECK-NOT: {{\.local|(ld|st)\.u64}}
KILN_KERNEL void swap_lanes(long *data, const int *lanes) {
    KILN_SHARED pair pairs[2];
    size_t i = kiln_local_id(0);
    pairs[i] = ((pair *)data)[i];
    kiln_barrier();
    pair own = pairs[i];
    own[lanes[i]] = 7;
    pairs[i] = own;
    kiln_barrier();
    pair other = pairs[1 - i];
    data[i] = other[lanes[i + 2]];
}

TEST(swap_lanes) {
    long *data = memcpy(ARRAY(long, 4), (long[]){1, 2, 3, 4}, 4 * sizeof *data);
    int *lanes = memcpy(ARRAY(int, 4), (int[]){1, 0, 1, 1}, 4 * sizeof *lanes);
    LAUNCH(KILN_RANGE(.global = {2}, .local = {2}), swap_lanes, ON_DEVICE(data), ON_DEVICE(lanes));
    EXPECT_EQ(data[0], 4);
    EXPECT_EQ(data[1], 7);
}

typedef short shorts __attribute__((ext_vector_type(2)));
typedef short one_short __attribute__((ext_vector_type(1)));
typedef signed char bytes __attribute__((ext_vector_type(2)));

KILN_KERNEL void small_lanes(shorts *data, int turns) {
    shorts a = data[0], b = data[1], mask = 0;
    bytes last = (bytes)(one_short){0x0201};
    for (int i = 0; i < turns; i++) {
        mask = a <= b;
        a = mask ? a + data[i] : b;
        last *= __builtin_convertvector(a, bytes);
    }
    data[0] = mask;
    data[1] = __builtin_convertvector(last, shorts);
}

TEST(small_lanes) {
    short *data = memcpy(ARRAY(short, 4), (short[]){-2, 9, 5, 3}, 4 * sizeof *data);
    LAUNCH(KILN_RANGE(.global = {1}), small_lanes, (shorts *)ON_DEVICE(data), 1);
    EXPECT_EACH(i, 4, data[i], ((short[]){-1, 0, -4, 6})[i]);
}
