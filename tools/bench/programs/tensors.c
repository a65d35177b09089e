/* tensors MODE CASE SIDE [FOLDER]: prints the seconds that a case takes on the host.
 *   kiln, openmp  the best of several runs; the inputs and the result are saved in FOLDER as .npy
 *   first         the first evaluation in this process
 *   repeat        what building and assigning the expression takes beyond one plain launch */
#include "tensor_cases.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define AS_DECLARATION(name) void name##_loop(float *out, float *const *in, long n);
TENSOR_CASES(AS_DECLARATION)

#define AS_ROW(name) {#name, name, name##_loop},
static const struct tensor_case {
    const char *name;
    kiln_tensor *(*build)(kiln_tensor *const *in);
    void (*loop)(float *out, float *const *in, long n);
} cases[] = {TENSOR_CASES(AS_ROW){0}}, *chosen = cases;

static kiln_stream *stream;
static kiln_tensor *inputs[INPUT_COUNT], *output;
static float *elements[INPUT_COUNT];
static long side;

KILN_KERNEL void plain(float *out, const float *in, long count) {
    long i = kiln_global_id(0);
    if (i < count)
        out[i] = in[i];
}

static void check(kiln_status status) {
    if (status != KILN_OK) {
        fprintf(stderr, "%s\n", kiln_last_error());
        exit(1);
    }
}

static void run_kiln(void) {
    kiln_scope *scope = kiln_scope_create(stream);
    kiln_assign(output, chosen->build(inputs));
    kiln_scope_destroy(scope);
}

static void run_loop(void) {
    chosen->loop(kiln_tensor_data(output, NULL), elements, side);
}

static void run_plain(void) {
    kiln_launch(stream, KILN_RANGE(.global = {side}), plain, elements[INPUT_B], elements[INPUT_A], side);
}

static double best_seconds(void (*run)(void), int rounds, int calls) {
    double best = INFINITY;
    for (int round = 0; round < rounds; round++) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        for (int i = 0; i < calls; i++)
            run();
        check(kiln_stream_wait(stream));
        clock_gettime(CLOCK_MONOTONIC, &end);
        best = fmin(best, (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) * 1e-9);
    }
    return best / calls;
}

static void save(const char *folder) {
    for (int i = 0; i <= INPUT_COUNT; i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%d.npy", folder, i);
        check(kiln_npy_save(i < INPUT_COUNT ? inputs[i] : output, path));
    }
}

int main(int argc, char **argv) {
    while (argc >= 4 && chosen->name && strcmp(chosen->name, argv[2]) != 0)
        chosen++;
    if (argc < 4 || !chosen->name)
        return fputs("usage: tensors MODE CASE SIDE [FOLDER]\n", stderr), 2;
    side = strtol(argv[3], NULL, 10);
    stream = kiln_stream_create(kiln_device_open("host"));
    kiln_scope *scope = kiln_scope_create(stream);
    for (int i = 0; i < INPUT_COUNT; i++) {
        inputs[i] = kiln_tensor_create(scope, KILN_F32, input_shape(i, side));
        elements[i] = kiln_tensor_data(inputs[i], NULL);
        fill_input(i, elements[i], kiln_tensor_count(inputs[i]));
    }
    output = kiln_tensor_create(scope, KILN_F32, kiln_tensor_shape(chosen->build(inputs)));
    check(kiln_stream_wait(stream));

    if (strcmp(argv[1], "first") == 0)
        printf("%g\n", best_seconds(run_kiln, 1, 1));
    else if (strcmp(argv[1], "repeat") == 0)
        printf("%g\n", best_seconds(run_kiln, 50, 200) - best_seconds(run_plain, 50, 200));
    else
        printf("%g\n", best_seconds(strcmp(argv[1], "kiln") == 0 ? run_kiln : run_loop, 15, 1));
    if (argc > 4)
        save(argv[4]);
    return 0;
}
