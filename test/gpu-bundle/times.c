/* times MODULE [small]
 * Checks and times the benchmark kernels that are linked into this program, with -rdynamic, against their
 * builds in MODULE, which the driver launches directly. Both use the same stream and buffers, and take turns.
 * A wrong result makes the exit status 1; a missed goal does not. */
#include "bench/cases.h"

#include <cuda.h>
#include <dlfcn.h>
#include <kiln/runtime.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum contender { KILN, NVCC, CONTENDERS };

struct effort {
    double memory_scale, compute_scale;
    int rounds, launches; /* of a kernel: the best round counts */
    int overhead_rounds;
};
/* Memory-bound problems are far larger than any GPU's cache, and the others fill its multiprocessors. */
static const struct effort full = {8, 16, 7, 5, 200}, small = {BENCH_SMALL_SCALE, BENCH_SMALL_SCALE, 1, 1, 2};
/* Fewer than the driver's queue holds, so that queueing never waits for the GPU. */
enum { OVERHEAD_LAUNCHES = 200 };

struct trial {
    const struct bench_case *bench;
    struct bench_problem problem;
    void *buffers[BENCH_MAX_ARGS], *values[BENCH_MAX_ARGS];
    kiln_arg args[BENCH_MAX_ARGS];
    kiln_kernel *kernel;
    CUfunction function;
};

void triad(float *a, const float *b, const float *c, float scalar, size_t n);

static struct effort effort;
static kiln_device *device;
static kiln_stream *stream;
static CUstream native_stream;
static kiln_event *start, *end;
static CUmodule module;

static void require(bool condition, const char *problem) {
    if (!condition) {
        fprintf(stderr, "times: %s\n", problem);
        exit(1);
    }
}

static void check_kiln(kiln_status status) {
    if (status != KILN_OK)
        require(false, kiln_last_error());
}

static void check_cuda(CUresult result) {
    const char *name = "an unknown CUDA error";
    if (result != CUDA_SUCCESS)
        cuGetErrorName(result, &name);
    require(result == CUDA_SUCCESS, name);
}

static void *made(void *object) {
    require(object, kiln_last_error());
    return object;
}

static void goal(const char *what, double value, const char *bound, double limit) {
    bool met = strcmp(bound, "at most") == 0 ? value <= limit : value >= limit;
    printf("- %s: %.3f (goal: %s %g; %s)\n", what, value, bound, limit, met ? "met" : "NOT MET");
}

static void set_up(struct trial *trial, const struct bench_case *bench, double scale) {
    *trial = (struct trial){.bench = bench, .problem = bench_prepare(bench, scale)};
    for (size_t i = 0; i < trial->problem.arg_count; i++) {
        const struct bench_arg *arg = &trial->problem.args[i];
        bool is_buffer = arg->kind != BENCH_VALUE;
        trial->buffers[i] = is_buffer ? made(kiln_alloc(device, arg->size)) : NULL;
        trial->values[i] = is_buffer ? &trial->buffers[i] : arg->data;
        trial->args[i] = (kiln_arg){trial->values[i], is_buffer ? sizeof(void *) : arg->size};
    }
    trial->kernel = made(kiln_kernel_of(device, dlsym(dlopen(NULL, RTLD_NOW), bench->name)));
    check_cuda(cuModuleGetFunction(&trial->function, module, bench->name));
}

static void tear_down(struct trial *trial) {
    check_kiln(kiln_stream_wait(stream));
    for (size_t i = 0; i < trial->problem.arg_count; i++)
        kiln_free(device, trial->buffers[i]);
    bench_release(&trial->problem);
}

static void launch(struct trial *trial, enum contender contender) {
    const size_t *global = trial->problem.global, *local = trial->problem.local;
    if (contender == KILN)
        check_kiln(kiln_launch_args(
            stream,
            KILN_RANGE(.global = {global[0], global[1], global[2]}, .local = {local[0], local[1], local[2]}),
            trial->kernel, trial->args, trial->problem.arg_count));
    else
        check_cuda(cuLaunchKernel(trial->function, global[0] / local[0], global[1] / local[1],
                                  global[2] / local[2], local[0], local[1], local[2], 0, native_stream,
                                  trial->values, NULL));
}

static bool is_right(struct trial *trial, enum contender contender) {
    struct bench_problem *problem = &trial->problem;
    bench_reset(problem);
    for (size_t i = 0; i < problem->arg_count; i++)
        if (trial->buffers[i])
            kiln_copy(stream, trial->buffers[i], problem->args[i].data, problem->args[i].size);
    launch(trial, contender);
    for (size_t i = 0; i < problem->arg_count; i++)
        if (trial->buffers[i] && problem->args[i].kind != BENCH_INPUT)
            kiln_copy(stream, problem->args[i].data, trial->buffers[i], problem->args[i].size);
    check_kiln(kiln_stream_wait(stream));
    if (bench_check(trial->bench, problem))
        return true;
    fprintf(stderr, "times: %s is wrong as %s builds it\n", trial->bench->name,
            contender == KILN ? "Kiln" : "nvcc");
    return false;
}

static double kernel_seconds(struct trial *trial, enum contender contender) {
    launch(trial, contender); /* keeps the GPU busy while the rest is queued */
    kiln_event_record(start, stream);
    for (int i = 0; i < effort.launches; i++)
        launch(trial, contender);
    kiln_event_record(end, stream);
    double seconds;
    check_kiln(kiln_event_elapsed(start, end, &seconds));
    return seconds / effort.launches;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + time.tv_nsec * 1e-9;
}

/* The host's time to queue a triad of no elements, as a program would write it. */
static double queueing_seconds(struct trial *trial, enum contender contender) {
    void **buffers = trial->buffers;
    float scalar = 3;
    size_t none = 0;
    double began = now();
    for (int i = 0; i < OVERHEAD_LAUNCHES; i++) {
        if (contender == KILN)
            check_kiln(kiln_launch(stream, KILN_RANGE(.global = {32}, .local = {32}), triad, buffers[0],
                                   buffers[1], buffers[2], scalar, none));
        else
            check_cuda(cuLaunchKernel(trial->function, 1, 1, 1, 32, 1, 1, 0, native_stream,
                                      (void *[]){&buffers[0], &buffers[1], &buffers[2], &scalar, &none},
                                      NULL));
    }
    double seconds = now() - began;
    check_kiln(kiln_stream_wait(stream));
    return seconds / OVERHEAD_LAUNCHES;
}

static void best_times(struct trial *trial, double (*measure)(struct trial *, enum contender), int rounds,
                       double best[CONTENDERS]) {
    best[KILN] = best[NVCC] = INFINITY;
    for (int turn = 0; turn < rounds * CONTENDERS; turn++)
        best[turn % CONTENDERS] = fmin(best[turn % CONTENDERS], measure(trial, turn % CONTENDERS));
}

/* The clock is in kHz, and the memory transfers twice in a cycle. */
static double peak_bandwidth(void) {
    int clock, bus_bits;
    check_cuda(cuDeviceGetAttribute(&clock, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 0));
    check_cuda(cuDeviceGetAttribute(&bus_bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 0));
    return 2e3 * clock * bus_bits / 8;
}

static bool time_kernels(void) {
    double log_sum = 0, worst = 0, triad_share = 0;
    int count = 0;
    bool all_right = true;
    puts("\n| Kernel | Kiln (µs) | nvcc (µs) | Kiln / nvcc | Share of peak bandwidth "
         "|\n|---|--:|--:|--:|--:|");
    for (const struct bench_case *bench = bench_cases; bench < bench_cases + bench_case_count; bench++) {
        if (bench->set == BENCH_LAUNCH)
            continue;
        struct trial trial;
        set_up(&trial, bench, bench->memory_bound ? effort.memory_scale : effort.compute_scale);
        all_right &= is_right(&trial, NVCC);
        all_right &= is_right(&trial, KILN);
        double best[CONTENDERS];
        best_times(&trial, kernel_seconds, effort.rounds, best);
        double ratio = best[KILN] / best[NVCC], share = trial.problem.work / best[KILN] / peak_bandwidth();
        printf("| %s | %.1f | %.1f | %.3f |", bench->name, best[KILN] * 1e6, best[NVCC] * 1e6, ratio);
        printf(bench->memory_bound ? " %.2f |\n" : " |\n", share);

        log_sum += log(ratio);
        count++;
        worst = fmax(worst, ratio);
        if (bench == bench_find("triad"))
            triad_share = share;
        tear_down(&trial);
    }
    putchar('\n');
    goal("Time over nvcc's, geometric mean", exp(log_sum / count), "at most", 1);
    goal("Time over nvcc's, worst kernel", worst, "at most", 1.1);
    goal("Triad's share of the peak bandwidth", triad_share, "at least", 0.85);
    return all_right;
}

static void time_launches(void) {
    struct trial trial;
    set_up(&trial, bench_find("triad"), BENCH_SMALL_SCALE);
    double best[CONTENDERS];
    best_times(&trial, queueing_seconds, effort.overhead_rounds, best);
    printf("- Queueing a launch: %.2f µs with kiln_launch, %.2f µs with cuLaunchKernel\n", best[KILN] * 1e6,
           best[NVCC] * 1e6);
    goal("The difference in µs", (best[KILN] - best[NVCC]) * 1e6, "at most", 0.5);
    tear_down(&trial);
}

int main(int argc, char **argv) {
    require(argc >= 2, "usage: times MODULE [small]");
    setvbuf(stdout, NULL, _IOLBF, 0);
    effort = argc > 2 ? small : full;
    device = kiln_device_open("cuda:0");
    stream = made(kiln_stream_create(device));
    native_stream = kiln_stream_native(stream);
    start = made(kiln_event_create(device));
    end = made(kiln_event_create(device));
    check_cuda(cuCtxSetCurrent(kiln_device_native(device)));
    check_cuda(cuModuleLoad(&module, argv[1]));

    bool all_right = time_kernels();
    time_launches();
    check_cuda(cuModuleUnload(module));
    kiln_device_close(device);
    return !all_right;
}
