#include "targets/host/plan/counters.h"

#include "ir/inspect.h"
#include "targets/host/kernel/step.h"
#include "targets/host/plan/lanes.h"

enum { MAX_DEPTH = 6 };

static bool is_fixed_in(const struct flow *flow, const struct flow_node *header, LLVMValueRef value) {
    return kiln_is_uniform(flow, value) &&
           (!LLVMIsAInstruction(value) ||
            kiln_flow_node(flow, LLVMGetInstructionParent(value))->position < header->position);
}

static void judge_step(const struct host_kernel *kernel, LLVMValueRef step, struct counter *counter) {
    int64_t constant;
    bool is_constant = kiln_read_constant(step, &constant);
    counter->steps_by_group = counter->stride == 1 && !kernel->joins_groups &&
                              (is_constant ? constant && constant == kernel->required_size[0]
                                           : KILN_READS_MEMBER(kernel->job, kiln_untruncated(step), size[0]));
    int64_t widest = kernel->gang[KILN_HOST_LEVELS - 1] ? kernel->gang[KILN_HOST_LEVELS - 1]
                                                        : kernel->gang[KILN_HOST_BASELINE + 1];
    counter->is_spread =
        counter->steps_by_group ||
        (is_constant ? constant >= counter->stride * widest
                     : kernel->in_lockstep && counter->stride == 1 && LLVMIsASelectInst(step));
}

bool kiln_host_find_counter(const struct host_kernel *kernel, const struct flow *flow,
                            const struct flow_node *latch, struct counter *counter) {
    LLVMValueRef test = LLVMGetCondition(LLVMGetBasicBlockTerminator(latch->block));
    const struct flow_node *header = kiln_edge_target(flow, latch, 0);
    LLVMIntPredicate order = LLVMGetICmpPredicate(test);
    unsigned side = order == LLVMIntSGT || order == LLVMIntUGT;
    LLVMValueRef next = LLVMGetOperand(test, side);
    if (!header->is_header || (!side && order != LLVMIntSLT && order != LLVMIntULT) ||
        kiln_opcode(next) != LLVMAdd || !is_fixed_in(flow, header, LLVMGetOperand(test, !side)) ||
        (kiln_bits_of(next) != 32 && kiln_bits_of(next) != 64))
        return false;
    unsigned step_operand = !is_fixed_in(flow, header, LLVMGetOperand(next, 0));
    LLVMValueRef phi = LLVMGetOperand(next, !step_operand);
    struct shape shape = kiln_shape_of(flow, phi);
    if (!LLVMIsAPHINode(phi) || LLVMGetInstructionParent(phi) != header->block ||
        kiln_incoming(phi, latch->block) != next ||
        !is_fixed_in(flow, header, LLVMGetOperand(next, step_operand)) || shape.certainty != STRIDE_EXACT ||
        shape.stride <= 0 || shape.stride > KILN_MAX_GROUP_SIZE)
        return false;
    *counter = (struct counter){next, test, step_operand, !side, order >= LLVMIntSGT, .stride = shape.stride};
    judge_step(kernel, LLVMGetOperand(next, step_operand), counter);
    return true;
}

/* Computes again what the preheader computes. NULL if that is more than arithmetic. */
static LLVMValueRef build_before(struct kiln_job *job, LLVMValueRef value, LLVMBasicBlockRef preheader,
                                 unsigned depth) {
    if (!LLVMIsAInstruction(value) || LLVMGetInstructionParent(value) != preheader)
        return value;
    if (!kiln_is_cheap(value) || depth == MAX_DEPTH)
        return NULL;
    struct kiln_values operands = {0};
    for (int i = 0; i < LLVMGetNumOperands(value); i++) {
        kiln_push(job->arena, &operands, build_before(job, LLVMGetOperand(value, i), preheader, depth + 1));
        if (!operands.at[i])
            return NULL;
    }
    LLVMValueRef copy = LLVMInstructionClone(value);
    kiln_each_at(index, operand, operands)
        LLVMSetOperand(copy, index, operand);
    LLVMInsertIntoBuilder(job->builder, copy);
    return copy;
}

/* Whether the guard is the same comparison, of the counter's first value. Then each turn starts below the limit. */
static bool tests_start(const struct counter *counter, LLVMValueRef guard, LLVMBasicBlockRef preheader) {
    LLVMValueRef test = LLVMGetCondition(guard), phi = LLVMGetOperand(counter->next, !counter->step_operand);
    LLVMIntPredicate order = LLVMGetICmpPredicate(test);
    unsigned side = order == LLVMIntSGT || order == LLVMIntUGT;
    return LLVMGetSuccessor(guard, 0) == preheader && (side || order == LLVMIntSLT || order == LLVMIntULT) &&
           (order >= LLVMIntSGT) == counter->is_signed &&
           LLVMGetOperand(test, side) == kiln_incoming(phi, preheader) &&
           LLVMGetOperand(test, !side) == LLVMGetOperand(counter->test, counter->limit_operand);
}

LLVMValueRef kiln_host_build_counter_test(struct kiln_job *job, const struct counter *counter,
                                          LLVMValueRef guard, LLVMBasicBlockRef preheader) {
    LLVMBuilderRef builder = job->builder;
    kiln_build_before(job, guard);
    LLVMValueRef step =
        tests_start(counter, guard, preheader)
            ? build_before(job, LLVMGetOperand(counter->next, counter->step_operand), preheader, 0)
            : NULL;
    if (!step)
        return NULL;
    unsigned bits = kiln_bits_of(step);
    LLVMValueRef limit = LLVMGetOperand(counter->test, counter->limit_operand),
                 least = kiln_int(job, bits, 1),
                 most = kiln_int(job, bits, UINT64_MAX >> (64 - bits + counter->is_signed));
    if (counter->is_spread)
        least = LLVMBuildMul(builder,
                             kiln_build_resize(job, LLVMGetParam(kiln_function_of(guard), STEP_GANG), bits),
                             kiln_int(job, bits, counter->stride), "");
    LLVMValueRef fits = LLVMBuildAnd(
        builder, LLVMBuildICmp(builder, LLVMIntULE, limit, most, ""),
        LLVMBuildICmp(builder, LLVMIntULE, step, LLVMBuildSub(builder, most, limit, ""), ""), "");
    return LLVMBuildFreeze(
        builder, LLVMBuildAnd(builder, fits, LLVMBuildICmp(builder, LLVMIntUGE, step, least, ""), ""), "");
}

/* A wide group goes over its range once for each gang, and skips the others' parts. Memory is much slower in that order.
 * So the prefetches of all those passes make one sweep, in which a gang's turns follow those of the gang before. */
void kiln_host_add_lead(struct kiln_job *job, const struct counter *counter) {
    LLVMBuilderRef builder = job->builder;
    LLVMValueRef phi = LLVMGetOperand(counter->next, !counter->step_operand), fn = kiln_function_of(phi);
    unsigned back = LLVMGetIncomingValue(phi, 1) == counter->next;
    LLVMBasicBlockRef before = LLVMGetIncomingBlock(phi, !back), latch = LLVMGetIncomingBlock(phi, back);
    LLVMTypeRef word = kiln_int_type(job, 64), real = LLVMDoubleTypeInContext(job->context);
    kiln_build_before(job, LLVMGetBasicBlockTerminator(before));
    LLVMValueRef size = kiln_host_build_answer(job, fn, QUERY_LOCAL_SIZE, 0), x = LLVMGetParam(fn, STEP_X);
    LLVMValueRef start = kiln_incoming(phi, before),
                 length = LLVMGetOperand(counter->test, counter->limit_operand);
    if (kiln_untruncated(start) != x)
        length =
            LLVMBuildSub(builder, length,
                         LLVMBuildSub(builder, start, kiln_build_resize(job, x, kiln_bits_of(phi)), ""), "");
    /* LLVM would move no division of integers out of a loop. */
    LLVMValueRef turns =
        LLVMBuildFDiv(builder, LLVMBuildSIToFP(builder, kiln_build_resize(job, length, 32), real, ""),
                      LLVMBuildSIToFP(builder, size, real, ""), "");
    turns = LLVMBuildSub(builder, LLVMBuildFPToSI(builder, turns, word, ""), kiln_int(job, 64, 1), "");
    LLVMValueRef initial =
        LLVMBuildMul(builder, LLVMBuildSub(builder, x, LLVMGetParam(fn, STEP_LANE), ""), turns, "");
    LLVMValueRef change = LLVMBuildSub(builder, LLVMGetParam(fn, STEP_GANG), size, "");

    kiln_build_before(job, phi);
    LLVMValueRef lead = LLVMBuildPhi(builder, word, "lead");
    kiln_set_metadata(job, lead, KILN_LEAD_OF_NEXT, NULL, 0);
    kiln_build_before(job, LLVMGetBasicBlockTerminator(latch));
    LLVMAddIncoming(lead, (LLVMValueRef[]){initial, LLVMBuildAdd(builder, lead, change, "")},
                    (LLVMBasicBlockRef[]){before, latch}, 2);
}
