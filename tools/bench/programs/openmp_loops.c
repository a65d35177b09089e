/* Times the loops of openmp_loops.h, and checks each result against one thread's.
 *   openmp_loops SCALE [NAME]   prints "NAME SECONDS", and with Kiln also the seconds of the kernel
 */
#include "openmp_loops.h"

#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { TURNS = 9, HUGE_PAGE = 2 << 20, SAMPLES = 2000, ROW_ENTRIES = 32 };

struct loop {
    const char *name;
    void (*run)(ARGUMENTS), (*kernel)(ARGUMENTS);
    void (*at_item)(ARGUMENTS, int i), (*at_cell)(ARGUMENTS, int y, int x);
    int n, m;
    size_t a, b, table, out; /* elements */
};

struct data {
    float *a, *b, *out;
    int *table;
};

/* In huge pages, as Kiln's own large allocations are. */
static void *allocate(size_t elements) {
    size_t bytes = (elements * sizeof(float) / HUGE_PAGE + 1) * HUGE_PAGE;
    void *memory = aligned_alloc(HUGE_PAGE, bytes);
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memset(memory, 0, bytes);
}

static struct data make_data(const struct loop *loop) {
    struct data data = {allocate(loop->a), allocate(loop->b), allocate(loop->out), allocate(loop->table)};
    srand48(1);
    for (size_t i = 0; i < loop->a; i++)
        data.a[i] = (float)drand48();
    for (size_t i = 0; i < loop->b; i++)
        data.b[i] = (float)(loop->run == lookup_loop ? ((double)i + drand48()) / (double)loop->b : drand48());
    for (size_t i = 0; loop->run == lookup_loop && i < loop->table; i++)
        data.table[i] = (int)(i / NUCLIDES * (POINTS - 1) / loop->b);
    for (int row = 0; loop->run == sparse_loop && row < loop->n; row++) {
        data.table[row + 1] = data.table[row] + 1 + (int)(lrand48() % ROW_ENTRIES);
        for (int k = data.table[row]; k < data.table[row + 1]; k++)
            data.table[loop->n + 1 + k] = (row + (int)(lrand48() % 4096)) % loop->n;
    }
    return data;
}

static void check(const struct loop *loop, struct data data, const char *who) {
    float *expected = allocate(loop->out);
    size_t cells = (size_t)loop->n * (loop->at_cell ? loop->m : 1), width = loop->out / cells;
    double sum = 0;
    for (int i = 0; loop->run == dot_loop && i < loop->n; i++)
        expected[0] = (float)(sum += data.a[i] * data.b[i]);
    for (size_t i = 0; i < (width ? cells : 1); i += cells / SAMPLES + 1) {
        if (loop->at_cell)
            loop->at_cell(loop->n, loop->m, data.a, data.b, data.table, expected, (int)(i / loop->m),
                          (int)(i % loop->m));
        if (loop->at_item)
            loop->at_item(loop->n, loop->m, data.a, data.b, data.table, expected, (int)i);
        for (size_t k = i * width; k < i * width + (width ? width : 1); k++)
            if (!(fabsf(data.out[k] - expected[k]) <= 1e-3f * (fabsf(expected[k]) + 0.01f))) {
                fprintf(stderr, "%s's %s gives %g for %g at %zu\n", loop->name, who, data.out[k], expected[k],
                        k);
                exit(EXIT_FAILURE);
            }
    }
    free(expected);
}

static void run_loop(const struct loop *loop, struct data data) {
    loop->run(loop->n, loop->m, data.a, data.b, data.table, data.out);
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median, after one run that is not timed. */
static double time_of(void (*run)(const struct loop *, struct data), const struct loop *loop,
                      struct data data) {
    double times[TURNS];
    run(loop, data);
    for (int i = 0; i < TURNS; i++) {
        double start = omp_get_wtime();
        run(loop, data);
        times[i] = omp_get_wtime() - start;
    }
    qsort(times, TURNS, sizeof *times, compare);
    return times[TURNS / 2];
}

#ifdef WITH_KILN
#include <kiln/openmp.h>

static void run_kernel(const struct loop *loop, struct data data) {
    kiln_stream *queue = kiln_omp_stream(omp_get_default_device());
    kiln_range range =
        loop->at_cell ? KILN_RANGE(.global = {loop->m, loop->n}) : KILN_RANGE(.global = {loop->n});
    double sum = 0;
    if (loop->run == dot_loop) {
        range = KILN_RANGE(.global = {2048 * kiln_device_get_info(kiln_stream_device(queue)).compute_units},
                           .local = {256});
        kiln_copy(queue, data.out, &sum, sizeof sum);
    }
    kiln_launch(queue, range, loop->kernel, loop->n, loop->m, data.a, data.b, data.table, data.out);
    if (loop->run == dot_loop)
        kiln_copy(queue, &sum, data.out, sizeof sum);
    if (kiln_stream_wait(queue) != KILN_OK) {
        fprintf(stderr, "%s\n", kiln_last_error());
        exit(EXIT_FAILURE);
    }
}

/* The data is on the device before the clock starts. */
static void measure(const struct loop *loop, struct data data) {
    float *a = data.a, *b = data.b, *out = data.out;
    int *table = data.table;
    size_t results = loop->run == dot_loop ? 0 : loop->out;
#pragma omp target data map(to : a[0 : loop->a], b[0 : loop->b], table[0 : loop->table], out[0 : loop->out])
    {
        printf("%s %g", loop->name, time_of(run_loop, loop, data));
#pragma omp target update from(out[0 : results])
        check(loop, data, "region");
        memset(out, 0, loop->out * sizeof *out);
#pragma omp target update to(out[0 : loop->out])
#pragma omp target data use_device_ptr(a, b, table, out)
        printf(" %g\n", time_of(run_kernel, loop, (struct data){a, b, out, table}));
#pragma omp target update from(out[0 : loop->out])
    }
    double sum;
    memcpy(&sum, out, sizeof sum);
    out[0] = results ? out[0] : (float)sum;
    check(loop, data, "kernel");
}
#else
static void measure(const struct loop *loop, struct data data) {
    printf("%s %g\n", loop->name, time_of(run_loop, loop, data));
    check(loop, data, "loop");
}
#endif

int main(int argc, char **argv) {
    double scale = argc > 1 ? strtod(argv[1], NULL) : 1, side = sqrt(scale);
    int items = (int)(8e6 * scale), few = items / 16, bodies = (int)(6144 * side),
        energies = (int)(65536 * scale) + 2;
    int height = (int)(2500 * side), width = (int)(4000 * side), order = (int)(592 * cbrt(scale));
    size_t cells = (size_t)height * width, padded = (size_t)(height + 2) * (width + 2),
           square = (size_t)order * order;
#define ITEMS(name) #name, name##_loop, name, name##_at, NULL
#define CELLS(name) #name, name##_loop, name, NULL, name##_at
    const struct loop loops[] = {
        {ITEMS(stream), items, 0, items, items, 1, items},
        {CELLS(stencil), height, width, padded, 1, 1, cells},
        {ITEMS(rows), height, width, padded, 1, 1, cells},
        {"dot", dot_loop, dot, NULL, NULL, items, 0, items, items, 1, 2},
        {ITEMS(sparse), few, 0, (size_t)few * ROW_ENTRIES, few, (size_t)few * (ROW_ENTRIES + 1) + 1, few},
        {ITEMS(nbody), bodies, 0, 3 * (size_t)bodies, bodies, 1, bodies},
        {ITEMS(lookup), few / 4, energies, (size_t)NUCLIDES * POINTS * CHANNELS, energies,
         (size_t)energies * NUCLIDES, few / 4},
        {ITEMS(options), items / 8, 0, items / 8, items / 8, 1, items / 8},
        {CELLS(escape), height / 4, width / 4, 1, 1, 1, (size_t)(height / 4) * (width / 4)},
        {CELLS(product), order, order, square, square, 1, square},
    };
    for (const struct loop *loop = loops; loop < loops + sizeof loops / sizeof *loops; loop++) {
        if (argc > 2 && strcmp(argv[2], loop->name) != 0)
            continue;
        struct data data = make_data(loop);
        measure(loop, data);
        free(data.a), free(data.b), free(data.table), free(data.out);
    }
}
