#include "../../case_helpers.h"

enum { RAY_TRACE_SIDE = 7, RAY_TRACE_SPHERES = RAY_TRACE_SIDE * RAY_TRACE_SIDE, RAY_TRACE_FAR = 40 };

/* Each sphere rests on the floor in its own square. A third of them are matt. */
static void prepare_ray_trace(struct bench_problem *p, double scale) {
    int width = scaled(800, scale, 2), height = scaled(600, scale, 2);
    add_arg(p, BENCH_OUTPUT, (size_t)width * height * sizeof(uint32_t));
    float(*spheres)[4] = (void *)add_floats(p, 4 * RAY_TRACE_SPHERES, 0, 1);
    float(*paints)[4] = (void *)add_floats(p, 4 * RAY_TRACE_SPHERES, 0.2f, 0.9f);
    for (int s = 0; s < RAY_TRACE_SPHERES; s++) {
        int column = s % RAY_TRACE_SIDE, row = s / RAY_TRACE_SIDE;
        spheres[s][0] = 2 * column - 6.3f + 0.6f * spheres[s][0];
        spheres[s][2] = 2 * row - 1.3f + 0.6f * spheres[s][2];
        spheres[s][1] = spheres[s][3] = 0.35f + 0.35f * spheres[s][3];
        if (s % 3 == 0)
            paints[s][3] = 0;
    }
    ADD_VALUE(p, int, RAY_TRACE_SPHERES);
    ADD_VALUE(p, int, width);
    ADD_VALUE(p, int, height);
    set_range(p, width, height, 16, 16);
    p->any_local = true;
    p->work = (double)width * height;
}

static double ray_dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void ray_normalize(double v[3]) {
    double length = sqrt(ray_dot(v, v));
    for (int axis = 0; axis < 3; axis++)
        v[axis] /= length;
}

/* The first sphere that is nearer than `*nearest`, which it lowers; or -1. */
static int ray_hit(const struct bench_problem *p, const double from[3], const double way[3],
                   double *nearest) {
    const float(*spheres)[4] = p->args[1].data;
    int hit = -1;
    for (int s = 0; s < RAY_TRACE_SPHERES; s++) {
        double to[3] = {spheres[s][0] - from[0], spheres[s][1] - from[1], spheres[s][2] - from[2]};
        double along = ray_dot(to, way), radius = spheres[s][3];
        double inside = along * along - ray_dot(to, to) + radius * radius;
        if (inside >= 0 && along >= 0 && along - sqrt(inside) < *nearest) {
            *nearest = along - sqrt(inside);
            hit = s;
        }
    }
    return hit;
}

static void ray_colour(const struct bench_problem *p, double way[3], double colour[3]) {
    static const double sun[3] = {0.48, 0.8, -0.36};
    const float(*spheres)[4] = p->args[1].data, (*paints)[4] = p->args[2].data;
    double at[3] = {0.137, 3, -7.031}, weight = 1;
    for (int bounce = 0; bounce < 3 && weight > 0; bounce++) {
        double nearest = way[1] < 0 ? fmin(-at[1] / way[1], RAY_TRACE_FAR) : RAY_TRACE_FAR;
        int hit = ray_hit(p, at, way, &nearest);
        if (nearest >= RAY_TRACE_FAR) {
            colour[0] += weight * (0.6 - 0.4 * way[1]);
            colour[1] += weight * (0.7 - 0.3 * way[1]);
            colour[2] += weight;
            return;
        }
        double normal[3], shade = RAY_TRACE_FAR;
        for (int axis = 0; axis < 3; axis++) {
            at[axis] += nearest * way[axis];
            normal[axis] = hit < 0 ? axis == 1 : at[axis] - spheres[hit][axis];
        }
        ray_normalize(normal);
        double grey = (int)(floor(at[0]) + floor(at[2])) & 1 ? 0.9 : 0.3,
               shine = hit < 0 ? 0 : paints[hit][3];
        for (int axis = 0; axis < 3; axis++)
            at[axis] += 0.002 * normal[axis];
        double light = ray_hit(p, at, sun, &shade) < 0 ? fmax(ray_dot(normal, sun), 0) : 0;
        double towards = ray_dot(way, normal);
        for (int axis = 0; axis < 3; axis++) {
            colour[axis] += weight * (1 - shine) * (0.2 + 0.8 * light) * (hit < 0 ? grey : paints[hit][axis]);
            way[axis] -= 2 * towards * normal[axis];
        }
        weight *= shine;
    }
}

/* Rounding decides on which side of an edge a ray passes, so one pixel in 1,000 may differ, if it was written. */
static bool check_ray_trace(const struct bench_problem *p) {
    const uint32_t *pixels = p->args[0].data;
    int width = VALUE(p, 4, int), height = VALUE(p, 5, int), step = sample_step(width * height, 30000);
    int spare = 1 + width * height / step / 1000;
    for (int i = 0; i < width * height; i += step) {
        int x = i % width, y = i / width;
        double way[3] = {(x + 0.5) / width - 0.5, (0.1 * height - y) / width, 1}, colour[3] = {0};
        ray_normalize(way);
        ray_colour(p, way, colour);
        if (!near(i, pixels[i] >> 24, 0, 0))
            return false;
        for (int channel = 0; channel < 3; channel++) {
            double got = pixels[i] >> 8 * channel & 0xff, expected = 255 * sqrt(fmin(colour[channel], 1));
            if (fabs(got - expected) > 1) {
                if (spare-- == 0)
                    return near(i, got, expected, 1);
                break;
            }
        }
    }
    return true;
}
