#include "../case_helpers.h"

static void prepare_greyscale(struct bench_problem *p, double scale) {
    int n = scaled(6000000, scale, 1);
    add_arg(p, BENCH_OUTPUT, n);
    unsigned char *rgb = add_arg(p, BENCH_INPUT, 3 * n);
    for (int i = 0; i < 3 * n; i++)
        rgb[i] = random_bits(1, i);
    ADD_VALUE(p, int, n);
    set_range(p, n, 1, 256, 1);
    p->any_local = true;
    p->work = n;
}

static bool check_greyscale(const struct bench_problem *p) {
    const unsigned char *grey = p->args[0].data, *rgb = p->args[1].data;
    for (int i = 0; i < VALUE(p, 2, int); i++, rgb += 3)
        if (!near(i, grey[i], floor((77 * rgb[0] + 150 * rgb[1] + 29 * rgb[2]) / 256.0 + 0.5), 0))
            return false;
    return true;
}
