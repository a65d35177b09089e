/* Inline helpers, so that each kernel can be analysed as one function, and tidy the result.
 * Needs: the checks passed.  Leaves: portable form (passes.h).
 *   define void @k() { call void @helper() }  ->  define void @k() { <helper's body> }
 */
#include "analysis/builtins.h"
#include "passes/lower/lower.h"
#include "passes/lower/plan_inlining.h"

/* A byval pointer may point into any space, so a helper that stays makes its own copy. */
static void copy_byval_params(struct kiln_job *job, LLVMValueRef fn) {
    for (unsigned i = 0; i < LLVMCountParams(fn); i++) {
        if (!kiln_byval_type(fn, i))
            continue;
        kiln_copy_byval_param(job, fn, i);
        struct kiln_values holders = kiln_users(job, fn);
        kiln_push(job->arena, &holders, fn);
        kiln_each(holder, holders) {
            kiln_remove_attribute(holder, i + 1, "byval");
            kiln_remove_attribute(holder, i + 1, "align");
            kiln_remove_attribute(holder, i + 1, "readnone");
            kiln_remove_attribute(holder, i + 1, "writeonly");
        }
    }
}

/* See protect_barriers.c. Memory that nobody writes is the same on both sides of a barrier. */
static void drop_noalias_across_barriers(struct kiln_job *job, struct kiln_values kernels) {
    struct kiln_map meeting = kiln_reaching(job, kiln_is_meeting_point);
    kiln_each(kernel, kernels) {
        /* Targets add parameters and accesses of their own. */
        kiln_remove_attribute(kernel, KILN_FUNCTION_INDEX, "memory");
        for (unsigned i = 0; kiln_map_get(&meeting, kernel) && i < LLVMCountParams(kernel); i++)
            if (!kiln_attribute(kernel, i + 1, "readonly"))
                kiln_remove_attribute(kernel, i + 1, "noalias");
    }
}

bool kiln_inline(struct kiln_job *job) {
    struct kiln_values kernels = kiln_kernels(job);
    kiln_plan_inlining(job);
    if (job->failed)
        return true;
    kiln_each_function(fn, job->module)
        if (kiln_attribute(fn, KILN_FUNCTION_INDEX, "noinline"))
            copy_byval_params(job, fn);

    bool plain = kiln_keeps_locals(job);
    kiln_run_llvm(job, plain ? "always-inline,globaldce"
                             : "always-inline,globaldce,function(sroa),cgscc(function-attrs)");
    drop_noalias_across_barriers(job, kernels);
    if (!plain)
        kiln_run_llvm(job, "function(early-cse,instcombine<no-verify-fixpoint>,sroa,simplifycfg)");
    /* The optimiser brings back intrinsics and library calls: pow(x, 3) becomes llvm.powi, for example. */
    kiln_lower_math(job);
    kiln_drop_hints(job);
    kiln_run_llvm(job, "globaldce");
    return true;
}

bool kiln_inline_for_groups(struct kiln_job *job) {
    struct kiln_map in_group = kiln_reaching(job, kiln_belongs_to_group);
    bool any = false;
    kiln_each_function(fn, job->module)
        if (kiln_map_get(&in_group, fn) && !LLVMIsDeclaration(fn) && !kiln_is_kernel(fn)) {
            kiln_set_inlined(fn, true);
            any = true;
        }
    if (any) {
        kiln_protect_barriers(job);
        kiln_run_llvm(job, "always-inline,globaldce");
    }
    return any;
}
