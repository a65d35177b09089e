/* Read what the kernel cannot change through the non-coherent cache.
 * Needs: the optimiser done.  Leaves: such loads invariant.
 *   define void @k(ptr noalias readonly %in) { load %in }  ->  ld.global.nc
 *
 * LLVM 19's back end does this itself, but loses track after six offsets, as in any unrolled loop. It would
 * also do it to an atomic load, which then never sees another thread's write.
 */
#include "ir/inspect.h"
#include "passes/legalise/legalise.h"

static bool passes_pointer_on(LLVMValueRef value) {
    return LLVMIsAGetElementPtrInst(value) || LLVMIsAPHINode(value) || LLVMIsASelectInst(value);
}

/* Adds to the list all the pointers that are made from those in it, and returns them as a set. */
static struct kiln_map add_derived(struct kiln_job *job, struct kiln_values *pointers) {
    struct kiln_map derived = {0};
    kiln_each(pointer, *pointers) {
        kiln_set_add(job->arena, &derived, pointer);
        kiln_each_use(use, pointer)
            if (passes_pointer_on(LLVMGetUser(use)) && kiln_set_add(job->arena, &derived, LLVMGetUser(use)))
                kiln_push(job->arena, pointers, LLVMGetUser(use));
    }
    return derived;
}

/* LLVM's "readonly" sees into helpers, but takes an assumed alignment for a write. */
static bool is_only_read(struct kiln_job *job, LLVMValueRef kernel, unsigned param) {
    bool known = kiln_attribute(kernel, param + 1, "readonly");
    struct kiln_values pointers = {0};
    kiln_push(job->arena, &pointers, LLVMGetParam(kernel, param));
    add_derived(job, &pointers);
    kiln_each(pointer, pointers) {
        kiln_each_use(use, pointer) {
            LLVMValueRef user = LLVMGetUser(use);
            bool harmless = known || passes_pointer_on(user) || LLVMIsAICmpInst(user) ||
                            kiln_is_intrinsic(user, "llvm.assume");
            if (LLVMIsALoadInst(user) ? !kiln_is_plain_access(user) : !harmless)
                return false;
        }
    }
    return true;
}

static struct kiln_map unchanging_params(struct kiln_job *job, LLVMValueRef kernel) {
    struct kiln_map params = {0};
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
        if (!kiln_attribute(kernel, i + 1, "noalias") || kiln_byval_type(kernel, i))
            continue;
        if (is_only_read(job, kernel, i))
            kiln_set_add(job->arena, &params, LLVMGetParam(kernel, i));
        else
            kiln_remove_attribute(kernel, i + 1, "readonly");
    }
    return params;
}

static bool mark_loads(struct kiln_job *job, LLVMValueRef kernel) {
    struct kiln_map params = unchanging_params(job, kernel);
    if (!params.len)
        return false;
    struct kiln_values others = {0};
    kiln_each_instruction(inst, kernel) {
        for (int i = 0; passes_pointer_on(inst) && i < LLVMGetNumOperands(inst); i++) {
            LLVMValueRef source = LLVMGetOperand(inst, i);
            if (kiln_is_pointer(source) && !passes_pointer_on(source) && !kiln_map_get(&params, source))
                kiln_push(job->arena, &others, inst);
        }
    }
    struct kiln_map may_change = add_derived(job, &others);
    kiln_each_instruction(inst, kernel) {
        if (!LLVMIsALoadInst(inst))
            continue;
        LLVMValueRef pointer = LLVMGetOperand(inst, 0);
        if (passes_pointer_on(pointer) ? !kiln_map_get(&may_change, pointer)
                                       : !!kiln_map_get(&params, pointer))
            kiln_set_metadata(job, inst, "invariant.load", NULL, 0);
    }
    return true;
}

bool kiln_opt_loads(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels)
        changed |= mark_loads(job, kernel);
    return changed;
}
