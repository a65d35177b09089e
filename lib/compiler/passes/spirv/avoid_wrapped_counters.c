/* Mesa counts a loop's turns by dividing the distance to its limit by the step. That is wrong for a counter that
 * moves away from the limit and ends the loop by wrapping, as in "for (unsigned i = -22; i > 6; i++)". On it, hide
 * the limit.
 * Needs: integers lowered.
 *   icmp ugt i32 %i, 6   ->   icmp ugt i32 %i, (xor 6, <a zero that Mesa cannot know>)
 */
#include "analysis/flow.h"
#include "ir/address.h"
#include "ir/inspect.h"
#include "passes/spirv/spirv.h"

enum { MOST_DEPTH = 4 };

/* A set of the ways that a value moves, or of the outcomes of a comparison. */
enum { UP = 1, DOWN = 2, EITHER = UP | DOWN };

static unsigned reversed(unsigned ways) {
    return (ways & UP ? DOWN : 0) | (ways & DOWN ? UP : 0);
}

static bool is_sum(LLVMValueRef value) {
    return kiln_opcode(value) == LLVMAdd || kiln_opcode(value) == LLVMSub;
}

/* Whether it may be a constant once the driver has inlined helpers and unrolled outer loops. */
static bool may_fold(LLVMValueRef value, int depth) {
    if (LLVMIsAArgument(value))
        return !kiln_is_kernel(LLVMGetParamParent(value));
    if (!depth || LLVMIsConstant(value))
        return true;
    if (LLVMIsALoadInst(value))
        return LLVMIsAGlobalVariable(kiln_origin_of(LLVMGetOperand(value, 0))) ||
               LLVMIsAAllocaInst(kiln_origin_of(LLVMGetOperand(value, 0)));
    if (LLVMIsACallInst(value))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (!may_fold(LLVMGetOperand(value, i), depth - 1))
            return false;
    return true;
}

/* The ways in which a counter that the driver can follow may move. */
static unsigned ways_of(LLVMValueRef phi) {
    unsigned ways = 0;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef next = LLVMGetIncomingValue(phi, i);
        for (int side = 0; is_sum(next) && side < 2; side++) {
            LLVMValueRef step = LLVMGetOperand(next, 1 - side);
            int64_t size;
            if (LLVMGetOperand(next, side) != phi)
                continue;
            if (kiln_read_constant(step, &size))
                ways |= (size > 0) == (kiln_opcode(next) == LLVMAdd) ? UP : DOWN;
            else if (may_fold(step, MOST_DEPTH))
                ways = EITHER;
        }
    }
    return ways;
}

static LLVMValueRef counter_behind(LLVMValueRef value) {
    if (LLVMIsAPHINode(value))
        return value;
    if (LLVMIsACastInst(value) || is_sum(value))
        return counter_behind(LLVMGetOperand(value, 0));
    return NULL;
}

/* The way that the left operand must move for the comparison to become true. 0 if it tests equality. */
static unsigned way_to_true(LLVMValueRef compare) {
    switch (LLVMGetICmpPredicate(compare)) {
    case LLVMIntEQ:
    case LLVMIntNE:
        return 0;
    case LLVMIntUGT:
    case LLVMIntUGE:
    case LLVMIntSGT:
    case LLVMIntSGE:
        return UP;
    default:
        return DOWN;
    }
}

/* The ways of a counter that lead away from a branch on the condition that leaves the loop. */
static unsigned ways_from_exits(const struct flow *flow, const struct flow_node *loop, LLVMValueRef condition,
                                unsigned to_true, int depth) {
    unsigned ways = 0;
    kiln_each_use(use, condition) {
        LLVMValueRef user = LLVMGetUser(use);
        for (unsigned i = 0; LLVMIsABranchInst(user) && i < 2; i++) {
            const struct flow_node *to = kiln_flow_node(flow, LLVMGetSuccessor(user, i));
            while (to && to != loop)
                to = to->loop;
            if (!to)
                ways |= i ? to_true : reversed(to_true);
        }
        if (LLVMTypeOf(user) != LLVMTypeOf(condition))
            continue;
        bool negates = kiln_opcode(user) == LLVMXor;
        ways |= depth ? ways_from_exits(flow, loop, user, negates ? reversed(to_true) : to_true, depth - 1)
                      : EITHER;
    }
    return ways;
}

static bool ends_by_wrapping(const struct flow *flow, LLVMValueRef compare, int side) {
    LLVMValueRef counter = counter_behind(LLVMGetOperand(compare, side));
    const struct flow_node *home = counter ? kiln_flow_node(flow, LLVMGetInstructionParent(counter)) : NULL;
    unsigned to_true = side ? reversed(way_to_true(compare)) : way_to_true(compare);
    return home && home->is_header && to_true && may_fold(LLVMGetOperand(compare, 1 - side), MOST_DEPTH) &&
           (ways_of(counter) & ways_from_exits(flow, home->loop, compare, to_true, MOST_DEPTH));
}

bool kiln_spirv_avoid_wrapped_counters(struct kiln_job *job) {
    struct kiln_map zeros = {0};
    kiln_each_function(fn, job->module) {
        if (LLVMIsDeclaration(fn))
            continue;
        const struct flow *flow = kiln_build_flow(job, fn);
        kiln_each_instruction(inst, fn) {
            for (int side = 0; LLVMIsAICmpInst(inst) && side < 2; side++) {
                LLVMValueRef limit = LLVMGetOperand(inst, 1 - side);
                if (!kiln_is_integer(LLVMTypeOf(limit)) || !ends_by_wrapping(flow, inst, side))
                    continue;
                LLVMValueRef zero = kiln_spirv_hidden_zero(job, &zeros, inst, KILN_FAULT_WRAPPED_COUNTERS);
                zero = kiln_build_resize(job, zero, LLVMGetIntTypeWidth(LLVMTypeOf(limit)));
                LLVMSetOperand(inst, 1 - side, LLVMBuildXor(job->builder, limit, zero, ""));
            }
        }
    }
    return zeros.len;
}
