#include "../case_helpers.h"

static void prepare_stencil(struct bench_problem *p, double scale) {
    int width = scaled(4000, scale, 2), height = scaled(2500, scale, 2);
    size_t cells = (size_t)width * height;
    add_arg(p, BENCH_OUTPUT, cells * sizeof(float));
    add_floats(p, cells, 0, 1);
    ADD_VALUE(p, int, width);
    ADD_VALUE(p, int, height);
    set_range(p, width, height, 32, 8);
    p->any_local = true;
    p->work = 2.0 * cells * sizeof(float);
}

static bool check_stencil(const struct bench_problem *p) {
    const float *out = p->args[0].data, *in = p->args[1].data;
    size_t width = VALUE(p, 2, int), height = VALUE(p, 3, int);
    for (size_t y = 0, i = 0; y < height; y++)
        for (size_t x = 0; x < width; x++, i++) {
            bool edge = x == 0 || y == 0 || x == width - 1 || y == height - 1;
            double mean =
                edge ? in[i] : (in[i] + in[i - 1] + in[i + 1] + in[i - width] + in[i + width]) / 5.0;
            if (!near(i, out[i], mean, 1e-6))
                return false;
        }
    return true;
}
