#version 460
/* The edit distance from each word of a list to one other, in a private row. The words differ in length. */
#extension GL_GOOGLE_include_directive : require
#include "buffers.glsl"

#define LONGEST 16
POINTERS(Bytes, uint8_t, 1);

layout(local_size_x = 128) in;
layout(push_constant) uniform Arguments {
    Ints distances;
    BytesIn words, wanted;
    int letters, n;
};

void main() {
    int i = int(gl_GlobalInvocationID.x);
    if (i >= n)
        return;

    int row[LONGEST + 1];
    for (int k = 0; k <= letters; k++)
        row[k] = k;
    for (int j = 0; j < LONGEST && words.at[i * LONGEST + j] != 0; j++) {
        int diagonal = row[0]++;
        for (int k = 1; k <= letters; k++) {
            int replaced = diagonal + int(words.at[i * LONGEST + j] != wanted.at[k - 1]);
            int gap = 1 + min(row[k], row[k - 1]);
            diagonal = row[k];
            row[k] = min(replaced, gap);
        }
    }
    distances.at[i] = row[letters];
}
