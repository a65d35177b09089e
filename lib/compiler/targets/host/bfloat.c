/* Give a module that has bfloat values the functions that the back end calls to round them. libgcc has those
 * only from version 13.
 * Needs: no more passes that delete what is unused.  Leaves: the functions of lib/compiler/targets/host/device/bfloat.c.
 *   fptrunc float %x to bfloat  ->  the same, and  define internal float @__truncsfbf2(float)
 */
#include "targets/host/bfloat.h"

#include "passes/lower/lower.h"

static bool is_bfloat(LLVMValueRef value) {
    return LLVMGetTypeKind(kiln_scalar_type(LLVMTypeOf(value))) == LLVMBFloatTypeKind;
}

static bool has_bfloat(struct kiln_job *job) {
    kiln_each_function(fn, job->module)
        kiln_each_instruction(inst, fn)
            for (int i = 0; i < LLVMGetNumOperands(inst); i++)
                if (is_bfloat(LLVMGetOperand(inst, i)))
                    return true;
    return false;
}

static LLVMValueRef declare(struct kiln_job *job, const char *name, LLVMTypeRef source) {
    LLVMValueRef fn = LLVMGetNamedFunction(job->module, name);
    LLVMTypeRef type = LLVMFunctionType(LLVMFloatTypeInContext(job->context), &source, 1, false);
    return fn ? fn : LLVMAddFunction(job->module, name, type);
}

bool kiln_host_link_bfloat(struct kiln_job *job) {
    if (!has_bfloat(job))
        return false;
    LLVMValueRef functions[] = {declare(job, "__truncsfbf2", LLVMFloatTypeInContext(job->context)),
                                declare(job, "__truncdfbf2", LLVMDoubleTypeInContext(job->context))};
    LLVMValueRef list = LLVMConstArray2(LLVMTypeOf(functions[0]), functions, KILN_COUNT(functions));
    LLVMValueRef used = LLVMAddGlobal(job->module, LLVMTypeOf(list), "llvm.used");
    LLVMSetInitializer(used, list);
    LLVMSetLinkage(used, LLVMAppendingLinkage);
    LLVMSetSection(used, "llvm.metadata");
    return kiln_link_target_library(job);
}
