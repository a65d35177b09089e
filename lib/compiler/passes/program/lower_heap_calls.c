/* The part of kiln-lower-printf that tells free and realloc where they are called, for the message of a launch that
 * they fail, and whether the block may be glibc's. That is so once code for the host alone has a hand in blocks.
 *   call @free(%p)       ->  call @kiln_free_at(%p, "tree.c:12:5", false)
 *   call @"\01free"(%p)  ->  call @kiln_free_at(%p, "tree.c:20:9", true), if other code uses the heap
 */
#include <string.h>

#include "analysis/libc.h"
#include "passes/program/program.h"

static const struct taker {
    const char *name;
    unsigned params;
} takers[] = {{"free", 1}, {"realloc", 2}, {"reallocarray", 3}};

/* Without a prototype, a call may have any type. */
static bool is_well_typed(struct kiln_job *job, const struct taker *taker, LLVMValueRef call) {
    bool fits = LLVMGetNumArgOperands(call) == taker->params && kiln_is_pointer(LLVMGetOperand(call, 0));
    for (unsigned i = 1; fits && i < taker->params; i++)
        fits = LLVMTypeOf(LLVMGetOperand(call, i)) == kiln_int_type(job, 64);
    return fits && (taker->params == 1 ? kiln_is_void(LLVMTypeOf(call)) : kiln_is_pointer(call));
}

static void lower_call(struct kiln_job *job, const struct taker *taker, LLVMValueRef call, bool mixed) {
    struct kiln_values args = kiln_arguments(job, call);
    kiln_build_before(job, call);
    kiln_push(job->arena, &args, LLVMBuildGlobalStringPtr(job->builder, kiln_place_text(job, call), "place"));
    kiln_push(job->arena, &args, kiln_int(job, 32, mixed));
    const char *name = kiln_format(job->arena, "kiln_%s_at", taker->name);
    LLVMValueRef result = kiln_build_call(job, name, LLVMTypeOf(call), args.at, args.len);
    kiln_replace_and_erase(call, kiln_is_pointer(call) ? result : NULL);
}

static bool lower_calls(struct kiln_job *job, const char *prefix, bool mixed) {
    bool changed = false;
    for (const struct taker *taker = takers; taker < takers + KILN_COUNT(takers); taker++) {
        struct kiln_values calls = kiln_calls_to(job, kiln_format(job->arena, "%s%s", prefix, taker->name));
        kiln_each(call, calls) {
            if (!LLVMIsDeclaration(kiln_callee(call)) || !is_well_typed(job, taker, call))
                continue;
            lower_call(job, taker, call, mixed);
            changed = true;
        }
    }
    return changed;
}

bool kiln_may_allocate(LLVMValueRef inst) {
    if (!LLVMIsACallInst(inst) || LLVMIsAIntrinsicInst(inst))
        return false;
    LLVMValueRef callee = kiln_callee(inst);
    const char *name = kiln_callee_name(inst);
    if (callee && kiln_libc_traits(callee))
        return kiln_libc_traits(callee) & KILN_LIBC_HEAP && strcmp(name, "free") != 0;
    if (callee &&
        (!LLVMIsDeclaration(callee) || kiln_starts_with(name, "kiln_") || !strcmp(name, "__assert_fail")))
        return false;
    bool has_pointer = !callee || kiln_is_pointer(inst) || kiln_is_aggregate(LLVMTypeOf(inst));
    for (unsigned i = 0; i < LLVMGetNumArgOperands(inst); i++)
        has_pointer |= kiln_is_pointer(LLVMGetOperand(inst, i));
    return has_pointer;
}

bool kiln_lower_heap_calls(struct kiln_job *job, bool host_allocates) {
    bool uses_heap = false;
    kiln_each_function(fn, job->module)
        uses_heap |= LLVMGetFirstUse(fn) && kiln_libc_traits(fn) & KILN_LIBC_HEAP;
    if (!uses_heap)
        return false;
    bool changed = lower_calls(job, "", host_allocates);
    return lower_calls(job, KILN_HOSTS_OWN, true) || changed;
}
