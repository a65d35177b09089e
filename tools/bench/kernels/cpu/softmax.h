#include "../../case_helpers.h"

enum { SOFTMAX_GROUP = 128 };

/* The logits overflow `expf` unless the row's largest is taken off first. */
static void prepare_softmax(struct bench_problem *p, double scale) {
    size_t rows = scaled(6000, scale, 1), columns = 1000;
    add_arg(p, BENCH_OUTPUT, rows * columns * sizeof(float));
    add_floats(p, rows * columns, 80, 100);
    ADD_VALUE(p, int, columns);
    set_range(p, rows * SOFTMAX_GROUP, 1, SOFTMAX_GROUP, 1);
    p->work = (double)rows * columns;
}

static bool check_softmax(const struct bench_problem *p) {
    const float *out = p->args[0].data, *logits = p->args[1].data;
    size_t rows = p->global[0] / SOFTMAX_GROUP, columns = VALUE(p, 2, int);
    for (size_t row = 0; row < rows; row += sample_step(rows, 500)) {
        double sum = 0;
        for (size_t i = row * columns; i < (row + 1) * columns; i++)
            sum += exp((double)logits[i]);
        for (size_t i = row * columns; i < (row + 1) * columns; i++) {
            double share = exp((double)logits[i]) / sum;
            if (!near(i, out[i], share, 5e-6 * share))
                return false;
        }
    }
    return true;
}
