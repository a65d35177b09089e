#include "../case_helpers.h"

/* At no scale are the rows whole cache lines. If they were at one, it would stream its stores, and be faster. */
static void prepare_transpose(struct bench_problem *p, double scale) {
    int width = scaled(3200, scale, 2) | 1, height = scaled(2400, scale, 2) | 1;
    size_t cells = (size_t)width * height;
    add_arg(p, BENCH_OUTPUT, cells * sizeof(float));
    add_floats(p, cells, -1, 1);
    ADD_VALUE(p, int, width);
    ADD_VALUE(p, int, height);
    set_range(p, width, height, 16, 16);
    p->work = 2.0 * cells * sizeof(float);
}

static bool check_transpose(const struct bench_problem *p) {
    const float *out = p->args[0].data, *in = p->args[1].data;
    size_t width = VALUE(p, 2, int), height = VALUE(p, 3, int);
    for (size_t x = 0, i = 0; x < width; x++)
        for (size_t y = 0; y < height; y++, i++)
            if (!near(i, out[i], in[y * width + x], 0))
                return false;
    return true;
}
