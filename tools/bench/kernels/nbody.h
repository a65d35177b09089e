#include "../case_helpers.h"

static void prepare_nbody(struct bench_problem *p, double scale) {
    size_t n = scaled(6144, scale, 2);
    add_arg(p, BENCH_OUTPUT, 3 * n * sizeof(float));
    add_floats(p, 4 * n, 0, 1);
    ADD_VALUE(p, float, 0.01f);
    ADD_VALUE(p, int, n);
    set_range(p, n, 1, 128, 1);
    p->any_local = true;
    p->work = (double)n * n;
}

static bool check_nbody(const struct bench_problem *p) {
    const float *pull = p->args[0].data, (*bodies)[4] = p->args[1].data;
    size_t n = VALUE(p, 3, int);
    for (size_t i = 0; i < 3 * n; i += sample_step(3 * n, 512)) {
        const float *self = bodies[i / 3];
        double sum = 0;
        for (size_t j = 0; j < n; j++) {
            double d[3] = {bodies[j][0] - self[0], bodies[j][1] - self[1], bodies[j][2] - self[2]};
            double squared = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + VALUE(p, 2, float);
            sum += bodies[j][3] * d[i % 3] / (squared * sqrt(squared));
        }
        if (!near(i, pull[i], sum, 1e-4 * n))
            return false;
    }
    return true;
}
