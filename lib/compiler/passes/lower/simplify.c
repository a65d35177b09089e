/* Remove the code that can never run, so that the checks do not report it. Calls stay, for their chains.
 * Needs: barriers protected.  Leaves: locals in SSA form, unless a debugger is to see them.
 *   br i1 false, label %log, label %done  ->  br label %done
 */
#include "passes/lower/lower.h"

bool kiln_keeps_locals(struct kiln_job *job) {
    kiln_each_function(fn, job->module)
        if (job->target->runs_in_process &&
            (job->session->options.check_kernels || kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_DEBUG)))
            return true;
    return false;
}

bool kiln_simplify(struct kiln_job *job) {
    if (kiln_keeps_locals(job))
        kiln_run_llvm(job, "function(lower-expect,lower-constant-intrinsics),ipsccp<no-func-spec>,function("
                           "simplifycfg),globaldce");
    else
        kiln_run_llvm(job, "function(lower-expect,sroa,lower-constant-intrinsics),ipsccp<no-func-spec>,"
                           "function(simplifycfg,early-cse),globaldce");
    return true;
}
