/* segment IN.png OUT.png: splits a picture into a bright and a dark region, and outlines them in red.
 * The border is the zero level of a field that evolves as in Chan and Vese, "Active contours without edges". */
#include "pictures.h"

enum { STEPS = 100 };
static const float smoothing = 0.05f, time_step = 0.4f;

static kiln_tensor *neighbour(kiln_tensor *field, int axis, int direction) {
    return kiln_shift(field, axis, -direction, KILN_PAD_EDGE);
}

/* The difference between a pixel and the next, or the one before and this. */
static kiln_tensor *slope(kiln_tensor *field, int axis, int direction) {
    return kiln_mul(kiln_sub(neighbour(field, axis, direction), field), direction);
}

/* The divergence of the unit normal: a stencil of a stencil, so the planner stores what lies between. */
static kiln_tensor *curvature(kiln_tensor *field) {
    kiln_tensor *down = slope(field, 0, 1), *across = slope(field, 1, 1);
    kiln_tensor *length = kiln_sqrt(kiln_add(kiln_add(kiln_square(down), kiln_square(across)), 0.01f));
    return kiln_add(slope(kiln_div(down, length), 0, -1), slope(kiln_div(across, length), 1, -1));
}

/* How far each pixel is from the region's mean brightness. */
static kiln_tensor *misfit(kiln_tensor *grey, kiln_tensor *region) {
    kiln_tensor *total = kiln_reduce_sum(kiln_mul(grey, region), KILN_ALL_AXES);
    kiln_tensor *area = kiln_max(kiln_reduce_sum(region, KILN_ALL_AXES), 1);
    return kiln_square(kiln_sub(grey, kiln_div(total, area)));
}

static kiln_tensor *evolve(kiln_tensor *level, kiln_tensor *grey) {
    kiln_tensor *fit = kiln_sub(misfit(grey, kiln_le(level, 0)), misfit(grey, kiln_gt(level, 0)));
    kiln_tensor *force = kiln_add(fit, kiln_mul(curvature(level), smoothing));
    kiln_tensor *nearness = kiln_div(time_step, kiln_add(kiln_square(level), 1));
    return kiln_add(level, kiln_mul(nearness, force));
}

int main(int argc, char **argv) {
    expect_two_files(argc, argv);
    kiln_device *device = kiln_device_open(NULL);
    kiln_stream *stream = kiln_stream_create(device);
    kiln_scope *scope = kiln_scope_create(stream);

    kiln_tensor *picture = load_picture(scope, argv[1]);
    kiln_tensor *grey = kiln_eval(brightness(picture));
    kiln_tensor *level = kiln_eval(kiln_sub(grey, kiln_reduce_mean(grey, KILN_ALL_AXES)));
    for (int step = 0; step < STEPS; step++) {
        kiln_scope *turn = kiln_scope_create(stream);
        kiln_assign(level, evolve(level, grey));
        kiln_scope_destroy(turn);
    }

    kiln_tensor *inside = kiln_gt(level, 0);
    kiln_tensor *border =
        kiln_or(kiln_ne(inside, neighbour(inside, 0, 1)), kiln_ne(inside, neighbour(inside, 1, 1)));
    kiln_tensor *red = kiln_tensor_from_host(scope, KILN_U8, KILN_SHAPE(CHANNELS), (uint8_t[]){255, 0, 0});
    save_picture(kiln_where(kiln_expand_dims(border, -1), red, picture), argv[2]);
    kiln_device_close(device);
}
