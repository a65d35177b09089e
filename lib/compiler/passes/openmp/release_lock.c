/* A work-item that fails inside a critical section would leave the others waiting for ever, so it releases the lock.
 * Items in lockstep run what follows a loop only when all have left it. An edge that is never taken therefore keeps the
 * release inside the loop in which they wait.
 * Needs: kiln-lower-failures.  The variables are those of device/openmp.c.
 *   if (bad) fail();   ->   if (bad) { if (depth) { lock = 0;  if (lock == NEVER) goto on; }  fail(); }  on:
 */
#include "analysis/builtins.h"
#include "ir/inspect.h"
#include "passes/openmp/kmpc.h"

enum { NEVER = 2 };

struct release {
    LLVMValueRef failure, branch;
    LLVMBasicBlockRef onward; /* where the branch would have led the item to go on, or NULL */
};

static struct kiln_map find_returning(struct kiln_job *job, struct kiln_places places) {
    struct kiln_map returning = {0};
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t at = places.len; at-- > 0;) {
            LLVMValueRef end = LLVMGetBasicBlockTerminator(places.at[at].block);
            bool returns = LLVMIsAReturnInst(end);
            for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
                returns |= kiln_map_get(&returning, LLVMGetSuccessor(end, i)) != NULL;
            grew |= returns && kiln_set_add(job->arena, &returning, places.at[at].block);
        }
    }
    return returning;
}

static bool has_one_way_in(LLVMBasicBlockRef block) {
    return !LLVMGetNextUse(LLVMGetFirstUse(LLVMBasicBlockAsValue(block)));
}

/* Only where one edge out of a loop leads to the failure, so that the new edge makes no cycle of its own. */
static struct release plan_release(const struct kiln_map *places, const struct kiln_map *returning,
                                   LLVMValueRef failure) {
    struct release release = {.failure = failure};
    const struct kiln_shim_block *first = NULL,
                                 *fork = kiln_map_get(places, LLVMGetInstructionParent(failure));
    for (; fork && !kiln_map_get(returning, fork->block);
         fork = fork->dominator ? kiln_map_get(places, fork->dominator) : NULL)
        first = fork;
    if (!fork || !first || !fork->loop || !has_one_way_in(first->block))
        return release;
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(fork->block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
        if (kiln_map_get(returning, LLVMGetSuccessor(branch, i)))
            return (struct release){failure, branch, LLVMGetSuccessor(branch, i)};
    return release;
}

static void build_release(struct kiln_job *job, struct release release, LLVMValueRef lock,
                          LLVMValueRef depth) {
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef word = kiln_int_type(job, 32);
    kiln_build_before(job, release.failure);
    LLVMValueRef is_held = LLVMBuildIsNotNull(b, LLVMBuildLoad2(b, word, depth, ""), "");
    LLVMValueRef store = LLVMBuildStore(b, kiln_int(job, 32, 0), lock);
    LLVMSetOrdering(store, LLVMAtomicOrderingMonotonic);
    kiln_guard(job, store, store, is_held);
    if (!release.onward)
        return;
    LLVMBasicBlockRef released = LLVMGetInstructionParent(store),
                      failing = LLVMGetInstructionParent(release.failure);
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(released));
    LLVMPositionBuilderAtEnd(b, released);
    LLVMValueRef state = LLVMBuildLoad2(b, word, lock, "");
    LLVMSetOrdering(state, LLVMAtomicOrderingMonotonic);
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntEQ, state, kiln_int(job, 32, NEVER), ""), release.onward,
                    failing);
    for (LLVMValueRef phi = LLVMGetFirstInstruction(release.onward); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        unsigned from = 0;
        while (LLVMGetIncomingBlock(phi, from) != LLVMGetInstructionParent(release.branch))
            from++;
        LLVMValueRef value = LLVMGetIncomingValue(phi, from);
        LLVMAddIncoming(phi, &value, &released, 1);
    }
}

/* Calls that may fail share one block that leaves the kernel. */
static void unshare_failures(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values insts = kiln_instructions(job, fn);
    kiln_each(branch, insts)
        for (unsigned i = 0; LLVMIsATerminatorInst(branch) && i < LLVMGetNumSuccessors(branch); i++) {
            LLVMBasicBlockRef to = LLVMGetSuccessor(branch, i);
            LLVMValueRef failure = LLVMGetFirstInstruction(to);
            if (!kiln_is_failure(failure) || !LLVMIsAUnreachableInst(LLVMGetNextInstruction(failure)) ||
                has_one_way_in(to))
                continue;
            LLVMSetSuccessor(branch, i, LLVMAppendBasicBlockInContext(job->context, fn, "leave"));
            kiln_build_at_end(job, LLVMGetSuccessor(branch, i));
            LLVMInsertIntoBuilder(job->builder, LLVMInstructionClone(failure));
            LLVMBuildUnreachable(job->builder);
        }
}

bool kiln_release_lock_at_failures(struct kiln_job *job) {
    LLVMValueRef lock = LLVMGetNamedGlobal(job->module, "kiln_lock");
    LLVMValueRef depth = LLVMGetNamedGlobal(job->module, "kiln_lock_depth");
    if (!lock || !depth)
        return false;
    struct KILN_LIST(struct release) releases = {0};
    kiln_each_function(fn, job->module) {
        if (LLVMIsDeclaration(fn))
            continue;
        unshare_failures(job, fn);
        struct kiln_places places = kiln_describe_flow(job, fn);
        struct kiln_map returning = find_returning(job, places), by_block = {0};
        for (size_t i = 0; i < places.len; i++)
            kiln_map_put(job->arena, &by_block, places.at[i].block, &places.at[i]);
        kiln_each_instruction(inst, fn)
            if (kiln_is_failure(inst))
                kiln_push(job->arena, &releases, plan_release(&by_block, &returning, inst));
    }
    kiln_each(release, releases)
        build_release(job, release, lock, depth);
    return true;
}
