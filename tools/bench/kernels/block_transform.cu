/* Multiplies each 8 x 8 block of a picture by a matrix from both sides, as a cosine transform does. */
#define SIDE 8

extern "C" __global__ void block_transform(float *__restrict__ out, const float *__restrict__ in,
                                           const float *__restrict__ basis, int width) {
    __shared__ float block[SIDE][SIDE];
    __shared__ float half_done[SIDE][SIDE];
    int tx = threadIdx.x;
    int ty = threadIdx.y;
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;

    block[ty][tx] = in[y * width + x];
    __syncthreads();
    float sum = 0.0f;
    for (int k = 0; k < SIDE; k++)
        sum += basis[ty * SIDE + k] * block[k][tx];
    half_done[ty][tx] = sum;
    __syncthreads();
    sum = 0.0f;
    for (int k = 0; k < SIDE; k++)
        sum += half_done[ty][k] * basis[tx * SIDE + k];
    out[y * width + x] = sum;
}
