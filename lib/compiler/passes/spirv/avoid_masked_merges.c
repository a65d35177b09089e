/* llvmpipe turns a choice into a masked operation. With AVX-512, LLVM up to 22 then gets the truth table wrong
 * if the choice is between a value and a merge of its bits under a constant mask (llvm/llvm-project#157929), as
 * in "c ? copysign(a, b) : a". On it, merge a copy that seems to be another value.
 * Needs: integers and vectors lowered.
 *   or (and %a, 255), %rest   ->   or (and (xor %a, <a zero that llvmpipe cannot know>), 255), %rest
 */
#include "ir/inspect.h"
#include "passes/spirv/spirv.h"

static bool is_merge(LLVMValueRef inst) {
    if (kiln_is_intrinsic(inst, "llvm.copysign"))
        return true;
    if (kiln_opcode(inst) != LLVMAnd || !LLVMIsConstant(LLVMGetOperand(inst, 1)))
        return false;
    kiln_each_use(use, inst) {
        LLVMOpcode user = kiln_opcode(LLVMGetUser(use));
        if (user == LLVMOr || user == LLVMXor || user == LLVMAdd)
            return true;
    }
    return false;
}

static bool is_chosen(LLVMValueRef value) {
    kiln_each_use(use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAPHINode(user) || LLVMIsASelectInst(user) || (LLVMIsABitCastInst(user) && is_chosen(user)))
            return true;
    }
    return false;
}

/* A loop keeps a phi's old value in the lanes that have left, and a helper's caller may choose its argument. */
static bool may_be_chosen(LLVMValueRef value) {
    if (LLVMIsABitCastInst(value))
        return may_be_chosen(LLVMGetOperand(value, 0));
    if (LLVMIsAArgument(value) && !kiln_is_kernel(LLVMGetParamParent(value)))
        return true;
    return !LLVMIsConstant(value) && (LLVMIsAPHINode(value) || is_chosen(value));
}

bool kiln_spirv_avoid_masked_merges(struct kiln_job *job) {
    struct kiln_map zeros = {0};
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all) {
        /* The instruction has masks only for lanes of 32 and 64 bits. */
        if (!is_merge(inst) || kiln_size_of(job, kiln_scalar_type(LLVMTypeOf(inst))) < 4)
            continue;
        for (int i = 0; i < 2; i++) {
            if (!may_be_chosen(LLVMGetOperand(inst, i)))
                continue;
            LLVMValueRef zero = kiln_spirv_hidden_zero(job, &zeros, inst, KILN_FAULT_MASKED_MERGES);
            LLVMSetOperand(inst, i, kiln_spirv_disguise(job, LLVMGetOperand(inst, i), zero));
        }
    }
    return zeros.len;
}
