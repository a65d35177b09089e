#include "../case_helpers.h"

static void prepare_random_walk(struct bench_problem *p, double scale) {
    int n = scaled(100000, scale, 1);
    add_arg(p, BENCH_OUTPUT, n * sizeof(int));
    ADD_VALUE(p, int, 10);
    ADD_VALUE(p, int, n);
    set_range(p, n, 1, 256, 1);
    p->any_local = true;
    p->work = n;
}

static bool check_random_walk(const struct bench_problem *p) {
    const int *steps = p->args[0].data;
    for (int i = 0; i < VALUE(p, 2, int); i += sample_step(VALUE(p, 2, int), 10000)) {
        uint32_t state = (i + 1) * 2654435761U;
        int count = 0;
        for (int rights = 0; abs(2 * rights - count) < VALUE(p, 1, int); count++) {
            state ^= state << 13;
            state ^= state >> 17;
            state ^= state << 5;
            rights += (state & 256) != 0;
        }
        if (!near(i, steps[i], count, 0))
            return false;
    }
    return true;
}
