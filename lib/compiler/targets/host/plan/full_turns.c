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
#include "targets/host/plan/lanes.h"
#include "targets/host/plan/plan.h"

enum { MAX_BODY = 80, MAX_LOOPS = 4 }; /* instructions; and loops in one step */

struct loop {
    LLVMBasicBlockRef preheader, header, latch, exit;
    LLVMValueRef
        guard; /* the branch to the preheader, if it parts the lanes at a boundary; two loops may share it */
};

/* Whether the branch parts the lanes of few vectors, as `k < n` does. */
static bool is_at_boundary(const struct flow *flow, const struct flow_node *node) {
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(node->block);
    if (!node->divergent || !LLVMIsAICmpInst(LLVMGetCondition(branch)))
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
        if (leaves != repeats || (repeats && !is_at_boundary(flow, node)))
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

/* Has the branch that ends the block go to `usual` if all lanes would go to `target`. Returns the block in which
 * they otherwise choose as before. */
static LLVMBasicBlockRef try_all_first(struct kiln_job *job, LLVMBasicBlockRef block,
                                       LLVMBasicBlockRef target, LLVMBasicBlockRef usual) {
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    LLVMBasicBlockRef rest = kiln_shim_split_block(branch, "some");
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(block));
    kiln_build_at_end(job, block);
    LLVMValueRef outcome = kiln_int(job, 1, LLVMGetSuccessor(branch, 0) == target);
    LLVMBuildCondBr(
        job->builder,
        kiln_host_build_gang_query(job, KILN_GANG_AGREES, 1, KILN_VALUES(LLVMGetCondition(branch), outcome)),
        usual, rest);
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

/* Needs no value in a register from one block to another. */
static void peel(struct kiln_job *job, LLVMValueRef fn, struct loop loop) {
    merge_back_edge(job, loop);
    struct kiln_map full = {0}, rest = {0};
    struct kiln_blocks blocks = kiln_blocks_from(job, loop.header, loop.exit);
    LLVMBasicBlockRef header = loop.header, preheader = loop.preheader, remainder = header;
    if (loop.guard) {
        kiln_host_copy_blocks(job, fn, blocks, &rest);
        remainder = kiln_map_get(&rest, header);
        kiln_push(job->arena, &blocks, preheader);
    }
    kiln_host_copy_blocks(job, fn, blocks, &full);
    kiln_each(block, blocks) {
        mark_last_turn(job, block);
        mark_last_turn(job, kiln_map_get(&rest, block));
    }
    LLVMBasicBlockRef full_header = kiln_map_get(&full, header);
    redirect(try_all_first(job, kiln_map_get(&full, loop.latch), full_header, full_header), full_header,
             remainder);
    if (loop.guard)
        try_all_first(job, LLVMGetInstructionParent(loop.guard), preheader, kiln_map_get(&full, preheader));
    else
        redirect(preheader, header, full_header);
}

/* The counter of a loop without masks, and the limit against which its next value is tested. */
struct counter {
    LLVMValueRef phi, next, limit;
    const struct flow_node *header;
    LLVMBasicBlockRef latch;
    bool is_signed;
};

static bool find_counter(const struct flow *flow, const struct flow_node *latch, struct counter *counter) {
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(latch->block);
    if (latch->is_loop || !kiln_is_conditional_branch(branch) ||
        !kiln_is_call_to(LLVMGetCondition(branch), KILN_GANG_AGREES))
        return false;
    LLVMValueRef test = LLVMGetOperand(LLVMGetCondition(branch), 0);
    const struct flow_node *header = kiln_edge_target(flow, latch, 0);
    if (!header->is_header || !LLVMIsAICmpInst(test) || LLVMGetICmpPredicate(test) <= LLVMIntNE)
        return false;
    kiln_each_phi(phi, header->block) {
        LLVMValueRef next = kiln_incoming(phi, latch->block);
        unsigned side = next == LLVMGetOperand(test, 1);
        *counter = (struct counter){phi,    next,         LLVMGetOperand(test, !side),
                                    header, latch->block, LLVMGetICmpPredicate(test) >= LLVMIntSGT};
        if (next == LLVMGetOperand(test, side))
            return true;
    }
    return false;
}

static bool steps_by_group(const struct host_kernel *kernel, LLVMValueRef next, LLVMValueRef phi) {
    int64_t constant;
    if (kiln_opcode(next) != LLVMAdd || (LLVMGetOperand(next, 0) != phi && LLVMGetOperand(next, 1) != phi))
        return false;
    LLVMValueRef step = LLVMGetOperand(next, LLVMGetOperand(next, 0) == phi);
    return kiln_read_constant(step, &constant)
               ? constant && constant == kernel->required_size[0]
               : KILN_READS_MEMBER(kernel->job, kiln_untruncated(step), size[0]);
}

/* A wide group goes over its range once for each gang, and skips the others' parts. Memory is much slower in that order.
 * So the prefetches of all those passes make one sweep, in which a gang's turns follow those of the gang before. */
static void add_lead(struct kiln_job *job, const struct flow *flow, const struct counter *counter) {
    LLVMBuilderRef builder = job->builder;
    LLVMBasicBlockRef before = counter->header->parent->parent->block;
    if (!kiln_is_uniform(flow, counter->limit) ||
        (LLVMIsAInstruction(counter->limit) &&
         kiln_flow_node(flow, LLVMGetInstructionParent(counter->limit))->position >=
             counter->header->position))
        return;
    kiln_build_before(job, LLVMGetBasicBlockTerminator(before));
    LLVMValueRef size =
        kiln_build_resize(job, kiln_host_build_answer(job, flow->fn, QUERY_LOCAL_SIZE, 0), 32);
    LLVMValueRef x = kiln_build_resize(job, LLVMGetParam(flow->fn, STEP_X), 32),
                 first = LLVMBuildSub(builder, x,
                                      kiln_build_resize(job, LLVMGetParam(flow->fn, STEP_LANE), 32), "");
    LLVMValueRef start = kiln_incoming(counter->phi, before);
    start = kiln_untruncated(start) == LLVMGetParam(flow->fn, STEP_X)
                ? kiln_int(job, 32, 0)
                : LLVMBuildSub(builder, kiln_build_resize(job, start, 32), x, "");
    LLVMValueRef length = LLVMBuildFreeze(
        builder, LLVMBuildSub(builder, kiln_build_resize(job, counter->limit, 32), start, ""), "");
    LLVMTypeRef real =
        LLVMDoubleTypeInContext(job->context); /* LLVM moves no division of integers out of a loop */
    LLVMValueRef turns = LLVMBuildFDiv(builder, LLVMBuildSIToFP(builder, length, real, ""),
                                       LLVMBuildSIToFP(builder, size, real, ""), "");
    turns = LLVMBuildFPToSI(builder, turns, LLVMTypeOf(first), "");
    LLVMValueRef initial =
        LLVMBuildMul(builder, first, LLVMBuildSub(builder, turns, kiln_int(job, 32, 1), ""), "");
    LLVMValueRef change =
        LLVMBuildSub(builder, kiln_build_resize(job, LLVMGetParam(flow->fn, STEP_GANG), 32), size, "");
    initial = LLVMBuildSExt(builder, initial, kiln_int_type(job, 64), "");
    change = LLVMBuildSExt(builder, change, kiln_int_type(job, 64), "");
    kiln_build_before(job, counter->phi);
    LLVMValueRef lead = LLVMBuildPhi(builder, LLVMTypeOf(initial), "lead");
    kiln_set_metadata(job, lead, KILN_LEAD_OF_NEXT, NULL, 0);
    kiln_build_before(job, LLVMGetBasicBlockTerminator(counter->latch));
    LLVMAddIncoming(lead, (LLVMValueRef[]){initial, LLVMBuildAdd(builder, lead, change, "")},
                    (LLVMBasicBlockRef[]){before, counter->latch}, 2);
}

/* All lanes are known to be on one side of a limit only if none has wrapped. */
static void note_counters(struct host_kernel *kernel, LLVMValueRef fn) {
    const struct flow *flow = kiln_host_analyse_step(kernel->job, fn, true);
    struct counter counter;
    kiln_each(node, flow->nodes) {
        if (!find_counter(flow, node, &counter))
            continue;
        kiln_note_tested_for_wrap(kernel->job, counter.phi, counter.is_signed);
        struct shape shape = kiln_shape_of(flow, counter.phi);
        if (kernel->barriers.len && shape.certainty == STRIDE_EXACT && shape.stride == 1 &&
            steps_by_group(kernel, counter.next, counter.phi))
            add_lead(kernel->job, flow, &counter);
    }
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

void kiln_host_peel_full_turns(struct host_kernel *kernel) {
    struct kiln_job *job = kernel->job;
    for (struct step *step = kernel->steps.at; step < kernel->steps.at + kernel->steps.len; step++) {
        if (!step->flow || kernel->narrow_only || !find_loops(step->flow).len)
            continue;
        LLVMValueRef fn = step->for_wide = kiln_shim_clone_function(
            step->scalar, kiln_format(job->arena, "%s.peeled", kiln_name(step->scalar)));
        struct loops loops = find_loops(kiln_host_analyse_step(job, fn, true));
        kiln_shim_run_on_function(fn, "reg2mem");
        kiln_each(loop, loops)
            peel(job, fn, loop);
        kiln_shim_run_on_function(fn, "mem2reg,adce,loop-simplify,lcssa");
        note_counters(kernel, fn);
    }
}
