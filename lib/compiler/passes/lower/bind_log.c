/* Connect device/log.c to its kernel: to the log's parameter, and to the kernel's end.
 * Needs: helpers inlined.  Leaves: no calls of kiln_log_of_launch or kiln_leave_kernel.
 *   call @kiln_leave_kernel(); unreachable  ->  ret void
 */
#include "ir/shim_legalise.h"
#include "passes/lower/lower.h"

/* Code that is built for one target alone gets a log for its stack only once that proves to be needed. */
static void add_late_log(struct kiln_job *job, LLVMValueRef kernel) {
    if (job->session->options.for_runtime)
        kiln_internal_error(job, "kernel '%s' needs a log, and has none", kiln_name(kernel));
    kiln_add_log(job, kernel);
}

void kiln_add_log(struct kiln_job *job, LLVMValueRef kernel) {
    kernel = kiln_append_param(job, kernel, kiln_pointer_type(job), "kiln_log");
    kiln_set_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_LOG, "");
}

bool kiln_bind_log(struct kiln_job *job) {
    struct kiln_values calls = kiln_calls_to(job, "kiln_log_of_launch");
    kiln_each(call, calls) {
        if (!kiln_tag(kiln_function_of(call), KILN_FUNCTION_INDEX, KILN_TAG_LOG))
            add_late_log(job, kiln_function_of(call));
        /* The optimiser has drawn conclusions from a parameter without uses, and a call that never returns.
         */
        static const char *const conclusions[] = {"readnone", "readonly", "writeonly", "nocapture"};
        LLVMValueRef kernel = kiln_function_of(call);
        for (size_t i = 0; i < KILN_COUNT(conclusions); i++)
            kiln_remove_attribute(kernel, LLVMCountParams(kernel), conclusions[i]);
        kiln_remove_attribute(kernel, KILN_FUNCTION_INDEX, "noreturn");
        kiln_replace_and_erase(call, LLVMGetLastParam(kernel));
    }
    struct kiln_values exits = kiln_calls_to(job, "kiln_leave_kernel");
    if (!calls.len && !exits.len)
        return false;
    kiln_each(call, exits)
        kiln_return_at(job, call);
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels)
        kiln_shim_remove_unreachable_blocks(kernel);
    kiln_run_llvm(job, "globaldce");
    return true;
}
