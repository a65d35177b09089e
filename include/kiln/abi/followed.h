/* The pointers that a program's kernels may follow, which a launch checks. */
#ifndef KILN_ABI_FOLLOWED_H
#define KILN_ABI_FOLLOWED_H

#include <kiln/abi/variables.h>

enum kiln_holder {
    KILN_IN_ARGUMENT,
    KILN_IN_VARIABLE,
    KILN_BEHIND_ARGUMENT, /* in what it points to, which is checked if that is a variable */
};

/* Evenly spaced pointers. Outside an argument they may go on past what is there; see kiln_clip_followed. */
struct kiln_followed_run {
    uint16_t holder;      /* a kiln_holder */
    uint16_t is_declared; /* the source has a pointer there, although the IR's type may pass for a union */
    uint32_t index;       /* the number of the parameter, or the place in the table */
    uint64_t offset, count, stride;
    /* A line with the holder's name. Then one for each pointer that it is known to hold, with the offset of the
     * first, and the count and stride of each array on the way: "8 .rows[4 16].cells". */
    const char *names;
};

struct kiln_followed_runs {
    const struct kiln_followed_run *runs;
    uint64_t count;
};

/* The part of the run that goes along one array of pointers, given all those that the holder's type has. */
static inline struct kiln_followed_run
kiln_clip_followed(struct kiln_followed_run run, const struct kiln_pointer_run *typed, uint64_t count) {
    for (; count; count--, typed++) {
        uint64_t distance = run.offset - typed->offset, last = (typed->count - 1) * typed->stride;
        if ((typed->flags & KILN_POINTER_MAYBE && !run.is_declared) || distance > last ||
            distance % typed->stride)
            continue;
        uint64_t reach = (run.count - 1) * run.stride;
        if (typed->stride % run.stride == 0)
            run.stride = typed->stride;
        reach = run.stride % typed->stride ? 0 : reach < last - distance ? reach : last - distance;
        run.count = reach / run.stride + 1;
        return run;
    }
    run.count = 0;
    return run;
}

#endif
