#include "../../case_helpers.h"

enum { CHOLESKY_ORDER = 32 };

typedef float cholesky_matrix[CHOLESKY_ORDER][CHOLESKY_ORDER];

/* A diagonal that outweighs the rest of its row makes a matrix positive definite. */
static void prepare_cholesky(struct bench_problem *p, double scale) {
    size_t count = scaled(3500, scale, 1);
    add_arg(p, BENCH_OUTPUT, count * sizeof(cholesky_matrix));
    cholesky_matrix *matrices = (void *)add_floats(p, count * CHOLESKY_ORDER * CHOLESKY_ORDER, -1, 1);
    for (size_t m = 0; m < count; m++)
        for (int row = 0; row < CHOLESKY_ORDER; row++) {
            matrices[m][row][row] += CHOLESKY_ORDER + 1;
            for (int column = 0; column < row; column++)
                matrices[m][column][row] = matrices[m][row][column];
        }
    set_range(p, count * CHOLESKY_ORDER, 1, CHOLESKY_ORDER, 1);
    p->work = count;
}

static bool check_cholesky(const struct bench_problem *p) {
    cholesky_matrix *factors = p->args[0].data, *matrices = p->args[1].data;
    size_t count = p->global[0] / CHOLESKY_ORDER;
    for (size_t m = 0; m < count; m += sample_step(count, 1000)) {
        double factor[CHOLESKY_ORDER][CHOLESKY_ORDER] = {{0}};
        for (int row = 0; row < CHOLESKY_ORDER; row++)
            for (int column = 0; column < CHOLESKY_ORDER; column++) {
                if (column <= row) {
                    double rest = matrices[m][row][column];
                    for (int j = 0; j < column; j++)
                        rest -= factor[row][j] * factor[column][j];
                    factor[row][column] = column == row ? sqrt(rest) : rest / factor[column][column];
                }
                size_t index = (m * CHOLESKY_ORDER + row) * CHOLESKY_ORDER + column;
                if (!near(index, factors[m][row][column], factor[row][column], column == row ? 1e-5 : 1e-6))
                    return false;
            }
    }
    return true;
}
