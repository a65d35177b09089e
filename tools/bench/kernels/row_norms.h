#include "../case_helpers.h"

enum { NORM_COLUMNS = 200 };

static void prepare_row_norms(struct bench_problem *p, double scale) {
    int rows = scaled(30000, scale, 1);
    add_arg(p, BENCH_OUTPUT, rows * sizeof(double));
    add_floats(p, rows * NORM_COLUMNS, -1, 1);
    ADD_VALUE(p, int, rows);
    ADD_VALUE(p, int, NORM_COLUMNS);
    set_range(p, rows, 1, 256, 1);
    p->any_local = true;
    p->work = rows;
}

static bool check_row_norms(const struct bench_problem *p) {
    const double *norms = p->args[0].data;
    const float *value = p->args[1].data;
    for (int row = 0; row < VALUE(p, 2, int); row++) {
        double sum = 0;
        for (int k = 0; k < NORM_COLUMNS; k++, value++)
            sum += (double)*value * *value;
        if (!near(row, norms[row], sqrt(sum), 1e-10))
            return false;
    }
    return true;
}
