// A lone variable of each awkward type has the size that C gives it, in every kind of memory.
// RUN: %kilncc -O2 %s -o %t
// RUN: %on-each-platform %t
#include <kiln/builtins.h>

#include "conformance/harness.h"

/* The value goes from the host through constant, shared and global memory, and back. `bytes` leaves out the
 * padding. */
#define ROUND_TRIP(name, type, bytes)                                              \
    KILN_CONSTANT type name##_in;                                                  \
    KILN_GLOBAL type name##_out;                                                   \
    KILN_KERNEL void pass_##name(void) {                                           \
        KILN_SHARED type shared;                                                   \
        if (kiln_local_id(0) == 0)                                                 \
            shared = name##_in;                                                    \
        kiln_barrier();                                                            \
        if (kiln_local_id(0) == 2)                                                 \
            name##_out = shared;                                                   \
    }                                                                              \
    TEST(name) {                                                                   \
        unsigned char sent[sizeof(type)], got[sizeof(type)];                       \
        for (size_t i = 0; i < sizeof sent; i++)                                   \
            sent[i] = i + 1;                                                       \
        kiln_variable_write(stream, &name##_in, sent, sizeof sent);                \
        kiln_launch(stream, KILN_RANGE(.global = {3}, .local = {3}), pass_##name); \
        kiln_variable_read(stream, got, &name##_out, sizeof got);                  \
        EXPECT_OK(kiln_stream_wait(stream));                                       \
        EXPECT_EACH(i, bytes, got[i], sent[i]);                                    \
    }

struct padded {
    float3 first;
    short3 last;
};

ROUND_TRIP(three_bytes, uchar3, 3)
ROUND_TRIP(three_halves, half3, 6)
ROUND_TRIP(three_floats, float3, 12)
ROUND_TRIP(three_doubles, double3, 24)
ROUND_TRIP(two_halves, half2, 4)
ROUND_TRIP(sixteen_longs, long16, 128)
ROUND_TRIP(one_half, half, 2)
ROUND_TRIP(truth, bool, 1)
ROUND_TRIP(wide, __int128, 16)
ROUND_TRIP(odd_width, unsigned _BitInt(24), 3)
ROUND_TRIP(wide_odd_width, unsigned _BitInt(72), 9)
ROUND_TRIP(complex_float, float _Complex, 8)
ROUND_TRIP(vectors_in_a_struct, struct padded, 12)
