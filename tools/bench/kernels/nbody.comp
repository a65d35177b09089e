#version 460
/* The pull on each body from all the others. */
#extension GL_GOOGLE_include_directive : require
#include "buffers.glsl"

struct Body {
    float x, y, z, mass;
};
POINTERS(Bodies, Body, 4);

layout(local_size_x = 128) in;
layout(push_constant) uniform Arguments {
    Floats pull;
    BodiesIn bodies;
    float softening;
    int n;
};

void main() {
    int i = int(gl_GlobalInvocationID.x);
    if (i >= n)
        return;

    Body self = bodies.at[i];
    float ax = 0.0, ay = 0.0, az = 0.0;
    for (int j = 0; j < n; j++) {
        float dx = bodies.at[j].x - self.x;
        float dy = bodies.at[j].y - self.y;
        float dz = bodies.at[j].z - self.z;
        float reciprocal = 1.0 / sqrt(dx * dx + dy * dy + dz * dz + softening);
        float scale = bodies.at[j].mass * reciprocal * reciprocal * reciprocal;
        ax += scale * dx;
        ay += scale * dy;
        az += scale * dz;
    }
    pull.at[3 * i] = ax;
    pull.at[3 * i + 1] = ay;
    pull.at[3 * i + 2] = az;
}
