/* Inline helpers, so that each kernel can be analysed as one function, and tidy the result.
 * Needs: the checks passed.  Leaves: portable form (passes.h).
 *   define void @k() { call void @helper() }  ->  define void @k() { <helper's body> }
 *
 * Inlining everything can double the size at each level of calls, so a helper stays a call when its copies
 * would be large, unless it concerns the whole group. One that depends on the work-item is slower as a call, so
 * it stays one only in a large kernel.
 */
#include "analysis/builtins.h"
#include "passes/lower/lower.h"

enum {
    ALWAYS_SMALL = 40,
    LARGEST_GROWTH = 5000,
    LARGE_KERNEL = 20000,
    LARGEST_KERNEL = 2000000
}; /* in instructions */

struct plan {
    struct kiln_job *job;
    struct kiln_map forced; /* functions that are inlined however large their copies are */
    struct kiln_map sizes;  /* of each function with what is inlined into it, plus one */
    struct kiln_map open;   /* those being decided */
    struct kiln_map kept;   /* those that close a cycle or call setjmp, and so cannot be inlined yet */
};

static void set_inlined(LLVMValueRef fn, bool inlined) {
    kiln_remove_attribute(fn, KILN_FUNCTION_INDEX, inlined ? "noinline" : "alwaysinline");
    kiln_add_attribute(fn, KILN_FUNCTION_INDEX, inlined ? "alwaysinline" : "noinline", 0);
}

static bool is_bound(LLVMValueRef value) {
    return kiln_belongs_to_group(value) || kiln_belongs_to_item(value);
}

static size_t decide(struct plan *plan, LLVMValueRef fn) {
    size_t size = (size_t)kiln_map_get(&plan->sizes, fn), calls = 0;
    if (size)
        return size;
    size = 1;
    kiln_map_put(plan->job->arena, &plan->sizes, fn, (void *)size);
    kiln_map_put(plan->job->arena, &plan->open, fn, fn);
    kiln_each_instruction(inst, fn) {
        LLVMValueRef callee = kiln_callee(inst);
        if (callee && kiln_map_get(&plan->open, callee))
            kiln_set_add(plan->job->arena, &plan->kept, callee);
        if (callee && kiln_is_setjmp(callee))
            kiln_set_add(plan->job->arena, &plan->kept, fn);
        size_t inner = callee && !LLVMIsDeclaration(callee) ? decide(plan, callee) : 0;
        size += inner && !kiln_map_get(&plan->kept, callee) &&
                        kiln_attribute(callee, KILN_FUNCTION_INDEX, "alwaysinline")
                    ? inner
                    : 1;
        size = size < INT32_MAX ? size : INT32_MAX;
    }
    kiln_map_put(plan->job->arena, &plan->sizes, fn, (void *)size);
    kiln_map_put(plan->job->arena, &plan->open, fn, NULL);
    if (kiln_is_kernel(fn))
        return size;

    kiln_each_use(use, fn)
        calls++;
    bool cheap = (size <= ALWAYS_SMALL || size * (calls - 1) <= LARGEST_GROWTH) &&
                 !kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_APART);
    set_inlined(fn, (cheap || kiln_map_get(&plan->forced, fn)) && !kiln_map_get(&plan->kept, fn));
    return size;
}

/* What concerns the group, and what depends on the work-item in the kernels that stay small with all of it. */
static struct kiln_map find_forced(struct kiln_job *job, struct kiln_values kernels) {
    struct plan trial = {.job = job, .forced = kiln_reaching(job, is_bound)};
    struct kiln_values small = {0};
    kiln_each(kernel, kernels)
        if (decide(&trial, kernel) <= LARGE_KERNEL)
            kiln_push(job->arena, &small, kernel);
    struct kiln_map forced = kiln_reaching(job, kiln_belongs_to_group);
    struct kiln_values reached = kiln_reached_until(job, small, NULL);
    kiln_each(value, reached)
        if (kiln_map_get(&trial.forced, value))
            kiln_set_add(job->arena, &forced, value);
    return forced;
}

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
    struct plan plan = {.job = job, .forced = find_forced(job, kernels)};
    kiln_each(kernel, kernels)
        if (decide(&plan, kernel) > LARGEST_KERNEL)
            kiln_error(
                job, kernel,
                "kernel '%s' has more than %d instructions once its helpers are inlined; helpers that "
                "use barriers, shared memory or collectives always are, so call those from fewer places",
                kiln_name(kernel), LARGEST_KERNEL);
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
            set_inlined(fn, true);
            any = true;
        }
    if (any) {
        kiln_protect_barriers(job);
        kiln_run_llvm(job, "always-inline,globaldce");
    }
    return any;
}
