#include "../case_helpers.h"

static void prepare_scan(struct bench_problem *p, double scale) {
    int n = scaled(1 << 22, scale, 1);
    set_range(p, n, 1, 256, 1);
    add_arg(p, BENCH_OUTPUT, n * sizeof(int));
    add_arg(p, BENCH_OUTPUT, p->global[0] / p->local[0] * sizeof(int));
    add_ints(p, n, 1000);
    ADD_VALUE(p, int, n);
    p->work = 2.0 * n * sizeof(int);
}

static bool check_scan(const struct bench_problem *p) {
    const int *sums = p->args[0].data, *totals = p->args[1].data, *x = p->args[2].data;
    size_t n = VALUE(p, 3, int), group = p->local[0];
    for (size_t first = 0; first < n; first += group) {
        int sum = 0;
        for (size_t i = first; i < n && i < first + group; i++)
            if (!near(i, sums[i], sum += x[i], 0))
                return false;
        size_t index = first / group;
        if (!near(index, totals[index], sum, 0))
            return false;
    }
    return true;
}
