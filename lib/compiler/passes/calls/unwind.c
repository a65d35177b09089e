/* Leave functions early by returning from each in turn, which every target can do.
 *   call @helper()  ->  call @helper();  if (flag) goto landing;
 */
#include "ir/inspect.h"
#include "ir/shim_legalise.h"
#include "passes/calls/calls.h"

LLVMBasicBlockRef kiln_add_early_return(struct kiln_job *job, LLVMValueRef helper) {
    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(helper));
    LLVMBasicBlockRef block = LLVMAppendBasicBlockInContext(job->context, helper, "unwind");
    kiln_build_at_end(job, block);
    LLVMBuildRet(job->builder, kiln_is_void(type) ? NULL : LLVMConstNull(type));
    return block;
}

/* What the optimiser has concluded about how the helper returns. */
static void forget_promises(LLVMValueRef helper) {
    static const char *const of_result[] = {"noundef", "nonnull", "dereferenceable", "range", "nofpclass"};
    kiln_remove_attribute(helper, KILN_FUNCTION_INDEX, "noreturn");
    kiln_remove_attribute(helper, KILN_FUNCTION_INDEX, "memory");
    for (size_t i = 0; i < KILN_COUNT(of_result); i++)
        kiln_remove_attribute(helper, LLVMAttributeReturnIndex, of_result[i]);
    for (unsigned i = 0; i < LLVMCountParams(helper); i++)
        kiln_remove_attribute(helper, i + 1, "returned");
}

/* Such a call needs no test, so it can still become a jump. */
static bool only_returns_after(LLVMValueRef call) {
    enum { FURTHEST = 32 };
    LLVMValueRef inst = LLVMGetNextInstruction(call);
    for (int steps = 0; steps < FURTHEST && !LLVMIsAReturnInst(inst); steps++) {
        if (LLVMIsABranchInst(inst) && !kiln_is_conditional_branch(inst))
            inst = LLVMGetFirstInstruction(LLVMGetSuccessor(inst, 0));
        else if (LLVMIsAPHINode(inst) || kiln_is_lifetime_marker(inst) || kiln_is_harmless(inst))
            inst = LLVMGetNextInstruction(inst);
        else
            return false;
    }
    return LLVMIsAReturnInst(inst);
}

struct landing {
    LLVMBasicBlockRef block;
    bool only_returns;
};

static const struct landing *landing_of(struct kiln_job *job, const struct kiln_unwinding *unwinding,
                                        struct kiln_map *known, LLVMValueRef fn) {
    struct landing *landing = kiln_map_get(known, fn);
    if (landing)
        return landing;
    landing = kiln_new(job->arena, struct landing, 1);
    kiln_map_put(job->arena, known, fn, landing);
    landing->block = unwinding->landing(job, fn, unwinding->data);
    landing->only_returns = !landing->block;
    if (landing->only_returns)
        landing->block = kiln_add_early_return(job, fn);
    forget_promises(fn);
    return landing;
}

void kiln_unwind(struct kiln_job *job, const struct kiln_unwinding *unwinding) {
    struct kiln_map landings = {0}, seen = {0};
    struct kiln_values calls = {0};
    kiln_each(start, unwinding->starts)
        kiln_push(job->arena, &calls, start);
    kiln_each(call, calls)
        if (kiln_set_add(job->arena, &seen, kiln_function_of(call)))
            kiln_each_use(use, kiln_function_of(call))
                kiln_push(job->arena, &calls, LLVMGetUser(use));

    kiln_each_at(i, call, calls) {
        const struct landing *landing = landing_of(job, unwinding, &landings, kiln_function_of(call));
        if (i < unwinding->starts.len) {
            kiln_build_instead_of_rest(job, call);
            LLVMBuildBr(job->builder, landing->block);
            continue;
        }
        kiln_shim_clear_call_attributes(call);
        if (landing->only_returns && only_returns_after(call))
            continue;
        LLVMValueRef next = LLVMGetNextInstruction(call);
        kiln_build_before(job, next);
        LLVMValueRef flag =
            LLVMBuildLoad2(job->builder, LLVMGlobalGetValueType(unwinding->flag), unwinding->flag, "");
        kiln_leave_if(job, next, LLVMBuildIsNotNull(job->builder, flag, ""), landing->block);
    }
}
