/* Intel's CPU runtime 2026.2 moves arithmetic on the address of a private variable out of its loop over the
 * work-items, and then gives each item a variable somewhere else. So read the number from memory first.
 * Needs: address spaces lowered.
 *   %n = ptrtoint ptr %local to i64   ->   store volatile (ptrtoint %local), %slot;  %n = load volatile %slot
 */
#include "spirv/spirv.h"

/* A difference is the same wherever the variable is. */
static bool is_computed_with(LLVMValueRef number) {
    kiln_each_use(use, number) {
        LLVMValueRef user = LLVMGetUser(use);
        if (kiln_opcode(user) != LLVMSub || !LLVMIsAPtrToIntInst(LLVMGetOperand(user, 0)) ||
            !LLVMIsAPtrToIntInst(LLVMGetOperand(user, 1)))
            return true;
    }
    return false;
}

static LLVMValueRef through_memory(struct kiln_job *job, LLVMValueRef inst) {
    if (!LLVMIsAPtrToIntInst(inst) || !is_computed_with(inst) ||
        LLVMGetPointerAddressSpace(LLVMTypeOf(LLVMGetOperand(inst, 0))) != job->target->space[SPACE_PRIVATE])
        return NULL;
    kiln_build_before(job, inst);
    return kiln_spirv_build_opaque_copy(
        job, LLVMBuildPtrToInt(job->builder, LLVMGetOperand(inst, 0), LLVMTypeOf(inst), ""), inst);
}

bool kiln_spirv_avoid_hoisted_addresses(struct kiln_job *job) {
    return kiln_replace_each(job, through_memory);
}
