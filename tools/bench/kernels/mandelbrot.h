#include "../case_helpers.h"

static void prepare_mandelbrot(struct bench_problem *p, double scale) {
    int width = scaled(1200, scale, 2), height = scaled(1000, scale, 2);
    add_arg(p, BENCH_OUTPUT, (size_t)width * height * sizeof(int));
    ADD_VALUE(p, int, width);
    ADD_VALUE(p, int, height);
    ADD_VALUE(p, float, 3.0f / width);
    ADD_VALUE(p, int, 256);
    set_range(p, width, height, 32, 8);
    p->any_local = true;
    p->work = (double)width * height;
}

static int escape_turn(double c_re, double c_im, int limit) {
    int turn = 0;
    for (double re = 0, im = 0; turn < limit && re * re + im * im <= 4; turn++) {
        double next_re = re * re - im * im + c_re;
        im = 2 * re * im + c_im;
        re = next_re;
    }
    return turn;
}

/* Orbits at the set's edge magnify rounding, so a few long ones may differ. Short ones may not. */
static bool check_mandelbrot(const struct bench_problem *p) {
    const int *turns = p->args[0].data;
    int width = VALUE(p, 1, int), height = VALUE(p, 2, int), count = width * height;
    int step = sample_step(count, 65536), allowed = 1 + count / step / 100;
    for (int i = 0; i < count; i += step) {
        int x = i % width - width * 3 / 4, y = i / width - height / 2;
        int expected = escape_turn(x * VALUE(p, 3, float), y * VALUE(p, 3, float), VALUE(p, 4, int));
        bool excusable = abs(turns[i] - expected) == 1 || (turns[i] > 20 && expected > 20);
        if (turns[i] != expected && (!excusable || allowed-- == 0))
            return near(i, turns[i], expected, 0);
    }
    return true;
}
