/* Choose how each kernel's group operations combine their values. The fast way needs the whole group. A kernel
 * whose items may drop out before a barrier gets a slower one, which leaves them out.
 * Needs: helpers inlined.  Leaves: no calls of kiln_group_is_whole or kiln_fold_if_apart.
 *   %whole = call i1 @kiln_group_is_whole()  ->  true
 */
#include "passes/barriers/barriers.h"
#include "passes/barriers/meetings.h"
#include "passes/lower/lower.h"

static void link_slow_way(struct kiln_job *job, struct kiln_values kernels) {
    kiln_set_name(LLVMGetNamedFunction(job->module, "kiln_fold_if_apart"), "kiln_fold_apart");
    kiln_each(kernel, kernels) {
        kiln_build_at_start(job, kernel);
        kiln_build_call(job, "kiln_start_apart", LLVMVoidTypeInContext(job->context), NULL, 0);
    }
    kiln_link_common_library(job);
    kiln_protect_barriers(job);
    kiln_inline(job);
    kiln_each(kernel, kernels)
        if (kiln_shared_bytes(job, kernel) > KILN_MAX_STATIC_SHARED)
            kiln_error(
                job, kernel,
                "kernel '%s' has more than %d bytes of shared memory, with the 9 KB that group operations "
                "take when work-items may have returned",
                kiln_name(kernel), KILN_MAX_STATIC_SHARED);
}

bool kiln_bind_collectives(struct kiln_job *job) {
    struct kiln_values questions = kiln_calls_to(job, KILN_GROUP_IS_WHOLE);
    if (!questions.len)
        return false;
    struct kiln_values with_dropouts = kiln_kernels_with_dropouts(job, false), slow = {0};
    struct kiln_map is_apart = kiln_set_of(job, with_dropouts), seen = {0};
    kiln_each(question, questions) {
        LLVMValueRef kernel = kiln_function_of(question);
        bool is_whole = !kiln_map_get(&is_apart, kernel);
        if (!is_whole && kiln_set_add(job->arena, &seen, kernel))
            kiln_push(job->arena, &slow, kernel);
        kiln_replace_and_erase(question, kiln_int(job, 1, is_whole));
    }
    kiln_run_llvm(job, "function(simplifycfg),globaldce");
    if (slow.len)
        link_slow_way(job, slow);
    return true;
}
