/* Remember which calls the source makes through pointers, before the optimiser finds out where some of them go.
 * Needs: the common library linked.  Leaves: a mark on each, for the checks.
 *   call void %f()  ->  call void %f(), !kiln.indirect !{}
 */
#include "analysis/call_targets.h"
#include "ir/inspect.h"
#include "passes/lower/pointers.h"

bool kiln_mark_indirect_calls(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all)
        if (kiln_is_indirect_call(inst)) {
            kiln_mark_indirect(job, inst, true);
            changed = true;
        }
    return changed;
}
