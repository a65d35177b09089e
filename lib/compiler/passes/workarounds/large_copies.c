/* Hide that a large value goes straight from a load to a store.
 * Needs: the optimiser done.  Leaves: no store of a load of 128 bytes or more.
 *   store (load <16 x double>, %from), %to  ->  store (freeze (load <16 x double>, %from)), %to
 *
 * The NVPTX back end makes the pair a loop over bytes at the place of the store, although the source may have
 * changed by then, or may overlap the destination.
 */
#include "passes/workarounds/workarounds.h"

enum { SMALLEST_LOOPED = 128 };

bool kiln_avoid_large_copies(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values instructions = kiln_all_instructions(job);
    kiln_each(inst, instructions) {
        LLVMValueRef load = LLVMIsAStoreInst(inst) ? LLVMIsALoadInst(LLVMGetOperand(inst, 0)) : NULL;
        if (!load || kiln_size_of(job, LLVMTypeOf(load)) < SMALLEST_LOOPED)
            continue;
        LLVMSetMetadata(load, kiln_md_kind(job, "noundef"), NULL); /* with it, the freeze would be dropped */
        kiln_build_before(job, inst);
        LLVMSetOperand(inst, 0, LLVMBuildFreeze(job->builder, load, ""));
        changed = true;
    }
    return changed;
}
