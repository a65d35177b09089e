#version 460
/* The STREAM triad: bound by memory. */
#extension GL_GOOGLE_include_directive : require
#include "buffers.glsl"

layout(local_size_x = 256) in;
layout(push_constant) uniform Arguments {
    Floats a;
    FloatsIn b, c;
    float scalar;
    uint64_t n;
};

void main() {
    uint i = gl_GlobalInvocationID.x; /* GLSL has no index of 64 bits */
    if (i < n)
        a.at[i] = b.at[i] + scalar * c.at[i];
}
