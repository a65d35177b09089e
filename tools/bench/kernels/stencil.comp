#version 460
/* One step of heat flow on a grid: a five-point stencil with fixed edges. */
#extension GL_GOOGLE_include_directive : require
#include "buffers.glsl"

layout(local_size_x = 32, local_size_y = 8) in;
layout(push_constant) uniform Arguments {
    Floats next;
    FloatsIn old;
    int width, height;
};

void main() {
    int x = int(gl_GlobalInvocationID.x);
    int y = int(gl_GlobalInvocationID.y);
    if (x >= width || y >= height)
        return;

    int i = y * width + x;
    if (x == 0 || y == 0 || x == width - 1 || y == height - 1)
        next.at[i] = old.at[i];
    else
        next.at[i] =
            0.2 * (old.at[i] + old.at[i - 1] + old.at[i + 1] + old.at[i - width] + old.at[i + width]);
}
