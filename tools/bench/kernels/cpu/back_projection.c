/* Back projection for tomography with parallel beams: each pixel adds up what every view saw of it, interpolated
 * between two bins. A bin is as wide as a pixel, and the detector is wider than the picture's diagonal. */
#include <kiln/builtins.h>
#include <kiln/kernel.h>

/* A direction is the cosine and the sine of a view's angle. */
KILN_KERNEL void back_projection(float *restrict picture, const float *restrict sinogram,
                                 const float2 *restrict directions, int views, int bins, int side) {
    int x = kiln_global_id(0);
    int y = kiln_global_id(1);
    if (x >= side || y >= side)
        return;

    float u = x - 0.5f * (side - 1), v = y - 0.5f * (side - 1);
    float sum = 0.0f;
    for (int view = 0; view < views; view++) {
        float2 direction = directions[view];
        float place = u * direction.x + v * direction.y + 0.5f * (bins - 1);
        int bin = (int)place;
        float below = sinogram[view * bins + bin], above = sinogram[view * bins + bin + 1];
        sum += below + (place - bin) * (above - below);
    }
    picture[y * side + x] = sum * (3.14159265f / views);
}
