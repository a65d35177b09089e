/* Let a barrier order only shared memory, if no access to global memory that can change comes before it.
 * Needs: invariant loads marked.
 *   barrier(true)   ->   barrier(false)
 */
#include "ir/address.h"
#include "ir/inspect.h"
#include "targets/vulkan/vulkan.h"

static bool uses_global_memory(struct kiln_job *job, LLVMValueRef inst) {
    LLVMValueRef address = kiln_address_of(inst), callee = kiln_callee(inst);
    if (address)
        return kiln_is_in_space(job, address, SPACE_GLOBAL) && !kiln_metadata(job, inst, "invariant.load");
    return LLVMIsAFenceInst(inst) || (callee && !LLVMIsDeclaration(callee) && !kiln_is_pure_call(inst));
}

static void narrow_barriers(struct kiln_job *job, LLVMValueRef kernel) {
    struct kiln_blocks work = {0};
    struct kiln_map follows_access = {0};
    kiln_each_instruction(inst, kernel)
        if (uses_global_memory(job, inst))
            kiln_push(job->arena, &work, LLVMGetInstructionParent(inst));
    kiln_each(block, work) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
            if (kiln_set_add(job->arena, &follows_access, LLVMGetSuccessor(branch, i)))
                kiln_push(job->arena, &work, LLVMGetSuccessor(branch, i));
    }
    kiln_each_block(block, kernel) {
        for (LLVMValueRef inst = kiln_map_get(&follows_access, block) ? NULL : LLVMGetFirstInstruction(block);
             inst && !uses_global_memory(job, inst); inst = LLVMGetNextInstruction(inst))
            if (kiln_is_call_to(inst, KILN_VULKAN_BARRIER))
                LLVMSetOperand(inst, 0, kiln_int(job, 32, false));
    }
}

bool kiln_vulkan_opt_barriers(struct kiln_job *job) {
    struct kiln_values kernels = kiln_kernels(job);
    bool has_barrier = LLVMGetNamedFunction(job->module, KILN_VULKAN_BARRIER);
    for (size_t i = 0; has_barrier && i < kernels.len; i++)
        narrow_barriers(job, kernels.at[i]);
    return has_barrier;
}
