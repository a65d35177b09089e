#include "../case_helpers.h"

enum { CONVOLVE_RADIUS = 2, CONVOLVE_SIDE = 2 * CONVOLVE_RADIUS + 1 };

static void prepare_convolve(struct bench_problem *p, double scale) {
    int width = scaled(1600, scale, 2), height = scaled(1000, scale, 2);
    size_t pixels = (size_t)width * height;
    add_arg(p, BENCH_OUTPUT, pixels * sizeof(float));
    add_floats(p, pixels, 0, 1);
    add_floats(p, CONVOLVE_SIDE * CONVOLVE_SIDE, -1, 1);
    ADD_VALUE(p, int, width);
    ADD_VALUE(p, int, height);
    ADD_VALUE(p, int, CONVOLVE_RADIUS);
    set_range(p, width, height, 32, 8);
    p->any_local = true;
    p->work = pixels;
}

static int nearest_inside(int position, int extent) {
    return position < 0 ? 0 : position >= extent ? extent - 1 : position;
}

static bool check_convolve(const struct bench_problem *p) {
    const float *out = p->args[0].data, *in = p->args[1].data, *weights = p->args[2].data;
    int width = VALUE(p, 3, int), height = VALUE(p, 4, int);
    for (int i = 0; i < width * height; i += sample_step(width * height, 100000)) {
        double sum = 0;
        for (int k = 0; k < CONVOLVE_SIDE * CONVOLVE_SIDE; k++) {
            int row = nearest_inside(i / width + k / CONVOLVE_SIDE - CONVOLVE_RADIUS, height);
            int column = nearest_inside(i % width + k % CONVOLVE_SIDE - CONVOLVE_RADIUS, width);
            sum += (double)weights[k] * in[row * width + column];
        }
        if (!near(i, out[i], sum, 1e-4))
            return false;
    }
    return true;
}
