/* A step of a D2Q9 lattice-Boltzmann fluid on a torus: each cell pulls from its neighbours, and then relaxes or,
 * if it is solid, sends everything back. Each of the nine directions has a plane of its own. */
#include <kiln/kernel.h>

static const int along_x[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
static const int along_y[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const int opposite[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
static const float weights[9] = {4.0f / 9,  1.0f / 9,  1.0f / 9,  1.0f / 9, 1.0f / 9,
                                 1.0f / 36, 1.0f / 36, 1.0f / 36, 1.0f / 36};

KILN_KERNEL void lattice_boltzmann(float *restrict out, const float *restrict in,
                                   const unsigned char *restrict is_solid, float omega, int width,
                                   int height) {
    int x = kiln_global_id(0);
    int y = kiln_global_id(1);
    if (x >= width || y >= height)
        return;

    int cell = y * width + x, plane = width * height;
    float f[9], density = 0.0f, ux = 0.0f, uy = 0.0f;
    for (int q = 0; q < 9; q++) {
        int from_x = (x - along_x[q] + width) % width;
        int from_y = (y - along_y[q] + height) % height;
        f[q] = in[q * plane + from_y * width + from_x];
        density += f[q];
        ux += along_x[q] * f[q];
        uy += along_y[q] * f[q];
    }
    if (is_solid[cell]) {
        for (int q = 0; q < 9; q++)
            out[q * plane + cell] = f[opposite[q]];
        return;
    }
    ux /= density;
    uy /= density;
    float rest = 1.0f - 1.5f * (ux * ux + uy * uy);
    for (int q = 0; q < 9; q++) {
        float u = along_x[q] * ux + along_y[q] * uy;
        float balanced = weights[q] * density * (rest + 3.0f * u + 4.5f * u * u);
        out[q * plane + cell] = f[q] + omega * (balanced - f[q]);
    }
}
