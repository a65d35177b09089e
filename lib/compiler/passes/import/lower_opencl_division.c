/* Give OpenCL C's integer division a value for all operands (section 6.3 of OpenCL C 1.2). In LLVM, dividing
 * by 0, or the least number by -1, is undefined: the optimiser drops code around it, and a CPU traps.
 * Needs: one file, not yet optimised.  Leaves: no such divisor in OpenCL C. C is left as it is.
 *   sdiv %n, %d  ->  sdiv (%d == -1 ? -%n : %n), (%d == 0 || %d == -1 ? 1 : %d)
 *
 * Only the divisor is tested, so the tests fold for a constant and leave a loop with an invariant one.
 */
#include <string.h>

#include "ir/inspect.h"
#include "passes/import/import.h"

static bool has_metadata(struct kiln_job *job, const char *name) {
    return LLVMGetNamedMetadata(job->module, name, strlen(name));
}

static void guard(struct kiln_job *job, LLVMValueRef inst, LLVMOpcode opcode) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef n = LLVMGetOperand(inst, 0), d = LLVMGetOperand(inst, 1);
    LLVMValueRef minus_one = LLVMConstAllOnes(LLVMTypeOf(d)), one = LLVMConstNeg(minus_one);
    kiln_build_before(job, inst);
    LLVMValueRef unsafe = opcode == LLVMSDiv || opcode == LLVMSRem
                              ? LLVMBuildICmp(b, LLVMIntULE, LLVMBuildAdd(b, d, one, ""), one, "")
                              : LLVMBuildIsNull(b, d, "");
    if (LLVMIsNull(unsafe))
        return;
    LLVMSetOperand(inst, 1, LLVMBuildSelect(b, unsafe, one, d, ""));
    if (opcode == LLVMSDiv)
        LLVMSetOperand(
            inst, 0,
            LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntEQ, d, minus_one, ""), LLVMBuildNeg(b, n, ""), n, ""));
}

bool kiln_lower_opencl_division(struct kiln_job *job) {
    static const char done[] = "kiln.division";
    if (!has_metadata(job, "opencl.ocl.version") || has_metadata(job, done))
        return false;
    LLVMGetOrInsertNamedMetadata(job->module, done, strlen(done));
    struct kiln_values instructions = kiln_all_instructions(job);
    kiln_each(inst, instructions)
        if (kiln_is_division(inst))
            guard(job, inst, kiln_opcode(inst));
    return true;
}
