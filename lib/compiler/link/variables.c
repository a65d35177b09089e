/* Give each device variable that the host may write a kernel of its own, and announce the pair to the
 * runtime. As a kernel, it is then kept, named, linked and found as any other. passes/lower/bind_variables.c
 * completes it.
 *   @table = global [4 x float], section "kiln.constant"
 *     ->  define void @kiln_access_table(ptr, i64, i64, i64) "kiln.kernel" { call
 * @kiln_access_variable(@table) }
 */
#include "link/link.h"
#include <kiln/abi/program.h>

static LLVMValueRef add_access_kernel(struct kiln_job *job, LLVMValueRef variable) {
    LLVMTypeRef nothing = LLVMVoidTypeInContext(job->context), size = kiln_int_type(job, 64);
    const char *name = kiln_format(job->arena, KILN_ACCESS_PREFIX "%s", kiln_name(variable));
    LLVMValueRef kernel = LLVMAddFunction(
        job->module, name,
        LLVMFunctionType(nothing, KILN_TYPES(kiln_pointer_type(job), size, size, size), false));
    LLVMSetLinkage(kernel, kiln_is_local(variable) ? LLVMInternalLinkage : LLVMWeakAnyLinkage);
    if (!kiln_is_local(variable))
        LLVMSetVisibility(kernel, LLVMHiddenVisibility);
    kiln_mark_kernel(kernel);
    kiln_build_at_end(job, LLVMAppendBasicBlockInContext(job->context, kernel, ""));
    kiln_build_call(job, KILN_ACCESS_BODY, nothing, KILN_VALUES(variable));
    LLVMBuildRetVoid(job->builder);
    return kernel;
}

void kiln_expose_variables(struct kiln_job *job) {
    struct kiln_values variables = {0};
    kiln_each_global(global, job->module)
        if (kiln_is_writable_variable(global))
            kiln_push(job->arena, &variables, global);
    kiln_each(variable, variables) {
        LLVMValueRef size = kiln_int(job, 64, kiln_variable_size(job, variable));
        LLVMValueRef entry = kiln_add_constant(
            job, kiln_struct(job, KILN_VALUES(variable, size, add_access_kernel(job, variable))),
            KILN_VARIABLE_RECORD);
        kiln_announce(job, entry, "kiln_register_variable", false);
        kiln_announce(job, entry, "kiln_unregister_variable", true);
    }
}
