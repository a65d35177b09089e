#include "../case_helpers.h"

static void prepare_sparse_product(struct bench_problem *p, double scale) {
    int n = scaled(200000, scale, 1);
    add_arg(p, BENCH_OUTPUT, n * sizeof(float));
    int *starts = add_arg(p, BENCH_INPUT, (n + 1) * sizeof *starts);
    starts[0] = 0;
    for (int row = 0; row < n; row++)
        starts[row + 1] = starts[row] + 4 + (int)(random_bits(1, row) % 24);
    add_ints(p, starts[n], n);
    add_floats(p, starts[n], -1, 1);
    add_floats(p, n, -1, 1);
    ADD_VALUE(p, int, n);
    set_range(p, n, 1, 256, 1);
    p->any_local = true;
    p->work = starts[n];
}

static bool check_sparse_product(const struct bench_problem *p) {
    const float *y = p->args[0].data, *values = p->args[3].data, *x = p->args[4].data;
    const int *starts = p->args[1].data, *columns = p->args[2].data;
    for (int row = 0; row < VALUE(p, 5, int); row++) {
        double sum = 0;
        for (int k = starts[row]; k < starts[row + 1]; k++)
            sum += (double)values[k] * x[columns[k]];
        if (!near(row, y[row], sum, 1e-4))
            return false;
    }
    return true;
}
