/* Divide and take roots approximately where the source allows it, as -ffast-math does.
 * Needs: vectors split into lanes.  Leaves: single-precision results within 3 ulp, but 0 for a divisor
 * above 2^126.
 *   fdiv fast float 1.0, sqrt(%x)  ->  rsqrt.approx.f32 %x
 */

#include "ir/inspect.h"
#include "targets/ptx/ptx.h"

static bool may_approximate(LLVMValueRef value) {
    return LLVMIsAInstruction(value) && LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMFloatTypeKind &&
           LLVMCanValueUseFastMathFlags(value) && (LLVMGetFastMathFlags(value) & LLVMFastMathApproxFunc);
}

static bool is_approximate_root(LLVMValueRef value) {
    return may_approximate(value) && kiln_is_call_to(value, "llvm.sqrt.f32");
}

static LLVMValueRef build_quotient(struct kiln_job *job, LLVMValueRef dividend, LLVMValueRef divisor) {
    if (!is_approximate_root(divisor))
        return kiln_build_intrinsic(job, "llvm.nvvm.div.approx.f", NULL, 0, KILN_VALUES(dividend, divisor));
    LLVMValueRef inverse = kiln_build_intrinsic(job, "llvm.nvvm.rsqrt.approx.f", NULL, 0,
                                                KILN_VALUES(LLVMGetOperand(divisor, 0)));
    return LLVMBuildFMul(job->builder, dividend, inverse, "");
}

bool kiln_ptx_opt_division(struct kiln_job *job) {
    struct kiln_values instructions = kiln_all_instructions(job), divisions = {0}, roots = {0};
    kiln_each(inst, instructions) {
        if (kiln_opcode(inst) == LLVMFDiv && may_approximate(inst))
            kiln_push(job->arena, &divisions, inst);
        else if (is_approximate_root(inst))
            kiln_push(job->arena, &roots, inst);
    }
    kiln_each(division, divisions) {
        kiln_build_before(job, division);
        kiln_replace_and_erase(division,
                               build_quotient(job, LLVMGetOperand(division, 0), LLVMGetOperand(division, 1)));
    }
    kiln_each(root, roots) {
        kiln_build_before(job, root);
        kiln_replace_and_erase(root, kiln_build_intrinsic(job, "llvm.nvvm.sqrt.approx.f", NULL, 0,
                                                          KILN_VALUES(LLVMGetOperand(root, 0))));
    }
    return divisions.len || roots.len;
}
