#version 460
/* The cheapest way down a strip of costs, a row at a time. A step goes to one of three neighbours. */
#extension GL_GOOGLE_include_directive : require
#include "buffers.glsl"

#define STRIP 128

layout(local_size_x = STRIP) in;
layout(push_constant) uniform Arguments {
    Ints totals;
    IntsIn costs;
    int width, height;
};
shared int above[STRIP];

void main() {
    int x = int(gl_GlobalInvocationID.x);
    int t = int(gl_LocalInvocationID.x);
    int left = max(t - 1, 0);
    int right = min(t + 1, STRIP - 1);

    int total = costs.at[x];
    for (int y = 1; y < height; y++) {
        above[t] = total;
        barrier();
        total = min(above[left], total);
        total = min(above[right], total);
        total += costs.at[y * width + x];
        barrier();
    }
    totals.at[x] = total;
}
