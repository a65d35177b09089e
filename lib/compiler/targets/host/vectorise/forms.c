/* The record of what stands for each value of the scalar step. */
#include "targets/host/vectorise/vector.h"

/* Constants and globals stand for themselves. */
struct lanes kiln_vector_forms(struct vectoriser *v, LLVMValueRef value) {
    const struct lanes *lanes = kiln_map_get(&v->values, value);
    return lanes ? *lanes : (struct lanes){.base = value};
}

LLVMValueRef kiln_vector_base(struct vectoriser *v, LLVMValueRef value) {
    return kiln_vector_forms(v, value).base;
}

LLVMValueRef kiln_vector_guard(struct vectoriser *v, LLVMValueRef value) {
    return kiln_vector_forms(v, value).guard;
}

void kiln_vector_define(struct vectoriser *v, LLVMValueRef value, struct lanes lanes) {
    struct shape shape = kiln_shape_of(v->flow, value);
    if (shape.measured) {
        LLVMValueRef seen = LLVMBuildFreeze(v->builder, lanes.vector, "");
        lanes.base = kiln_vector_get_part(v, seen, 0);
        LLVMValueRef expected = kiln_vector_series(v, lanes.base, shape.stride);
        lanes.guard = kiln_mask_all(
            v, kiln_mask_from_flags(v, LLVMBuildICmp(v->builder, LLVMIntEQ, seen, expected, "")));
    }
    struct lanes *stored = kiln_new(v->job->arena, struct lanes, 1);
    *stored = lanes;
    kiln_map_put(v->job->arena, &v->values, value, stored);
}

LLVMValueRef kiln_vector_copy_with_bases(struct vectoriser *v, LLVMValueRef inst) {
    LLVMValueRef copy = LLVMInstructionClone(inst);
    for (int i = 0; i < LLVMGetNumOperands(inst); i++)
        LLVMSetOperand(copy, i, kiln_vector_base(v, LLVMGetOperand(inst, i)));
    LLVMInsertIntoBuilderWithName(v->builder, copy, kiln_name(inst));
    return copy;
}
