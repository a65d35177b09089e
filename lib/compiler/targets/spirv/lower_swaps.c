/* Pass a value through memory when a loop hands it from one phi to another, as in the swap of two buffers.
 * In a loop with a barrier, PoCL 7.1 forgets to save a phi that only its neighbours use, and its optimiser
 * would see through any cheaper copy.
 * Needs: helpers with barriers inlined.
 *   %a = phi [%x, %entry], [%b, %latch]   ->   latch: store volatile %b, %slot;  %c = load volatile %slot
 *   %b = phi [%y, %entry], [%a, %latch]        %a = phi [%x, %entry], [%c, %latch]      and so for %b
 */
#include "targets/spirv/spirv.h"

static bool copy_neighbours(struct kiln_job *job, LLVMValueRef phi) {
    bool changed = false;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef from = LLVMIsAPHINode(LLVMGetIncomingValue(phi, i));
        if (from && from != phi && LLVMGetInstructionParent(from) == LLVMGetInstructionParent(phi)) {
            LLVMSetOperand(phi, i,
                           kiln_spirv_build_opaque_copy(
                               job, from, LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(phi, i))));
            changed = true;
        }
    }
    return changed;
}

bool kiln_spirv_lower_swaps(struct kiln_job *job) {
    struct kiln_values barriers = kiln_calls_to(job, "_Z7barrierj");
    struct kiln_map with_barrier = {0};
    kiln_each(barrier, barriers)
        kiln_set_add(job->arena, &with_barrier, kiln_function_of(barrier));

    bool changed = false;
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all)
        if (LLVMIsAPHINode(inst) && kiln_map_get(&with_barrier, kiln_function_of(inst)))
            changed |= copy_neighbours(job, inst);
    return changed;
}
