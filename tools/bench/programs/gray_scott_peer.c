/* gray_scott_peer FOLDER W H D STEPS STATE [MAX_NEIGHBORS]: steps the two chemicals in the file STATE, and prints
 * the time. The kernel is of the kind that Ready generates: float4 blocks along x, with masks for wrapping. With
 * MAX_NEIGHBORS it is for a mesh of W cells, whose two tables follow the chemicals in the file. */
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
    if (argc != 7 && argc != 8)
        die("usage: gray_scott_peer FOLDER W H D STEPS STATE [MAX_NEIGHBORS]");
    int most = argc == 8 ? (int)strtol(argv[7], NULL, 10) : 0;
    size_t lanes = most ? 1 : 4, steps = strtoul(argv[5], NULL, 10);
    size_t global[3] = {strtoul(argv[2], NULL, 10) / lanes, strtoul(argv[3], NULL, 10),
                        strtoul(argv[4], NULL, 10)};
    size_t size = lanes * global[0] * global[1] * global[2] * sizeof(float), table_size = most * size;
    char *state = malloc(2 * (size + table_size));
    FILE *file = fopen(argv[6], "r+b");
    if (!state || !file || fread(state, size + table_size, 2, file) != 2)
        die("cannot read the state");

    timer_open(argv[1]);
    timer_select(most ? "gray_scott_mesh" : global[2] > 1 ? "gray_scott_3d" : "gray_scott_2d");
    struct bench_problem problem = {.arg_count = most ? 7 : 4};
    void *buffers[6];
    for (size_t i = 0; i < (most ? 6 : 4); i++) {
        problem.args[i].kind = BENCH_INPUT;
        buffers[i] = timer_alloc(i < 4 ? size : table_size);
        timer_write(buffers[i], i < 4 ? state + i % 2 * size : state + 2 * size + i % 2 * table_size,
                    i < 4 ? size : table_size);
    }
    problem.args[6] = (struct bench_arg){.kind = BENCH_VALUE, .size = sizeof most};
    void *orders[2][7] = {
        {&buffers[0], &buffers[1], &buffers[2], &buffers[3], &buffers[4], &buffers[5], &most},
        {&buffers[2], &buffers[3], &buffers[0], &buffers[1], &buffers[4], &buffers[5], &most}};
    /* The first launch compiles. It writes what the first timed step writes again. */
    timer_bind(&problem, orders[0]);
    timer_launch(global, NULL);

    double start = now();
    for (size_t step = 0; step < steps; step++) {
        timer_bind(&problem, orders[step % 2]);
        (step + 1 < steps ? timer_enqueue : timer_launch)(global, NULL);
    }
    printf("%.6f\n", now() - start);
    for (size_t i = 0; i < 2; i++)
        timer_read(state + i * size, buffers[steps % 2 * 2 + i], size);
    if (fseek(file, 0, SEEK_SET) != 0 || fwrite(state, size, 2, file) != 2 || fclose(file) != 0)
        die("cannot write the state");
    free(state);
}
