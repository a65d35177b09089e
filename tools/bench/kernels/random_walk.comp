#version 460
/* Each work-item counts the steps of a random walk until it is `reach` from its start. */
#extension GL_GOOGLE_include_directive : require
#include "buffers.glsl"

layout(local_size_x = 256) in;
layout(push_constant) uniform Arguments {
    Ints steps;
    int reach, n;
};

void main() {
    int i = int(gl_GlobalInvocationID.x);
    if (i >= n)
        return;

    uint state = uint(i + 1) * 2654435761u;
    int position = 0, count = 0;
    while (position > -reach && position < reach) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        position += (state & 256) != 0 ? 1 : -1;
        count++;
    }
    steps.at[i] = count;
}
