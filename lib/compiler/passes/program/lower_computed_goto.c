/* Number the labels whose address is taken, as interpreters do for their tables of opcodes.
 * Needs: nothing.  Leaves: no indirectbr and no blockaddress.
 *   indirectbr ptr %next, [%add, %stop]  ->  switch (ptrtoint %next) [1: %add, 2: %stop]
 */
#include "passes/program/program.h"

static LLVMValueRef number_of(struct kiln_job *job, struct kiln_map *numbers, LLVMBasicBlockRef block) {
    LLVMValueRef number = kiln_map_get(numbers, block);
    if (number)
        return number;
    number = kiln_int(job, 64, numbers->len + 1);
    kiln_map_put(job->arena, numbers, block, number);
    LLVMValueRef address = LLVMBlockAddress(LLVMGetBasicBlockParent(block), block);
    LLVMReplaceAllUsesWith(address, LLVMConstIntToPtr(number, LLVMTypeOf(address)));
    kiln_shim_remove_dead_constant_users(LLVMGetBasicBlockParent(block));
    return number;
}

/* Each edge stays, as phis count them; one that repeats a label gets a number that never occurs. */
static void replace_jump(struct kiln_job *job, struct kiln_map *numbers, LLVMValueRef jump) {
    struct kiln_map seen = {0};
    unsigned count = LLVMGetNumSuccessors(jump);
    LLVMValueRef *labels = kiln_new(job->arena, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++) {
        LLVMBasicBlockRef block = LLVMGetSuccessor(jump, i);
        labels[i] = kiln_set_add(job->arena, &seen, block) ? number_of(job, numbers, block)
                                                           : kiln_int(job, 64, -(uint64_t)i);
    }
    kiln_build_before(job, jump);
    if (count == 0) {
        LLVMBuildUnreachable(job->builder);
    } else {
        LLVMValueRef number = kiln_build_address_bits(job, LLVMGetOperand(jump, 0));
        LLVMValueRef choice = LLVMBuildSwitch(job->builder, number, LLVMGetSuccessor(jump, 0), count - 1);
        for (unsigned i = 1; i < count; i++)
            LLVMAddCase(choice, labels[i], LLVMGetSuccessor(jump, i));
    }
    LLVMInstructionEraseFromParent(jump);
}

bool kiln_lower_computed_goto(struct kiln_job *job) {
    struct kiln_map numbers = {0};
    bool changed = false;
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all) {
        if (kiln_opcode(inst) == LLVMIndirectBr) {
            replace_jump(job, &numbers, inst);
            changed = true;
        }
    }
    return changed;
}
