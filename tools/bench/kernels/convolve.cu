/* A square filter over a picture, with its edge pixels repeated outwards. */
extern "C" __global__ void convolve(float *__restrict__ out, const float *__restrict__ in,
                                    const float *__restrict__ weights, int width, int height, int radius) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;

    float sum = 0.0f;
    for (int dy = -radius; dy <= radius; dy++) {
        int row = y + dy < 0 ? 0 : y + dy >= height ? height - 1 : y + dy;
        for (int dx = -radius; dx <= radius; dx++) {
            int column = x + dx < 0 ? 0 : x + dx >= width ? width - 1 : x + dx;
            sum += weights[(dy + radius) * (2 * radius + 1) + dx + radius] * in[row * width + column];
        }
    }
    out[y * width + x] = sum;
}
