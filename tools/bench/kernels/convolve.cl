/* A square filter over a picture, with its edge pixels repeated outwards. */
__kernel void convolve(__global float *restrict out, __global const float *restrict in,
                       __global const float *restrict weights, int width, int height, int radius) {
    int x = get_global_id(0);
    int y = get_global_id(1);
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
