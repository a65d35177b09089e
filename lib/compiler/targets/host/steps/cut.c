/* Cut a kernel into steps in the way that suits it, and bring those to the form that the plan needs. */
#include "analysis/builtins.h"
#include "ir/inspect.h"
#include "passes/barriers/barriers.h"
#include "targets/host/kernel/queries.h"
#include "targets/host/steps/steps.h"

static bool has_atomics(LLVMValueRef fn) {
    kiln_each_instruction(inst, fn)
        if (kiln_has_effect(inst) && !kiln_is_plain_access(inst) && !LLVMIsAMemIntrinsic(inst) &&
            !kiln_is_barrier(inst))
            return true;
    return false;
}

void kiln_host_cut_into_steps(struct host_kernel *kernel) {
    kernel->has_atomics = has_atomics(kernel->fn);
    kernel->joins_groups = !kernel->whole && !kernel->in_lockstep && !kernel->barriers.len &&
                           !kernel->shared.size && !kiln_host_sees_group_x(kernel->fn);
    if (kernel->whole)
        kiln_host_make_resumable(kernel);
    else
        kiln_host_extract_steps(kernel);
}

static void drop_needless_saves(struct kiln_job *job) {
    struct kiln_values insts = kiln_all_instructions(job);
    kiln_each(inst, insts) {
        LLVMValueRef load = LLVMIsAStoreInst(inst) ? LLVMIsALoadInst(LLVMGetOperand(inst, 0)) : NULL;
        if (load && kiln_address_of(load) == kiln_address_of(inst) && kiln_metadata(job, load, KILN_RESTORED))
            LLVMInstructionEraseFromParent(inst);
    }
}

static void set_aside_own_vectors(const struct host_kernels *kernels, bool aside) {
    kiln_each(kernel, *kernels)
        kiln_each(step, kernel->steps)
            if (step.has_own_vectors && aside)
                kiln_add_attribute(step.scalar, KILN_FUNCTION_INDEX, "optnone", 0);
            else if (step.has_own_vectors)
                kiln_remove_attribute(step.scalar, KILN_FUNCTION_INDEX, "optnone");
}

void kiln_host_simplify_steps(struct kiln_job *job, const struct host_kernels *kernels) {
    kiln_each(kernel, *kernels) { /* each is only read from now on */
        kiln_remove_attribute(kernel->fn, KILN_FUNCTION_INDEX, "alwaysinline");
        kiln_add_attribute(kernel->fn, KILN_FUNCTION_INDEX, "optnone", 0);
        kiln_add_attribute(kernel->fn, KILN_FUNCTION_INDEX, "noinline", 0);
    }
    set_aside_own_vectors(kernels, true);
    kiln_run_llvm(job, "function(mem2reg,scalarizer,early-cse)");
    drop_needless_saves(job);
    kiln_run_llvm(job, "function(simplifycfg,loop-mssa(licm),adce)");
    set_aside_own_vectors(kernels, false);
    kiln_normalise_flow(job);
}
