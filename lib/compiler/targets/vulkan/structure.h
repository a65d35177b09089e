/* How a function's blocks nest as the ifs and loops that Vulkan needs.
 *
 * The tree of analysis/flow.h is the nesting. A block that only its parent leads to is an arm of the parent's if. The
 * other children follow that if in order, and a jump to one falls out of the ifs between. Where items may fall past a
 * child, it is guarded: an if around it tests a flag, which each jump to it sets. So items that part meet again as
 * early as they can, which barriers rely on. */
#ifndef KILN_TARGETS_VULKAN_STRUCTURE_H
#define KILN_TARGETS_VULKAN_STRUCTURE_H

#include "analysis/flow.h"

struct placement {
    bool is_arm, is_guarded;
    bool
        is_nested; /* it has an if around it: a guard, or its parent's unless the other side leaves the loop */
    bool leaves_outer; /* a loop with an exit that leaves the next loop too */
    bool exits_early;  /* a loop with an exit before the end of a turn */
};

struct structure {
    struct flow *flow;
    struct placement *placements; /* by position */
};

/* Needs two-way branches, one return, and loops in LLVM's simple form. */
struct structure kiln_find_structure(struct kiln_job *job, LLVMValueRef fn);

static inline struct placement *placement_of(const struct structure *structure,
                                             const struct flow_node *node) {
    return &structure->placements[node->position];
}

static inline bool is_loop_exit(const struct flow_node *from, const struct flow_node *to) {
    return to->loop != from->loop;
}

#endif
