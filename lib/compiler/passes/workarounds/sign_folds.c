/* Respell two forms that InstCombine gives the wrong sign.
 * Needs: locals in SSA form, and InstCombine not yet run.  Leaves: neither form.
 *   llvm.vector.reduce.mul(<3 x i32> %v)  ->  %v[0] * %v[1] * %v[2]
 *   fsub 0.0, %x                          ->  %x == 0 ? 0.0 : -%x, if %x is also compared
 *
 * It takes an odd number of lanes of -1 to multiply to 1. And it makes `x <= 0 ? 0 - x : x` into fabs, although
 * a NaN fails the test and keeps its sign.
 */
#include "ir/inspect.h"
#include "passes/workarounds/workarounds.h"

static LLVMValueRef build_product(struct kiln_job *job, LLVMValueRef vector) {
    LLVMValueRef product = LLVMConstInt(kiln_scalar_type(LLVMTypeOf(vector)), 1, false);
    for (unsigned i = 0; i < LLVMGetVectorSize(LLVMTypeOf(vector)); i++) {
        LLVMValueRef lane = LLVMBuildExtractElement(job->builder, vector, kiln_int(job, 32, i), "");
        product = LLVMBuildMul(job->builder, product, lane, "");
    }
    return product;
}

static bool is_compared(LLVMValueRef value) {
    kiln_each_use(use, value)
        if (LLVMIsAFCmpInst(LLVMGetUser(use)))
            return true;
    return false;
}

static LLVMValueRef respelt(struct kiln_job *job, LLVMValueRef inst) {
    if (kiln_is_intrinsic(inst, "llvm.vector.reduce.mul") &&
        LLVMGetVectorSize(LLVMTypeOf(LLVMGetOperand(inst, 0))) % 2) {
        kiln_build_before(job, inst);
        return build_product(job, LLVMGetOperand(inst, 0));
    }
    if (kiln_opcode(inst) != LLVMFSub || LLVMGetFastMathFlags(inst) & LLVMFastMathNoNaNs)
        return NULL;
    LLVMValueRef zero = LLVMGetOperand(inst, 0), x = LLVMGetOperand(inst, 1);
    if (!LLVMIsNull(zero) || !is_compared(x))
        return NULL;
    kiln_build_before(job, inst);
    LLVMValueRef is_zero = LLVMBuildFCmp(job->builder, LLVMRealOEQ, x, zero, "");
    return LLVMBuildSelect(job->builder, is_zero, zero, LLVMBuildFNeg(job->builder, x, ""), "");
}

bool kiln_avoid_sign_folds(struct kiln_job *job) {
    return kiln_replace_each(job, respelt);
}
