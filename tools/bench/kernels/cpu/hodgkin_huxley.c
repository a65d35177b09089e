/* Each work-item takes a Hodgkin-Huxley neuron through Euler steps, with a current of its own. The units are
 * millivolts and milliseconds. */
#include <kiln/kernel.h>
#include <math.h>

struct neuron {
    float voltage, m, h, n;
};

/* x / (1 - e^-x), which is 0 / 0 at zero. */
static float ramp(float x) {
    return fabsf(x) < 0.01f ? 1.0f + 0.5f * x : x / (1.0f - expf(-x));
}

static float gate(float open, float opening, float closing, float dt) {
    return open + dt * (opening * (1.0f - open) - closing * open);
}

KILN_KERNEL void hodgkin_huxley(struct neuron *restrict out, const struct neuron *restrict in,
                                const float *restrict currents, float dt, int steps, int count) {
    int i = kiln_global_id(0);
    if (i >= count)
        return;

    struct neuron cell = in[i];
    float current = currents[i];
    for (int step = 0; step < steps; step++) {
        float v = cell.voltage;
        float sodium = 120.0f * cell.m * cell.m * cell.m * cell.h * (v - 50.0f);
        float potassium = 36.0f * cell.n * cell.n * cell.n * cell.n * (v + 77.0f);
        cell.voltage += dt * (current - sodium - potassium - 0.3f * (v + 54.4f));
        cell.m = gate(cell.m, ramp(0.1f * (v + 40.0f)), 4.0f * expf(-0.0556f * (v + 65.0f)), dt);
        cell.h =
            gate(cell.h, 0.07f * expf(-0.05f * (v + 65.0f)), 1.0f / (1.0f + expf(-0.1f * (v + 35.0f))), dt);
        cell.n = gate(cell.n, 0.1f * ramp(0.1f * (v + 55.0f)), 0.125f * expf(-0.0125f * (v + 65.0f)), dt);
    }
    out[i] = cell;
}
