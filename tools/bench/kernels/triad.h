#include "../case_helpers.h"

static void prepare_triad(struct bench_problem *p, double scale) {
    size_t n = scaled(1 << 23, scale, 1);
    add_arg(p, BENCH_OUTPUT, n * sizeof(float));
    add_floats(p, n, -1, 1);
    add_floats(p, n, -1, 1);
    ADD_VALUE(p, float, 3);
    ADD_VALUE(p, size_t, n);
    set_range(p, n, 1, 256, 1);
    p->any_local = true;
    p->work = 3.0 * n * sizeof(float);
}

static bool check_triad(const struct bench_problem *p) {
    const float *a = p->args[0].data, *b = p->args[1].data, *c = p->args[2].data;
    for (size_t i = 0; i < VALUE(p, 4, size_t); i++)
        if (!near(i, a[i], b[i] + (double)VALUE(p, 3, float) * c[i], 1e-6))
            return false;
    return true;
}
