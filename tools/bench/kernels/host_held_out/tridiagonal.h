#include "../../case_helpers.h"

enum { TRIDIAGONAL_ORDER = 64 };

/* The count is a multiple of 16. The diagonal outweighs the rest of its row, so no pivots are needed. */
static void prepare_tridiagonal(struct bench_problem *p, double scale) {
    size_t count = round_up(scaled(24000, scale, 1), 16), size = count * TRIDIAGONAL_ORDER;
    add_arg(p, BENCH_OUTPUT, size * sizeof(float));
    add_floats(p, size, -1, 1);
    add_floats(p, size, 2.5f, 4);
    add_floats(p, size, -1, 1);
    add_floats(p, size, -1, 1);
    ADD_VALUE(p, int, count);
    set_range(p, count, 1, 128, 1);
    p->any_local = true;
    p->work = count;
}

/* Puts the solutions back into the equations. */
static bool check_tridiagonal(const struct bench_problem *p) {
    const float *x = p->args[0].data, *lower = p->args[1].data, *diagonal = p->args[2].data;
    const float *upper = p->args[3].data, *right = p->args[4].data;
    size_t count = VALUE(p, 5, int), size = count * TRIDIAGONAL_ORDER;
    for (size_t i = 0; i < size; i++) {
        double before = i >= count ? x[i - count] : 0, after = i + count < size ? x[i + count] : 0;
        if (!near(i, x[i], (right[i] - lower[i] * before - upper[i] * after) / diagonal[i], 2e-6))
            return false;
    }
    return true;
}
