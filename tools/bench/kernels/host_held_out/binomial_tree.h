#include "../../case_helpers.h"

enum { BINOMIAL_STEPS = 128 };

static void prepare_binomial_tree(struct bench_problem *p, double scale) {
    size_t count = scaled(8000, scale, 1);
    add_arg(p, BENCH_OUTPUT, count * sizeof(float));
    add_floats(p, count, 30, 50);
    add_floats(p, count, 30, 50);
    add_floats(p, count, 0.5f, 3);
    ADD_VALUE(p, float, 0.05f);
    ADD_VALUE(p, float, 0.3f);
    set_range(p, count * BINOMIAL_STEPS, 1, BINOMIAL_STEPS, 1);
    p->work = count;
}

/* The chance of a rise comes from small differences, and its rounding adds up over the steps. */
static bool check_binomial_tree(const struct bench_problem *p) {
    const float *prices = p->args[0].data, *spots = p->args[1].data, *strikes = p->args[2].data,
                *years = p->args[3].data;
    size_t count = p->global[0] / BINOMIAL_STEPS;
    for (size_t i = 0; i < count; i += sample_step(count, 500)) {
        double dt = (double)years[i] / BINOMIAL_STEPS, up = exp(VALUE(p, 5, float) * sqrt(dt));
        double growth = exp(VALUE(p, 4, float) * dt), chance = (growth - 1 / up) / (up - 1 / up);
        double values[BINOMIAL_STEPS + 2] = {0};
        for (int step = BINOMIAL_STEPS; step >= 0; step--) {
            double spot = spots[i] * pow(up, -step);
            for (int node = 0; node <= step; node++) {
                double held = ((1 - chance) * values[node] + chance * values[node + 1]) / growth;
                values[node] = fmax(held, strikes[i] - spot);
                spot *= up * up;
            }
        }
        if (!near(i, prices[i], values[0], 1e-3))
            return false;
    }
    return true;
}
