#include "../case_helpers.h"

enum { PATH_STRIP = 128, PATH_HEIGHT = 40 };

static void prepare_cheapest_path(struct bench_problem *p, double scale) {
    int width = scaled(800, scale, 1) * PATH_STRIP;
    add_arg(p, BENCH_OUTPUT, width * sizeof(int));
    add_ints(p, (size_t)width * PATH_HEIGHT, 100);
    ADD_VALUE(p, int, width);
    ADD_VALUE(p, int, PATH_HEIGHT);
    set_range(p, width, 1, PATH_STRIP, 1);
    p->work = width;
}

static bool check_cheapest_path(const struct bench_problem *p) {
    const int *totals = p->args[0].data, *costs = p->args[1].data;
    size_t width = VALUE(p, 2, int);
    for (size_t first = 0; first < width; first += PATH_STRIP) {
        double row[PATH_STRIP] = {0}, above[PATH_STRIP + 2] = {[0] = INFINITY, [PATH_STRIP + 1] = INFINITY};
        for (size_t y = 0; y < PATH_HEIGHT; y++) {
            memcpy(above + 1, row, sizeof row);
            for (size_t t = 0; t < PATH_STRIP; t++)
                row[t] = costs[y * width + first + t] + fmin(above[t], fmin(above[t + 1], above[t + 2]));
        }
        for (size_t t = 0; t < PATH_STRIP; t++)
            if (!near(first + t, totals[first + t], row[t], 0))
                return false;
    }
    return true;
}
