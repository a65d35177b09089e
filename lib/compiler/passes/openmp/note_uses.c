/* Note what each region does with its arguments. The runtime refuses one that it follows and that is not mapped,
 * and on the host device it copies nothing that is only read.
 * Needs: helpers inlined.  Leaves: the module as it was, and the uses and steps in session->regions.
 *   store float %x, ptr %y  ->  uses[y] = KILN_OMP_FOLLOWS | KILN_OMP_MAY_WRITE
 */
#include "analysis/address_uses.h"
#include "ir/address.h"
#include "passes/openmp/kmpc.h"

static unsigned uses_of(struct kiln_job *job, LLVMValueRef param) {
    if (!kiln_is_pointer(param))
        return kiln_bits_of(param) == 32 ? KILN_OMP_IS_NARROW : 0;
    unsigned uses = kiln_address_uses(job, param, NULL);
    return (uses & (USE_READS | USE_WRITES) ? KILN_OMP_FOLLOWS : 0) |
           (uses & USE_MAY_CHANGE ? KILN_OMP_MAY_WRITE : 0);
}

static bool is_named(struct kiln_job *job, LLVMValueRef pointer) {
    struct kiln_values sources = kiln_sources_of(job, pointer);
    kiln_each(source, sources) {
        bool is_argument = LLVMIsAArgument(source) && kiln_is_kernel(LLVMGetParamParent(source));
        if (!is_argument && !LLVMIsAAllocaInst(source) && !LLVMIsAConstant(source))
            return false;
    }
    return true;
}

static bool may_write_attached(struct kiln_job *job, LLVMValueRef inst) {
    if (kiln_written_address(inst))
        return !is_named(job, kiln_written_address(inst));
    LLVMValueRef callee = kiln_callee(inst);
    if (!LLVMIsACallInst(inst) || (callee && !LLVMIsDeclaration(callee)) || !kiln_has_effect(inst))
        return false;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(inst); i++)
        if (kiln_is_pointer(LLVMGetOperand(inst, i)) && !is_named(job, LLVMGetOperand(inst, i)))
            return true;
    return false;
}

static void note_uses(struct kiln_job *job, LLVMValueRef kernel, struct kiln_region_plan *region) {
    for (unsigned i = 0; i < region->plan.argument_count; i++)
        region->uses[i] |= uses_of(job, LLVMGetParam(kernel, i));
    if (job->target->runs_in_process || !(region->plan.flags & KILN_OMP_HAS_STEPS))
        kiln_find_steps(job, kernel, region);
    struct kiln_values reached = kiln_reached_from(job, kernel);
    kiln_each(fn, reached)
        for (LLVMValueRef inst = LLVMIsAFunction(fn) ? kiln_first_instruction(fn) : NULL; inst;
             inst = kiln_next_instruction(inst))
            region->plan.flags |= may_write_attached(job, inst) ? KILN_OMP_WRITES_ATTACHED : 0;
}

bool kiln_note_region_uses(struct kiln_job *job) {
    struct kiln_values kernels = job->session->regions ? kiln_kernels(job) : (struct kiln_values){0};
    size_t next = 0;
    kiln_each(kernel, kernels)
        if (kiln_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_REGION))
            note_uses(job, kernel, job->session->regions->regions.at[next++]);
    return false;
}
