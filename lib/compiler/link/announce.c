/* The constructors and destructors that tell the runtime what a file holds. */
#include "link/link.h"

/* Before any constructor of the user's, which may launch kernels, and after any destructor. */
enum { REGISTER_PRIORITY = 100 };

void kiln_announce(struct kiln_job *job, LLVMValueRef unit, const char *runtime_function, bool unload) {
    LLVMTypeRef nothing = LLVMVoidTypeInContext(job->context);
    LLVMValueRef fn = LLVMAddFunction(job->module, unload ? "kiln.unload" : "kiln.load",
                                      LLVMFunctionType(nothing, NULL, 0, false));
    LLVMSetLinkage(fn, LLVMInternalLinkage);
    kiln_build_at_end(job, LLVMAppendBasicBlockInContext(job->context, fn, ""));
    kiln_build_call(job, runtime_function, nothing, KILN_VALUES(unit));
    LLVMBuildRetVoid(job->builder);
    kiln_shim_run_at_load(fn, REGISTER_PRIORITY, unload);
}
