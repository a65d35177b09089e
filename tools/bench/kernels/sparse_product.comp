#version 460
/* A sparse matrix in compressed rows times a vector: each work-item has a row of its own length. */
#extension GL_GOOGLE_include_directive : require
#include "buffers.glsl"

layout(local_size_x = 256) in;
layout(push_constant) uniform Arguments {
    Floats y;
    IntsIn starts, columns;
    FloatsIn values, x;
    int n;
};

void main() {
    int row = int(gl_GlobalInvocationID.x);
    if (row >= n)
        return;

    float sum = 0.0;
    for (int k = starts.at[row]; k < starts.at[row + 1]; k++)
        sum += values.at[k] * x.at[columns.at[k]];
    y.at[row] = sum;
}
