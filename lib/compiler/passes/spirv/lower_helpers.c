/* Leave only helpers that the other passes need not look into from outside: their parameters and results
 * are types of SPIR-V, and they do not trap.
 *   define {ptr, i64} @f(i128 %x)   ->   inlined
 */
#include "analysis/builtins.h"
#include "ir/shim.h"
#include "passes/spirv/spirv.h"

static bool is_parameter_type(struct kiln_job *job, LLVMTypeRef type) {
    return kiln_spirv_is_value(job, type) || kiln_int_bits(type) == 1 ||
           LLVMGetTypeKind(type) == LLVMPointerTypeKind;
}

static bool is_result_type(struct kiln_job *job, LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return is_parameter_type(job, type) || kiln_is_void(type);
    for (unsigned i = 0; i < kiln_member_count(type); i++)
        if (!kiln_spirv_is_value(job, kiln_member_type(type, i)))
            return false;
    return kiln_member_count(type) > 0;
}

static bool can_stay(struct kiln_job *job, LLVMValueRef fn) {
    enum { MOST_PARAMETERS = 255 }; /* one of SPIR-V's universal limits */
    for (unsigned i = 0; i < LLVMCountParams(fn); i++)
        if (!is_parameter_type(job, LLVMTypeOf(LLVMGetParam(fn, i))))
            return false;
    kiln_each_instruction(inst, fn)
        if (kiln_is_failure(inst))
            return false;
    LLVMTypeRef type = LLVMGlobalGetValueType(fn);
    return is_result_type(job, LLVMGetReturnType(type)) && !LLVMIsFunctionVarArg(type) &&
           LLVMCountParams(fn) <= MOST_PARAMETERS;
}

static bool is_helper(LLVMValueRef fn) {
    return !LLVMIsDeclaration(fn) && !kiln_is_kernel(fn);
}

/* True if the helper is gone. */
static bool inline_everywhere(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values users = kiln_users(job, fn);
    kiln_each(user, users)
        if (kiln_callee(user) == fn && kiln_function_of(user) != fn)
            kiln_shim_inline_call(user);
    if (LLVMGetFirstUse(fn))
        return false;
    LLVMDeleteFunction(fn);
    return true;
}

bool kiln_spirv_lower_helpers(struct kiln_job *job) {
    bool changed = false;
    /* Inlining hands a trap on to the caller. */
    for (bool again = true; again; changed |= again) {
        again = false;
        struct kiln_values functions = kiln_functions(job);
        kiln_each(fn, functions)
            again |= is_helper(fn) && !can_stay(job, fn) && inline_everywhere(job, fn);
    }
    return changed;
}
