/* Forget that a loop's counter does not overflow, where it may count down across nearly its whole range.
 * Needs: helpers inlined, and no loop pass run yet.  Leaves: no nsw on such a step.
 *   %next = add nsw i32 %i, -1000000000  ->  %next = add i32 %i, -1000000000
 *
 * With that promise, ScalarEvolution counts the turns as (start - end + step - 1) / step, which can overflow.
 * A test of the counter after its step is safe, and loop rotation gives a plain `for` loop one.
 */
#include "passes/workarounds/workarounds.h"

/* A plain loop with a smaller step keeps the promise, which unrolling needs. */
enum { LONG_STEP = 256 };

/* A test of whether the counter, or something offset or resized from it, is below or above a bound. */
static LLVMValueRef bound_test(LLVMValueRef value, LLVMValueRef step, bool is_counter) {
    kiln_each_use(use, value) {
        LLVMValueRef user = LLVMGetUser(use), test = NULL;
        if (LLVMIsAICmpInst(user) && LLVMGetICmpPredicate(user) != LLVMIntEQ &&
            LLVMGetICmpPredicate(user) != LLVMIntNE)
            test = user;
        else if (is_counter && user != step && (LLVMIsACastInst(user) || kiln_opcode(user) == LLVMAdd))
            test = bound_test(user, step, false);
        if (test)
            return test;
    }
    return NULL;
}

static bool is_miscounted(LLVMValueRef phi, LLVMValueRef step) {
    LLVMOpcode opcode = LLVMIsAInstruction(step) ? kiln_opcode(step) : 0;
    if ((opcode != LLVMAdd && opcode != LLVMSub) || LLVMGetOperand(step, 0) != phi || !LLVMGetNSW(step))
        return false;
    LLVMValueRef test = bound_test(phi, step, true), amount = LLVMIsAConstantInt(LLVMGetOperand(step, 1));
    if (!test || opcode == LLVMSub)
        return test;
    if (!amount)
        return false;
    if (LLVMGetIntTypeWidth(LLVMTypeOf(amount)) > 64)
        return true;
    bool is_plain = LLVMGetInstructionParent(test) == LLVMGetInstructionParent(phi) &&
                    LLVMGetInstructionParent(step) != LLVMGetInstructionParent(phi);
    return LLVMConstIntGetSExtValue(amount) <= (is_plain ? -LONG_STEP : -2);
}

bool kiln_avoid_countdowns(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values instructions = kiln_all_instructions(job);
    kiln_each(phi, instructions) {
        for (unsigned i = 0; LLVMIsAPHINode(phi) && i < LLVMCountIncoming(phi); i++) {
            if (is_miscounted(phi, LLVMGetIncomingValue(phi, i))) {
                LLVMSetNSW(LLVMGetIncomingValue(phi, i), false);
                changed = true;
            }
        }
    }
    return changed;
}
