#version 460
/* A square filter over a picture, with its edge pixels repeated outwards. */
#extension GL_GOOGLE_include_directive : require
#include "buffers.glsl"

layout(local_size_x = 32, local_size_y = 8) in;
layout(push_constant) uniform Arguments {
    Floats result;
    FloatsIn source, weights;
    int width, height, radius;
};

void main() {
    int x = int(gl_GlobalInvocationID.x);
    int y = int(gl_GlobalInvocationID.y);
    if (x >= width || y >= height)
        return;

    float sum = 0.0;
    for (int dy = -radius; dy <= radius; dy++) {
        int row = clamp(y + dy, 0, height - 1);
        for (int dx = -radius; dx <= radius; dx++) {
            int column = clamp(x + dx, 0, width - 1);
            sum +=
                weights.at[(dy + radius) * (2 * radius + 1) + dx + radius] * source.at[row * width + column];
        }
    }
    result.at[y * width + x] = sum;
}
