/* Decide which helpers are inlined. All sizes are in instructions.
 *
 * A kernel is fastest as one function, but inlining everything can double the size at each level of calls. So a
 * helper stays a call when its copies would be large, unless it depends on the work-item or its group.
 *
 * A program that would still be large is compiled as a C compiler would a library: a helper is inlined only where
 * that adds little, or if it concerns the whole group. The small kernels of such a program are spared. */
#include "passes/lower/plan_inlining.h"

#include "analysis/builtins.h"
#include "analysis/size.h"
#include "ir/report.h"
#include "ir/shim.h"
#include "passes/lower/lower.h"

enum {
    SMALL_KERNEL = 3000, /* with all that it reaches, as are the next two */
    LARGE_KERNEL = 20000,
    LARGE_GROWTH = 10000, /* of all the kernels that are not small */
    LARGEST_KERNEL = 2000000,
};

struct policy {
    size_t small,
        small_loop;         /* a helper up to this size is always inlined: one without a loop, and one with */
    size_t growth, largest; /* any other is if its further copies, and it alone, are no larger than this */
    bool (*is_forced)(LLVMValueRef function_or_variable); /* what reaches one of these is inlined anyway */
};

struct plan {
    struct kiln_job *job;
    const struct policy *policy;
    struct kiln_map forced;
    struct kiln_map sizes; /* of each function with what is inlined into it, plus one */
    struct kiln_map open;  /* those being decided */
    struct kiln_map kept;  /* those that close a cycle or call setjmp, and so cannot be inlined yet */
};

static bool is_bound(LLVMValueRef value) {
    return kiln_belongs_to_group(value) || kiln_belongs_to_item(value);
}

static const struct policy eager = {40, 40, 5000, SIZE_MAX, is_bound};
static const struct policy sparing = {24, 0, 200, 400, kiln_belongs_to_group};

void kiln_set_inlined(LLVMValueRef fn, bool inlined) {
    kiln_remove_attribute(fn, KILN_FUNCTION_INDEX, inlined ? "noinline" : "alwaysinline");
    kiln_add_attribute(fn, KILN_FUNCTION_INDEX, inlined ? "alwaysinline" : "noinline", 0);
}

static bool is_inlined(LLVMValueRef fn) {
    return fn && !LLVMIsDeclaration(fn) && kiln_attribute(fn, KILN_FUNCTION_INDEX, "alwaysinline");
}

static bool is_cheap(const struct plan *plan, LLVMValueRef fn, size_t size) {
    const struct policy *policy = plan->policy;
    size_t calls = 0;
    kiln_each_use(use, fn)
        calls++;
    if (kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_APART))
        return false;
    return size <= (kiln_measure(fn).loops ? policy->small_loop : policy->small) ||
           (size * (calls - 1) <= policy->growth && size <= policy->largest);
}

static size_t decide(struct plan *plan, LLVMValueRef fn) {
    size_t size = (size_t)kiln_map_get(&plan->sizes, fn);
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
        size += is_inlined(callee) && !kiln_map_get(&plan->kept, callee) ? inner : 1;
        size = size < INT32_MAX ? size : INT32_MAX;
    }
    kiln_map_put(plan->job->arena, &plan->sizes, fn, (void *)size);
    kiln_map_put(plan->job->arena, &plan->open, fn, NULL);
    if (!kiln_is_kernel(fn))
        kiln_set_inlined(fn, !kiln_map_get(&plan->kept, fn) &&
                                 (kiln_map_get(&plan->forced, fn) || is_cheap(plan, fn, size)));
    return size;
}

static struct plan make_plan(struct kiln_job *job, const struct policy *policy, struct kiln_values kernels) {
    struct plan plan = {.job = job, .policy = policy, .forced = kiln_reaching(job, policy->is_forced)};
    kiln_each(kernel, kernels)
        decide(&plan, kernel);
    return plan;
}

static struct kiln_values functions_reached(struct kiln_job *job, struct kiln_values kernels) {
    struct kiln_values reached = kiln_reached_until(job, kernels, NULL), functions = {0};
    kiln_each(value, reached)
        if (LLVMIsAFunction(value) && !LLVMIsDeclaration(value))
            kiln_push(job->arena, &functions, value);
    return functions;
}

/* The size of the kernels and all that they reach, once the plan is carried out. */
static size_t planned_size(const struct plan *plan, struct kiln_values kernels) {
    struct kiln_values functions = functions_reached(plan->job, kernels);
    size_t size = 0;
    kiln_each(fn, functions)
        if (kiln_is_kernel(fn) || !is_inlined(fn))
            size += (size_t)kiln_map_get(&plan->sizes, fn);
    return size;
}

static size_t present_size(struct kiln_job *job, struct kiln_values kernels) {
    struct kiln_values functions = functions_reached(job, kernels);
    size_t size = 0;
    kiln_each(fn, functions)
        size += kiln_measure(fn).instructions;
    return size;
}

/* Carries out the plan in one kernel, before its helpers get another. */
static void inline_into(struct kiln_job *job, LLVMValueRef kernel) {
    for (bool again = true; again;) {
        again = false;
        struct kiln_values insts = kiln_instructions(job, kernel);
        kiln_each(inst, insts)
            again |= is_inlined(kiln_callee(inst)) && !kiln_shim_inline_call(inst);
    }
}

static void plan_large_program(struct kiln_job *job, struct kiln_values small, struct kiln_values others) {
    kiln_each(kernel, small)
        inline_into(job, kernel);
    kiln_run_llvm(job, "globaldce");
    struct plan plan = make_plan(job, &sparing, others);
    struct kiln_values functions = functions_reached(job, others);
    kiln_each(fn, functions) {
        kiln_set_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_LARGE, "");
        if (!kiln_is_kernel(fn) && !is_inlined(fn))
            kiln_set_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_APART, "");
    }
    kiln_each(kernel, others)
        if ((size_t)kiln_map_get(&plan.sizes, kernel) > LARGEST_KERNEL)
            kiln_error(
                job, kernel,
                "kernel '%s' has more than %d instructions once its helpers are inlined; helpers that "
                "use barriers, shared memory or collectives always are, so call those from fewer places",
                kiln_name(kernel), LARGEST_KERNEL);
}

void kiln_plan_inlining(struct kiln_job *job) {
    struct kiln_values kernels = kiln_kernels(job), small = {0}, others = {0};
    struct plan plan = make_plan(job, &eager, kernels);
    bool is_large = false;
    kiln_each(kernel, kernels) {
        size_t size = planned_size(&plan, (struct kiln_values){&kernel, 1, 1});
        kiln_push(job->arena, size <= SMALL_KERNEL ? &small : &others, kernel);
        is_large |= size > LARGE_KERNEL;
    }
    if (is_large || planned_size(&plan, others) > present_size(job, others) + LARGE_GROWTH)
        plan_large_program(job, small, others);
}
