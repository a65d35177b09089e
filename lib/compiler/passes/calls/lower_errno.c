/* Give each work-item an errno of its own, which starts at zero.
 * Needs: nothing.  Leaves: no calls of __errno_location.
 *   %p = call ptr @__errno_location()  ->  @errno, a thread-local variable
 */
#include "passes/calls/calls.h"

bool kiln_lower_errno(struct kiln_job *job) {
    struct kiln_values calls = kiln_calls_to(job, KILN_ERRNO_FUNCTION);
    LLVMValueRef variable = calls.len ? kiln_add_thread_local(job, kiln_int(job, 32, 0), "errno") : NULL;
    kiln_each(call, calls)
        kiln_replace_and_erase(call, variable);
    return calls.len;
}
