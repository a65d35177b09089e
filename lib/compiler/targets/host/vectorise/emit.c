/* One instruction of a vector step. Its value gets the forms that its shape allows: a scalar base, a guard, a
 * vector. Those that nothing needs are deleted later. */
#include "ir/inspect.h"
#include "targets/host/kernel/warps.h"
#include "targets/host/vectorise/vector.h"

static LLVMValueRef emit_vector(struct vectoriser *v, LLVMValueRef inst) {
    if (kiln_is_plain_access(inst))
        return kiln_vector_access(v, inst);
    if (LLVMIsAAtomicRMWInst(inst))
        return kiln_vector_update(v, inst);
    LLVMValueRef math = LLVMIsACallInst(inst) ? kiln_vector_math(v, inst) : NULL;
    return math ? math : kiln_vector_compute(v, inst);
}

/* Its slow path would not be deleted with an unused vector, so it is taken only where the guard fails. */
static LLVMValueRef emit_long_division(struct vectoriser *v, LLVMValueRef inst, struct lanes lanes) {
    struct fork fork = kiln_fork_begin(v, lanes.guard);
    kiln_fork_otherwise(v, &fork, kiln_vector_series(v, lanes.base, kiln_shape_of(v->flow, inst).stride));
    return kiln_fork_end(v, &fork, kiln_vector_compute(v, inst));
}

/* Whether doing it once is as good as doing it for every lane. */
static bool is_done_once(struct vectoriser *v, LLVMValueRef inst) {
    for (int i = 0; i < LLVMGetNumOperands(inst); i++)
        if (!kiln_is_uniform(v->flow, LLVMGetOperand(inst, i)))
            return false;
    if (!kiln_is_void(LLVMTypeOf(inst)))
        return kiln_is_uniform(v->flow, inst);
    return kiln_is_plain_access(inst) || LLVMIsAFenceInst(inst) || LLVMIsAMemIntrinsic(inst);
}

void kiln_vector_emit(struct vectoriser *v, LLVMValueRef inst) {
    if (kiln_is_annotation(inst))
        return;
    struct shape shape = kiln_shape_of(v->flow, inst);
    struct lanes lanes = {0};
    if (kiln_host_is_warp_operation(inst)) {
        lanes = kiln_vector_warp_operation(v, inst);
    } else if (kiln_host_is_gang_query(inst)) {
        lanes.base = kiln_vector_gang_query(v, inst);
    } else if (is_done_once(v, inst)) {
        lanes.base = kiln_vector_copy_with_bases(v, inst);
    } else {
        if (shape.certainty != STRIDE_UNSEEN && shape_has_stride(shape) && !shape.measured)
            lanes = kiln_vector_base_and_guard(v, inst);
        if (lanes.guard && kiln_is_division(inst) && kiln_bits_of(inst) > 32)
            lanes.vector = emit_long_division(v, inst, lanes);
        else if (shape.certainty != STRIDE_EXACT)
            lanes.vector = emit_vector(v, inst);
    }
    kiln_vector_define(v, inst, lanes);
    v->may_give_up &= !kiln_has_effect(inst);
}
