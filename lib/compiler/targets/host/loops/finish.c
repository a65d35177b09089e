/* Link the device library's loops, inline the steps into them, and optimise the whole. */
#include <string.h>

#include <llvm-c/DebugInfo.h>

#include "analysis/builtins.h"
#include "ir/inspect.h"
#include "ir/shim_flow.h"
#include "passes/lower/loop_passes.h"
#include "passes/lower/lower.h"
#include "targets/host/kernel/step.h"
#include "targets/host/loops/loops.h"

bool kiln_host_link_loops(struct kiln_job *job) {
    /* Without -g the lines are there for diagnostics only, and the back end is faster without them. */
    if (!LLVMGetModuleFlag(job->module, "Dwarf Version", strlen("Dwarf Version")))
        LLVMStripModuleDebugInfo(job->module);
    kiln_each_function(fn, job->module) {
        if (!LLVMIsDeclaration(fn))
            LLVMSetLinkage(fn, LLVMInternalLinkage);
        /* Its vectors would not have survived the steps' passes. */
        else if (kiln_starts_with(kiln_name(fn), KILN_FOLD_SLOTS))
            kiln_set_name(fn, kiln_format(job->arena, "kiln_host%s", kiln_name(fn) + strlen("kiln")));
    }
    kiln_run_llvm(job, "globaldce,function(mem2reg,adce)");
    return kiln_link_target_library(job);
}

/* See prepare/shared.c. */
bool kiln_host_lower_unshared_atomics(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values insts = kiln_all_instructions(job);
    kiln_each(inst, insts) {
        if (kiln_is_atomic_update(inst) && LLVMIsAtomicSingleThread(inst)) {
            kiln_shim_lower_atomic(inst);
            changed = true;
        }
    }
    return changed;
}

/* So that they may leave the loops over items and groups. */
static void mark_invariant_loads(struct kiln_job *job) {
    kiln_each_function(fn, job->module)
        kiln_each_instruction(inst, fn)
            if (LLVMIsALoadInst(inst) && kiln_is_plain_access(inst) && kiln_host_is_constant_input(job, kiln_address_of(inst)))
                kiln_set_metadata(job, inst, "invariant.load", NULL, 0);
}

/* There is no instcombine here: it would turn the masks back into vectors of i1. */
bool kiln_host_optimise_loops(struct kiln_job *job) {
    mark_invariant_loads(job);
    kiln_run_llvm(job, "always-inline,globaldce,function(sroa,early-cse<memssa>,simplifycfg)");
    kiln_run_loop_passes(job, "function(loop-mssa(licm),loop(loop-deletion))", "function(loop-mssa(licm))");
    kiln_run_loop_passes(job, "function(loop-vectorize<vectorize-forced-only;interleave-forced-only>)", NULL);
    kiln_run_llvm(job, "function(early-cse,adce,simplifycfg)");
    kiln_host_drop_last_stores(job);
    return true;
}
