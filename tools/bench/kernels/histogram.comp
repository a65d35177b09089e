#version 460
/* A histogram of bytes: each group counts in shared memory, then adds its counts to the global ones. */
#extension GL_GOOGLE_include_directive : require
#include "buffers.glsl"

#define BINS 256
#define PER_ITEM 16
POINTERS(Uints, uint, 4);
POINTERS(Bytes, uint8_t, 1);

layout(local_size_x = BINS) in;
layout(push_constant) uniform Arguments {
    Uints counts;
    BytesIn bytes;
    int n;
};
shared uint own[BINS];

void main() {
    int t = int(gl_LocalInvocationID.x);
    int first = int(gl_WorkGroupID.x) * BINS * PER_ITEM + t;

    own[t] = 0;
    barrier();
    for (int k = 0; k < PER_ITEM; k++)
        if (first + k * BINS < n)
            atomicAdd(own[uint(bytes.at[first + k * BINS])], 1);
    barrier();
    atomicAdd(counts.at[t], own[t]);
}
