#include "../case_helpers.h"

enum { BLOCK_SIDE = 8 };

static void prepare_block_transform(struct bench_problem *p, double scale) {
    int width = scaled(200, scale, 2) * BLOCK_SIDE, height = scaled(150, scale, 2) * BLOCK_SIDE;
    size_t cells = (size_t)width * height;
    add_arg(p, BENCH_OUTPUT, cells * sizeof(float));
    add_floats(p, cells, -1, 1);
    add_floats(p, BLOCK_SIDE * BLOCK_SIDE, -0.5f, 0.5f);
    ADD_VALUE(p, int, width);
    set_range(p, width, height, BLOCK_SIDE, BLOCK_SIDE);
    p->work = (double)cells;
}

static bool check_block_transform(const struct bench_problem *p) {
    const float *out = p->args[0].data, *in = p->args[1].data, *basis = p->args[2].data;
    size_t width = VALUE(p, 3, int), cells = width * p->global[1];
    for (size_t i = 0; i < cells; i += sample_step(cells, 100000)) {
        size_t tx = i % BLOCK_SIDE, ty = i / width % BLOCK_SIDE;
        const float *block = in + i - ty * width - tx;
        double sum = 0;
        for (size_t row = 0; row < BLOCK_SIDE; row++)
            for (size_t column = 0; column < BLOCK_SIDE; column++)
                sum += (double)basis[ty * BLOCK_SIDE + row] * block[row * width + column] *
                       basis[tx * BLOCK_SIDE + column];
        if (!near(i, out[i], sum, 1e-5))
            return false;
    }
    return true;
}
