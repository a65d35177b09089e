#include "../case_helpers.h"

static void prepare_black_scholes(struct bench_problem *p, double scale) {
    int n = scaled(1 << 21, scale, 1);
    add_arg(p, BENCH_OUTPUT, n * sizeof(float));
    add_arg(p, BENCH_OUTPUT, n * sizeof(float));
    add_floats(p, n, 5, 30);
    add_floats(p, n, 1, 100);
    add_floats(p, n, 0.25f, 10);
    ADD_VALUE(p, float, 0.02f);
    ADD_VALUE(p, float, 0.3f);
    ADD_VALUE(p, int, n);
    set_range(p, n, 1, 256, 1);
    p->any_local = true;
    p->work = n;
}

static bool check_black_scholes(const struct bench_problem *p) {
    const float *call = p->args[0].data, *put = p->args[1].data;
    const float *price = p->args[2].data, *strike = p->args[3].data, *years = p->args[4].data;
    double rate = VALUE(p, 5, float), volatility = VALUE(p, 6, float);
    size_t n = VALUE(p, 7, int);
    for (size_t i = 0; i < n; i += sample_step(n, 65536)) {
        double time = years[i], spread = volatility * sqrt(time), discounted = strike[i] * exp(-rate * time);
        double d1 = log(price[i] / discounted) / spread + spread / 2;
        double value = (price[i] * erfc(-d1 / sqrt(2)) - discounted * erfc((spread - d1) / sqrt(2))) / 2;
        if (!near(i, call[i], value, 1e-4) || !near(i, put[i], value + discounted - price[i], 1e-4))
            return false;
    }
    return true;
}
