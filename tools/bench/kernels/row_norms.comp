#version 460
/* The length of each row of a matrix, summed in double precision. Neighbours read a whole row apart. */
#extension GL_GOOGLE_include_directive : require
#include "buffers.glsl"

POINTERS(Doubles, double, 8);

layout(local_size_x = 256) in;
layout(push_constant) uniform Arguments {
    Doubles norms;
    FloatsIn matrix;
    int rows, columns;
};

void main() {
    int row = int(gl_GlobalInvocationID.x);
    if (row >= rows)
        return;

    double sum = 0.0;
    for (int k = 0; k < columns; k++) {
        double value = matrix.at[row * columns + k];
        sum += value * value;
    }
    norms.at[row] = sqrt(sum);
}
