#include "targets/host/plan/walks.h"

#include "analysis/footprint.h"
#include "ir/address.h"
#include "ir/inspect.h"

bool kiln_host_is_own_latch(LLVMBasicBlockRef block) {
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    return kiln_is_conditional_branch(branch) &&
           (LLVMGetSuccessor(branch, 0) == block || LLVMGetSuccessor(branch, 1) == block);
}

bool kiln_host_find_increment(struct kiln_job *job, LLVMBasicBlockRef loop, LLVMValueRef value,
                              int64_t *increment) {
    *increment = 0;
    if (!LLVMIsAInstruction(value) || LLVMGetInstructionParent(value) != loop)
        return true;
    LLVMValueRef next = LLVMIsAPHINode(value) ? kiln_incoming(value, loop) : NULL;
    if (!next || !LLVMIsAInstruction(next) || LLVMGetOperand(next, 0) != value)
        return false;
    if (!LLVMIsAGetElementPtrInst(next))
        return kiln_opcode(next) == LLVMAdd && kiln_read_constant(LLVMGetOperand(next, 1), increment);
    struct gep_terms terms = kiln_gep_terms(job, next);
    *increment = terms.constant;
    return !terms.variable.len;
}

bool kiln_host_find_pace(struct kiln_job *job, LLVMValueRef access, int64_t *bytes) {
    LLVMBasicBlockRef loop = LLVMGetInstructionParent(access);
    struct footprint footprint = kiln_footprint_of(job, access);
    int64_t increment;
    if (!footprint.origin || !kiln_host_find_increment(job, loop, footprint.origin, &increment))
        return false;
    uint64_t sum = increment;
    kiln_each(term, footprint.terms) {
        if (!kiln_host_find_increment(job, loop, term.index, &increment))
            return false;
        sum += (uint64_t)increment * term.scale;
    }
    *bytes = (int64_t)sum;
    return true;
}
