#include "../case_helpers.h"

static void prepare_dot_product(struct bench_problem *p, double scale) {
    int n = scaled(1 << 23, scale, 1);
    set_range(p, n, 1, 256, 1);
    add_arg(p, BENCH_OUTPUT, p->global[0] / p->local[0] * sizeof(float));
    add_floats(p, n, -1, 1);
    add_floats(p, n, -1, 1);
    ADD_VALUE(p, int, n);
    p->work = 2.0 * n * sizeof(float);
}

static bool check_dot_product(const struct bench_problem *p) {
    const float *sums = p->args[0].data, *x = p->args[1].data, *y = p->args[2].data;
    size_t n = VALUE(p, 3, int), group = p->local[0];
    for (size_t first = 0; first < n; first += group) {
        double sum = 0;
        for (size_t i = first; i < n && i < first + group; i++)
            sum += (double)x[i] * y[i];
        if (!near(first / group, sums[first / group], sum, 1e-4))
            return false;
    }
    return true;
}
