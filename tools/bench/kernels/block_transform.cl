/* Multiplies each 8 x 8 block of a picture by a matrix from both sides, as a cosine transform does. */
#define SIDE 8

__kernel void block_transform(__global float *restrict out, __global const float *restrict in,
                              __global const float *restrict basis, int width) {
    __local float block[SIDE][SIDE];
    __local float half_done[SIDE][SIDE];
    int tx = get_local_id(0);
    int ty = get_local_id(1);
    int x = get_global_id(0);
    int y = get_global_id(1);

    block[ty][tx] = in[y * width + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0.0f;
    for (int k = 0; k < SIDE; k++)
        sum += basis[ty * SIDE + k] * block[k][tx];
    half_done[ty][tx] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0.0f;
    for (int k = 0; k < SIDE; k++)
        sum += half_done[ty][k] * basis[tx * SIDE + k];
    out[y * width + x] = sum;
}
