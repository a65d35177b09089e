#include "analysis/flow.h"
#include "passes/barriers/barriers.h"
#include "passes/workarounds/workarounds.h"

void kiln_normalise_flow(struct kiln_job *job) {
    kiln_work_around_irreducible_loops(job);
    kiln_run_llvm(job, "function(lower-switch,fix-irreducible,loop-simplify,lcssa)");
}
