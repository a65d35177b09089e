/* Read what the kernel cannot change through the non-coherent cache.
 * Needs: the optimiser done, which finds the parameters that are only read.  Leaves: such loads invariant.
 *   define void @k(ptr noalias readonly %in) { load %in }  ->  ld.global.nc
 *
 * LLVM 19's back end does this itself, but loses track after six offsets, as in any unrolled loop. It would
 * also do it to an atomic load, which then never sees another thread's write.
 */
#include "ptx/ptx.h"

static bool passes_pointer_on(LLVMValueRef value) {
    return LLVMIsAGetElementPtrInst(value) || LLVMIsAPHINode(value) || LLVMIsASelectInst(value);
}

/* The set of the pointers, and of all that are made from them. */
static struct kiln_map derived_from(struct kiln_job *job, struct kiln_values pointers) {
    struct kiln_map derived = {0};
    kiln_each(pointer, pointers) {
        if (!kiln_set_add(job->arena, &derived, pointer))
            continue;
        kiln_each_use(use, pointer)
            if (passes_pointer_on(LLVMGetUser(use)))
                kiln_push(job->arena, &pointers, LLVMGetUser(use));
    }
    return derived;
}

static bool is_plain(LLVMValueRef load) {
    return !LLVMGetVolatile(load) && LLVMGetOrdering(load) == LLVMAtomicOrderingNotAtomic;
}

static bool is_polled(struct kiln_job *job, LLVMValueRef param, struct kiln_values strong_loads) {
    struct kiln_values start = {0};
    kiln_push(job->arena, &start, param);
    struct kiln_map derived = strong_loads.len ? derived_from(job, start) : (struct kiln_map){0};
    kiln_each(load, strong_loads)
        if (kiln_map_get(&derived, LLVMGetOperand(load, 0)))
            return true;
    return false;
}

static struct kiln_map unchanging_params(struct kiln_job *job, LLVMValueRef kernel) {
    struct kiln_values strong_loads = {0};
    kiln_each_instruction(inst, kernel)
        if (LLVMIsALoadInst(inst) && !is_plain(inst))
            kiln_push(job->arena, &strong_loads, inst);

    struct kiln_map params = {0};
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
        if (!kiln_attribute(kernel, i + 1, "noalias") || !kiln_attribute(kernel, i + 1, "readonly") ||
            kiln_byval_type(kernel, i))
            continue;
        if (is_polled(job, LLVMGetParam(kernel, i), strong_loads))
            kiln_remove_attribute(kernel, i + 1, "readonly");
        else
            kiln_set_add(job->arena, &params, LLVMGetParam(kernel, i));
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
    struct kiln_map may_change = derived_from(job, others);
    kiln_each_instruction(inst, kernel) {
        LLVMValueRef pointer = LLVMIsALoadInst(inst) ? LLVMGetOperand(inst, 0) : NULL;
        if (pointer && passes_pointer_on(pointer) && !kiln_map_get(&may_change, pointer) && is_plain(inst))
            LLVMSetMetadata(inst, kiln_md_kind(job, "invariant.load"), kiln_md_node(job, NULL, 0));
    }
    return true;
}

bool kiln_ptx_opt_loads(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels)
        changed |= mark_loads(job, kernel);
    return changed;
}
