/* Keep the steps together from growing with the square of the kernel.
 *
 * Each step has a copy of all that it can reach. After `if (c) barrier`, that is the rest of the kernel for the
 * step before as well as for the one after. Where no barrier can end those steps, a pause does:
 *
 *   if (a) barrier;  if (b) barrier;  if (c) barrier;  pause;  if (d) barrier; ...
 *
 * A value that lives across such a pause also lives across one of the kernel's own barriers, so the private
 * arrays are in the right place already. */
#include "targets/host/steps/joins.h"

#include "ir/inspect.h"
#include "targets/host/prepare/barriers.h"

enum {
    MOST_SHARERS = 4, /* steps that may each get a copy of one block */
    MOST_GROWTH = 6,  /* times the kernel's instructions, and so many more: */
    FREE_INSTRUCTIONS = 1000,
    SHORT_END = 16, /* instructions of a last block, which is cheaper to copy than a step is */
};

static size_t length_of(LLVMBasicBlockRef block) {
    size_t length = 0;
    for (LLVMValueRef inst = kiln_first_non_phi(block); inst; inst = LLVMGetNextInstruction(inst))
        length++;
    return length;
}

static unsigned successor_count(LLVMBasicBlockRef block) {
    return LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block));
}

static size_t length_of_step(const struct host_kernel *kernel, LLVMBasicBlockRef start) {
    struct kiln_arena scratch = {0};
    struct kiln_blocks blocks = {0};
    struct kiln_map seen = {0};
    size_t length = 0;
    kiln_push(&scratch, &blocks, start);
    kiln_each(block, blocks) {
        length += length_of(block);
        for (unsigned i = 0; i < successor_count(block); i++) {
            LLVMBasicBlockRef next = LLVMGetSuccessor(LLVMGetBasicBlockTerminator(block), i);
            if (!kiln_map_get(&kernel->barrier_at, next) && kiln_set_add(&scratch, &seen, next))
                kiln_push(&scratch, &blocks, next);
        }
    }
    kiln_arena_free(&scratch);
    return length;
}

bool kiln_host_steps_multiply(const struct host_kernel *kernel) {
    size_t most = MOST_GROWTH * kiln_instructions(kernel->job, kernel->fn).len + FREE_INSTRUCTIONS,
           length = 0;
    kiln_each(barrier, kernel->barriers)
        if ((length += length_of_step(kernel, barrier->resume)) > most)
            return true;
    return false;
}

/* The steps that reach a block, each named by its first node. There is room for one too many. */
struct sharers {
    const struct flow_node *at[MOST_SHARERS + 1];
    unsigned len;
};

static void add_sharers(struct sharers *own, const struct sharers *other) {
    kiln_each(step, *other) {
        bool is_new = own->len <= MOST_SHARERS;
        kiln_each(known, *own)
            is_new &= known != step;
        if (is_new)
            own->at[own->len++] = step;
    }
}

static struct kiln_map loops_with_barriers(struct host_kernel *kernel, const struct flow *flow) {
    struct kiln_map loops = {0};
    kiln_each(barrier, kernel->barriers) {
        const struct flow_node *node = kiln_flow_node(flow, barrier->resume);
        while (node && node->loop && kiln_set_add(kernel->job->arena, &loops, node->loop))
            node = node->loop;
    }
    return loops;
}

void kiln_host_pause_at_joins(struct host_kernel *kernel, const struct flow *flow) {
    struct kiln_map loops = loops_with_barriers(kernel, flow);
    struct sharers *at = kiln_new(kernel->job->arena, struct sharers, flow->nodes.len);
    struct kiln_blocks joins = {0};
    kiln_each(node, flow->nodes) {
        if (node->is_loop)
            continue;
        struct sharers *own = &at[node->position];
        kiln_each(pred, node->preds)
            if (pred->position < node->position)
                add_sharers(own, &at[pred->position]);
        /* The steps that come round the back edge are not known yet. */
        bool pauses = own->len > MOST_SHARERS || (node->is_header && kiln_map_get(&loops, node->loop));
        pauses &= successor_count(node->block) || length_of(node->block) > SHORT_END;
        if (pauses)
            kiln_push(kernel->job->arena, &joins, node->block);
        if (pauses || !own->len || kiln_map_get(&kernel->barrier_at, node->block))
            *own = (struct sharers){{node}, 1};
    }
    kiln_each(block, joins)
        kiln_host_add_barrier(kernel, kiln_first_non_phi(block));
    kernel->join_pauses = joins.len;
}
