#include "../case_helpers.h"

static void prepare_matmul(struct bench_problem *p, double scale) {
    size_t n = round_up(scaled(592, scale, 3), 16);
    add_arg(p, BENCH_OUTPUT, n * n * sizeof(float));
    add_floats(p, n * n, -1, 1);
    add_floats(p, n * n, -1, 1);
    ADD_VALUE(p, int, n);
    set_range(p, n, n, 16, 16);
    p->work = 2.0 * n * n * n;
}

static bool check_matmul(const struct bench_problem *p) {
    const float *c = p->args[0].data, *a = p->args[1].data, *b = p->args[2].data;
    size_t n = VALUE(p, 3, int);
    for (size_t i = 0; i < n * n; i += sample_step(n * n, 8192)) {
        double sum = 0;
        for (size_t k = 0; k < n; k++)
            sum += (double)a[i / n * n + k] * b[k * n + i % n];
        if (!near(i, c[i], sum, 1e-6 * n))
            return false;
    }
    return true;
}
