/* Make a trap fail the launch as an assertion does. Left alone, it would kill the process on the host, spoil
 * the context on CUDA, and pass unnoticed on OpenCL.
 * Needs: every trap made, and helpers not yet inlined.  Leaves: traps only where a kernel has no log.
 *   call void @llvm.trap()  ->  call void @kiln_trap("sort.c:12:9")
 */

#include "passes/lower/lower.h"

static struct kiln_map reached_without_log(struct kiln_job *job) {
    struct kiln_map set = {0};
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels) {
        if (kiln_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_LOG))
            continue;
        struct kiln_values reached = kiln_reached_from(job, kernel);
        kiln_each(value, reached)
            kiln_set_add(job->arena, &set, value);
    }
    return set;
}

void kiln_build_failure(struct kiln_job *job, LLVMValueRef inst, const char *message) {
    /* The optimiser may have fitted an earlier copy to its callers. */
    LLVMValueRef earlier = LLVMGetNamedFunction(job->module, KILN_FAIL);
    if (earlier && !LLVMIsDeclaration(earlier))
        kiln_set_name(earlier, KILN_FAIL ".earlier");
    LLVMValueRef place = LLVMBuildGlobalStringPtr(job->builder, kiln_place_text(job, inst), "place");
    kiln_build_call(job, KILN_FAIL, LLVMVoidTypeInContext(job->context),
                    KILN_VALUES(place, LLVMBuildGlobalStringPtr(job->builder, message, "message")));
    LLVMBuildUnreachable(job->builder);
}

bool kiln_lower_traps(struct kiln_job *job) {
    struct kiln_values traps = kiln_calls_to(job, "llvm.trap");
    if (!traps.len || !job->session->options.for_runtime)
        return false;
    struct kiln_map without_log = reached_without_log(job);
    kiln_each(trap, traps) {
        if (kiln_map_get(&without_log, kiln_function_of(trap)))
            continue;
        kiln_build_before(job, trap);
        LLVMValueRef place = LLVMBuildGlobalStringPtr(job->builder, kiln_place_text(job, trap), "place");
        kiln_build_call(job, "kiln_trap", LLVMTypeOf(trap), KILN_VALUES(place));
        LLVMInstructionEraseFromParent(trap);
    }
    kiln_link_common_library(job);
    return kiln_protect_barriers(job); /* the library calls all its functions convergent */
}
