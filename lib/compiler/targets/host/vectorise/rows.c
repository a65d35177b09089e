/* Run several rows of a group together, where they load the same vectors, or where a loop of one register
 * would only wait for its own results. This copies a wide step: what does not
 * depend on y is done once, and the rest for each row.
 *
 *   for (k...) sum += a[y][k] * b[k][x];   ->   for (k...) { v = b[k][x]; sum0 += a[y][k] * v; sum1 += a[y + 1][k] * v; }
 *
 * Where the rows may branch apart, the copy gives up unless they agree. If it is too late for that, the rest of the
 * step, its tail, runs for one row after another. */
#include "targets/host/vectorise/rows.h"

#include "ir/inspect.h"
#include "ir/shim.h"
#include "ir/shim_legalise.h"
#include "targets/host/kernel/copy.h"
#include "targets/host/kernel/step.h"

enum { MAX_ROWS = 8, ROWS_FOR_LATENCY = 4, MAX_LENGTH = 2400, MIN_SHARED_LOADS = 4, MIN_VECTOR_BYTES = 16 };

struct jam {
    struct kiln_job *job;
    const struct flow *flow; /* of the wide step */
    struct kiln_map differs; /* the values that do so between rows */
    struct flow_nodes joint; /* the blocks that the rows run together */
    unsigned rows;

    LLVMValueRef fn;
    struct kiln_map copy_of[MAX_ROWS], end_of; /* the second has the block in which a joint one ends */
    LLVMBasicBlockRef give_up;
};

static void find_differences(struct jam *jam) {
    struct kiln_arena *arena = jam->job->arena;
    struct kiln_values pending = {0};
    kiln_push(arena, &pending, LLVMGetParam(jam->flow->fn, STEP_Y));
    kiln_push(arena, &pending, LLVMGetParam(jam->flow->fn, STEP_STATE));
    kiln_each_instruction(inst, jam->flow->fn)
        if (LLVMIsAAllocaInst(inst) || (kiln_has_effect(inst) && !kiln_is_plain_access(inst) &&
                                        !kiln_is_intrinsic(inst, "llvm.prefetch")))
            kiln_push(arena, &pending, inst);
    kiln_each(value, pending)
        if (kiln_set_add(arena, &jam->differs, value))
            kiln_each_use(use, value)
                kiln_push(arena, &pending, LLVMGetUser(use));
}

static bool gives_up(LLVMBasicBlockRef block) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    return LLVMIsAReturnInst(end) &&
           LLVMGetOperand(end, 0) != LLVMConstAllOnes(LLVMTypeOf(LLVMGetOperand(end, 0)));
}

/* As for lanes, giving up after a loop would waste too much. */
static bool starts_tail(const struct jam *jam, const struct flow_node *node) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(node->block);
    if (!kiln_is_conditional_branch(end) || !kiln_map_get(&jam->differs, end))
        return false;
    bool is_early = node->loop || !node->follows_loop;
    for (unsigned edge = 0; edge < 2; edge++) {
        if (node->ends_clean && gives_up(LLVMGetSuccessor(end, edge)))
            return false;
        is_early &= !node->loop || kiln_edge_target(jam->flow, node, edge)->loop == node->loop;
    }
    return !node->ends_clean || !is_early;
}

static struct kiln_blocks tail_of(const struct jam *jam, const struct flow_node *node) {
    struct kiln_blocks blocks = kiln_blocks_from(jam->job, node->block, NULL), tail = {0};
    kiln_each(block, blocks)
        if (block != node->block)
            kiln_push(jam->job->arena, &tail, block);
    return tail;
}

static unsigned length_of(LLVMBasicBlockRef block) {
    unsigned length = 0;
    kiln_each_in_block(inst, block)
        length++;
    return length;
}

/* Returns the instructions that each row needs, or 0 if the rows cannot run together. */
static unsigned find_joint_blocks(struct jam *jam) {
    struct kiln_map reached = {0};
    unsigned length = 0;
    kiln_each(node, jam->flow->nodes) {
        if (node->is_loop || (node->parent && !kiln_map_get(&reached, node->block)))
            continue;
        kiln_push(jam->job->arena, &jam->joint, node);
        length += length_of(node->block);
        LLVMValueRef end = LLVMGetBasicBlockTerminator(node->block);
        if (!starts_tail(jam, node)) {
            for (unsigned edge = 0; edge < LLVMGetNumSuccessors(end); edge++)
                kiln_set_add(jam->job->arena, &reached, LLVMGetSuccessor(end, edge));
            continue;
        }
        if (node->loop || length > MAX_LENGTH)
            return 0;
        struct kiln_blocks tail = tail_of(jam, node);
        kiln_each(block, tail) {
            if (gives_up(block))
                return 0;
            length += length_of(block);
        }
    }
    return length;
}

static unsigned choose_rows(struct jam *jam, const struct level *level, unsigned gang) {
    unsigned length = find_joint_blocks(jam), shared_loads = 0;
    uint64_t row_bytes = gang * sizeof(float); /* that stay in registers */
    bool carries = false, may_part = false;
    kiln_each(node, jam->joint) {
        uint64_t carried = 0;
        kiln_each_in_block(inst, node->block) {
            uint64_t bytes = kiln_is_vector(LLVMTypeOf(inst)) ? kiln_size_of(jam->job, LLVMTypeOf(inst)) : 0;
            bool differs = kiln_map_get(&jam->differs, inst);
            if (LLVMIsALoadInst(inst) && !differs && bytes >= MIN_VECTOR_BYTES)
                shared_loads += node->loop ? MIN_SHARED_LOADS : 1;
            carried += node->is_header && LLVMIsAPHINode(inst) && differs ? bytes : 0;
        }
        row_bytes = carried > row_bytes ? carried : row_bytes;
        LLVMValueRef end = LLVMGetBasicBlockTerminator(node->block);
        carries |= carried > 0;
        may_part |= node->loop && kiln_map_get(&jam->differs, end) && !kiln_metadata(jam->job, end, "prof");
    }
    bool waits = carries && !may_part && gang * sizeof(float) <= level->vector_bytes;
    unsigned rows = shared_loads >= MIN_SHARED_LOADS || kiln_host_is_under_test() ? MAX_ROWS
                    : waits                                                       ? ROWS_FOR_LATENCY
                                                                                  : 1;
    rows = length ? rows : 1;
    while (rows > 1 &&
           (rows * length > MAX_LENGTH || 2 * rows * row_bytes > level->registers * level->vector_bytes))
        rows /= 2;
    return rows;
}

static LLVMValueRef build_copy(struct jam *jam, LLVMValueRef inst, unsigned row) {
    if (LLVMIsAPHINode(inst))
        return LLVMBuildPhi(jam->job->builder, LLVMTypeOf(inst), kiln_name(inst));
    LLVMValueRef copy = LLVMInstructionClone(inst);
    for (int i = 0; i < LLVMGetNumOperands(inst); i++)
        LLVMSetOperand(copy, i, kiln_host_mapped(&jam->copy_of[row], LLVMGetOperand(inst, i)));
    LLVMInsertIntoBuilderWithName(jam->job->builder, copy, kiln_name(inst));
    return copy;
}

static LLVMBasicBlockRef add_block(struct jam *jam, const char *name) {
    return LLVMAppendBasicBlockInContext(jam->job->context, jam->fn, name);
}

static void give_up_unless_agreed(struct jam *jam, LLVMValueRef condition) {
    LLVMBuilderRef builder = jam->job->builder;
    LLVMValueRef first = kiln_map_get(&jam->copy_of[0], condition), differ = kiln_int(jam->job, 1, false);
    for (unsigned row = 1; row < jam->rows; row++)
        differ = LLVMBuildOr(builder,
                             LLVMBuildXor(builder, first, kiln_map_get(&jam->copy_of[row], condition), ""),
                             differ, "");
    LLVMBasicBlockRef agreed = add_block(jam, "agreed");
    LLVMBuildCondBr(builder, differ, jam->give_up, agreed);
    LLVMPositionBuilderAtEnd(builder, agreed);
}

/* The values that a row has so far, without the joint blocks. */
static struct kiln_map values_of_row(const struct jam *jam, unsigned row) {
    struct kiln_map values = {0};
    for (enum step_param i = 0; i < STEP_PARAM_COUNT; i++)
        kiln_map_put(jam->job->arena, &values, LLVMGetParam(jam->flow->fn, i),
                     kiln_map_get(&jam->copy_of[row], LLVMGetParam(jam->flow->fn, i)));
    kiln_each_instruction(inst, jam->flow->fn)
        kiln_map_put(jam->job->arena, &values, inst, kiln_map_get(&jam->copy_of[row], inst));
    return values;
}

static void build_tails(struct jam *jam, const struct flow_node *node) {
    struct kiln_job *job = jam->job;
    struct kiln_blocks tail = tail_of(jam, node);
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(node->block);
    for (unsigned row = 0; row < jam->rows; row++) {
        LLVMBasicBlockRef start = LLVMGetInsertBlock(job->builder), next = add_block(jam, "next_row");
        struct kiln_map own = values_of_row(jam, row);
        kiln_map_put(job->arena, &own, node->block, start);
        kiln_host_copy_blocks(job, jam->fn, tail, &own);
        kiln_build_at_end(job, start);
        LLVMBuildCondBr(job->builder, kiln_map_get(&own, LLVMGetCondition(branch)),
                        kiln_map_get(&own, LLVMGetSuccessor(branch, 0)),
                        kiln_map_get(&own, LLVMGetSuccessor(branch, 1)));
        kiln_each(block, tail) {
            LLVMBasicBlockRef copy = kiln_map_get(&own, block);
            if (!LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(copy)))
                continue;
            LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(copy));
            kiln_build_at_end(job, copy);
            LLVMBuildBr(job->builder, next);
        }
        kiln_build_at_end(job, next);
    }
    LLVMBuildRet(job->builder, kiln_int(job, 1, true));
}

static void build_for_rows(struct jam *jam, LLVMValueRef inst) {
    bool differs = kiln_map_get(&jam->differs, inst);
    LLVMValueRef copy = NULL;
    for (unsigned row = 0; row < jam->rows; row++) {
        copy = row && !differs ? copy : build_copy(jam, inst, row);
        kiln_map_put(jam->job->arena, &jam->copy_of[row], inst, copy);
    }
}

static void build_block(struct jam *jam, const struct flow_node *node) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(node->block);
    kiln_build_at_end(jam->job, kiln_map_get(&jam->copy_of[0], node->block));
    for (LLVMValueRef inst = LLVMGetFirstInstruction(node->block); inst != end;
         inst = LLVMGetNextInstruction(inst))
        build_for_rows(jam, inst);
    if (starts_tail(jam, node)) {
        build_tails(jam, node);
        return;
    }
    if (kiln_map_get(&jam->differs, end))
        give_up_unless_agreed(jam, LLVMGetCondition(end));
    kiln_map_put(jam->job->arena, &jam->end_of, node->block,
                 LLVMGetInstructionParent(build_copy(jam, end, 0)));
}

static void connect_phi(struct jam *jam, LLVMValueRef phi) {
    for (unsigned row = 0; row < (kiln_map_get(&jam->differs, phi) ? jam->rows : 1); row++) {
        for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
            LLVMBasicBlockRef from = kiln_map_get(&jam->end_of, LLVMGetIncomingBlock(phi, i));
            LLVMValueRef value = kiln_host_mapped(&jam->copy_of[row], LLVMGetIncomingValue(phi, i));
            if (from)
                LLVMAddIncoming(kiln_map_get(&jam->copy_of[row], phi), &value, &from, 1);
        }
    }
}

static void build_params(struct jam *jam, unsigned row) {
    struct kiln_job *job = jam->job;
    for (enum step_param i = 0; i < STEP_PARAM_COUNT; i++) {
        LLVMValueRef param = LLVMGetParam(jam->fn, i), number = kiln_int(job, 64, row);
        if (i == STEP_Y)
            param = LLVMBuildNUWAdd(job->builder, param, number, "");
        else if (i == STEP_STATE)
            param = kiln_build_byte_gep(
                job, param, LLVMBuildMul(job->builder, LLVMGetParam(jam->fn, STEP_COUNT), number, ""));
        kiln_map_put(job->arena, &jam->copy_of[row], LLVMGetParam(jam->flow->fn, i), param);
    }
}

struct rows kiln_vector_join_rows(struct kiln_job *job, LLVMValueRef wide, const struct level *level,
                                  unsigned gang) {
    kiln_shim_remove_unreachable_blocks(wide);
    kiln_shim_run_on_function(wide, "mem2reg,adce,early-cse");
    struct flow *flow = kiln_build_flow(job, wide);
    kiln_analyse_flow(flow);
    struct jam jam = {.job = job, .flow = flow};
    find_differences(&jam);
    jam.rows = choose_rows(&jam, level, gang);
    if (jam.rows == 1)
        return (struct rows){0};

    jam.fn = kiln_host_add_step(job, kiln_format(job->arena, "%s.rows", kiln_name(wide)), 1);
    kiln_each(node, jam.joint)
        kiln_map_put(job->arena, &jam.copy_of[0], node->block,
                     add_block(&jam, LLVMGetBasicBlockName(node->block)));
    kiln_build_at_end(job, jam.give_up = add_block(&jam, "give_up"));
    LLVMBuildRet(job->builder, kiln_int(job, 1, false));
    kiln_build_at_end(job, LLVMGetEntryBasicBlock(jam.fn));
    for (unsigned row = 0; row < jam.rows; row++)
        build_params(&jam, row);
    kiln_each(node, jam.joint)
        build_block(&jam, node);
    kiln_each(node, jam.joint)
        kiln_each_phi(phi, node->block)
            connect_phi(&jam, phi);
    return (struct rows){jam.fn, jam.rows};
}
