/* Have the values that live across barriers share a few variables.
 *
 * Once a kernel's barriers are merged into one, every variable that lives across any of them seems to live
 * everywhere, and gets a phi at each join. That grows with the square of the kernel.
 *
 *   barrier;  ->  slot0 = a; slot1 = b; barrier; a = slot0; b = slot1;
 */
#include "passes/barriers/slots.h"

#include "analysis/builtins.h"
#include "ir/inspect.h"

struct local {
    LLVMValueRef alloca;
    struct kiln_map met, set; /* the blocks that use it, and that store to it */
    struct kiln_blocks reads; /* those that load it first */
};

struct slot {
    LLVMValueRef alloca, barrier; /* the latest to use it */
};

static bool is_only_loaded_and_stored(LLVMValueRef alloca) {
    kiln_each_use(use, alloca) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!(LLVMIsALoadInst(user) || kiln_stores_other_than(user, alloca)) || !kiln_is_plain_access(user) ||
            kiln_access_type(user) != LLVMGetAllocatedType(alloca))
            return false;
    }
    return true;
}

static void note_access(struct kiln_job *job, struct local *local, LLVMValueRef access) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(access);
    if (kiln_set_add(job->arena, &local->met, block) && LLVMIsALoadInst(access))
        kiln_push(job->arena, &local->reads, block);
    if (LLVMIsAStoreInst(access))
        kiln_set_add(job->arena, &local->set, block);
}

/* `live` takes a block with a barrier to the list of what lives at its end. */
static void note_life(struct kiln_job *job, struct local *local, const struct kiln_map *live) {
    struct kiln_map at_end = {0};
    kiln_each(block, local->reads) {
        kiln_each_use(use, LLVMBasicBlockAsValue(block)) {
            LLVMBasicBlockRef before = LLVMGetInstructionParent(LLVMGetUser(use));
            if (!kiln_set_add(job->arena, &at_end, before))
                continue;
            struct kiln_values *list = kiln_map_get(live, before);
            if (list)
                kiln_push(job->arena, list, local->alloca);
            if (!kiln_map_get(&local->set, before))
                kiln_push(job->arena, &local->reads, before);
        }
    }
}

struct slots KILN_LIST(struct slot);

static LLVMValueRef take_slot(struct kiln_job *job, struct slots *slots, LLVMValueRef barrier,
                              LLVMTypeRef type) {
    for (struct slot *slot = slots->at; slot < slots->at + slots->len; slot++)
        if (slot->barrier != barrier && LLVMGetAllocatedType(slot->alloca) == type) {
            slot->barrier = barrier;
            return slot->alloca;
        }
    kiln_build_at_start(job, kiln_function_of(barrier));
    LLVMValueRef alloca = LLVMBuildAlloca(job->builder, type, "slot");
    kiln_push(job->arena, slots, {alloca, barrier});
    return alloca;
}

static void build_move(struct kiln_job *job, LLVMValueRef from, LLVMValueRef to) {
    LLVMBuildStore(job->builder, LLVMBuildLoad2(job->builder, LLVMGetAllocatedType(from), from, ""), to);
}

void kiln_carry_in_slots(struct kiln_job *job, LLVMValueRef kernel) {
    struct KILN_LIST(struct local *) locals = {0};
    struct kiln_map local_of = {0}, live = {0};
    struct kiln_values barriers = {0};
    kiln_each_instruction(inst, kernel) {
        struct local *local = kiln_address_of(inst) ? kiln_map_get(&local_of, kiln_address_of(inst)) : NULL;
        if (local) {
            note_access(job, local, inst);
        } else if (LLVMIsAAllocaInst(inst) && is_only_loaded_and_stored(inst)) {
            local = kiln_new(job->arena, struct local, 1);
            local->alloca = inst;
            kiln_push(job->arena, &locals, local);
            kiln_map_put(job->arena, &local_of, inst, local);
        } else if (kiln_is_barrier(inst)) {
            kiln_push(job->arena, &barriers, inst);
            kiln_map_put(job->arena, &live, LLVMGetInstructionParent(inst),
                         kiln_new(job->arena, struct kiln_values, 1));
        }
    }
    kiln_each(local, locals)
        note_life(job, local, &live);

    struct slots slots = {0};
    kiln_each(barrier, barriers) {
        const struct kiln_values *allocas = kiln_map_get(&live, LLVMGetInstructionParent(barrier));
        kiln_each(alloca, *allocas) {
            LLVMValueRef slot = take_slot(job, &slots, barrier, LLVMGetAllocatedType(alloca));
            kiln_build_before(job, barrier);
            build_move(job, alloca, slot);
            kiln_build_after(job, barrier);
            build_move(job, slot, alloca);
        }
    }
}
