/* Hodgkin-Huxley neurons, one in each lane. A block of them takes each step together, so that no vector waits for
 * its own last step. */
#include "../parts.isph"

struct Args {
    float *out, *source, *currents;
    float dt;
    int steps, count;
};

#define VECTORS 4

struct Neuron {
    float voltage, m, h, n, current;
};

static inline float ramp(float x) {
    return select(abs(x) < 0.01f, 1.0f + 0.5f * x, x / (1.0f - exp(-x)));
}

static inline float gate(float open, float opening, float closing, uniform float dt) {
    return open + dt * (opening * (1.0f - open) - closing * open);
}

static inline void advance(Neuron &cell, uniform float dt) {
    float v = cell.voltage;
    float sodium = 120.0f * cell.m * cell.m * cell.m * cell.h * (v - 50.0f);
    float potassium = 36.0f * cell.n * cell.n * cell.n * cell.n * (v + 77.0f);
    cell.voltage += dt * (cell.current - sodium - potassium - 0.3f * (v + 54.4f));
    cell.m = gate(cell.m, ramp(0.1f * (v + 40.0f)), 4.0f * exp(-0.0556f * (v + 65.0f)), dt);
    cell.h = gate(cell.h, 0.07f * exp(-0.05f * (v + 65.0f)), 1.0f / (1.0f + exp(-0.1f * (v + 35.0f))), dt);
    cell.n = gate(cell.n, 0.1f * ramp(0.1f * (v + 55.0f)), 0.125f * exp(-0.0125f * (v + 65.0f)), dt);
}

export void run_part(const uniform Args &arguments, const uniform Part &part) {
    const uniform Args a = arguments;
    uniform Span span = share(part, a.count, VECTORS * programCount);
    for (uniform int first = span.first; first < span.end; first += VECTORS * programCount) {
        Neuron cells[VECTORS];
        for (uniform int k = 0; k < VECTORS; k++) {
            int i = min(first + k * programCount + programIndex, a.count - 1);
            Neuron cell = {a.source[4 * i], a.source[4 * i + 1], a.source[4 * i + 2], a.source[4 * i + 3],
                           a.currents[i]};
            cells[k] = cell;
        }
        for (uniform int step = 0; step < a.steps; step++)
            for (uniform int k = 0; k < VECTORS; k++)
                advance(cells[k], a.dt);
        uniform float packed[4 * VECTORS * programCount];
        for (uniform int k = 0; k < VECTORS; k++)
            soa_to_aos4(cells[k].voltage, cells[k].m, cells[k].h, cells[k].n, &packed[4 * k * programCount]);
        memcpy(a.out + 4 * first, packed, 16 * min(VECTORS * programCount, span.end - first));
    }
}
