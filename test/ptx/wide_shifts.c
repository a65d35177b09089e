// The conversion shifts 128 bits by a count that only the back end finds to be zero.
// RUN: %kilncc -O2 --targets=cuda %s -o %t && %on-cuda %t
#include "conformance/harness.h"

KILN_KERNEL void larger(double *out, const signed char *a, const unsigned *b) {
    *out = __builtin_elementwise_max((__int128)*a, (__int128)*b);
}

TEST(count_found_late) {
    double *out = ARRAY(double, 1);
    signed char *a = ARRAY(signed char, 1);
    unsigned *b = ARRAY(unsigned, 1);
    *a = -3, *b = 1000;
    LAUNCH(KILN_RANGE(.global = {1}), larger, ON_DEVICE(out), ON_DEVICE(a), ON_DEVICE(b));
    EXPECT_EQ(*out, 1000);
}
