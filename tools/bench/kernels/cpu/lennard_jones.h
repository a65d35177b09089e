#include "../../case_helpers.h"

/* Atoms two sites apart along each axis are the farthest that are listed. */
enum { LENNARD_JONES_MOST = 5 * 5 * 5 - 1 };

static double atoms_apart_squared(const float a[4], const float b[4]) {
    double dx = a[0] - b[0], dy = a[1] - b[1], dz = a[2] - b[2];
    return dx * dx + dy * dy + dz * dz;
}

/* A shaken cubic lattice with a liquid's density. The cutoff is 2.5, and the lists reach to 2.8. Coordinates are
 * multiples of 1/256, so squared distances are exact and rounding cannot move a pair across the cutoff. */
static void prepare_lennard_jones(struct bench_problem *p, double scale) {
    int side = scaled(42, scale, 3), n = side * side * side;
    add_arg(p, BENCH_OUTPUT, n * sizeof(float[4]));
    float(*positions)[4] = (void *)add_floats(p, 4 * (size_t)n, -0.1f, 0.1f);
    for (int i = 0; i < n; i++)
        for (int axis = 0, rest = i; axis < 3; axis++, rest /= side)
            positions[i][axis] = roundf(256 * (1.08f * (rest % side) + positions[i][axis])) / 256;
    int *counts = add_arg(p, BENCH_INPUT, n * sizeof *counts);
    int *neighbours = add_arg(p, BENCH_INPUT, (size_t)n * LENNARD_JONES_MOST * sizeof *neighbours);
    memset(neighbours, 0, (size_t)n * LENNARD_JONES_MOST * sizeof *neighbours);
    for (int i = 0; i < n; i++) {
        counts[i] = 0;
        for (int site = 0; site <= LENNARD_JONES_MOST; site++) {
            int x = i % side + site % 5 - 2, y = i / side % side + site / 5 % 5 - 2;
            int z = i / side / side + site / 25 - 2, j = (z * side + y) * side + x;
            bool exists = x >= 0 && x < side && y >= 0 && y < side && z >= 0 && z < side;
            if (exists && j != i && atoms_apart_squared(positions[i], positions[j]) < 2.8 * 2.8)
                neighbours[(size_t)counts[i]++ * n + i] = j;
        }
        p->work += counts[i];
    }
    ADD_VALUE(p, float, 6.25f);
    ADD_VALUE(p, int, n);
    set_range(p, n, 1, 128, 1);
    p->any_local = true;
}

static bool check_lennard_jones(const struct bench_problem *p) {
    const float(*forces)[4] = p->args[0].data, (*positions)[4] = p->args[1].data;
    const int *counts = p->args[2].data, *neighbours = p->args[3].data;
    size_t n = VALUE(p, 5, int);
    for (size_t i = 0; i < n; i += sample_step(n, 10000)) {
        double sums[4] = {0};
        for (int k = 0; k < counts[i]; k++) {
            const float *other = positions[neighbours[k * n + i]];
            double r2 = atoms_apart_squared(positions[i], other), r6 = r2 * r2 * r2;
            if (r2 >= VALUE(p, 4, float))
                continue;
            for (int axis = 0; axis < 3; axis++)
                sums[axis] += (48 / r6 / r6 - 24 / r6) / r2 * (positions[i][axis] - other[axis]);
            sums[3] += 2 / r6 / r6 - 2 / r6;
        }
        for (int part = 0; part < 4; part++)
            if (!near(4 * i + part, forces[i][part], sums[part], 5e-4))
                return false;
    }
    return true;
}
