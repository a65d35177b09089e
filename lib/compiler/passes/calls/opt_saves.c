/* Leave fewer values live across the calls of a cycle that will be merged, since each call saves them all.
 * Needs: jumps lowered.  Leaves: each address of a member computed where it is used.
 *   %p = getelementptr %node, 8;  call @walk();  load %p   ->   call @walk();  load (getelementptr %node, 8)
 */
#include "ir/shim.h"
#include "passes/calls/calls.h"

static bool is_fixed_offset(LLVMValueRef inst) {
    if (!LLVMIsAGetElementPtrInst(inst))
        return false;
    for (int i = 1; i < LLVMGetNumOperands(inst); i++)
        if (!LLVMIsAConstantInt(LLVMGetOperand(inst, i)))
            return false;
    return true;
}

static void repeat_at_uses(struct kiln_job *job, LLVMValueRef inst) {
    struct kiln_values users = kiln_users(job, inst);
    kiln_each(user, users) {
        if (LLVMIsAPHINode(user) || user == LLVMGetNextInstruction(inst))
            continue;
        LLVMValueRef copy = LLVMInstructionClone(inst);
        kiln_build_before(job, user);
        LLVMInsertIntoBuilder(job->builder, copy);
        kiln_replace_operand(user, inst, copy);
    }
    if (!LLVMGetFirstUse(inst))
        LLVMInstructionEraseFromParent(inst);
}

bool kiln_opt_saves(struct kiln_job *job) {
    struct kiln_cycles cycles = kiln_find_cycles(job);
    if (!cycles.all.len || kiln_keeps_locals(job))
        return false;
    struct kiln_map in_group = kiln_reaching(job, kiln_belongs_to_group);
    struct kiln_values members = {0}, large = {0};
    kiln_each(cycle, cycles.all) {
        if (kiln_recurses_natively(job, cycle, &in_group))
            continue;
        kiln_each(fn, *cycle) {
            kiln_push(job->arena, &members, fn);
            if (kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_LARGE) && !kiln_map_get(&in_group, fn))
                kiln_push(job->arena, &large, fn);
        }
    }
    /* After `ok = a ? (x = 1, true) : false;  if (ok) use(x);` the old x seems to be needed. Where a goto has cost x its
     * lifetime markers, as in an interpreter's loop, it is then live everywhere. */
    kiln_each(fn, large)
        kiln_shim_run_on_function(fn, "jump-threading,adce,simplifycfg");
    kiln_each(fn, members) {
        struct kiln_values insts = kiln_instructions(job, fn);
        for (size_t i = insts.len; i-- > 0;)
            if (is_fixed_offset(insts.at[i]))
                repeat_at_uses(job, insts.at[i]);
    }
    return members.len;
}
