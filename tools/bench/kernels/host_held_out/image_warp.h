#include "../../case_helpers.h"

/* The width is a multiple of 16. The picture is turned by 12 degrees and tilted. */
static void prepare_image_warp(struct bench_problem *p, double scale) {
    size_t width = round_up(scaled(1280, scale, 2), 16), height = 1 + scaled(719, scale, 2);
    add_arg(p, BENCH_OUTPUT, 4 * width * height);
    unsigned char *in = add_arg(p, BENCH_INPUT, 4 * width * height);
    for (size_t i = 0; i < 4 * width * height; i++)
        in[i] = random_bits(1, i);
    const float m[9] = {0.98f,           -0.21f,       0.1f * width,   0.21f, 0.98f,
                        -0.15f * height, 0.1f / width, 0.05f / height, 1};
    memcpy(add_arg(p, BENCH_INPUT, sizeof m), m, sizeof m);
    ADD_VALUE(p, int, width);
    ADD_VALUE(p, int, height);
    set_range(p, width, height, 16, 16);
    p->any_local = true;
    p->work = (double)width * height;
}

/* The rounding of a place in the picture grows with its width. */
static bool check_image_warp(const struct bench_problem *p) {
    const unsigned char *out = p->args[0].data, *in = p->args[1].data;
    const float *m = p->args[2].data;
    size_t width = VALUE(p, 3, int), height = VALUE(p, 4, int);
    for (size_t i = 0; i < width * height; i += sample_step(width * height, 150000)) {
        size_t column = i % width, row = i / width;
        double x = column, y = row, w = m[6] * x + m[7] * y + m[8];
        double u = fmin(fmax((m[0] * x + m[1] * y + m[2]) / w, 0), width - 1);
        double v = fmin(fmax((m[3] * x + m[4] * y + m[5]) / w, 0), height - 1);
        for (int k = 0; k < 4; k++) {
            double sum = 0;
            for (size_t r = (size_t)v; r <= (size_t)ceil(v); r++)
                for (size_t c = (size_t)u; c <= (size_t)ceil(u); c++)
                    sum += (1 - fabs(u - c)) * (1 - fabs(v - r)) * in[4 * (r * width + c) + k];
            if (!near(4 * i + k, out[4 * i + k], sum, 0.501 + 2e-4 * width))
                return false;
        }
    }
    return true;
}
