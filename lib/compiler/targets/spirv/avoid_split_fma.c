/* llvmpipe computes fma of doubles as a product and a sum, and fma of floats without subnormal numbers. On it,
 * call the library's instead.
 * Needs: short floats widened.  Leaves: calls for link-target-library.
 *   call double @llvm.fma.f64(...)   ->   the driver has the fault ? @kiln_integer_fma(...) : @llvm.fma.f64(...)
 */
#include "ir/inspect.h"
#include "ir/shim.h"
#include "targets/spirv/spirv.h"

static LLVMValueRef build_library_call(struct kiln_job *job, const LLVMValueRef args[3]) {
    LLVMTypeRef type = LLVMTypeOf(args[0]);
    if (!kiln_is_vector(type))
        return kiln_build_call(
            job, LLVMGetTypeKind(type) == LLVMFloatTypeKind ? "kiln_integer_fmaf" : "kiln_integer_fma", type,
            args, 3);
    LLVMValueRef result = LLVMGetPoison(type);
    for (unsigned i = 0; i < LLVMGetVectorSize(type); i++) {
        LLVMValueRef index = kiln_int(job, 32, i), lanes[3];
        for (int k = 0; k < 3; k++)
            lanes[k] = LLVMBuildExtractElement(job->builder, args[k], index, "");
        result = LLVMBuildInsertElement(job->builder, result, build_library_call(job, lanes), index, "");
    }
    return result;
}

static void add_alternative(struct kiln_job *job, LLVMValueRef call) {
    LLVMBuilderRef b = job->builder;
    LLVMBasicBlockRef before = LLVMGetInstructionParent(call);
    LLVMBasicBlockRef after = kiln_shim_split_block(LLVMGetNextInstruction(call), "fused");
    LLVMBasicBlockRef slow = LLVMInsertBasicBlockInContext(job->context, after, "by_integers");
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(before));
    kiln_build_at_end(job, before);
    LLVMBuildCondBr(b, kiln_spirv_has_fault(job, KILN_FAULT_SPLIT_FMA), slow, after);
    kiln_build_at_end(job, slow);
    LLVMValueRef exact = build_library_call(job, kiln_arguments(job, call).at);
    LLVMBuildBr(b, after);
    kiln_build_before(job, LLVMGetFirstInstruction(after));
    LLVMValueRef result = LLVMBuildPhi(b, LLVMTypeOf(call), "");
    LLVMReplaceAllUsesWith(call, result);
    LLVMAddIncoming(result, (LLVMValueRef[]){call, exact}, (LLVMBasicBlockRef[]){before, slow}, 2);
}

bool kiln_spirv_avoid_split_fma(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all)
        if (kiln_is_intrinsic(inst, "llvm.fma") && !(LLVMGetFastMathFlags(inst) & LLVMFastMathAllowReassoc) &&
            kiln_spirv_is_number(kiln_scalar_type(LLVMTypeOf(inst)))) {
            add_alternative(job, inst);
            changed = true;
        }
    return changed;
}
