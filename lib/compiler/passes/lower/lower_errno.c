/* Give each work-item an errno of its own, which starts at zero.
 * Needs: every function that uses errno inlined into its kernel.  Leaves: no calls of __errno_location.
 *   %p = call ptr @__errno_location()  ->  %p = alloca i32
 */
#include "passes/lower/lower.h"

bool kiln_lower_errno(struct kiln_job *job) {
    struct kiln_map variables = {0};
    struct kiln_values calls = kiln_calls_to(job, KILN_ERRNO_FUNCTION);
    kiln_each(call, calls) {
        LLVMValueRef kernel = kiln_function_of(call), variable = kiln_map_get(&variables, kernel);
        if (!variable) {
            kiln_build_at_start(job, kernel);
            variable = LLVMBuildAlloca(job->builder, kiln_int_type(job, 32), "errno");
            LLVMBuildStore(job->builder, kiln_int(job, 32, 0), variable);
            kiln_map_put(job->arena, &variables, kernel, variable);
        }
        kiln_replace_and_erase(call, variable);
    }
    if (calls.len && !kiln_keeps_locals(job))
        kiln_run_llvm(job, "function(sroa),globaldce");
    return calls.len;
}
