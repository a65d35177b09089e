/* A function's control flow as a tree, and how its values and branches differ between work-items.
 *
 * The tree is the dominator tree with one more node for each loop. That node's first child is the loop's
 * header, with the body below it; its other children are the blocks that follow the loop. Children are in
 * an order in which every edge but a loop's back edge leads forward. */
#ifndef KILN_ANALYSIS_FLOW_H
#define KILN_ANALYSIS_FLOW_H

#include "ir/ir.h"

struct flow_nodes KILN_LIST(struct flow_node *);

struct flow_node {
    LLVMBasicBlockRef block; /* for a loop, its header */
    bool is_loop, is_header;
    struct flow_node *parent, *first_child, *next_sibling;
    struct flow_node *loop;  /* the innermost loop around it */
    struct flow_nodes preds; /* a block's predecessors; a loop has none */
    unsigned position, end;  /* it and its descendants are nodes [position, end) */
    bool total;              /* every item that reaches its parent goes on to reach it */

    /* Set by kiln_analyse_flow. "Items" are those that run together: a vector's lanes, or a group. */
    bool divergent;  /* a block's branch may part the items; a loop may be left by only some */
    bool speculated; /* the branch is taken as uniform after a test, and the step gives up if that fails */
    bool gathers;    /* some edge to it may carry only a part of the parent's items */
    bool mixed;      /* items may arrive together by different edges, or from different turns of a loop */
    bool split;      /* it may run with fewer items than its parent */
    unsigned splits; /* how many of it and its ancestors are split */
    bool starts_clean, ends_clean; /* nothing can have been changed by then, so the step may start again */
    bool follows_loop;
};

/* How far a value's stride can be relied on, from most to least. */
enum certainty {
    STRIDE_UNSEEN, /* the analysis has not reached it */
    STRIDE_EXACT,
    STRIDE_CHECKED, /* holds but at a boundary, such as where an int wraps; a run-time guard tells */
    STRIDE_LIKELY,  /* a guess, which the guard confirms or not */
    STRIDE_NONE,
};

/* Among the active lanes, lane l holds base + l * stride, modulo the width of the type. */
struct shape {
    enum certainty certainty;
    int64_t stride;
    bool measured; /* base and guard come from the lanes' values, not from the operands' bases */
};

struct flow {
    struct kiln_job *job;
    LLVMValueRef fn;
    struct flow_nodes nodes; /* by position */
    struct kiln_map node_of; /* a reachable block -> its node */
    struct kiln_map shapes;  /* a value -> its shape */
    struct kiln_map seeds;   /* the values whose shapes were given */

    /* Set before kiln_analyse_flow. */
    bool speculate;      /* branches may be speculated */
    bool distrust_loads; /* items may see different values at one address */
    /* Only where the items are lanes: the ids and sizes that are multiples of 32 in the first, if they are a warp;
     * and which calls give them all one result. */
    struct kiln_map multiples;
    bool (*is_same_in_warp)(const struct flow *flow, LLVMValueRef call);
};

/* flow.c */
struct flow *kiln_build_flow(struct kiln_job *job, LLVMValueRef fn);
struct flow_node *kiln_flow_node(const struct flow *flow, LLVMBasicBlockRef block);
struct shape kiln_shape_of(const struct flow *flow, LLVMValueRef value);
bool kiln_is_uniform(const struct flow *flow, LLVMValueRef value);
/* The node that an edge leads to: a loop if it enters one, and the header if it is a back edge. */
struct flow_node *kiln_edge_target(const struct flow *flow, const struct flow_node *from, unsigned edge);
/* Whether the edge may carry only some of the items that reached its target's parent. */
bool kiln_edge_is_partial(const struct flow_node *from, const struct flow_node *to);
/* For a walk in order of position: these carry divergence into a node, and along the edges that leave it.
 * True if a flag changed. */
bool kiln_enter_node(struct flow_node *node);
bool kiln_leave_node(const struct flow *flow, struct flow_node *node);

/* warps.c. Whether the value is a multiple of 32 plus the lane's number; and what follows from such operands. */
bool kiln_counts_lanes(const struct flow *flow, LLVMValueRef value);
struct shape kiln_shape_in_warp(const struct flow *flow, LLVMValueRef inst);

/* shapes.c. Parameters are uniform unless seeded. A seed with a stride is an id: it is not negative, and fits an int. */
void kiln_seed_shape(struct flow *flow, LLVMValueRef value, struct shape shape);
void kiln_analyse_flow(struct flow *flow);
/* Whether extending the value is the same as extending the terms it is a sum of. */
bool kiln_never_wraps(const struct flow *flow, LLVMValueRef value, bool is_signed);
/* Tells a later analysis which stride a load probably has. */
void kiln_hint_stride(struct kiln_job *job, LLVMValueRef load, int64_t stride);

static inline bool shape_has_stride(struct shape shape) {
    return shape.certainty != STRIDE_NONE;
}

#endif
