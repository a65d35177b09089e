/* Remove the code that only inlining shows can never run, such as a branch on a flag that a helper reads
 * through a pointer. The checks need the calls for their chains, so this looks at a copy (live_blocks.c).
 * That takes time, so it is done only for a module that the checks would refuse.
 * Needs: what kiln-check needs.  Leaves: no block whose probes all vanished from the copy.
 *   k: store i1 false, %flag; call @f(%flag)    f: br (load %flag), %log, %done   ->   f: br %done
 */
#include "passes/check/check.h"
#include "passes/lower/live_blocks.h"
#include "passes/lower/lower.h"

static bool passes_checks(struct kiln_job *job) {
    struct kiln_session unheard = kiln_session_begin();
    unheard.options = job->session->options;
    struct kiln_job trial = kiln_job_begin(&unheard, job->module, job->target);
    kiln_check(&trial);
    bool passed = !trial.failed;
    kiln_job_end(&trial);
    kiln_session_end(&unheard);
    return passed;
}

bool kiln_prune(struct kiln_job *job) {
    if (passes_checks(job))
        return false;
    struct kiln_values starts = kiln_block_starts(job);
    const bool *live = kiln_find_live_blocks(job, job->target->id);
    for (size_t i = 0; i < starts.len; i++) {
        if (live[i])
            continue;
        kiln_build_instead_of_rest(job, starts.at[i]);
        LLVMBuildUnreachable(job->builder);
    }
    return kiln_simplify(job);
}
