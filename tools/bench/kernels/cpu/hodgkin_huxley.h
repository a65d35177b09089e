#include "../../case_helpers.h"

/* The gates start near rest, and the voltages on both sides of the threshold, so that some neurons fire. */
static void prepare_hodgkin_huxley(struct bench_problem *p, double scale) {
    static const float middles[4] = {-60, 0.05f, 0.6f, 0.32f}, spreads[4] = {15, 0.03f, 0.1f, 0.05f};
    size_t count = scaled(20000, scale, 1);
    add_arg(p, BENCH_OUTPUT, count * sizeof(float[4]));
    float *cells = add_floats(p, 4 * count, -1, 1);
    for (size_t i = 0; i < 4 * count; i++)
        cells[i] = middles[i % 4] + spreads[i % 4] * cells[i];
    add_floats(p, count, 0, 20);
    ADD_VALUE(p, float, 0.01f);
    ADD_VALUE(p, int, 100);
    ADD_VALUE(p, int, count);
    set_range(p, count, 1, 128, 1);
    p->any_local = true;
    p->work = count;
}

static double neuron_ramp(double x) {
    return x == 0 ? 1 : -x / expm1(-x);
}

static void step_neuron(double cell[4], double current, double dt) {
    double v = cell[0], m = cell[1], h = cell[2], n = cell[3];
    double opening[3] = {neuron_ramp((v + 40) / 10), 0.07 * exp(-(v + 65) / 20),
                         neuron_ramp((v + 55) / 10) / 10};
    double closing[3] = {4 * exp(-0.0556 * (v + 65)), 1 / (1 + exp(-(v + 35) / 10)), exp(-(v + 65) / 80) / 8};
    cell[0] +=
        dt * (current - 120 * m * m * m * h * (v - 50) - 36 * n * n * n * n * (v + 77) - 0.3 * (v + 54.4));
    for (int gate = 0; gate < 3; gate++)
        cell[1 + gate] += dt * (opening[gate] - (opening[gate] + closing[gate]) * cell[1 + gate]);
}

/* The rise of a spike magnifies the rounding of the steps before it. */
static bool check_hodgkin_huxley(const struct bench_problem *p) {
    const float(*out)[4] = p->args[0].data, (*in)[4] = p->args[1].data, *currents = p->args[2].data;
    size_t count = VALUE(p, 5, int);
    for (size_t i = 0; i < count; i += sample_step(count, 4000)) {
        double cell[4] = {in[i][0], in[i][1], in[i][2], in[i][3]};
        for (int step = 0; step < VALUE(p, 4, int); step++)
            step_neuron(cell, currents[i], VALUE(p, 3, float));
        for (int k = 0; k < 4; k++)
            if (!near(4 * i + k, out[i][k], cell[k], k == 0 ? 1e-2 : 1e-4))
                return false;
    }
    return true;
}
