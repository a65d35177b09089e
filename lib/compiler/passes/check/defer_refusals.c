/* Let a kernel build although a pointer may lead it to something that a device cannot run. Tables of functions
 * hold many that no kernel will call, so the launch fails only when a work-item gets there.
 * Needs: kiln-prune.  Leaves: refusals only where direct calls lead, and no call marked as indirect.
 *   call ptr @fopen(...)  ->  call @kiln_fail("io.c:12:9", "'fopen' has no device definition"); unreachable
 */
#include "analysis/call_targets.h"
#include "ir/inspect.h"
#include "passes/check/check.h"
#include "passes/check/refusals.h"
#include "passes/lower/lower.h"

/* A library may look for its settings whenever it starts, and does as well with none. */
static bool asks_environment(LLVMValueRef inst) {
    return kiln_is_call_to(inst, "getenv") && kiln_is_pointer(inst) && LLVMIsDeclaration(kiln_callee(inst));
}

static void fail_at(struct kiln_job *job, LLVMValueRef inst, const char *problem) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(inst);
    if (LLVMIsAPHINode(inst)) {
        while (LLVMIsAPHINode(inst = LLVMGetFirstInstruction(block)))
            kiln_replace_and_erase(inst, LLVMGetPoison(LLVMTypeOf(inst)));
    }
    kiln_build_instead_of_rest(job, inst);
    if (job->session->options.for_runtime) {
        kiln_build_failure(job, inst, problem);
        return;
    }
    kiln_build_intrinsic(job, "llvm.trap", NULL, 0, NULL, 0);
    LLVMBuildUnreachable(job->builder);
}

static const char *problem_of(struct kiln_job *job, LLVMValueRef inst, struct kiln_map *accepted) {
    const char *problem = kiln_openmp_refusal(job, inst).problem;
    if (!problem)
        problem = kiln_refusal_of(job, inst).problem;
    struct kiln_refusals others =
        problem ? (struct kiln_refusals){0} : kiln_refused_operands(job, inst, accepted);
    if (!others.len)
        return problem;
    *accepted = (struct kiln_map){0}; /* it holds the refused ones too */
    return others.at[0].problem;
}

/* Only a kernel with a log can fail. */
static struct kiln_map reached_without_log(struct kiln_job *job) {
    struct kiln_values kernels = kiln_kernels(job), roots = {0};
    kiln_each(kernel, kernels)
        if (job->session->options.for_runtime && !kiln_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_LOG))
            kiln_push(job->arena, &roots, kernel);
    return kiln_set_of(job, kiln_reached_until(job, roots, NULL));
}

static struct kiln_map reached_directly(struct kiln_job *job) {
    struct kiln_values work = kiln_kernels(job);
    struct kiln_map set = kiln_set_of(job, work);
    kiln_each(fn, work)
        kiln_each_instruction(inst, fn)
            if (kiln_callee(inst) && !kiln_is_marked_indirect(job, inst) &&
                kiln_set_add(job->arena, &set, kiln_callee(inst)))
                kiln_push(job->arena, &work, kiln_callee(inst));
    return set;
}

bool kiln_defer_refusals(struct kiln_job *job) {
    struct kiln_values all = kiln_all_instructions(job), marked = {0}, refused = {0}, unanswered = {0};
    kiln_each(inst, all)
        if (kiln_is_marked_indirect(job, inst))
            kiln_push(job->arena, &marked, inst);
    if (!marked.len)
        return false;
    struct kiln_map direct = reached_directly(job), without_log = reached_without_log(job);
    struct kiln_map accepted = {0}, problems = {0}; /* the first of each block */
    kiln_each(inst, all) {
        LLVMValueRef fn = kiln_function_of(inst);
        if ((kiln_map_get(&direct, fn) && !kiln_is_marked_indirect(job, inst)) ||
            kiln_map_get(&without_log, fn) || kiln_map_get(&problems, LLVMGetInstructionParent(inst)))
            continue;
        const char *problem = problem_of(job, inst, &accepted);
        if (!problem)
            continue;
        if (asks_environment(inst)) {
            kiln_push(job->arena, &unanswered, inst);
            continue;
        }
        kiln_map_put(job->arena, &problems, LLVMGetInstructionParent(inst), (void *)problem);
        kiln_push(job->arena, &refused, inst);
    }
    kiln_each(call, marked)
        kiln_mark_indirect(job, call, false);
    kiln_each(call, unanswered)
        kiln_replace_and_erase(call, LLVMConstNull(LLVMTypeOf(call)));
    kiln_each(inst, refused)
        fail_at(job, inst, kiln_map_get(&problems, LLVMGetInstructionParent(inst)));
    if (refused.len) {
        kiln_link_common_library(job);
        kiln_protect_barriers(job);
        kiln_simplify(job);
    }
    return true;
}
