/* Mesa 26.1 drops fabs of a number that it knows not to be below zero, such as a square root, although that may be
 * -0. On it, the number seems to be unknown.
 * Needs: halves and vectors lowered.
 *   fabs(%x)   ->   fabs(xor %x, <a zero that Mesa cannot know>)
 */
#include "ir/inspect.h"
#include "passes/spirv/spirv.h"

static bool is_only_compared(LLVMValueRef value) {
    kiln_each_use(use, value)
        if (!LLVMIsAFCmpInst(LLVMGetUser(use)))
            return false;
    return true;
}

/* Mesa makes fabs of a float's bits without the sign, or with it set, if they become a float again. */
static bool is_fabs_of_bits(LLVMValueRef inst) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(inst);
    if ((opcode != LLVMAnd && opcode != LLVMOr) || !LLVMIsABitCastInst(LLVMGetOperand(inst, 0)) ||
        !LLVMIsAConstantInt(LLVMGetOperand(inst, 1)) || LLVMGetIntTypeWidth(LLVMTypeOf(inst)) > 64)
        return false;
    uint64_t sign = UINT64_C(1) << (LLVMGetIntTypeWidth(LLVMTypeOf(inst)) - 1);
    if (LLVMConstIntGetZExtValue(LLVMGetOperand(inst, 1)) != (opcode == LLVMAnd ? sign - 1 : sign))
        return false;
    kiln_each_use(use, inst)
        if (LLVMIsABitCastInst(LLVMGetUser(use)) && !is_only_compared(LLVMGetUser(use)))
            return true;
    return false;
}

static bool may_be_dropped(LLVMValueRef inst) {
    if (!kiln_is_intrinsic(inst, "llvm.fabs"))
        return is_fabs_of_bits(inst);
    return !is_only_compared(inst) && !(LLVMGetFastMathFlags(inst) & LLVMFastMathNoSignedZeros);
}

bool kiln_spirv_avoid_dropped_fabs(struct kiln_job *job) {
    struct kiln_map zeros = {0};
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all) {
        if (!may_be_dropped(inst))
            continue;
        LLVMValueRef zero = kiln_spirv_hidden_zero(job, &zeros, inst, KILN_FAULT_MATH_EDGES);
        LLVMSetOperand(inst, 0, kiln_spirv_disguise(job, LLVMGetOperand(inst, 0), zero));
    }
    return zeros.len;
}
