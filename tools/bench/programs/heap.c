/* Small blocks from malloc, freed in several orders. kilncc builds it as kernels, and gcc as OpenMP loops over glibc.
 * Given a pattern and a count of blocks, it checks the results and prints the seconds of its best turn. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { TURNS = 5, LIST = 1000, STRIDE = 618031 /* a prime */ };

struct node {
    struct node *next;
    uint32_t value;
};

struct work {
    struct node **nodes;
    uint32_t *results;
    size_t count;
};

/* 16 to 128 bytes. Its address is part of its value, so no compiler can do without the block. */
static struct node *make(size_t i, struct node *next) {
    struct node *node = malloc(sizeof *node + ((uint32_t)i * 2654435761U >> 29) * 16);
    if (node)
        *node = (struct node){next, (uint32_t)i ^ (uint32_t)(uintptr_t)node};
    return node;
}

static void consume(struct work work, size_t i, struct node *node) {
    work.results[i] = node ? ((volatile struct node *)node)->value ^ (uint32_t)(uintptr_t)node : UINT32_MAX;
    free(node);
}

static void at_once(struct work work, size_t i) {
    consume(work, i, make(i, NULL));
}

static void as_list(struct work work, size_t item) {
    struct node *list = NULL;
    for (size_t k = 0; k < LIST; k++)
        list = make(item * LIST + k, list);
    for (size_t k = LIST; list && k-- > 0;) {
        struct node *node = list;
        list = node->next;
        consume(work, item * LIST + k, node);
    }
}

static void make_all(struct work work, size_t i) {
    work.nodes[i] = make(i, NULL);
}

static void free_all(struct work work, size_t i) {
    consume(work, i, work.nodes[i]);
}

static void free_scattered(struct work work, size_t i) {
    free_all(work, i * STRIDE % work.count);
}

#ifdef _OPENMP
#define LOOP(body)                                                                \
    static void run_##body(struct work work, size_t n) {                          \
        _Pragma("omp parallel for") for (size_t i = 0; i < n; i++) body(work, i); \
    }
#else
#include <kiln/kiln.h>

static kiln_stream *stream;

#define LOOP(body)                                                           \
    KILN_KERNEL void body##_kernel(struct work work) {                       \
        body(work, kiln_global_id(0));                                       \
    }                                                                        \
    static void run_##body(struct work work, size_t n) {                     \
        kiln_launch(stream, KILN_RANGE(.global = {n}), body##_kernel, work); \
        if (kiln_stream_wait(stream) != KILN_OK)                             \
            exit(fprintf(stderr, "%s\n", kiln_last_error()) > 0);            \
    }
#endif

LOOP(at_once)
LOOP(as_list)
LOOP(make_all)
LOOP(free_all)
LOOP(free_scattered)

static double run(const char *pattern, struct work work) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    if (strcmp(pattern, "at-once") == 0) {
        run_at_once(work, work.count);
    } else if (strcmp(pattern, "lists") == 0) {
        run_as_list(work, work.count / LIST);
    } else {
        run_make_all(work, work.count);
        (strcmp(pattern, "all") == 0 ? run_free_all : run_free_scattered)(work, work.count);
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) * 1e-9;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
#ifndef _OPENMP
    stream = kiln_stream_create(kiln_device_open("host"));
#endif
    size_t count = (strtoul(argv[2], NULL, 10) + LIST - 1) / LIST * LIST;
    struct work work = {calloc(count, sizeof *work.nodes), calloc(count, sizeof *work.results), count};
    double best = 1e9;
    size_t wrong = !work.nodes || !work.results;
    for (int turn = 0; turn < TURNS && !wrong; turn++) {
        memset(work.results, 0xff, count * sizeof *work.results);
        double seconds = run(argv[1], work);
        best = seconds < best ? seconds : best;
        for (size_t i = 0; i < count; i++)
            wrong += work.results[i] != i;
    }
    free(work.nodes);
    free(work.results);
    if (wrong)
        fprintf(stderr, "%zu results are wrong\n", wrong);
    printf("%.9f\n", best);
    return wrong != 0;
}
