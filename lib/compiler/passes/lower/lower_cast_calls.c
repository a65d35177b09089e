/* Give each call its callee's type, where the call has no prototype or goes through a cast that works on the CPU.
 * Needs: nothing.  Leaves: only calls that would not work there either, for the checks to refuse.
 *   call void (i32, ptr, ...) @f(1, %p), of i32 @f(i64)  ->  call i32 @f(i64 1)
 */
#include "analysis/call_targets.h"
#include "passes/lower/lower.h"
#include "passes/lower/pointers.h"

static LLVMValueRef build_as(struct kiln_job *job, LLVMValueRef value, LLVMTypeRef type) {
    if (LLVMTypeOf(value) == type)
        return value;
    if (kiln_is_pointer(value))
        value = kiln_build_address_bits(job, value);
    return kiln_is_integer(type) ? kiln_build_resize(job, value, kiln_int_bits(type))
                                 : LLVMBuildIntToPtr(job->builder, value, type, "");
}

void kiln_copy_passing(LLVMValueRef from, unsigned from_param, LLVMValueRef to, unsigned to_param) {
    static const char *const names[] = {"byval", "sret", "align", "signext", "zeroext"};
    for (size_t i = 0; i < KILN_COUNT(names); i++) {
        LLVMAttributeRef attribute = kiln_attribute(from, from_param + 1, names[i]);
        if (attribute && LLVMIsAFunction(to))
            LLVMAddAttributeAtIndex(to, to_param + 1, attribute);
        else if (attribute)
            LLVMAddCallSiteAttribute(to, to_param + 1, attribute);
    }
}

static bool lower_call(struct kiln_job *job, LLVMValueRef call, LLVMValueRef fn) {
    LLVMTypeRef type = LLVMGlobalGetValueType(fn);
    unsigned params = LLVMCountParams(fn), *sources = kiln_new(job->arena, unsigned, params + 1);
    if (!kiln_fit_of(job, call, fn, sources))
        return false;
    kiln_build_before(job, call);
    unsigned count = LLVMIsFunctionVarArg(type) ? LLVMGetNumArgOperands(call) : params;
    struct kiln_values args = {0};
    for (unsigned i = 0; i < count; i++)
        kiln_push(job->arena, &args,
                  i < params
                      ? build_as(job, LLVMGetOperand(call, sources[i]), LLVMTypeOf(LLVMGetParam(fn, i)))
                      : LLVMGetOperand(call, i));
    LLVMValueRef direct = LLVMBuildCall2(job->builder, type, fn, args.at, args.len, "");
    LLVMSetInstructionCallConv(direct, LLVMGetFunctionCallConv(fn));
    for (unsigned i = 0; i < count; i++)
        kiln_copy_passing(i < params ? fn : call, i, direct, i);
    kiln_mark_indirect(job, direct, kiln_is_marked_indirect(job, call));
    kiln_replace_and_erase(call, LLVMGetFirstUse(call) ? build_as(job, direct, LLVMTypeOf(call)) : NULL);
    return true;
}

/* A declaration without a prototype says nothing of the parameters. */
static bool has_known_type(LLVMValueRef fn) {
    return !LLVMIsDeclaration(fn) || LLVMCountParams(fn) || !LLVMIsFunctionVarArg(LLVMGlobalGetValueType(fn));
}

bool kiln_lower_cast_calls(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(call, all) {
        LLVMValueRef fn = LLVMIsACallInst(call) ? kiln_callee(call) : NULL;
        if (fn && LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(fn) && has_known_type(fn))
            changed |= lower_call(job, call, fn);
    }
    return changed;
}
