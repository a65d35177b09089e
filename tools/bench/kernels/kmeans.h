#include "../case_helpers.h"

static void prepare_kmeans(struct bench_problem *p, double scale) {
    size_t n = scaled(500000, scale, 1), clusters = 32, features = 8;
    add_arg(p, BENCH_OUTPUT, n * sizeof(int));
    add_floats(p, features * n, 0, 1);
    add_floats(p, clusters * features, 0, 1);
    ADD_VALUE(p, int, n);
    ADD_VALUE(p, int, clusters);
    ADD_VALUE(p, int, features);
    set_range(p, n, 1, 256, 1);
    p->any_local = true;
    p->work = n;
}

/* Distances are compared, not clusters, because rounding may break a near tie either way. */
static bool check_kmeans(const struct bench_problem *p) {
    const int *nearest = p->args[0].data;
    const float *points = p->args[1].data, *centres = p->args[2].data;
    size_t n = VALUE(p, 3, int);
    int clusters = VALUE(p, 4, int), features = VALUE(p, 5, int);
    for (size_t i = 0; i < n; i += sample_step(n, 16384)) {
        double least = INFINITY, chosen = NAN;
        for (int c = 0; c < clusters; c++) {
            double distance = 0;
            for (int f = 0; f < features; f++)
                distance += pow(points[f * n + i] - centres[c * features + f], 2);
            least = fmin(least, distance);
            if (c == nearest[i])
                chosen = distance;
        }
        if (!near(i, chosen, least, 1e-5))
            return false;
    }
    return true;
}
