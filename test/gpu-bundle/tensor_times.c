/* tensor-times MODULE|--compile [small]
 * Checks and times the tensor benchmark's cases against the kernels of tensors.cu, built as MODULE.
 * --compile only has the bundle keep what they compile to, and needs a driver that runs no kernel. */
#include "bench/programs/tensor_cases.h"

#include <err.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { FULL_SIDE = 8000, SMALL_SIDE = 40, GROUP = 256, WARP = 32 };

#define AS_ROW(name) {#name, name},
static const struct tensor_case {
    const char *name;
    kiln_tensor *(*build)(kiln_tensor *const *in);
} cases[] = {TENSOR_CASES(AS_ROW)};

static kiln_stream *stream;
static kiln_module *module;
static kiln_event *start, *end;
static kiln_tensor *inputs[INPUT_COUNT];
static int side;

static void check(bool succeeded) {
    if (!succeeded)
        errx(1, "%s", kiln_last_error());
}

static kiln_range range_by_hand(const struct tensor_case *item) {
    size_t n = side, tiles = (n + WARP - 1) / WARP;
    if (item->build == transposed)
        return KILN_RANGE(.global = {n, tiles * (GROUP / WARP)}, .local = {WARP, GROUP / WARP});
    if (item->build == normalise || item->build == convolution)
        return KILN_RANGE(.global = {n, n}, .local = {GROUP});
    return KILN_RANGE(.global = {item->build == chain ? n * n : n * GROUP}, .local = {GROUP});
}

static void run(const struct tensor_case *item, kiln_tensor *output, bool by_hand) {
    if (!by_hand) {
        kiln_assign(output, item->build(inputs));
        return;
    }
    void *out = kiln_tensor_data(output, NULL), *in[INPUT_COUNT];
    for (int i = 0; i < INPUT_COUNT; i++)
        in[i] = kiln_tensor_data(inputs[i], NULL);
    if (item->build == squares)
        kiln_fill(stream, out, &(float){0}, sizeof(float), 1);
    const kiln_arg args[] = {{&out, sizeof out}, {in, sizeof in}, {&side, sizeof side}};
    kiln_launch_args(stream, range_by_hand(item), kiln_module_kernel(module, item->name), args, 3);
}

static double best_seconds(const struct tensor_case *item, kiln_tensor *output, bool by_hand) {
    int repeats = side == FULL_SIDE ? 5 : 1;
    double best = INFINITY, seconds = 0;
    for (int round = 0; round < repeats; round++) {
        run(item, output, by_hand); /* keeps the GPU busy while the rest is queued */
        kiln_event_record(start, stream);
        for (int i = 0; i < repeats; i++)
            run(item, output, by_hand);
        kiln_event_record(end, stream);
        check(kiln_event_elapsed(start, end, &seconds) == KILN_OK);
        best = fmin(best, seconds / repeats);
    }
    return best;
}

static float *host_floats(const kiln_tensor *tensor) {
    float *elements = malloc(kiln_tensor_count(tensor) * sizeof *elements);
    if (!elements)
        err(1, "malloc");
    return elements;
}

/* A matrix that no kernel will touch gets addresses and no memory. */
static kiln_tensor *new_tensor(kiln_scope *scope, kiln_shape shape) {
    if (module || shape.rank < 2)
        return kiln_tensor_create(scope, KILN_F32, shape);
    size_t bytes = shape.extent[0] * shape.extent[1] * sizeof(float);
    void *data = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
        err(1, "mmap");
    check(kiln_register_device(kiln_stream_device(stream), data, bytes) == KILN_OK);
    return kiln_tensor_wrap(scope, KILN_F32, shape, data);
}

static void compare(const char *name, kiln_tensor *const outputs[2]) {
    float *ours = host_floats(outputs[0]), *theirs = host_floats(outputs[1]);
    int64_t count = kiln_tensor_count(outputs[0]);
    check(kiln_tensor_read(outputs[0], ours, count * sizeof *ours) == KILN_OK);
    check(kiln_tensor_read(outputs[1], theirs, count * sizeof *theirs) == KILN_OK);
    for (int64_t i = 0; i < count; i++)
        if (!(fabsf(ours[i] - theirs[i]) <= 1e-4f * fabsf(theirs[i]) + 2e-6f))
            errx(1, "%s: element %ld is %g as a tensor and %g by hand", name, i, ours[i], theirs[i]);
    free(ours);
    free(theirs);
}

int main(int argc, char **argv) {
    if (argc < 2)
        errx(1, "usage: tensor-times MODULE|--compile [small]");
    side = argc == 2 ? FULL_SIDE : SMALL_SIDE;
    kiln_device *device = kiln_device_open("cuda:0");
    stream = kiln_stream_create(device);
    start = kiln_event_create(device);
    end = kiln_event_create(device);
    kiln_scope *scope = kiln_scope_create(stream);
    check(scope && (strcmp(argv[1], "--compile") == 0 || (module = kiln_module_load_file(device, argv[1]))));
    for (int i = 0; i < INPUT_COUNT; i++)
        inputs[i] = new_tensor(scope, input_shape(i, side));
    for (int i = 0; module && i < INPUT_COUNT; i++) {
        float *elements = host_floats(inputs[i]);
        fill_input(i, elements, kiln_tensor_count(inputs[i]));
        kiln_copy(stream, kiln_tensor_data(inputs[i], NULL), elements,
                  kiln_tensor_count(inputs[i]) * sizeof(float));
        free(elements);
    }

    if (module)
        puts("| Case | Tensors (µs) | By hand (µs) | Tensors / by hand |\n|---|--:|--:|--:|");
    for (const struct tensor_case *item = cases; item < cases + sizeof cases / sizeof *cases; item++) {
        kiln_scope *turn = kiln_scope_create(stream);
        kiln_shape shape = kiln_tensor_shape(item->build(inputs));
        kiln_tensor *outputs[] = {new_tensor(turn, shape), new_tensor(turn, shape)};
        double ours = best_seconds(item, outputs[0], false);
        if (module) {
            double theirs = best_seconds(item, outputs[1], true);
            compare(item->name, outputs);
            printf("| %s | %.1f | %.1f | %.3f |\n", item->name, ours * 1e6, theirs * 1e6, ours / theirs);
        }
        kiln_scope_destroy(turn);
    }
    kiln_device_close(device);
    return 0;
}
