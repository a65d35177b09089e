/* Hide the count of a shift of more than 64 bits, so that the back end cannot find out late that it is constant.
 * Needs: wide arithmetic lowered.  Leaves: each such count that is not a constant as the result of assembly.
 *   shl i128 %x, %n  ->  shl i128 %x, zext("mov.b32" trunc(%n))
 *
 * The NVPTX back end shifts the halves by n - 64 and 64 - n, counting on PTX to clamp these. Once they are
 * constants, instruction selection takes a shift that is out of range for undefined.
 */
#include "ir/inspect.h"
#include "passes/workarounds/workarounds.h"

/* The number of the operand that is a wide shift's count, or 0. */
static unsigned count_operand(LLVMValueRef inst) {
    LLVMTypeRef type = LLVMTypeOf(inst);
    if (kiln_int_bits(type) <= 64)
        return 0;
    if (kiln_is_intrinsic(inst, "llvm.fshl") || kiln_is_intrinsic(inst, "llvm.fshr"))
        return LLVMGetIntTypeWidth(type) == 128 ? 2 : 0; /* other widths need all of the count's bits */
    return kiln_opcode(inst) == LLVMShl || kiln_opcode(inst) == LLVMLShr || kiln_opcode(inst) == LLVMAShr;
}

bool kiln_avoid_wide_shifts(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values instructions = kiln_all_instructions(job);
    kiln_each(inst, instructions) {
        unsigned index = count_operand(inst);
        if (!index || LLVMIsAConstant(LLVMGetOperand(inst, index)))
            continue;
        kiln_build_before(job, inst);
        LLVMValueRef count =
            LLVMBuildTrunc(job->builder, LLVMGetOperand(inst, index), kiln_int_type(job, 32), "");
        count = kiln_build_opaque(job, "mov.b32 $0, $1;", "=r,r", count);
        LLVMSetOperand(inst, index, LLVMBuildZExt(job->builder, count, LLVMTypeOf(inst), ""));
        changed = true;
    }
    return changed;
}
