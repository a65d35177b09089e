/* Keep Mesa 26.1 from inlining the helpers that must stay calls, which makes a library grow manyfold. Whatever the
 * callee's size and marks, it inlines a call that ends a block, and a function that has a fence or an ordered atomic.
 * So an empty function is called last, and each such atomic moves to a function of its own. Every driver inlines those.
 * Needs: no more optimisation, and later kiln_spirv_order_functions.
 *   call @large()  br ...   ->   call @large()  call @nothing()  br ...
 */
#include <string.h>

#include "targets/spirv/spirv.h"

static bool is_apart(LLVMValueRef fn) {
    return fn && kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_APART);
}

/* The builder is left in its body. */
static LLVMValueRef add_function(struct kiln_job *job, const char *name, LLVMTypeRef type) {
    LLVMValueRef fn = LLVMAddFunction(job->module, name, type);
    LLVMSetLinkage(fn, LLVMInternalLinkage);
    kiln_build_at_end(job, LLVMAppendBasicBlockInContext(job->context, fn, ""));
    return fn;
}

static bool orders_memory(LLVMValueRef inst) {
    enum { SEMANTICS = 2 }; /* the operand */
    const char *name = kiln_callee_name(inst);
    return *name && LLVMIsDeclaration(kiln_callee(inst)) &&
           (strstr(name, "__spirv_MemoryBarrier") ||
            (strstr(name, "__spirv_Atomic") && !LLVMIsNull(LLVMGetOperand(inst, SEMANTICS))));
}

/* The scope and the semantics must stay constants. */
static void outline(struct kiln_job *job, LLVMValueRef call) {
    struct kiln_values args = kiln_arguments(job, call), passed = {0};
    struct kiln_types types = {0};
    kiln_each(arg, args)
        if (!LLVMIsAConstantInt(arg)) {
            kiln_push(job->arena, &passed, arg);
            kiln_push(job->arena, &types, LLVMTypeOf(arg));
        }
    LLVMTypeRef type = LLVMFunctionType(LLVMTypeOf(call), types.at, types.len, false);
    LLVMValueRef fn = add_function(job, "kiln.ordered", type);
    for (size_t i = 0, param = 0; i < args.len; i++)
        if (!LLVMIsAConstantInt(args.at[i]))
            args.at[i] = LLVMGetParam(fn, param++);
    LLVMValueRef result = LLVMBuildCall2(job->builder, LLVMGetCalledFunctionType(call), kiln_callee(call),
                                         args.at, args.len, "");
    LLVMBuildRet(job->builder, kiln_is_void(LLVMTypeOf(call)) ? NULL : result);
    kiln_build_before(job, call);
    kiln_replace_and_erase(call, LLVMBuildCall2(job->builder, type, fn, passed.at, passed.len, ""));
}

bool kiln_spirv_avoid_inlined_calls(struct kiln_job *job) {
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(job->context), NULL, 0, false);
    LLVMValueRef empty = NULL;
    bool changed = false;
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all) {
        if (orders_memory(inst) && is_apart(kiln_function_of(inst))) {
            outline(job, inst);
            changed = true;
        } else if (is_apart(kiln_callee(inst))) {
            if (!empty) {
                empty = add_function(job, "kiln.nothing", type);
                LLVMBuildRetVoid(job->builder);
            }
            kiln_build_before(job, LLVMGetNextInstruction(inst));
            LLVMBuildCall2(job->builder, type, empty, NULL, 0, "");
            changed = true;
        }
    }
    return changed;
}
