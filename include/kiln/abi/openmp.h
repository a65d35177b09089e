/* What the compiler tells lib/openmp of a program's target regions and declared variables. */
#ifndef KILN_ABI_OPENMP_H
#define KILN_ABI_OPENMP_H

#include <stdint.h>

enum { KILN_OMP_VERSION = 1 };

/* How a region's teams and threads become work-items. docs/internals/openmp.md has each with an example. */
enum kiln_omp_form {
    KILN_OMP_ITERATIONS, /* a work-item runs one iteration, and `measure` gives the range */
    KILN_OMP_TEAMS,      /* a work-item is a team of one thread */
    KILN_OMP_THREADS,    /* the work-items of all groups are the threads of one team */
    KILN_OMP_GROUPS,     /* a group is a team */
};

enum kiln_omp_plan_flag {
    KILN_OMP_ONE_TEAM = 1,
    KILN_OMP_HAS_LOOP = 2,        /* the work-items or teams divide a loop */
    KILN_OMP_COMBINED = 4,        /* and each team's threads divide its part */
    KILN_OMP_REDUCES = 8,         /* so each work-item costs something, however few iterations it runs */
    KILN_OMP_IN_BLOCKS = 16,      /* a work-item's iterations are consecutive, which is slow if it has many */
    KILN_OMP_COUNTS_DEVICES = 32, /* it needs kiln_omp_launch's `devices` */
    KILN_OMP_WRITES_ATTACHED = 64, /* it may write through a pointer that it finds in memory */
    KILN_OMP_ALONE_ON_HOST = 128,  /* there, it has the form KILN_OMP_TEAMS instead of KILN_OMP_GROUPS */
    KILN_OMP_HAS_STEPS = 256,      /* without it, the plan may end before `steps` */
    KILN_OMP_ONLY_FOLLOWS = 512,   /* the pointers that it reads; it does not compare, move or copy one */
};

/* What a region does with an argument. A narrow one has 4 bytes, and any other 8. */
enum kiln_omp_use { KILN_OMP_FOLLOWS = 1, KILN_OMP_MAY_WRITE = 2, KILN_OMP_IS_NARROW = 4 };

/* What the arguments of a region imply. A member stays 0 if the loop is not reached. */
struct kiln_omp_measures {
    uint64_t extents[3]; /* of the loop */
    uint64_t threads;    /* that a clause asks for, or 0 */
    uint64_t stack_bytes;
};

#define KILN_OMP_NO_NODE UINT32_MAX

/* Where a region reads a pointer that it may follow. A node is one of its arguments, by their numbers, or such a
 * pointer. The offsets are those from `low` to `high` that are a multiple of `stride` away from `anchor`. */
struct kiln_omp_step {
    uint32_t from; /* the node that the offsets count from; none for a variable */
    uint32_t to;   /* the node that is read; none if no step starts there */
    int64_t anchor, stride, low, high;
    void *variable;         /* the host's copy, or NULL */
    uint64_t variable_size; /* 0 if it is declared, and so has a mapping */
    const char *name;       /* of the variable */
};

/* Made at link time. The region's kernel takes its arguments, and then a kiln_omp_launch. */
struct kiln_omp_plan {
    uint32_t version, form, flags;
    uint32_t threads, most_threads; /* of a team: what its code asks for, or 0; and what it can have */
    uint32_t argument_count;
    uint64_t private_bytes, stack_bytes; /* of a work-item; the first includes the second */
    void (*measure)(struct kiln_omp_measures *measures, const uint64_t *arguments); /* or NULL */
    const uint8_t *uses;                                                            /* for each argument */
    const struct kiln_omp_step *steps;
    uint64_t step_count;
};

struct kiln_omp_launch {
    int32_t device, devices;
};

/* Takes the place of the id that clang passes to __tgt_target_kernel. */
struct kiln_omp_region {
    uint64_t version;
    void (*kernel)(void);
    const struct kiln_omp_plan *plan;
};

/* A variable of `declare target`. */
struct kiln_omp_variable {
    void *address; /* of the host's copy */
    uint64_t size;
    const char *name;
    uint64_t is_link;
};

/* One for each object that defines such variables, or requires unified shared memory. */
struct kiln_omp_unit {
    uint64_t version;
    uint64_t is_unified;
    const struct kiln_omp_variable *variables;
    uint64_t count;
    void (*locate)(void); /* a kernel that stores their addresses in the array that it is given */
};

/* A bit of the type of an item that only attaches: its base is not the pointer's place, but a kiln_omp_path. */
#define KILN_OMP_HAS_PATH ((uint64_t)1 << 40)

/* Takes two addresses for each pointer on the way to a section: of the struct or array that has it, or NULL for a
 * variable, and of the pointer itself. The construct that enters the section frees the result. */
void *kiln_omp_path(uint64_t count, ...);
void kiln_omp_register(const struct kiln_omp_unit *unit);
void kiln_omp_unregister(const struct kiln_omp_unit *unit);

#endif
