#version 460
/* A dot product: each group adds up its products in a shared-memory tree and writes one partial sum. */
#extension GL_GOOGLE_include_directive : require
#include "buffers.glsl"

#define GROUP 256

layout(local_size_x = GROUP) in;
layout(push_constant) uniform Arguments {
    Floats sums;
    FloatsIn x, y;
    int n;
};
shared float partial[GROUP];

void main() {
    int i = int(gl_GlobalInvocationID.x);
    int t = int(gl_LocalInvocationID.x);

    partial[t] = i < n ? x.at[i] * y.at[i] : 0.0;
    barrier();
    for (int stride = GROUP / 2; stride > 0; stride /= 2) {
        if (t < stride)
            partial[t] += partial[t + stride];
        barrier();
    }
    if (t == 0)
        sums.at[gl_WorkGroupID.x] = partial[0];
}
