/* A square filter over a picture, with its edge pixels repeated outwards. */
#include <kiln/kernel.h>

KILN_KERNEL void convolve(float *restrict out, const float *restrict in, const float *restrict weights,
                          int width, int height, int radius) {
    int x = kiln_global_id(0);
    int y = kiln_global_id(1);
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
