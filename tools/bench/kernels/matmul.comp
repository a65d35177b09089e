#version 460
/* The product of two square matrices through shared tiles. n is a multiple of TILE. */
#extension GL_GOOGLE_include_directive : require
#include "buffers.glsl"

#define TILE 16

layout(local_size_x = TILE, local_size_y = TILE) in;
layout(push_constant) uniform Arguments {
    Floats c;
    FloatsIn a, b;
    int n;
};
shared float a_tile[TILE][TILE];
shared float b_tile[TILE][TILE];

void main() {
    int tx = int(gl_LocalInvocationID.x);
    int ty = int(gl_LocalInvocationID.y);
    int col = int(gl_GlobalInvocationID.x);
    int row = int(gl_GlobalInvocationID.y);

    float sum = 0.0;
    for (int start = 0; start < n; start += TILE) {
        a_tile[ty][tx] = a.at[row * n + start + tx];
        b_tile[ty][tx] = b.at[(start + ty) * n + col];
        barrier();
        for (int k = 0; k < TILE; k++)
            sum += a_tile[ty][k] * b_tile[k][tx];
        barrier();
    }
    c.at[row * n + col] = sum;
}
