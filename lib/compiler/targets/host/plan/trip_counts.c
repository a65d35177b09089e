/* Find how much of each row a step needs to run for. In the steps of a tree, most items have nothing to do:
 *
 *   if (t < stride)                         trip_count(...):
 *       sums[t] += sums[t + stride];   ->       return stride;
 *   kiln_barrier();
 *
 * The step is followed as it would run for an item far out along x, for which the outcome of each comparison
 * with the local id is plain. The trip count is where the last of those outcomes begins to hold. If that item
 * would do anything but note the next barrier, or its way cannot be told, the trip count is the whole row. */
#include "ir/address.h"
#include "ir/inspect.h"
#include "ir/shim.h"
#include "targets/host/kernel/step.h"
#include "targets/host/plan/plan.h"

enum {
    MAX_VISITS = 48,  /* of blocks, over all the paths */
    MAX_DEPTH = 4,    /* of a condition or a sum */
    MIN_ID_BITS = 16, /* that hold every local id */
};

struct walk {
    struct kiln_job *job;
    LLVMValueRef step, trip_count;
    struct kiln_map known;   /* a value that is the same in the whole row -> its copy */
    struct kiln_map on_path; /* the blocks that led here, mapped to themselves */
    unsigned visits;
    bool saves_work;
};

static LLVMValueRef copy_of(struct walk *w, LLVMValueRef value) {
    return LLVMIsAConstant(value) ? value : kiln_map_get(&w->known, value);
}

/* The value for item 0, if it rises by one from each item to the next. */
static LLVMValueRef build_first_value(struct walk *w, LLVMValueRef value, unsigned depth) {
    LLVMValueRef x = LLVMGetParam(w->step, STEP_X);
    if (kiln_bits_of(value) < MIN_ID_BITS || depth == MAX_DEPTH)
        return NULL;
    if (kiln_untruncated(value) == x)
        return LLVMConstNull(LLVMTypeOf(value));
    if (!kiln_is_addition(value))
        return NULL;
    unsigned side = copy_of(w, LLVMGetOperand(value, 0)) != NULL;
    LLVMValueRef offset = copy_of(w, LLVMGetOperand(value, !side));
    LLVMValueRef first = offset ? build_first_value(w, LLVMGetOperand(value, side), depth + 1) : NULL;
    return first ? LLVMBuildAdd(w->job->builder, first, offset, "") : NULL;
}

/* These two leave a constant where they are given constants. */

static LLVMValueRef build_choice(struct walk *w, LLVMIntPredicate order, LLVMValueRef a, LLVMValueRef b) {
    return LLVMBuildSelect(w->job->builder, LLVMBuildICmp(w->job->builder, order, a, b, ""), a, b, "");
}

static LLVMValueRef build_frozen(struct walk *w, LLVMValueRef value) {
    return LLVMIsAConstantInt(value) ? value : LLVMBuildFreeze(w->job->builder, value, "");
}

/* How many items have a value below the limit, or with `inclusive`, up to it. */
static LLVMValueRef build_count_below(struct walk *w, LLVMValueRef first, LLVMValueRef limit, bool is_signed,
                                      bool inclusive) {
    LLVMBuilderRef builder = w->job->builder;
    LLVMTypeRef type = LLVMTypeOf(limit);
    LLVMValueRef whole = LLVMConstInt(type, KILN_MAX_GROUP_SIZE, false);
    first = build_frozen(w, first);
    limit = build_choice(w, is_signed ? LLVMIntSGT : LLVMIntUGT, build_frozen(w, limit), first);
    LLVMValueRef count = build_choice(w, LLVMIntULT, LLVMBuildSub(builder, limit, first, ""), whole);
    LLVMValueRef wraps = LLVMBuildICmp(builder, is_signed ? LLVMIntSLT : LLVMIntULT,
                                       LLVMBuildAdd(builder, first, whole, ""), first, "");
    count = LLVMBuildSelect(builder, wraps, whole,
                            LLVMBuildAdd(builder, count, LLVMConstInt(type, inclusive, false), ""), "");
    return LLVMBuildIntCast2(builder, count, kiln_int_type(w->job, 64), false, "");
}

/* A condition's value for the items from `from` on, which is NULL if nothing is known of it. */
struct outcome {
    LLVMValueRef from;
    bool holds;
};

static struct outcome settle_comparison(struct walk *w, LLVMValueRef comparison) {
    unsigned side = copy_of(w, LLVMGetOperand(comparison, 0)) != NULL;
    LLVMValueRef limit = copy_of(w, LLVMGetOperand(comparison, !side));
    LLVMValueRef first = limit ? build_first_value(w, LLVMGetOperand(comparison, side), 0) : NULL;
    if (!first)
        return (struct outcome){0};
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
    bool is_signed = predicate >= LLVMIntSGT, holds = predicate == LLVMIntNE, inclusive = true;
    if (predicate > LLVMIntNE) {
        LLVMIntPredicate order = is_signed ? predicate - LLVMIntSGT + LLVMIntUGT : predicate;
        holds = (order == LLVMIntUGT || order == LLVMIntUGE) != side;
        inclusive = (order == LLVMIntUGT || order == LLVMIntULE) != side;
    }
    return (struct outcome){build_count_below(w, first, limit, is_signed, inclusive), holds};
}

static struct outcome settle(struct walk *w, LLVMValueRef condition, unsigned depth) {
    if (LLVMIsAICmpInst(condition))
        return settle_comparison(w, condition);
    struct logic logic = kiln_logic_of(condition);
    if ((logic.opcode != LLVMAnd && logic.opcode != LLVMOr) || depth == MAX_DEPTH)
        return (struct outcome){0};
    for (size_t i = 0; i < KILN_COUNT(logic.operands); i++) {
        struct outcome outcome = settle(w, logic.operands[i], depth + 1);
        if (outcome.from && outcome.holds == (logic.opcode == LLVMOr))
            return outcome;
    }
    return (struct outcome){0};
}

/* Past a comparison, perhaps no item of this launch comes this way. So nothing that could fault is copied. */
static LLVMValueRef build_copy(struct walk *w, LLVMValueRef inst, bool compared) {
    /* A limit that depends on the group's place saves work only at the edge of the range. */
    if (KILN_READS_MEMBER(w->job, inst, id) || KILN_READS_MEMBER(w->job, inst, origin))
        return NULL;
    if (LLVMIsATerminatorInst(inst) || kiln_is_annotation(inst) || (compared && !kiln_is_harmless(inst)))
        return NULL;
    for (int i = 0; i < LLVMGetNumOperands(inst); i++)
        if (!copy_of(w, LLVMGetOperand(inst, i)))
            return NULL;
    LLVMValueRef copy = LLVMInstructionClone(inst);
    for (int i = 0; i < LLVMGetNumOperands(inst); i++)
        LLVMSetOperand(copy, i, copy_of(w, LLVMGetOperand(inst, i)));
    LLVMInsertIntoBuilder(w->job->builder, copy);
    return copy;
}

/* False if the block does work of the item's own. */
static bool copy_block(struct walk *w, LLVMBasicBlockRef from, LLVMBasicBlockRef block, bool compared) {
    kiln_each_in_block(inst, block) {
        if (LLVMIsAStoreInst(inst) &&
            KILN_READS_MEMBER(w->job, kiln_origin_of(kiln_address_of(inst)), carried))
            continue;
        if (kiln_has_effect(inst))
            return false;
        kiln_map_put(w->job->arena, &w->known, inst,
                     LLVMIsAPHINode(inst) ? copy_of(w, kiln_incoming(inst, from))
                                          : build_copy(w, inst, compared));
    }
    return true;
}

static void follow(struct walk *w, LLVMBasicBlockRef from, LLVMBasicBlockRef block, LLVMValueRef trip_count);

/* False if the way cannot be told. */
static bool follow_branch(struct walk *w, LLVMValueRef branch, LLVMValueRef trip_count) {
    LLVMBuilderRef builder = w->job->builder;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(branch);
    if (!LLVMIsConditional(branch)) {
        follow(w, block, LLVMGetSuccessor(branch, 0), trip_count);
        return true;
    }
    LLVMValueRef condition = copy_of(w, LLVMGetCondition(branch));
    if (condition) {
        LLVMBasicBlockRef edges[2];
        for (unsigned edge = 0; edge < 2; edge++)
            edges[edge] = LLVMAppendBasicBlockInContext(w->job->context, w->trip_count, "");
        LLVMBuildCondBr(builder, build_frozen(w, condition), edges[0], edges[1]);
        for (unsigned edge = 0; edge < 2; edge++) {
            kiln_build_at_end(w->job, edges[edge]);
            follow(w, block, LLVMGetSuccessor(branch, edge), trip_count);
        }
        return true;
    }
    struct outcome outcome = settle(w, LLVMGetCondition(branch), 0);
    if (outcome.from)
        follow(w, block, LLVMGetSuccessor(branch, !outcome.holds),
               trip_count ? build_choice(w, LLVMIntUGT, trip_count, outcome.from) : outcome.from);
    return outcome.from;
}

/* The trip count is NULL until the path has passed a comparison. */
static void follow(struct walk *w, LLVMBasicBlockRef from, LLVMBasicBlockRef block, LLVMValueRef trip_count) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    bool is_idle = w->visits++ < MAX_VISITS && !kiln_map_get(&w->on_path, block) &&
                   copy_block(w, from, block, trip_count);
    if (is_idle && LLVMIsAReturnInst(end)) {
        w->saves_work = true;
        LLVMBuildRet(w->job->builder, trip_count ? trip_count : kiln_int(w->job, 64, 0));
        return;
    }
    if (is_idle && LLVMIsABranchInst(end)) {
        kiln_map_put(w->job->arena, &w->on_path, block, block);
        bool followed = follow_branch(w, end, trip_count);
        kiln_map_put(w->job->arena, &w->on_path, block, NULL);
        if (followed)
            return;
    }
    LLVMBuildRet(w->job->builder, kiln_int(w->job, 64, KILN_MAX_GROUP_SIZE));
}

static LLVMValueRef build_trip_count(struct kiln_job *job, LLVMValueRef step) {
    struct walk w = {.job = job, .step = step};
    w.trip_count = kiln_host_add_step(job, kiln_format(job->arena, "%s.trip_count", kiln_name(step)), 64);
    static const enum step_param row[] = {STEP_GROUP, STEP_ARGS, STEP_CARRIED, STEP_Y, STEP_Z};
    for (size_t i = 0; i < KILN_COUNT(row); i++)
        kiln_map_put(job->arena, &w.known, LLVMGetParam(step, row[i]), LLVMGetParam(w.trip_count, row[i]));
    kiln_build_at_end(job, LLVMAppendBasicBlockInContext(job->context, w.trip_count, ""));
    follow(&w, NULL, LLVMGetEntryBasicBlock(step), NULL);
    if (w.saves_work)
        return w.trip_count;
    LLVMDeleteFunction(w.trip_count);
    return NULL;
}

static uint64_t constant_result(LLVMValueRef trip_count) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(trip_count));
    int64_t result;
    return LLVMIsAReturnInst(end) && kiln_read_constant(LLVMGetOperand(end, 0), &result) ? result : 0;
}

static uint64_t constant_in_first_row(LLVMValueRef trip_count) {
    LLVMValueRef copy = kiln_shim_clone_function(trip_count, "");
    for (enum step_param i = STEP_Y; i <= STEP_Z; i++)
        LLVMReplaceAllUsesWith(LLVMGetParam(copy, i), LLVMConstNull(LLVMTypeOf(LLVMGetParam(copy, i))));
    kiln_shim_run_on_function(copy, "instsimplify,simplifycfg");
    uint64_t result = constant_result(copy);
    LLVMDeleteFunction(copy);
    return result;
}

/* A kernel that tracks its items has something to note for each of them. */
void kiln_host_find_trip_counts(struct host_kernel *kernel) {
    for (size_t i = 0; kernel->barriers.len && !kernel->tracks_items && i < kernel->steps.len; i++) {
        struct step *step = &kernel->steps.at[i];
        step->trip_count = build_trip_count(kernel->job, step->scalar);
        if (step->trip_count)
            step->fixed_trip_count = kernel->is_one_row ? constant_in_first_row(step->trip_count)
                                                        : constant_result(step->trip_count);
    }
}
