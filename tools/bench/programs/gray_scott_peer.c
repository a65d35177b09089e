/* gray_scott_peer FOLDER W H D STEPS STATE: steps the two chemicals in the file STATE, and prints the time.
 * The kernel is of the kind that Ready generates: float4 blocks along x, with masks for wrapping. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "../timers/timer.h"

void die(const char *format, ...) {
    va_list args;
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    exit(1);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

int main(int argc, char **argv) {
    if (argc != 7)
        die("usage: gray_scott_peer FOLDER W H D STEPS STATE");
    size_t global[3] = {strtoul(argv[2], NULL, 10) / 4, strtoul(argv[3], NULL, 10),
                        strtoul(argv[4], NULL, 10)};
    size_t steps = strtoul(argv[5], NULL, 10), size = 4 * global[0] * global[1] * global[2] * sizeof(float);
    char *state = malloc(2 * size);
    FILE *file = fopen(argv[6], "r+b");
    if (!state || !file || fread(state, size, 2, file) != 2)
        die("cannot read the state");

    timer_open(argv[1]);
    timer_select(global[2] > 1 ? "gray_scott_3d" : "gray_scott_2d");
    struct bench_problem problem = {.arg_count = 4};
    void *buffers[4];
    for (size_t i = 0; i < 4; i++) {
        problem.args[i].kind = BENCH_INPUT;
        buffers[i] = timer_alloc(size);
        timer_write(buffers[i], state + i % 2 * size, size);
    }
    void *order[6] = {&buffers[0], &buffers[1], &buffers[2], &buffers[3], &buffers[0], &buffers[1]};
    /* The first launch compiles. It writes what the first timed step writes again. */
    timer_bind(&problem, order);
    timer_launch(global, NULL);

    double start = now();
    for (size_t step = 0; step < steps; step++) {
        timer_bind(&problem, order + step % 2 * 2);
        (step + 1 < steps ? timer_enqueue : timer_launch)(global, NULL);
    }
    printf("%.6f\n", now() - start);
    for (size_t i = 0; i < 2; i++)
        timer_read(state + i * size, buffers[steps % 2 * 2 + i], size);
    if (fseek(file, 0, SEEK_SET) != 0 || fwrite(state, size, 2, file) != 2 || fclose(file) != 0)
        die("cannot write the state");
    free(state);
}
