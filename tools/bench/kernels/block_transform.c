/* Multiplies each 8 x 8 block of a picture by a matrix from both sides, as a cosine transform does. */
#include <kiln/kernel.h>

#define SIDE 8

KILN_KERNEL void block_transform(float *restrict out, const float *restrict in, const float *restrict basis,
                                 int width) {
    KILN_SHARED float block[SIDE][SIDE];
    KILN_SHARED float half_done[SIDE][SIDE];
    int tx = kiln_local_id(0);
    int ty = kiln_local_id(1);
    int x = kiln_global_id(0);
    int y = kiln_global_id(1);

    block[ty][tx] = in[y * width + x];
    kiln_barrier();
    float sum = 0.0f;
    for (int k = 0; k < SIDE; k++)
        sum += basis[ty * SIDE + k] * block[k][tx];
    half_done[ty][tx] = sum;
    kiln_barrier();
    sum = 0.0f;
    for (int k = 0; k < SIDE; k++)
        sum += half_done[ty][k] * basis[tx * SIDE + k];
    out[y * width + x] = sum;
}
