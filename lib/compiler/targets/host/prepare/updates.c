/* Find the atomic updates that a thread may put off. It combines those of one address, and makes them when it has run its
 * groups. That saves most of the locked instructions of a histogram or a counter, and the threads' fight for their lines.
 *
 * They are relaxed updates of integers whose results are unused, in a kernel where nothing could notice the delay.
 *   atomicrmw add ptr %bin, i32 1 monotonic   ->   the same, !kiln.deferred
 */
#include "analysis/builtins.h"
#include "analysis/waits.h"
#include "ir/address.h"
#include "ir/inspect.h"
#include "ir/report.h"
#include "targets/host/kernel/queries.h"
#include "targets/host/kernel/warps.h"
#include "targets/host/prepare/prepare.h"

static enum kiln_update kind_of(LLVMValueRef inst) {
    static const enum kiln_update kinds[] = {
        [LLVMAtomicRMWBinOpAdd] = KILN_UPDATE_ADD,   [LLVMAtomicRMWBinOpAnd] = KILN_UPDATE_AND,
        [LLVMAtomicRMWBinOpOr] = KILN_UPDATE_OR,     [LLVMAtomicRMWBinOpXor] = KILN_UPDATE_XOR,
        [LLVMAtomicRMWBinOpMax] = KILN_UPDATE_MAX,   [LLVMAtomicRMWBinOpMin] = KILN_UPDATE_MIN,
        [LLVMAtomicRMWBinOpUMax] = KILN_UPDATE_UMAX, [LLVMAtomicRMWBinOpUMin] = KILN_UPDATE_UMIN,
    };
    if (!LLVMIsAAtomicRMWInst(inst) || LLVMGetFirstUse(inst) || LLVMGetVolatile(inst) ||
        LLVMIsAtomicSingleThread(inst) || LLVMGetOrdering(inst) != LLVMAtomicOrderingMonotonic ||
        (kiln_bits_of(inst) != 32 && kiln_bits_of(inst) != 64))
        return KILN_UPDATE_NONE;
    /* Anything else might be shared or private memory, which the next group takes over. */
    LLVMValueRef origin = kiln_origin_of(kiln_address_of(inst));
    bool is_global =
        LLVMIsAArgument(origin) || (LLVMIsAGlobalVariable(origin) && !kiln_is_shared_variable(origin));
    size_t index = LLVMGetAtomicRMWBinOp(inst);
    return is_global && index < KILN_COUNT(kinds) ? kinds[index] : KILN_UPDATE_NONE;
}

static bool is_restrict(LLVMValueRef value) {
    if (!LLVMIsAArgument(value))
        return false;
    LLVMValueRef fn = LLVMGetParamParent(value);
    unsigned index = kiln_param_index(value);
    return kiln_attribute(fn, index + 1, "noalias") || kiln_byval_type(fn, index);
}

static bool are_apart(LLVMValueRef updated, LLVMValueRef other) {
    if (LLVMIsAAllocaInst(other) || kiln_is_shared_variable(other) ||
        kiln_host_query(other) == QUERY_DYNAMIC_SHARED)
        return true;
    if (updated == other || (!LLVMIsAArgument(other) && !LLVMIsAGlobalVariable(other)))
        return false;
    return is_restrict(updated) || is_restrict(other) ||
           (LLVMIsAGlobalVariable(other) && (LLVMIsGlobalConstant(other) || LLVMIsAGlobalVariable(updated)));
}

static bool is_meeting(LLVMValueRef inst) {
    return kiln_is_barrier(inst) || kiln_host_is_warp_operation(inst);
}

static bool is_like(LLVMValueRef inst, LLVMValueRef update) {
    return kind_of(inst) == kind_of(update) && LLVMTypeOf(inst) == LLVMTypeOf(update);
}

/* If it came after the update. */
static bool may_notice(LLVMValueRef inst, LLVMValueRef update) {
    if (is_like(inst, update) || is_meeting(inst) ||
        kiln_starts_with(kiln_callee_name(inst), KILN_FOLD_SLOTS))
        return false;
    if (!kiln_address_of(inst))
        return LLVMIsAFenceInst(inst) ||
               (LLVMIsACallInst(inst) && !kiln_is_pure_call(inst) && !kiln_is_annotation(inst));
    bool orders = !kiln_is_plain_access(inst) &&
                  !(LLVMIsAAtomicRMWInst(inst) && LLVMGetOrdering(inst) == LLVMAtomicOrderingMonotonic);
    return orders ||
           !are_apart(kiln_origin_of(kiln_address_of(update)), kiln_origin_of(kiln_address_of(inst)));
}

static struct kiln_values instructions_after(struct kiln_job *job, LLVMValueRef inst) {
    struct kiln_values after = {0};
    for (LLVMValueRef next = LLVMGetNextInstruction(inst); next; next = LLVMGetNextInstruction(next))
        kiln_push(job->arena, &after, next);
    LLVMValueRef end = after.at[after.len - 1];
    for (unsigned edge = 0; edge < LLVMGetNumSuccessors(end); edge++) {
        struct kiln_blocks blocks = kiln_blocks_from(job, LLVMGetSuccessor(end, edge), NULL);
        kiln_each(block, blocks)
            kiln_each_in_block(next, block)
                kiln_push(job->arena, &after, next);
    }
    return after;
}

/* After a meeting, another item may go on from anywhere. */
static bool may_be_put_off(struct kiln_job *job, LLVMValueRef update) {
    struct kiln_values after = instructions_after(job, update);
    bool meets = false;
    kiln_each(inst, after)
        meets |= is_meeting(inst);
    after = meets ? kiln_instructions(job, kiln_function_of(update)) : after;
    kiln_each(inst, after)
        if (may_notice(inst, update))
            return false;
    return true;
}

void kiln_host_find_deferred_updates(struct host_kernel *kernel) {
    enum { MAX_UPDATES = 32 };
    struct kiln_job *job = kernel->job;
    struct kiln_values updates = {0};
    kiln_each_instruction(inst, kernel->fn)
        if (kind_of(inst) && (!updates.len || is_like(inst, updates.at[0])))
            kiln_push(job->arena, &updates, inst);
    if (!updates.len || updates.len > MAX_UPDATES)
        return;
    kiln_each_instruction(inst, kernel->fn)
        if (kiln_may_listen(job, inst)) /* it might wait for one of them */
            return;
    kiln_each(update, updates) {
        if (!may_be_put_off(job, update))
            continue;
        kernel->deferred.kind = kind_of(update);
        kernel->deferred.bytes = kiln_bits_of(update) / 8;
        kiln_set_metadata(job, update, KILN_DEFERRED, KILN_VALUES(kiln_int(job, 32, kind_of(update))));
        kiln_remark(job, update, "a thread puts off this atomic update, and combines those of one address");
    }
}
