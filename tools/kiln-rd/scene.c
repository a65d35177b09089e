/* A mesh's picture: its polygons are projected and lit here, and rasterised by a kernel. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "picture.h"
#include "simulation.h"

enum {
    SAMPLES = 2,      /* along each side of a pixel */
    STEPS = 256,      /* of a projected coordinate, in a sample */
    DEPTHS = 1 << 30, /* of a projected depth */
    BORDER = 8,       /* in pixels */
    ENOUGH_ITEMS = 1 << 14,
};
#define NO_POLYGON UINT32_MAX
#define AMBIENT 0.35

EMBED_TEXT(rasteriser_text, "device/rasterise.c");

struct polygon {
    uint32_t cell;
    float light;
};

struct scene {
    size_t size[2]; /* in pixels */
    struct polygon *polygons;
    uint32_t *nearest; /* the polygon at each sample */
};

/* The points as the eye has them: x to the right, y up, and z towards it. A flat mesh is seen face on, and
 * any other from a little to the right of +z and above. */
static struct point *turn_points(const struct mesh *mesh, const struct view *view) {
    struct bounds bounds = bounds_of(mesh);
    const double *extent = bounds.extent;
    double thin = 1e-4 * fmax(extent[0], fmax(extent[1], extent[2]));
    const double *turn = view->has_turn      ? view->turn
                         : extent[2] <= thin ? (double[]){0, 0}
                         : extent[1] <= thin ? (double[]){0, 90}
                         : extent[0] <= thin ? (double[]){90, 0}
                                             : (double[]){20, 15};
    double right = turn[0] * M_PI / 180, up = turn[1] * M_PI / 180;
    struct point *points = allocate(mesh->point_count * sizeof *points);
    for (size_t i = 0; i < mesh->point_count; i++) {
        const double *at = mesh->points[i].at;
        double x = at[0] - bounds.low[0], y = at[1] - bounds.low[1], z = at[2] - bounds.low[2];
        double forward = x * sin(right) + z * cos(right);
        points[i] = (struct point){{x * cos(right) - z * sin(right), y * cos(up) - forward * sin(up),
                                    y * sin(up) + forward * cos(up)}};
    }
    return points;
}

/* Either side is lit, from above the eye's left. A polygon that faces the eye keeps its whole colour. */
static float light_on(const struct point *points, struct list polygon) {
    double normal[3] = {0};
    for (size_t i = 0; i < polygon.count; i++) {
        const double *p = points[polygon.at[i]].at, *q = points[polygon.at[(i + 1) % polygon.count]].at;
        for (int d = 0; d < 3; d++) /* Newell's method */
            normal[d] += (p[(d + 1) % 3] - q[(d + 1) % 3]) * (p[(d + 2) % 3] + q[(d + 2) % 3]);
    }
    double facing = (normal[2] - 0.3 * normal[0] + 0.4 * normal[1]) /
                    copysign(hypot(hypot(normal[0], normal[1]), normal[2]), normal[2]);
    return (float)(AMBIENT + (1 - AMBIENT) * fmin(fmax(facing, 0), 1.1));
}

static struct lists collect_polygons(struct scene *scene, const struct mesh *mesh,
                                     const struct point *points) {
    struct lists all = {0}, own = {0};
    size_t count = 0;
    for (uint32_t cell = 0; cell < mesh->cells.count; cell++) {
        list_polygons(mesh, cell, &own);
        for (size_t i = 0; i < own.count; i++) {
            add_list(&all, list_at(&own, i));
            APPEND(scene->polygons, count, (struct polygon){cell, light_on(points, list_at(&own, i))});
        }
    }
    free_lists(&own);
    return all;
}

/* Sizes the picture to the polygons, and returns the x, y and depth of each of their points in it. */
static int32_t *project(struct scene *scene, const struct point *points, size_t point_count,
                        const struct lists *polygons, unsigned zoom) {
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < polygons->item_count; i++)
        for (int d = 0; d < 3; d++) {
            low[d] = fmin(low[d], points[polygons->items[i]].at[d]);
            high[d] = fmax(high[d], points[polygons->items[i]].at[d]);
        }
    double widest = fmax(fmax(high[0] - low[0], high[1] - low[1]), 1e-300),
           deepest = fmax(high[2] - low[2], widest), side = MESH_PICTURE_SIDE * zoom - 2 * BORDER;
    for (int d = 0; d < 2; d++)
        scene->size[d] = lround((high[d] - low[d]) / widest * side) + 2L * BORDER;
    int32_t *corners = allocate(3 * point_count * sizeof *corners);
    for (size_t i = 0; i < polygons->item_count; i++) {
        const double *at = points[polygons->items[i]].at;
        int32_t *corner = corners + 3 * (size_t)polygons->items[i];
        corner[0] = (int32_t)(((at[0] - low[0]) / widest * side + BORDER) * SAMPLES * STEPS);
        corner[1] = (int32_t)(((high[1] - at[1]) / widest * side + BORDER) * SAMPLES * STEPS);
        corner[2] = (int32_t)((high[2] - at[2]) / deepest * DEPTHS);
    }
    return corners;
}

/* Without values, every bit is set. */
static void *to_device(kiln_device *device, kiln_stream *stream, const void *values, size_t words) {
    void *array = kiln_alloc(device, words * sizeof(uint32_t));
    check(array);
    if (values)
        kiln_copy(stream, array, values, words * sizeof(uint32_t));
    else
        kiln_fill(stream, array, &(uint32_t){UINT32_MAX}, sizeof(uint32_t), words);
    return array;
}

static void run_rasteriser(kiln_device *device, kiln_stream *stream, struct scene *scene,
                           const int32_t *corners, size_t point_count, const struct lists *polygons) {
    kiln_compile_options options = {.name = "rasterise.c"};
    kiln_kernel *kernel = kiln_module_kernel(kiln_compile(device, rasteriser_text, &options), "rasterise");
    check(kernel);
    int width = (int)scene->size[0] * SAMPLES;
    size_t height = scene->size[1] * SAMPLES, samples = width * height;
    void *arrays[] = {to_device(device, stream, corners, 3 * point_count),
                      to_device(device, stream, polygons->items, polygons->item_count),
                      to_device(device, stream, polygons->ends, polygons->count),
                      to_device(device, stream, NULL, samples), to_device(device, stream, NULL, samples)};
    /* Few polygons are large ones, so several work-items share each. */
    size_t sharers = ENOUGH_ITEMS / polygons->count + 1;
    kiln_range range = {.global = {polygons->count, sharers < height ? sharers : height}};
    for (int pass = 0; pass < 2; pass++) {
        void *nearest = pass ? arrays[4] : NULL;
        kiln_arg args[] = {{&arrays[0], sizeof(void *)}, {&arrays[1], sizeof(void *)},
                           {&arrays[2], sizeof(void *)}, {&width, sizeof width},
                           {&(int){STEPS}, sizeof(int)}, {&arrays[3], sizeof(void *)},
                           {&nearest, sizeof nearest}};
        kiln_launch_args(stream, range, kernel, args, COUNT(args));
    }
    scene->nearest = allocate(samples * sizeof *scene->nearest);
    kiln_copy(stream, scene->nearest, arrays[4], samples * sizeof *scene->nearest);
    check(kiln_stream_wait(stream) == KILN_OK);
    for (size_t i = 0; i < COUNT(arrays); i++)
        kiln_free(device, arrays[i]);
}

const struct scene *rasterise(kiln_device *device, kiln_stream *stream, const struct mesh *mesh,
                              const struct view *view) {
    struct scene *scene = allocate(sizeof *scene);
    struct point *points = turn_points(mesh, view);
    struct lists polygons = collect_polygons(scene, mesh, points);
    int32_t *corners = project(scene, points, mesh->point_count, &polygons, view->zoom);
    free(points);
    run_rasteriser(device, stream, scene, corners, mesh->point_count, &polygons);
    free(corners);
    free_lists(&polygons);
    return scene;
}

unsigned char *shade(const struct scene *scene, const unsigned char *cell_colours,
                     const unsigned char (*palette)[3], size_t size[2]) {
    memcpy(size, scene->size, sizeof scene->size);
    unsigned char *pixels = allocate(3 * size[0] * size[1]);
    for (size_t pixel = 0; pixel < size[0] * size[1]; pixel++) {
        size_t x = pixel % size[0] * SAMPLES, y = pixel / size[0] * SAMPLES;
        float sum[3] = {0};
        for (int s = 0; s < SAMPLES * SAMPLES; s++) {
            uint32_t nearest = scene->nearest[(y + s / SAMPLES) * size[0] * SAMPLES + x + s % SAMPLES];
            const struct polygon *polygon = nearest == NO_POLYGON ? NULL : &scene->polygons[nearest];
            for (int c = 0; c < 3; c++)
                sum[c] += polygon ? polygon->light * (float)palette[cell_colours[polygon->cell]][c]
                                  : (float)palette[PAPER][c];
        }
        for (int c = 0; c < 3; c++)
            pixels[3 * pixel + c] = lroundf(fminf(sum[c] / (SAMPLES * SAMPLES), 255));
    }
    return pixels;
}
