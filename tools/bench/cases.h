/* The benchmark kernels as data, for any runner: inputs, launch shape, arguments and a check.
 *
 * A kernel NAME is six files in kernels/: NAME.c (Kiln), NAME.cl, NAME.cu, NAME.comp (GLSL), NAME.ispc, and
 * NAME.h with its case, which cases.c lists. Those in its subfolders have no CUDA or GLSL, and are listed
 * only with -DBENCH_WITH_CPU_CASES. A launch must give the same outputs however often it is repeated, unless
 * the case marks the buffers to restore. Link a runner with cases.c and libm.
 */
#ifndef KILN_BENCH_CASES_H
#define KILN_BENCH_CASES_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { BENCH_MAX_ARGS = 12 };

enum bench_arg_kind {
    BENCH_VALUE,       /* passed by value */
    BENCH_INPUT,       /* a buffer to copy to the device */
    BENCH_OUTPUT,      /* a buffer of junk to copy to the device, and back before the check */
    BENCH_ACCUMULATOR, /* an output that starts as zeros, and must be restored before the checked launch */
};

struct bench_arg {
    enum bench_arg_kind kind;
    void *data; /* in host memory */
    size_t size;
};

struct bench_problem {
    size_t global[3]; /* whole groups of `local` */
    size_t local[3];
    bool any_local; /* the kernel is right with other group sizes too */
    double work;    /* grows as the ideal time does; for a memory-bound kernel, the bytes that it must move */
    size_t arg_count;
    struct bench_arg args[BENCH_MAX_ARGS];
};

enum bench_set {
    BENCH_CORE,          /* the compiler is tuned on these */
    BENCH_LAUNCH,        /* measures overhead, and is in no mean */
    BENCH_EXTRA,         /* more that it is tuned on: atomics, collective operations and uneven work */
    BENCH_HELD_OUT,      /* used to tune the host target, and no other */
    BENCH_CPU,           /* more that it is tuned on, which only the host runs */
    BENCH_MATVEC,        /* a matrix times a vector, in the styles of a GPU */
    BENCH_HOST_HELD_OUT, /* never used for tuning */
};

struct bench_case {
    const char *name;
    const char *kernel; /* the name of the function and of its files */
    enum bench_set set;
    bool memory_bound;
    void (*prepare)(struct bench_problem *problem, double scale);
    bool (*check)(const struct bench_problem *problem); /* NULL for a kernel without outputs */
};

extern const struct bench_case bench_cases[];
extern const size_t bench_case_count;

/* Scale 1 takes milliseconds on a few CPU cores, and this one suits the PTX simulator. */
#define BENCH_SMALL_SCALE 0.0005

/* NULL if there is none. */
const struct bench_case *bench_find(const char *name);
const char *bench_set_name(enum bench_set set);

/* The same problem on every call, with work in proportion to `scale`. Exits if memory runs out. */
struct bench_problem bench_prepare(const struct bench_case *bench, double scale);
/* Gives the outputs their first contents again, so that one device's results cannot pass for another's. */
void bench_reset(struct bench_problem *problem);
/* Compares the outputs with plain C, and describes the first difference on stderr. */
bool bench_check(const struct bench_case *bench, const struct bench_problem *problem);
void bench_release(struct bench_problem *problem);

#ifdef __cplusplus
}
#endif

#endif
