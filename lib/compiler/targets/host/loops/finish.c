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

static void defer(struct kiln_job *job, LLVMValueRef update, LLVMValueRef kind) {
    kiln_build_before(job, update);
    kiln_build_call(
        job, "kiln_host_defer", LLVMVoidTypeInContext(job->context),
        KILN_VALUES(LLVMGetParam(kiln_function_of(update), STEP_GROUP), kiln_address_of(update),
                    LLVMBuildSExt(job->builder, LLVMGetOperand(update, 1), kiln_int_type(job, 64), ""),
                    kiln_build_resize(job, kind, 64), kiln_int(job, 64, kiln_bits_of(update) / 8)));
    LLVMReplaceAllUsesWith(update, LLVMGetPoison(LLVMTypeOf(update)));
    LLVMInstructionEraseFromParent(update);
}

/* See prepare/shared.c and prepare/updates.c. */
bool kiln_host_lower_atomics(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values insts = kiln_all_instructions(job);
    kiln_each(inst, insts) {
        if (!kiln_is_atomic_update(inst))
            continue;
        LLVMValueRef mark = kiln_metadata(job, inst, KILN_DEFERRED);
        changed |= mark || LLVMIsAtomicSingleThread(inst);
        if (mark)
            defer(job, inst, LLVMGetOperand(mark, 0));
        else if (LLVMIsAtomicSingleThread(inst))
            kiln_shim_lower_atomic(inst);
    }
    return changed;
}

/* So that they may leave the loops over items and groups. */
static void mark_invariant_loads(struct kiln_job *job) {
    kiln_each_function(fn, job->module)
        kiln_each_instruction(inst, fn)
            if (LLVMIsALoadInst(inst) && kiln_is_plain_access(inst) &&
                kiln_host_is_constant_input(job, kiln_address_of(inst)))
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
