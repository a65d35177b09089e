/* Connect device/log.c to its kernel: to the log's parameter, and to the kernel's end.
 * Needs: helpers inlined.  Leaves: no calls of kiln_log_of_launch or kiln_leave_kernel.
 *   call @kiln_leave_kernel(); unreachable  ->  ret void
 */
#include "ir/shim_legalise.h"
#include "passes/lower/lower.h"

bool kiln_bind_log(struct kiln_job *job) {
    struct kiln_values calls = kiln_calls_to(job, "kiln_log_of_launch");
    kiln_each(call, calls) {
        /* The optimiser has drawn conclusions from a parameter without uses, and a call that never returns.
         */
        static const char *const conclusions[] = {"readnone", "readonly", "writeonly", "nocapture"};
        LLVMValueRef kernel = kiln_function_of(call);
        for (size_t i = 0; i < KILN_COUNT(conclusions); i++)
            kiln_remove_attribute(kernel, LLVMCountParams(kernel), conclusions[i]);
        kiln_remove_attribute(kernel, KILN_FUNCTION_INDEX, "noreturn");
        kiln_replace_and_erase(call, LLVMGetLastParam(kernel));
    }
    if (!calls.len)
        return false;
    calls = kiln_calls_to(job, "kiln_leave_kernel");
    kiln_each(call, calls)
        kiln_return_at(job, call);
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels)
        kiln_shim_remove_unreachable_blocks(kernel);
    kiln_run_llvm(job, "globaldce");
    return true;
}
