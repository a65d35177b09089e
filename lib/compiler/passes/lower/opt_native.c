/* Give the native_ functions of <kiln/builtins.h> the target's approximate instructions.
 * Needs: the checks passed, and helpers not yet inlined.  Leaves: calls that the target links.
 *   define internal float @<mangled kiln_native_sin_>(float %x) { sinf }  ->  { call float
 * @__nv_fast_sinf(%x) }
 *
 * Their names are the mark, since fast-math flags would let -ffast-math change every sinf that much.
 */
#include <string.h>

#include "passes/lower/lower.h"

static void replace_body(struct kiln_job *job, LLVMValueRef fn, const char *replacement) {
    LLVMValueRef *params = kiln_new(job->arena, LLVMValueRef, LLVMCountParams(fn));
    LLVMGetParams(fn, params);
    kiln_shim_delete_body(fn);
    LLVMSetLinkage(fn, LLVMInternalLinkage);
    kiln_build_at_end(job, LLVMAppendBasicBlockInContext(job->context, fn, ""));
    LLVMBuildRet(job->builder, kiln_build_call(job, replacement, LLVMFloatTypeInContext(job->context), params,
                                               LLVMCountParams(fn)));
}

bool kiln_opt_native(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values functions =
        job->target->approximations ? kiln_functions(job) : (struct kiln_values){0};
    kiln_each(fn, functions) {
        if (!kiln_starts_with(kiln_name(fn), "_ZL") || LLVMIsDeclaration(fn) ||
            LLVMGetReturnType(LLVMGlobalGetValueType(fn)) != LLVMFloatTypeInContext(job->context))
            continue;
        for (const struct kiln_approximation *row = job->target->approximations; row->lane_function; row++) {
            const char *name = row->lane_function;
            if (kiln_starts_with(kiln_name(fn), kiln_format(job->arena, "_ZL%zu%s", strlen(name), name))) {
                replace_body(job, fn, row->replacement);
                changed = true;
            }
        }
    }
    return changed;
}
