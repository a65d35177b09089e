/* Store once after a branch whose two sides end by storing to the same places. That store needs no mask, and may
 * bypass the caches.
 *   if (c) out[i] = a; else out[i] = b;   ->   out[i] = c ? a : b;
 */
#include <llvm-c/DebugInfo.h>

#include "analysis/footprint.h"
#include "ir/inspect.h"
#include "ir/shim.h"
#include "targets/host/kernel/step.h"
#include "targets/host/plan/plan.h"

enum { MAX_SIDE = 400 }; /* instructions */

static bool is_side(const struct flow_node *node) {
    unsigned length = 0, stores = 0;
    kiln_each_in_block(inst, node->block) {
        length++;
        stores += LLVMIsAStoreInst(inst) != NULL;
    }
    return !node->is_loop && node->preds.len == 1 && !node->is_header && stores && length <= MAX_SIDE &&
           LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(node->block)) == 1;
}

/* The two have the same operands, so those come from before the branch. */
static void hoist_common(struct kiln_job *job, LLVMValueRef branch) {
    LLVMBasicBlockRef first = LLVMGetSuccessor(branch, 0), second = LLVMGetSuccessor(branch, 1);
    for (LLVMValueRef inst = LLVMGetFirstInstruction(first), next; inst; inst = next) {
        next = LLVMGetNextInstruction(inst);
        LLVMValueRef twin = kiln_is_cheap(inst) ? LLVMGetFirstInstruction(second) : NULL;
        while (twin && !kiln_shim_are_identical(inst, twin))
            twin = LLVMGetNextInstruction(twin);
        if (!twin)
            continue;
        kiln_replace_and_erase(twin, inst);
        LLVMInstructionRemoveFromParent(inst);
        kiln_build_before(job, branch);
        LLVMInsertIntoBuilder(job->builder, inst);
    }
}

/* The block's last store, if nothing after it could notice that it comes later. */
static LLVMValueRef last_store(struct kiln_job *job, LLVMBasicBlockRef block) {
    LLVMValueRef store = LLVMGetLastInstruction(block);
    while (store && !kiln_has_effect(store))
        store = LLVMGetPreviousInstruction(store);
    if (!store || !kiln_is_plain_access(store))
        return NULL;
    LLVMValueRef origin = kiln_footprint_of(job, store).origin;
    for (LLVMValueRef inst = LLVMGetNextInstruction(store); inst; inst = LLVMGetNextInstruction(inst))
        if (LLVMIsALoadInst(inst) ? !kiln_host_are_apart(job, origin, kiln_footprint_of(job, inst).origin)
                                  : LLVMIsACallInst(inst) && !kiln_is_pure_call(inst))
            return NULL;
    return store;
}

static void merge_after(struct kiln_job *job, LLVMValueRef branch) {
    LLVMBasicBlockRef sides[2] = {LLVMGetSuccessor(branch, 0), LLVMGetSuccessor(branch, 1)}, join = NULL;
    hoist_common(job, branch);
    for (;;) {
        LLVMValueRef a = last_store(job, sides[0]), b = last_store(job, sides[1]);
        if (!a || !b || kiln_address_of(a) != kiln_address_of(b) ||
            kiln_access_type(a) != kiln_access_type(b))
            return;
        join = join ? join : kiln_shim_join_edges(sides, KILN_COUNT(sides));
        kiln_build_before(job, kiln_first_non_phi(join));
        LLVMValueRef phi = LLVMBuildPhi(job->builder, kiln_access_type(a), "");
        LLVMAddIncoming(phi, (LLVMValueRef[]){LLVMGetOperand(a, 0), LLVMGetOperand(b, 0)}, sides, 2);
        LLVMSetCurrentDebugLocation2(job->builder, LLVMInstructionGetDebugLoc(a));
        LLVMSetAlignment(LLVMBuildStore(job->builder, phi, kiln_address_of(a)),
                         LLVMGetAlignment(LLVMGetAlignment(a) < LLVMGetAlignment(b) ? a : b));
        LLVMInstructionEraseFromParent(a);
        LLVMInstructionEraseFromParent(b);
    }
}

static LLVMBasicBlockRef next_of(const struct flow_node *node) {
    return LLVMGetSuccessor(LLVMGetBasicBlockTerminator(node->block), 0);
}

void kiln_host_merge_stores(struct host_kernel *kernel) {
    kiln_each(step, kernel->steps) {
        const struct flow *flow = kiln_build_flow(kernel->job, step.scalar);
        kiln_each(node, flow->nodes) {
            LLVMValueRef branch = LLVMGetBasicBlockTerminator(node->block);
            if (node->is_loop || !kiln_is_conditional_branch(branch))
                continue;
            const struct flow_node *a = kiln_edge_target(flow, node, 0), *b = kiln_edge_target(flow, node, 1);
            if (a != b && is_side(a) && is_side(b) && a->loop == node->loop && b->loop == node->loop &&
                next_of(a) == next_of(b))
                merge_after(kernel->job, branch);
        }
    }
}
