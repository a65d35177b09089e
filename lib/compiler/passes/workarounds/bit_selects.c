/* Keep a merge of bits under a constant mask apart from a choice of lanes that follows it.
 * Needs: the steps vectorised and optimised.  Leaves: in AVX-512 code, a fence after each such merge.
 *   select %m, (%x & C) | (%y & ~C), %x  ->  select %m, fence((%x & C) | (%y & ~C)), %x
 *
 * The x86 back end makes the two one masked vpternlog, and gives it the wrong truth table when it has to
 * reorder the operands. The fence is no instruction.
 */
#include <string.h>

#include "ir/inspect.h"
#include "passes/workarounds/workarounds.h"

static bool is_masked(LLVMValueRef value) {
    return LLVMIsAInstruction(value) && kiln_opcode(value) == LLVMAnd &&
           (LLVMIsAConstant(LLVMGetOperand(value, 0)) || LLVMIsAConstant(LLVMGetOperand(value, 1)));
}

static bool merges_bits(LLVMValueRef inst) {
    LLVMOpcode opcode = kiln_opcode(inst);
    if (opcode == LLVMOr || opcode == LLVMXor || opcode == LLVMAdd)
        return is_masked(LLVMGetOperand(inst, 0)) && is_masked(LLVMGetOperand(inst, 1));
    return kiln_is_intrinsic(inst, "llvm.copysign");
}

/* LLVM has a fence only for floating point. */
static bool add_fence(struct kiln_job *job, LLVMValueRef merge) {
    LLVMTypeRef type = LLVMTypeOf(merge);
    unsigned long long bits = LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(job->module), type);
    if (!kiln_is_vector(type) || bits % 128)
        return false;
    struct kiln_values users = kiln_users(job, merge);
    LLVMTypeRef floats = LLVMVectorType(LLVMFloatTypeInContext(job->context), bits / 32);
    kiln_build_after(job, merge);
    LLVMValueRef fence = kiln_build_intrinsic(job, "llvm.arithmetic.fence", KILN_TYPES(floats),
                                              KILN_VALUES(LLVMBuildBitCast(job->builder, merge, floats, "")));
    LLVMValueRef fenced = LLVMBuildBitCast(job->builder, fence, type, "");
    kiln_each(user, users)
        kiln_replace_operand(user, merge, fenced);
    return true;
}

bool kiln_avoid_bit_selects(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values instructions = kiln_all_instructions(job);
    kiln_each(inst, instructions) {
        const char *cpu =
            merges_bits(inst) ? kiln_tag(kiln_function_of(inst), KILN_FUNCTION_INDEX, "target-cpu") : NULL;
        if (cpu && strcmp(cpu, "x86-64-v4") == 0)
            changed |= add_fence(job, inst);
    }
    return changed;
}
