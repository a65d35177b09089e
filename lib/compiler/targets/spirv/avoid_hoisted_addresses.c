/* Intel's CPU runtime 2026.2 moves arithmetic on the address of a private variable out of its loop over the
 * work-items, and then gives each item a variable somewhere else. It also follows all that is computed from
 * the number, in time that can double with each step. So read the number from memory first.
 * Needs: address spaces lowered.
 *   %n = ptrtoint ptr %local to i64   ->   store volatile (ptrtoint %local), %slot;  %n = load volatile %slot
 */
#include "ir/address.h"
#include "targets/spirv/spirv.h"

static LLVMValueRef through_memory(struct kiln_job *job, LLVMValueRef inst) {
    if (!LLVMIsAPtrToIntInst(inst) || !kiln_is_in_space(job, LLVMGetOperand(inst, 0), SPACE_PRIVATE))
        return NULL;
    kiln_build_before(job, inst);
    return kiln_spirv_build_opaque_copy(
        job, LLVMBuildPtrToInt(job->builder, LLVMGetOperand(inst, 0), LLVMTypeOf(inst), ""), inst);
}

bool kiln_spirv_avoid_hoisted_addresses(struct kiln_job *job) {
    return kiln_replace_each(job, through_memory);
}
