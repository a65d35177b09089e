#version 460
/* For each key, the number of smaller entries in a sorted table. */
#extension GL_GOOGLE_include_directive : require
#include "buffers.glsl"

layout(local_size_x = 256) in;
layout(push_constant) uniform Arguments {
    Ints ranks;
    IntsIn table, keys;
    int size, n;
};

void main() {
    int i = int(gl_GlobalInvocationID.x);
    if (i >= n)
        return;

    int low = 0, high = size;
    while (low < high) {
        int middle = (low + high) / 2;
        if (table.at[middle] < keys.at[i])
            low = middle + 1;
        else
            high = middle;
    }
    ranks.at[i] = low;
}
