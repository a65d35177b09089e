#version 460
/* Turns pixels of three bytes into one, in integer arithmetic. */
#extension GL_GOOGLE_include_directive : require
#include "buffers.glsl"

POINTERS(Bytes, uint8_t, 1);

layout(local_size_x = 256) in;
layout(push_constant) uniform Arguments {
    Bytes grey;
    BytesIn rgb;
    int n;
};

void main() {
    int i = int(gl_GlobalInvocationID.x);
    if (i < n)
        grey.at[i] =
            uint8_t((77 * rgb.at[3 * i] + 150 * rgb.at[3 * i + 1] + 29 * rgb.at[3 * i + 2] + 128) >> 8);
}
