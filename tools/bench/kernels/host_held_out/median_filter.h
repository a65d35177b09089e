#include "../../case_helpers.h"

/* The width is a multiple of 16. */
static void prepare_median_filter(struct bench_problem *p, double scale) {
    size_t width = round_up(scaled(2560, scale, 2), 16), height = scaled(1920, scale, 2);
    add_arg(p, BENCH_OUTPUT, width * height * sizeof(float));
    add_floats(p, width * height, 0, 1);
    ADD_VALUE(p, int, width);
    ADD_VALUE(p, int, height);
    set_range(p, width, height, 32, 8);
    p->any_local = true;
    p->work = (double)width * height;
}

static bool check_median_filter(const struct bench_problem *p) {
    const float *out = p->args[0].data, *in = p->args[1].data;
    size_t width = VALUE(p, 2, int), height = VALUE(p, 3, int);
    for (size_t i = 0; i < width * height; i += sample_step(width * height, 300000)) {
        size_t x = i % width, y = i / width;
        size_t columns[3] = {x - (x > 0), x, x + (x < width - 1)},
               rows[3] = {y - (y > 0), y, y + (y < height - 1)};
        float sorted[9];
        for (int k = 0; k < 9; k++) {
            float pixel = in[rows[k / 3] * width + columns[k % 3]];
            int at = k;
            for (; at > 0 && sorted[at - 1] > pixel; at--)
                sorted[at] = sorted[at - 1];
            sorted[at] = pixel;
        }
        if (!near(i, out[i], sorted[4], 0))
            return false;
    }
    return true;
}
