#include "../../case_helpers.h"

enum { BACK_PROJECTION_VIEWS = 120 };

/* The side is a multiple of 8, and the detector has 16 bins to spare at each end. */
static void prepare_back_projection(struct bench_problem *p, double scale) {
    int side = round_up(scaled(384, scale, 2), 8), bins = (int)ceil(sqrt(2) * side) + 32;
    add_arg(p, BENCH_OUTPUT, (size_t)side * side * sizeof(float));
    add_floats(p, (size_t)BACK_PROJECTION_VIEWS * bins, -1, 1);
    float(*directions)[2] = add_arg(p, BENCH_INPUT, BACK_PROJECTION_VIEWS * sizeof *directions);
    for (int view = 0; view < BACK_PROJECTION_VIEWS; view++) {
        directions[view][0] = (float)cos(acos(-1) * view / BACK_PROJECTION_VIEWS);
        directions[view][1] = (float)sin(acos(-1) * view / BACK_PROJECTION_VIEWS);
    }
    ADD_VALUE(p, int, BACK_PROJECTION_VIEWS);
    ADD_VALUE(p, int, bins);
    ADD_VALUE(p, int, side);
    set_range(p, side, side, 16, 16);
    p->any_local = true;
    p->work = (double)side * side;
}

/* The rounding of a place on the detector grows with its width. */
static bool check_back_projection(const struct bench_problem *p) {
    const float *picture = p->args[0].data, *sinogram = p->args[1].data, (*directions)[2] = p->args[2].data;
    size_t bins = VALUE(p, 4, int), side = VALUE(p, 5, int);
    for (size_t i = 0; i < side * side; i += sample_step(side * side, 30000)) {
        size_t x = i % side, y = i / side;
        double u = x - (side - 1) / 2.0, v = y - (side - 1) / 2.0, sum = 0;
        for (int view = 0; view < BACK_PROJECTION_VIEWS; view++) {
            double bin,
                part = modf(u * directions[view][0] + v * directions[view][1] + (bins - 1) / 2.0, &bin);
            const float *seen = sinogram + view * bins + (size_t)bin;
            sum += (1 - part) * seen[0] + part * seen[1];
        }
        if (!near(i, picture[i], sum * acos(-1) / BACK_PROJECTION_VIEWS, 2e-7 * bins))
            return false;
    }
    return true;
}
