#version 460
/* The assignment step of k-means. Points are stored one feature after another. */
#extension GL_GOOGLE_include_directive : require
#include "buffers.glsl"

layout(local_size_x = 256) in;
layout(push_constant) uniform Arguments {
    Ints nearest;
    FloatsIn points, centres;
    int n, clusters, features;
};

void main() {
    int i = int(gl_GlobalInvocationID.x);
    if (i >= n)
        return;

    int best = 0;
    float best_distance = uintBitsToFloat(0x7f800000);
    for (int c = 0; c < clusters; c++) {
        float squared = 0.0;
        for (int f = 0; f < features; f++) {
            float difference = points.at[f * n + i] - centres.at[c * features + f];
            squared += difference * difference;
        }
        if (squared < best_distance) {
            best_distance = squared;
            best = c;
        }
    }
    nearest.at[i] = best;
}
