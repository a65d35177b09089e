#include "../../case_helpers.h"

/* The obstacles are a grid of discs. Rows are whole cache lines. */
static void prepare_lattice_boltzmann(struct bench_problem *p, double scale) {
    int width = round_up(scaled(1200, scale, 2), 16), height = scaled(1000, scale, 2);
    size_t cells = (size_t)width * height;
    add_arg(p, BENCH_OUTPUT, 9 * cells * sizeof(float));
    add_floats(p, 9 * cells, 0.05f, 0.15f);
    unsigned char *is_solid = add_arg(p, BENCH_INPUT, cells);
    for (size_t cell = 0; cell < cells; cell++) {
        int x = (int)((cell % width + 50) % 100) - 50, y = (int)((cell / width + 50) % 100) - 50;
        is_solid[cell] = x * x + y * y < 15 * 15;
    }
    ADD_VALUE(p, float, 1.7f);
    ADD_VALUE(p, int, width);
    ADD_VALUE(p, int, height);
    set_range(p, width, height, 64, 4);
    p->any_local = true;
    p->work = cells * (18.0 * sizeof(float) + 1);
}

static bool check_lattice_boltzmann(const struct bench_problem *p) {
    static const int ways[9][2] = {{0, 0}, {1, 0},  {0, 1},   {-1, 0}, {0, -1},
                                   {1, 1}, {-1, 1}, {-1, -1}, {1, -1}};
    const float *out = p->args[0].data, *in = p->args[1].data;
    const unsigned char *is_solid = p->args[2].data;
    long width = VALUE(p, 4, int), height = VALUE(p, 5, int), cells = width * height;
    for (long cell = 0; cell < cells; cell += (long)sample_step(cells, 200000)) {
        double f[3][3], density = 0, ux = 0, uy = 0;
        for (int q = 0; q < 9; q++) {
            int dx = ways[q][0], dy = ways[q][1];
            long x = (cell % width + width - dx) % width, y = (cell / width + height - dy) % height;
            double value = f[1 + dx][1 + dy] = in[q * cells + y * width + x];
            density += value;
            ux += dx * value;
            uy += dy * value;
        }
        for (int q = 0; q < 9; q++) {
            int dx = ways[q][0], dy = ways[q][1];
            double u = (dx * ux + dy * uy) / density, speed = hypot(ux, uy) / density;
            double weight = (dx ? 1 : 4) * (dy ? 1 : 4) / 36.0, old = f[1 + dx][1 + dy];
            double balanced = weight * density * (1 + 3 * u + 4.5 * u * u - 1.5 * speed * speed);
            double next = is_solid[cell] ? f[1 - dx][1 - dy] : old + VALUE(p, 3, float) * (balanced - old);
            if (!near(q * cells + cell, out[q * cells + cell], next, 2e-6))
                return false;
        }
    }
    return true;
}
