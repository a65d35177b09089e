/* tree_walks SCALE: prints each walk's name, seconds and checksum. kilncc builds it as kernels, and gcc as OpenMP
 * loops. */
#include "tree_walks.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { NODES = 100000, ITEMS = 1 << 18, TURNS = 3 };

#define WALK_PARAMS uint32_t *out, const struct node *root, const int32_t *points
#define WALK_ITEM(i, call)                            \
    int32_t x = points[2 * i], y = points[2 * i + 1]; \
    out[i] = call

#ifdef _OPENMP
#define AS_RUNNER(name, call)                                                                    \
    static void run_##name(WALK_PARAMS, size_t count) {                                          \
        _Pragma("omp parallel for schedule(dynamic, 1024)") for (size_t i = 0; i < count; i++) { \
            WALK_ITEM(i, call);                                                                  \
        }                                                                                        \
    }
#else
#include <kiln/kiln.h>

static kiln_stream *stream;

#define AS_RUNNER(name, call)                                                               \
    KILN_KERNEL void walk_##name(WALK_PARAMS) {                                             \
        size_t i = kiln_global_id(0);                                                       \
        WALK_ITEM(i, call);                                                                 \
    }                                                                                       \
    static void run_##name(WALK_PARAMS, size_t count) {                                     \
        stream = stream ? stream : kiln_stream_create(kiln_device_open("host"));            \
        kiln_launch(stream, KILN_RANGE(.global = {count}), walk_##name, out, root, points); \
        if (kiln_stream_wait(stream) != KILN_OK)                                            \
            errx(1, "%s", kiln_last_error());                                               \
    }
#endif
TREE_WALKS(AS_RUNNER)

#define AS_ROW(name, call) {#name, run_##name},
static const struct {
    const char *name;
    void (*run)(WALK_PARAMS, size_t count);
} walks[] = {TREE_WALKS(AS_ROW)};

static void *allocate(size_t bytes) {
    void *block = malloc(bytes);
    if (!block)
        errx(1, "out of memory");
    return block;
}

static const struct node *grow_tree(void) {
    const struct node *root = NULL;
    for (int i = 0; i < NODES; i++) {
        struct node *node = allocate(sizeof *node);
        *node = (struct node){0};
        node->at[0] = (int32_t)(lrand48() % SIDE);
        node->at[1] = (int32_t)(lrand48() % SIDE);
        node->weight = (uint32_t)lrand48();
        const struct node **place = &root;
        for (; *place; node->axis ^= 1) {
            struct node *parent = (struct node *)*place;
            place = node->at[parent->axis] < parent->at[parent->axis] ? &parent->below : &parent->above;
        }
        *place = node;
    }
    return root;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

int main(int argc, char **argv) {
    size_t count = 1 + (size_t)(ITEMS * (argc > 1 ? strtod(argv[1], NULL) : 1));
    srand48(1);
    const struct node *root = grow_tree();
    int32_t *points = allocate(2 * count * sizeof *points);
    uint32_t *out = allocate(count * sizeof *out);
    for (size_t i = 0; i < 2 * count; i++)
        points[i] = (int32_t)(lrand48() % SIDE);

    for (size_t walk = 0; walk < sizeof walks / sizeof *walks; walk++) {
        double best = 0;
        for (int turn = 0; turn < TURNS; turn++) {
            memset(out, 0xa5, count * sizeof *out);
            double start = now();
            walks[walk].run(out, root, points, count);
            double seconds = now() - start;
            best = turn == 0 || seconds < best ? seconds : best;
        }
        unsigned long long checksum = 0;
        for (size_t i = 0; i < count; i++)
            checksum = (checksum ^ out[i]) * 0x100000001b3;
        printf("%s %.9f %llx\n", walks[walk].name, best, checksum);
    }
    free(points);
    free(out);
}
