#include "../case_helpers.h"

static void prepare_bitonic_sort(struct bench_problem *p, double scale) {
    size_t n = round_up(scaled(1 << 20, scale, 1), 256);
    add_arg(p, BENCH_OUTPUT, n * sizeof(int));
    add_ints(p, n, 1000000);
    set_range(p, n, 1, 256, 1);
    p->work = n;
}

static int compare_keys(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

static bool check_bitonic_sort(const struct bench_problem *p) {
    const int(*out)[256] = p->args[0].data, (*in)[256] = p->args[1].data;
    size_t groups = p->global[0] / 256;
    for (size_t group = 0; group < groups; group += sample_step(groups, 512)) {
        int sorted[256];
        memcpy(sorted, in[group], sizeof sorted);
        qsort(sorted, 256, sizeof *sorted, compare_keys);
        for (size_t i = 0; i < 256; i++)
            if (!near(group * 256 + i, out[group][i], sorted[i], 0))
                return false;
    }
    return true;
}
