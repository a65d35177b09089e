#version 460
/* Multiplies each 8 x 8 block of a picture by a matrix from both sides, as a cosine transform does. */
#extension GL_GOOGLE_include_directive : require
#include "buffers.glsl"

#define SIDE 8

layout(local_size_x = SIDE, local_size_y = SIDE) in;
layout(push_constant) uniform Arguments {
    Floats result;
    FloatsIn source, basis;
    int width;
};
shared float block[SIDE][SIDE];
shared float half_done[SIDE][SIDE];

void main() {
    int tx = int(gl_LocalInvocationID.x);
    int ty = int(gl_LocalInvocationID.y);
    int x = int(gl_GlobalInvocationID.x);
    int y = int(gl_GlobalInvocationID.y);

    block[ty][tx] = source.at[y * width + x];
    barrier();
    float sum = 0.0;
    for (int k = 0; k < SIDE; k++)
        sum += basis.at[ty * SIDE + k] * block[k][tx];
    half_done[ty][tx] = sum;
    barrier();
    sum = 0.0;
    for (int k = 0; k < SIDE; k++)
        sum += half_done[ty][k] * basis.at[tx * SIDE + k];
    result.at[y * width + x] = sum;
}
