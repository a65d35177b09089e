/* What the host target's generated code and its device library (device/) agree on.
 *
 * A kernel is cut at its barriers into steps. An item loop runs one step for every work-item of a group, and
 * kiln_host_run calls one item loop after another. Both sides are built together, so nothing here is stored. */
#ifndef KILN_TARGETS_HOST_KERNEL_CONTRACT_H
#define KILN_TARGETS_HOST_KERNEL_CONTRACT_H

#include <stdbool.h>

#include <kiln/abi/host.h>

/* Where a group's items have stopped. They wait at different barriers if the first two share a bit. */
struct kiln_host_arrivals {
    uint32_t numbers;     /* of the barriers, or-ed together */
    uint32_t complements; /* of those numbers, likewise; 0 if the items are sure to stay together */
    uint32_t pause;       /* its number, if any items have paused; they go on before the others */
};

/* Marks the arrivals of every other round, so that no item takes two steps in one. */
enum { KILN_ODD_ROUND = 1 << 30 };

/* The group that a thread is running. */
struct kiln_host_group {
    size_t id[3], size[3], count[3];
    size_t origin[3]; /* the global id of its first item */
    /* The items that run: fewer than `size` at the range's end, and more along x where groups are joined. */
    size_t extent[3];
    size_t range[3], offset[3], dimensions; /* of the launch */
    size_t launch_items;
    size_t neighbours; /* for kiln_host_run_groups: the groups along x to run, from this one on */
    size_t dynamic_bytes;
    size_t step;   /* 0 for the kernel's start, else the number of the barrier that it follows */
    size_t round;  /* 0 or KILN_ODD_ROUND */
    char *carried; /* the arrivals, then the uniform values that outlive a barrier */
    const char
        *carried_before; /* holds those values as they were before this round, when an item loop starts */
    char *shared, *dynamic_shared;
    char *temporary; /* private arrays that end before the next barrier, for one gang */
    char *state;     /* what each item keeps across barriers */
    struct kiln_host_deferred *deferred;
};

/* Runs a step for `count` neighbours in a row, of which the parameters describe the first.
 *
 * The items of a row are stored in gangs. `state` belongs to this gang, and holds each value as an array
 * with one element for each lane. `carried` is the item loop's own copy of group->carried_before.
 *
 * A wide step may return false before it has changed anything, to leave the items to the narrow one. */
#define KILN_STEP_PARAMS(P)                         \
    P(GROUP, const struct kiln_host_group *, group) \
    P(ARGS, const void *, args)                     \
    P(CARRIED, const void *, carried)               \
    P(STATE, char *, state)                         \
    P(X, size_t, x)                                 \
    P(Y, size_t, y)                                 \
    P(Z, size_t, z)                                 \
    P(GLOBAL_X, size_t, global_x)                   \
    P(LANE, size_t, lane)                           \
    P(GANG, size_t, gang)
#define KILN_AS_STEP_PARAM(tag, type, name) type name,
typedef bool kiln_host_step(KILN_STEP_PARAMS(KILN_AS_STEP_PARAM) size_t count);

/* How many items at the start of the row a step must run for. The others would only do what every item does
 * at a barrier, so one item of the group must still run. */
typedef size_t kiln_host_trip_count(KILN_STEP_PARAMS(KILN_AS_STEP_PARAM) size_t count);

/* A trip count of up to this many runs as scalar code. A vector would overlap those just stored, and wait for them.
 * No gang is shorter. */
enum { KILN_FEW_ITEMS = 4 };

typedef void kiln_host_item_loop(const struct kiln_host_group *group, const void *args);

/* One kernel at one level. Every member takes 8 bytes. */
struct kiln_host_schedule {
    kiln_host_item_loop *const *item_loops;
    size_t barriers; /* one fewer than the item loops */
    /* Set if the item loops assume that the global id along x fits an int. It runs the larger launches. */
    kiln_host_entry *huge;
    /* Set if they assume that a group is one row. It runs the other launches. */
    kiln_host_entry *tall;
    /* Set if they assume that each gang is a warp. It runs the launches whose rows are not whole warps. */
    kiln_host_entry *unaligned;
    /* Set if they are for whole groups of one size. It runs the other launches. */
    kiln_host_entry *misfit;
    size_t size[3];
    size_t is_flat;                           /* the item loops take a group as one row */
    size_t swaps_x_and_y;                     /* the item loops take the launch's y for x, and its x for y */
    size_t joins_groups;                      /* the kernel cannot tell where a group ends along x */
    size_t runs_groups;                       /* the first item loop is kiln_host_run_groups */
    size_t ignores_offset;                    /* the launch's along x; see KILN_TAG_NO_OFFSET */
    size_t align;                             /* of scratch */
    size_t carried_size;                      /* scratch starts with two areas of this size */
    size_t shared_at, temporary_at, state_at; /* offsets in scratch */
};

#define KILN_RUN_PARAMS                                                                 \
    const struct kiln_host_launch *launch, uint64_t first, uint64_t end, void *scratch, \
        void *dynamic_shared, const struct kiln_host_schedule *schedule
void kiln_host_run(KILN_RUN_PARAMS, struct kiln_host_deferred *deferred);

/* The atomic updates that a kernel puts off, as prepare/updates.c decides, are all of one kind and size. */
enum kiln_update {
    KILN_UPDATE_NONE,
    KILN_UPDATE_ADD,
    KILN_UPDATE_AND,
    KILN_UPDATE_OR,
    KILN_UPDATE_XOR,
    KILN_UPDATE_MAX,
    KILN_UPDATE_MIN,
    KILN_UPDATE_UMAX,
    KILN_UPDATE_UMIN
};
/* The value has been extended with its sign. That keeps the order of unsigned numbers too. */
void kiln_host_defer(const struct kiln_host_group *group, char *address, uint64_t value, size_t kind,
                     size_t bytes);
/* Such a kernel's kiln_host_run, which makes them at its end. */
void kiln_host_run_deferring(KILN_RUN_PARAMS, size_t kind, size_t bytes);

/* At the start of the temporary area of a kernel with plan/stragglers.c's queue. The items follow after as many of
 * these as a gang has lanes. A step's state is the queue's end, and its lanes are those of the items there. */
struct kiln_host_queue {
    uint64_t few;     /* lanes, which stop if no more are left */
    uint64_t stopped; /* a bit for each that has */
};

/* The body of every item loop is one of these three, specialised by inlining. `wide` takes a whole gang. */
#define KILN_ITEM_LOOP_PARAMS                                                                         \
    const struct kiln_host_group *group, const void *args, const void *carried, kiln_host_step *wide, \
        size_t gang, kiln_host_step *narrow, size_t narrow_lanes, size_t state_size, size_t width,    \
        size_t height, size_t depth,                                                                  \
        size_t whole_gangs /* set if the width is known to be a multiple of the gang */
/* `wide`, `trip_count` and `scalar` may be NULL. */
void kiln_host_run_items(KILN_ITEM_LOOP_PARAMS, kiln_host_trip_count *trip_count, kiln_host_step *scalar);
/* `block` takes a gang in each of so many rows. */
void kiln_host_run_blocks(KILN_ITEM_LOOP_PARAMS, kiln_host_step *block, size_t rows);
/* `resumed` takes up to a gang from the queue, in which an item has so many words. */
void kiln_host_run_queued(KILN_ITEM_LOOP_PARAMS, kiln_host_step *resumed, size_t words);

/* Runs the groups of a short kernel. `run` takes one through all its item loops. The carried area is on the stack, so
 * that it may end up in registers. */
void kiln_host_run_groups(const struct kiln_host_group *first, const void *args, char *carried,
                          kiln_host_item_loop *run);

/* The same for an unrolled group, which leaves the groups on which it gives up to the other schedule. */
void kiln_host_run_unrolled(const struct kiln_host_group *first, const void *args, kiln_host_step *unrolled,
                            const struct kiln_host_schedule *other);

/* Runs a narrow or scalar step once, in a group of one row. */
void kiln_host_run_part(const struct kiln_host_group *group, const void *args, const void *carried,
                        kiln_host_step *step, size_t gang, size_t state_size, size_t x, size_t count);

/* ---- kilncc --check-kernels ---- */

enum { KILN_CHECKER_AT = 16 }; /* the place in the carried area of a pointer to the checker's memory */
enum kiln_touch { KILN_TOUCH_WRITES = 1, KILN_TOUCH_ATOMIC = 2, KILN_TOUCH_KINDS = 4 };

/* A work-item calls this whenever it starts or resumes. */
void kiln_host_check_item(const struct kiln_host_group *group, size_t x, size_t y, size_t z,
                          const char *kernel, size_t static_bytes);
void kiln_host_check_access(const struct kiln_host_group *group, const char *address, size_t size,
                            size_t kind, const char *place);
/* These two come before a barrier, or with 0 the item's end, and before a sub-group operation. Each place has a number. */
void kiln_host_check_arrival(const struct kiln_host_group *group, size_t barrier, const char *place);
void kiln_host_check_operation(const struct kiln_host_group *group, size_t number, const char *place);
/* Each lane that is present calls this, before any of them goes on. */
void kiln_host_check_meeting(const struct kiln_host_group *group, size_t members, size_t present,
                             size_t is_barrier);
void kiln_host_check_failure(const struct kiln_host_group *group);

#endif
