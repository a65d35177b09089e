/* Back projection, a square of pixels at a time. Its shadow is narrower than a vector of bins, so shuffles take the
 * place of gathers. The side is a multiple of 8, and the detector has bins to spare at each end. */
#include "../parts.isph"

struct Args {
    float *picture, *sinogram, *directions;
    int views, bins, side;
};

/* A vector is two rows of the square. */
#define SQUARE (programCount / 2)
#define VECTORS (SQUARE / 2)

export void run_part(const uniform Args &arguments, const uniform Part &part) {
    const uniform Args a = arguments;
    /* Where each pixel falls, from half a vector below the middle of its square. */
    varying float *uniform offsets = uniform new varying float[a.views * VECTORS];
    const int column = programIndex & (SQUARE - 1), row = programIndex >> log2_of(SQUARE);
    const uniform float middle = 0.5f * (SQUARE - 1);
    for (uniform int view = 0; view < a.views; view++)
        UNROLL_4(k, VECTORS,
            offsets[view * VECTORS + k] = (column - middle) * a.directions[2 * view] +
                                          (row + 2 * k - middle) * a.directions[2 * view + 1] + (SQUARE - 1));
    uniform float *uniform cosines = uniform new uniform float[3 * a.views];
    uniform float *uniform sines = cosines + a.views, *uniform parts = cosines + 2 * a.views;
    uniform int *uniform firsts = uniform new uniform int[a.views];
    foreach (view = 0 ... a.views) {
        cosines[view] = a.directions[2 * view];
        sines[view] = a.directions[2 * view + 1];
    }

    uniform int across = a.side / SQUARE;
    uniform Span span = share(part, across * across, 1);
    for (uniform int i = span.first; i < span.end; i++) {
        uniform int left = i % across * SQUARE, top = i / across * SQUARE;
        uniform float u = left + middle - 0.5f * (a.side - 1), v = top + middle - 0.5f * (a.side - 1);
        foreach (view = 0 ... a.views) {
            float place = u * cosines[view] + v * sines[view] + 0.5f * (a.bins - 1);
            parts[view] = place - (int)place;
            firsts[view] = view * a.bins + (int)place - (SQUARE - 1);
        }
        float sums[VECTORS];
        UNROLL_4(k, VECTORS,
            sums[k] = 0);
        for (uniform int view = 0; view < a.views; view++) {
            const uniform float *uniform seen = a.sinogram + firsts[view];
            float below = seen[programIndex];
            float rise = (seen + 1)[programIndex] - below;
            UNROLL_4(k, VECTORS, {
                float place = offsets[view * VECTORS + k] + parts[view];
                int bin = (int)place;
                sums[k] += shuffle(below, bin) + (place - bin) * shuffle(rise, bin);
            });
        }
        UNROLL_4(k, VECTORS,
            a.picture[(top + 2 * k + row) * a.side + left + column] = sums[k] * (3.14159265f / a.views));
    }
    delete[] offsets;
    delete[] cosines;
    delete[] firsts;
}
