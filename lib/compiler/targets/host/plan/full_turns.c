/* Give the wide copy of a step a loop without masks, where the lanes share out a range and leave only at its end.
 *
 *   if (k < n)                              if (all(k < n)) {
 *       do { ...; k += size; }                  do { ...; k += size; } while (all(k < n));
 *       while (k < n);              ->          if (k < n) the loop, again;
 *                                           } else if (k < n) the loop;
 */
#include "ir/inspect.h"
#include "ir/shim.h"
#include "targets/host/kernel/copy.h"
#include "targets/host/kernel/step.h"
#include "targets/host/kernel/warps.h"
#include "targets/host/plan/counters.h"
#include "targets/host/plan/lanes.h"
#include "targets/host/plan/plan.h"

enum { MAX_BODY = 80, MAX_LOOPS = 4 }; /* instructions; and loops in one step */

struct loop {
    LLVMBasicBlockRef preheader, header, latch, exit;
    /* The branch to the preheader, if it parts the lanes at a boundary. Two loops may share it. */
    LLVMValueRef guard;
    struct counter counter;
    LLVMValueRef counter_fits; /* NULL unless it has one, and that is tested */
};

/* Whether the branch parts the lanes of few vectors, as `k < n` does. */
static bool is_at_boundary(const struct flow *flow, const struct flow_node *node) {
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(node->block);
    if (!(node->divergent || node->speculated) || !LLVMIsAICmpInst(LLVMGetCondition(branch)))
        return false;
    struct shape shape = kiln_shape_of(flow, LLVMGetCondition(branch));
    return shape_has_stride(shape) && !shape.stride && !shape.measured;
}

static bool describe_loop(const struct flow *flow, const struct flow_node *header, struct loop *loop) {
    unsigned length = 0;
    for (unsigned position = header->position; position < header->end; position++) {
        const struct flow_node *node = flow->nodes.at[position];
        if (node->is_loop)
            return false;
        kiln_each_in_block(inst, node->block)
            if (++length > MAX_BODY || kiln_host_is_warp_operation(inst))
                return false;
        bool leaves = false, repeats = false;
        for (unsigned edge = 0; edge < LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(node->block));
             edge++) {
            const struct flow_node *to = kiln_edge_target(flow, node, edge);
            leaves |= to->loop != header->loop;
            repeats |= to == header;
            loop->exit = to->loop != header->loop ? to->block : loop->exit;
        }
        if (leaves != repeats || (repeats && !(node->divergent && is_at_boundary(flow, node))))
            return false;
        loop->latch = repeats ? node->block : loop->latch;
    }
    const struct flow_node *before = header->parent->parent;
    loop->preheader = before->block;
    loop->header = header->block;
    if (before->preds.len == 1 && before->preds.at[0]->loop == before->loop &&
        is_at_boundary(flow, before->preds.at[0]))
        loop->guard = LLVMGetBasicBlockTerminator(before->preds.at[0]->block);
    return true;
}

/* Has the branch that ends the block go to `usual` if all lanes would go to `target`, and `also` holds unless it is NULL.
 * Returns the block in which they otherwise choose as before. */
static LLVMBasicBlockRef try_all_first(struct kiln_job *job, LLVMBasicBlockRef block,
                                       LLVMBasicBlockRef target, LLVMBasicBlockRef usual, LLVMValueRef also) {
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    LLVMBasicBlockRef rest = kiln_shim_split_block(branch, "some");
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(block));
    kiln_build_at_end(job, block);
    LLVMValueRef outcome = kiln_int(job, 1, LLVMGetSuccessor(branch, 0) == target);
    LLVMValueRef all =
        kiln_host_build_gang_query(job, KILN_GANG_AGREES, 1, KILN_VALUES(LLVMGetCondition(branch), outcome));
    LLVMBuildCondBr(job->builder, also ? LLVMBuildAnd(job->builder, all, also, "") : all, usual, rest);
    return rest;
}

static void redirect(LLVMBasicBlockRef block, LLVMBasicBlockRef from, LLVMBasicBlockRef to) {
    kiln_replace_operand(LLVMGetBasicBlockTerminator(block), LLVMBasicBlockAsValue(from),
                         LLVMBasicBlockAsValue(to));
}

/* reg2mem has put a block on the back edge. Nothing after the loop reads what that stores. */
static void merge_back_edge(struct kiln_job *job, struct loop loop) {
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(loop.latch);
    LLVMBasicBlockRef edge = LLVMGetSuccessor(branch, LLVMGetSuccessor(branch, 0) == loop.exit);
    kiln_build_before(job, branch);
    for (LLVMValueRef inst; !LLVMIsATerminatorInst(inst = LLVMGetFirstInstruction(edge));) {
        LLVMInstructionRemoveFromParent(inst);
        LLVMInsertIntoBuilder(job->builder, inst);
    }
    redirect(loop.latch, edge, loop.header);
    LLVMDeleteBasicBlock(edge);
}

static void mark_last_turn(struct kiln_job *job, LLVMBasicBlockRef block) {
    for (LLVMValueRef inst = block ? LLVMGetFirstInstruction(block) : NULL; inst;
         inst = LLVMGetNextInstruction(inst))
        if (kiln_is_plain_access(inst))
            kiln_set_metadata(job, inst, KILN_LANES_MISSING, NULL, 0);
}

/* The copies' counter cannot overflow. If it is spread, one turn is all that follows the full ones. */
static void use_counter(struct kiln_job *job, struct loop *loop, const struct kiln_map *full,
                        const struct kiln_map *rest) {
    struct counter *counter = &loop->counter;
    counter->next = kiln_map_get(full, counter->next);
    counter->test = kiln_map_get(full, counter->test);
    (counter->is_signed ? LLVMSetNSW : LLVMSetNUW)(counter->next, true);
    if (!counter->is_spread)
        return;
    LLVMBasicBlockRef latch = kiln_map_get(rest, loop->latch);
    LLVMBasicBlockRef exit = LLVMGetSuccessor(LLVMGetBasicBlockTerminator(latch), 1);
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(latch));
    kiln_build_at_end(job, latch);
    LLVMBuildBr(job->builder, exit);
}

/* Needs no value in a register from one block to another. */
static void peel(struct kiln_job *job, LLVMValueRef fn, struct loop *loop) {
    merge_back_edge(job, *loop);
    struct kiln_map full = {0}, rest = {0};
    struct kiln_blocks blocks = kiln_blocks_from(job, loop->header, loop->exit);
    LLVMBasicBlockRef header = loop->header, preheader = loop->preheader, remainder = header;
    if (loop->guard) {
        kiln_host_copy_blocks(job, fn, blocks, &rest);
        remainder = kiln_map_get(&rest, header);
        kiln_push(job->arena, &blocks, preheader);
    }
    kiln_host_copy_blocks(job, fn, blocks, &full);
    kiln_each(block, blocks) {
        mark_last_turn(job, block);
        mark_last_turn(job, kiln_map_get(&rest, block));
    }
    if (loop->counter_fits)
        use_counter(job, loop, &full, &rest);
    LLVMBasicBlockRef full_header = kiln_map_get(&full, header);
    redirect(try_all_first(job, kiln_map_get(&full, loop->latch), full_header, full_header, NULL),
             full_header, remainder);
    if (loop->guard)
        try_all_first(job, LLVMGetInstructionParent(loop->guard), preheader, kiln_map_get(&full, preheader),
                      loop->counter_fits);
    else
        redirect(preheader, header, full_header);
}

struct loops KILN_LIST(struct loop);

static struct loops find_loops(const struct flow *flow) {
    struct loops loops = {0};
    kiln_each(node, flow->nodes) {
        struct loop loop = {0};
        if (node->is_header && loops.len < MAX_LOOPS && describe_loop(flow, node, &loop))
            kiln_push(flow->job->arena, &loops, loop);
    }
    return loops;
}

static void peel_loops(struct host_kernel *kernel, LLVMValueRef fn) {
    struct kiln_job *job = kernel->job;
    const struct flow *flow = kiln_host_analyse_step(job, fn, true);
    struct loops loops = find_loops(flow);
    for (struct loop *loop = loops.at; loop < loops.at + loops.len; loop++) {
        if (!loop->guard)
            continue;
        if (kiln_host_find_counter(kernel, flow, kiln_flow_node(flow, loop->latch), &loop->counter))
            loop->counter_fits =
                kiln_host_build_counter_test(job, &loop->counter, loop->guard, loop->preheader);
        if (!loop->counter_fits && kiln_flow_node(flow, LLVMGetInstructionParent(loop->guard))->speculated)
            loop->guard = NULL; /* all lanes enter or none */
    }
    kiln_shim_run_on_function(fn, "reg2mem");
    for (struct loop *loop = loops.at; loop < loops.at + loops.len; loop++)
        peel(job, fn, loop);
    kiln_shim_run_on_function(fn, "mem2reg,adce,loop-simplify,lcssa");
    kiln_each(loop, loops)
        if (loop.counter_fits && loop.counter.steps_by_group && kernel->barriers.len)
            kiln_host_add_lead(job, &loop.counter);
}

void kiln_host_peel_full_turns(struct host_kernel *kernel) {
    for (struct step *step = kernel->steps.at; step < kernel->steps.at + kernel->steps.len; step++) {
        if (!step->flow || kernel->narrow_only || !find_loops(step->flow).len)
            continue;
        step->for_wide = kiln_shim_clone_function(
            step->scalar, kiln_format(kernel->job->arena, "%s.peeled", kiln_name(step->scalar)));
        peel_loops(kernel, step->for_wide);
    }
}
