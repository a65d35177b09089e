/* A step of a D2Q9 lattice-Boltzmann fluid, row by row, with stores that bypass the caches. Only the first and
 * last vectors of a row wrap around. The width is a multiple of 16. */
#include "../parts.isph"

struct Args {
    float *out, *source;
    uint8 *is_solid;
    float omega;
    int width, height;
};

static const uniform int along_x[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
static const uniform int along_y[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const uniform int opposite[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};

static inline void update(const uniform Args &a, const uniform int rows[], uniform int left, uniform int y,
                          uniform bool wraps) {
    float f[9];
    UNROLL_16(q, 9, {
        const uniform float *uniform row = a.source + rows[q];
        int x = left - along_x[q] + programIndex;
        if (wraps && along_x[q] != 0)
            f[q] = row[select(x < 0, x + a.width, select(x < a.width, x, x - a.width))];
        else
            f[q] = (row + left - along_x[q])[programIndex];
    });
    float density = f[0] + f[1] + f[2] + f[3] + f[4] + f[5] + f[6] + f[7] + f[8];
    float ux = (f[1] - f[3] + f[5] - f[6] - f[7] + f[8]) / density;
    float uy = (f[2] - f[4] + f[5] + f[6] - f[7] - f[8]) / density;
    float rest = 1.0f - 1.5f * (ux * ux + uy * uy);
    float u[9] = {0, ux, uy, -ux, -uy, ux + uy, uy - ux, -ux - uy, ux - uy};
    uniform int cell = y * a.width + left, plane = a.width * a.height;
    bool is_solid = (int)(a.is_solid + cell)[programIndex] != 0;
    UNROLL_16(q, 9, {
        uniform float weight = q == 0 ? 4.0f / 9 : q < 5 ? 1.0f / 9 : 1.0f / 36;
        float balanced = weight * density * (rest + u[q] * (3.0f + 4.5f * u[q]));
        float next = select(is_solid, f[opposite[q]], f[q] + a.omega * (balanced - f[q]));
        streaming_store(a.out + q * plane + cell, next);
    });
}

export void run_part(const uniform Args &arguments, const uniform Part &part) {
    const uniform Args a = arguments;
    uniform Span span = share(part, a.height, 1);
    for (uniform int y = span.first; y < span.end; y++) {
        uniform int rows[9];
        UNROLL_16(q, 9,
            rows[q] = (q * a.height + (y - along_y[q] + a.height) % a.height) * a.width);
        for (uniform int left = 0; left < a.width; left += programCount)
            if (left == 0 || left + programCount == a.width)
                update(a, rows, left, y, true);
            else
                update(a, rows, left, y, false);
    }
    memory_barrier();
}
