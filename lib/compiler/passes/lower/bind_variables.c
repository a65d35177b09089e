/* Give the host its way to each device variable. link/variables.c makes the kernels that this pass completes.
 * Needs: the checks passed, as they refuse a write to constant memory.  Leaves: no calls of KILN_ACCESS_BODY.
 *   call @kiln_access_variable(@table)  ->  call @kiln_copy_variable(@table, <the kernel's parameters>)
 *
 * CUDA's driver copies to a variable by its name, so there the kernel stays empty and the variable is
 * exported, unless it is shared with the host. Elsewhere only a kernel can write a variable, so it has to be in global memory.
 */
#include <string.h>

#include "analysis/variable_list.h"
#include "passes/lower/lower.h"
#include <kiln/abi/program.h>

static void export_variable(struct kiln_job *job, LLVMValueRef variable, const char *name) {
    LLVMValueRef holder = kiln_named_global(job, name);
    if (holder && LLVMGetLinkage(holder) == LLVMExternalLinkage) {
        kiln_error(job, holder, "a device variable of another file is named '%s' too; rename one of them",
                   name);
        return;
    }
    if (holder && holder != variable)
        kiln_set_name(holder, kiln_format(job->arena, "%s.local", name));
    kiln_set_name(variable, name);
    LLVMSetLinkage(variable, LLVMExternalLinkage);
}

/* Device code that is built alone has no such kernels, but any CUDA host can look a variable up. */
static bool export_others(struct kiln_job *job) {
    bool changed = false;
    kiln_each_global(global, job->module) {
        if (!kiln_is_writable_variable(global) || kiln_listed(job, global) || strchr(kiln_name(global), '.'))
            continue;
        LLVMSetLinkage(global, LLVMExternalLinkage);
        changed = true;
    }
    return changed;
}

bool kiln_bind_variables(struct kiln_job *job) {
    struct kiln_values calls = kiln_calls_to(job, KILN_ACCESS_BODY);
    kiln_each(call, calls) {
        LLVMValueRef kernel = kiln_function_of(call), variable = LLVMGetOperand(call, 0),
                     args[5] = {variable};
        if (job->target->has_named_variables && !kiln_listed(job, variable)) {
            export_variable(job, variable, kiln_name(kernel) + strlen(KILN_ACCESS_PREFIX));
        } else {
            kiln_mark_space(variable, SPACE_GLOBAL);
            LLVMGetParams(kernel, args + 1);
            kiln_build_before(job, call);
            kiln_build_call(job, "kiln_copy_variable", LLVMTypeOf(call), args, KILN_COUNT(args));
        }
        LLVMInstructionEraseFromParent(call);
    }
    if (calls.len)
        kiln_link_common_library(job);
    return (job->target->has_named_variables && export_others(job)) || calls.len;
}
