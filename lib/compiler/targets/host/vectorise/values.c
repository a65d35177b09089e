/* The arithmetic of a vector step. A value gets the forms that its shape allows: a scalar base, a guard, a
 * vector. Those that nothing needs are deleted later. */
#include "ir/shim.h"
#include "targets/host/vectorise/vector.h"

enum { MAX_REBUILD_DEPTH = 8 };

static LLVMValueRef emit_vector(struct vectoriser *v, LLVMValueRef inst);

/* Constants and globals stand for themselves. */
static struct lanes lanes_of(struct vectoriser *v, LLVMValueRef value) {
    const struct lanes *lanes = kiln_map_get(&v->values, value);
    return lanes ? *lanes : (struct lanes){.base = value};
}

LLVMValueRef kiln_vector_base(struct vectoriser *v, LLVMValueRef value) {
    return lanes_of(v, value).base;
}

LLVMValueRef kiln_vector_guard(struct vectoriser *v, LLVMValueRef value) {
    return lanes_of(v, value).guard;
}

LLVMValueRef kiln_vector_of(struct vectoriser *v, LLVMValueRef value) {
    struct lanes lanes = lanes_of(v, value);
    struct shape shape = kiln_shape_of(v->flow, value);
    if (!lanes.vector)
        return kiln_vector_series(v, lanes.base, shape.stride);
    if (!v->rebuild_depth || !shape_has_stride(shape) || shape.measured)
        return lanes.vector;
    v->rebuild_depth--;
    LLVMValueRef vector = emit_vector(v, value);
    v->rebuild_depth++;
    return vector;
}

LLVMValueRef kiln_vector_rebuild(struct vectoriser *v, LLVMValueRef value) {
    v->rebuild_depth = MAX_REBUILD_DEPTH;
    LLVMValueRef vector = kiln_vector_of(v, value);
    v->rebuild_depth = 0;
    return vector;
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

LLVMValueRef kiln_vector_widen(struct vectoriser *v, LLVMValueRef inst) {
    LLVMValueRef copy = LLVMInstructionClone(inst);
    bool has_vector = false;
    for (int i = LLVMGetNumOperands(inst); i-- > 0;) {
        LLVMValueRef operand = LLVMGetOperand(inst, i);
        bool may_be_scalar =
            LLVMIsAGetElementPtrInst(inst) ? i > 0 || has_vector : LLVMIsASelectInst(inst) && i == 0;
        bool stays_scalar = may_be_scalar && kiln_is_uniform(v->flow, operand);
        LLVMSetOperand(copy, i, stays_scalar ? kiln_vector_base(v, operand) : kiln_vector_of(v, operand));
        has_vector |= !stays_scalar;
    }
    kiln_shim_set_type(copy, kiln_vector_type(v, LLVMTypeOf(inst)));
    LLVMInsertIntoBuilderWithName(v->builder, copy, kiln_name(inst));
    return copy;
}

static bool is_on_scalars(LLVMValueRef inst) {
    return !kiln_vector_part_count(LLVMTypeOf(inst)) &&
           !kiln_vector_part_count(LLVMTypeOf(LLVMGetOperand(inst, 0)));
}

static LLVMValueRef emit_select(struct vectoriser *v, LLVMValueRef inst) {
    LLVMValueRef condition = LLVMGetOperand(inst, 0);
    bool is_simple = kiln_is_uniform(v->flow, condition) || LLVMIsACmpInst(condition);
    if (is_on_scalars(inst) && (is_simple || kiln_bits_of(inst) == 1))
        return kiln_vector_widen(v, inst);
    if (kiln_vector_part_count(LLVMTypeOf(condition)))
        return kiln_vector_each_lane(v, inst);
    LLVMValueRef mask = kiln_mask_of(v, condition), chosen = kiln_vector_of(v, LLVMGetOperand(inst, 1));
    return kiln_mask_blend(v, mask, chosen, kiln_vector_of(v, LLVMGetOperand(inst, 2)));
}

/* Reads or replaces a part of a struct, array or vector. */
static LLVMValueRef emit_part(struct vectoriser *v, LLVMValueRef inst) {
    int64_t index = -1;
    if (LLVMIsAExtractValueInst(inst) || LLVMIsAInsertValueInst(inst))
        index = LLVMGetNumIndices(inst) == 1 ? (int64_t)LLVMGetIndices(inst)[0] : -1;
    else
        kiln_read_constant(LLVMGetOperand(inst, LLVMGetNumOperands(inst) - 1), &index);
    if (index < 0 || index >= kiln_vector_part_count(LLVMTypeOf(LLVMGetOperand(inst, 0))))
        return kiln_vector_each_lane(v, inst);
    LLVMValueRef whole = kiln_vector_of(v, LLVMGetOperand(inst, 0));
    if (LLVMIsAExtractValueInst(inst) || LLVMIsAExtractElementInst(inst))
        return LLVMBuildExtractValue(v->builder, whole, index, "");
    return LLVMBuildInsertValue(v->builder, whole, kiln_vector_of(v, LLVMGetOperand(inst, 1)), index, "");
}

/* Between a scalar and a short vector: the lanes are put one after another, as they would be in memory. */
static LLVMValueRef emit_repacking(struct vectoriser *v, LLVMValueRef cast) {
    LLVMValueRef source = LLVMGetOperand(cast, 0), all = kiln_vector_of(v, source);
    unsigned from = kiln_vector_part_count(LLVMTypeOf(source)), to = kiln_vector_part_count(LLVMTypeOf(cast));
    if (from) {
        struct kiln_values parts = {0};
        for (unsigned i = 0; i < from; i++)
            kiln_push(v->job->arena, &parts, kiln_vector_get_part(v, all, i));
        all = kiln_vector_interleave(v, parts);
    }
    LLVMTypeRef type = kiln_vector_type(v, LLVMTypeOf(cast));
    if (!to)
        return LLVMBuildBitCast(v->builder, all, type, "");
    all = LLVMBuildBitCast(v->builder, all,
                           LLVMVectorType(LLVMGetElementType(LLVMTypeOf(cast)), to * v->width), "");
    LLVMValueRef result = LLVMGetPoison(type);
    for (unsigned i = 0; i < to; i++)
        result =
            LLVMBuildInsertValue(v->builder, result, kiln_vector_pick(v, all, NULL, i, to, v->width), i, "");
    return result;
}

static LLVMValueRef emit_vector(struct vectoriser *v, LLVMValueRef inst) {
    if (kiln_is_plain_access(inst))
        return kiln_vector_access(v, inst);
    switch (kiln_opcode(inst)) {
    case LLVMCall:
        return kiln_vector_call(v, inst);
    case LLVMSelect:
        return emit_select(v, inst);
    case LLVMBitCast:
        return is_on_scalars(inst) ? kiln_vector_widen(v, inst) : emit_repacking(v, inst);
    case LLVMExtractValue:
    case LLVMInsertValue:
    case LLVMExtractElement:
    case LLVMInsertElement:
        return emit_part(v, inst);
    default:
        break;
    }
    if (kiln_is_division(inst) && is_on_scalars(inst))
        return kiln_vector_divide(v, inst);
    if (kiln_is_harmless(inst) && is_on_scalars(inst))
        return kiln_vector_widen(v, inst);
    if (kiln_vector_combine_atomics(v, inst))
        return NULL;
    kiln_vector_missed(v, inst,
                       kiln_address_of(inst) ? "an atomic or volatile access runs lane by lane"
                                             : "this operation runs lane by lane");
    return LLVMIsAAtomicRMWInst(inst) ? kiln_vector_update(v, inst) : kiln_vector_each_lane(v, inst);
}

/* Whether doing it once is as good as doing it for every lane. */
static bool is_done_once(struct vectoriser *v, LLVMValueRef inst) {
    for (int i = 0; i < LLVMGetNumOperands(inst); i++)
        if (!kiln_is_uniform(v->flow, LLVMGetOperand(inst, i)))
            return false;
    if (LLVMGetTypeKind(LLVMTypeOf(inst)) != LLVMVoidTypeKind)
        return kiln_is_uniform(v->flow, inst);
    return kiln_is_plain_access(inst) || LLVMIsAFenceInst(inst) || LLVMIsAMemIntrinsic(inst);
}

void kiln_vector_emit(struct vectoriser *v, LLVMValueRef inst) {
    if (kiln_is_annotation(inst))
        return;
    struct shape shape = kiln_shape_of(v->flow, inst);
    struct lanes lanes = {0};
    if (is_done_once(v, inst)) {
        lanes.base = kiln_vector_copy_with_bases(v, inst);
    } else {
        if (shape.certainty != STRIDE_UNSEEN && shape_has_stride(shape) && !shape.measured)
            lanes = kiln_vector_base_and_guard(v, inst);
        if (shape.certainty != STRIDE_EXACT)
            lanes.vector = emit_vector(v, inst);
    }
    kiln_vector_define(v, inst, lanes);
    v->may_give_up &= !kiln_has_effect(inst);
}
