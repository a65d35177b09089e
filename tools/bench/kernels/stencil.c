/* One step of heat flow on a grid: a five-point stencil with fixed edges. */
#include <kiln/kernel.h>

KILN_KERNEL void stencil(float *restrict out, const float *restrict in, int width, int height) {
    int x = kiln_global_id(0);
    int y = kiln_global_id(1);
    if (x >= width || y >= height)
        return;

    int i = y * width + x;
    if (x == 0 || y == 0 || x == width - 1 || y == height - 1)
        out[i] = in[i];
    else
        out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
}
