/* A transpose through a shared tile, so that reads and writes both run along rows. */
#define TILE 16

extern "C" __global__ void __launch_bounds__(256)
    transpose(float *__restrict__ out, const float *__restrict__ in, int width, int height) {
    __shared__ float tile[TILE][TILE + 1];
    int tx = threadIdx.x;
    int ty = threadIdx.y;
    int left = blockIdx.x * TILE;
    int top = blockIdx.y * TILE;

    if (left + tx < width && top + ty < height)
        tile[ty][tx] = in[(top + ty) * width + left + tx];
    __syncthreads();
    if (top + tx < height && left + ty < width)
        out[(left + ty) * height + top + tx] = tile[tx][ty];
}
