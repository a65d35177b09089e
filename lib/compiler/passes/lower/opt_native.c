/* Give the native_ functions of <kiln/builtins.h> NVIDIA's approximate instructions.
 * Needs: the checks passed, and helpers not yet inlined.  Leaves: calls that the PTX target links.
 *   define internal float @<mangled kiln_native_sin_>(float %x) { sinf }  ->  { call float
 * @__nv_fast_sinf(%x) }
 *
 * Their names are the mark, since fast-math flags would let -ffast-math change every sinf that much.
 */
#include <string.h>

#include "passes/lower/lower.h"

static const struct {
    const char *lane_function, *replacement;
} approximations[] = {
    {"kiln_native_cos_", "__nv_fast_cosf"},
    {"kiln_native_divide_", "__nv_fast_fdividef"},
    {"kiln_native_exp_", "__nv_fast_expf"},
    {"kiln_native_exp10_", "__nv_fast_exp10f"},
    {"kiln_native_log_", "__nv_fast_logf"},
    {"kiln_native_log10_", "__nv_fast_log10f"},
    {"kiln_native_log2_", "__nv_fast_log2f"},
    {"kiln_native_powr_", "__nv_fast_powf"},
    {"kiln_native_sin_", "__nv_fast_sinf"},
    {"kiln_native_tan_", "__nv_fast_tanf"},
    {"kiln_native_rsqrt_", "__nv_rsqrtf"},
    {"kiln_native_sqrt_", "llvm.nvvm.sqrt.approx.f"},
    {"kiln_native_recip_", "llvm.nvvm.rcp.approx.ftz.f"},
    {"kiln_rsqrt_", "__nv_rsqrtf"}, /* within its 2 ulp */
};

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
        job->target->kind == TARGET_PTX ? kiln_functions(job) : (struct kiln_values){0};
    kiln_each(fn, functions) {
        if (!kiln_starts_with(kiln_name(fn), "_ZL") || LLVMIsDeclaration(fn) ||
            LLVMGetReturnType(LLVMGlobalGetValueType(fn)) != LLVMFloatTypeInContext(job->context))
            continue;
        for (size_t i = 0; i < KILN_COUNT(approximations); i++) {
            const char *name = approximations[i].lane_function;
            if (kiln_starts_with(kiln_name(fn), kiln_format(job->arena, "_ZL%zu%s", strlen(name), name))) {
                replace_body(job, fn, approximations[i].replacement);
                changed = true;
            }
        }
    }
    return changed;
}
