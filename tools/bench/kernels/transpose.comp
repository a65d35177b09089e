#version 460
/* A transpose through a shared tile, so that reads and writes both run along rows. */
#extension GL_GOOGLE_include_directive : require
#include "buffers.glsl"

#define TILE 16

layout(local_size_x = TILE, local_size_y = TILE) in;
layout(push_constant) uniform Arguments {
    Floats result;
    FloatsIn source;
    int width, height;
};
shared float tile[TILE][TILE + 1];

void main() {
    int tx = int(gl_LocalInvocationID.x);
    int ty = int(gl_LocalInvocationID.y);
    int left = int(gl_WorkGroupID.x) * TILE;
    int top = int(gl_WorkGroupID.y) * TILE;

    if (left + tx < width && top + ty < height)
        tile[ty][tx] = source.at[(top + ty) * width + left + tx];
    barrier();
    if (top + tx < height && left + ty < width)
        result.at[(left + ty) * height + top + tx] = tile[tx][ty];
}
