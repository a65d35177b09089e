/* The arithmetic of a vector step. A value gets the forms that its shape allows: a scalar base, a guard, a
 * vector. Those that nothing needs are deleted later. */
#include "host/vector.h"
#include "shim/shim.h"

enum { MAX_REBUILD_DEPTH = 5 };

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
    return lanes.vector ? lanes.vector
                        : kiln_vector_series(v, lanes.base, kiln_host_shape(v->flow, value).stride);
}

void kiln_vector_define(struct vectoriser *v, LLVMValueRef value, struct lanes lanes) {
    struct shape shape = kiln_host_shape(v->flow, value);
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

static LLVMValueRef copy_with_bases(struct vectoriser *v, LLVMValueRef inst) {
    LLVMValueRef copy = LLVMInstructionClone(inst);
    for (int i = 0; i < LLVMGetNumOperands(inst); i++)
        LLVMSetOperand(copy, i, kiln_vector_base(v, LLVMGetOperand(inst, i)));
    LLVMInsertIntoBuilderWithName(v->builder, copy, kiln_name(inst));
    return copy;
}

/* Lane 0 may be inactive, so its arithmetic must not promise that nothing overflows. */
static LLVMValueRef build_base(struct vectoriser *v, LLVMValueRef inst) {
    LLVMOpcode opcode = kiln_opcode(inst);
    LLVMValueRef first = kiln_vector_base(v, LLVMGetOperand(inst, 0));
    if (LLVMIsABinaryOperator(inst))
        return LLVMBuildBinOp(v->builder, opcode == LLVMOr && LLVMGetIsDisjoint(inst) ? LLVMAdd : opcode,
                              first, kiln_vector_base(v, LLVMGetOperand(inst, 1)), kiln_name(inst));
    if (LLVMIsACastInst(inst))
        return LLVMBuildCast(v->builder, opcode, first, LLVMTypeOf(inst), kiln_name(inst));
    LLVMValueRef copy = copy_with_bases(v, inst);
    if (opcode == LLVMGetElementPtr)
        LLVMGEPSetNoWrapFlags(copy, 0);
    return copy;
}

/* Does a sum that never wraps in the wider type. An inactive lane 0 might have wrapped in the narrow one. */
static LLVMValueRef build_extended_base(struct vectoriser *v, LLVMValueRef value, LLVMTypeRef type,
                                        bool is_signed) {
    LLVMOpcode opcode = kiln_opcode(value);
    if (kiln_host_is_uniform(v->flow, value))
        return LLVMBuildIntCast2(v->builder, kiln_vector_base(v, value), type, is_signed, "");
    if (opcode == LLVMTrunc)
        return LLVMBuildTruncOrBitCast(v->builder, kiln_vector_base(v, LLVMGetOperand(value, 0)), type, "");
    LLVMValueRef first = build_extended_base(v, LLVMGetOperand(value, 0), type, is_signed);
    return LLVMBuildBinOp(v->builder, opcode == LLVMOr ? LLVMAdd : opcode, first,
                          build_extended_base(v, LLVMGetOperand(value, 1), type, is_signed), "");
}

static LLVMValueRef build_last(struct vectoriser *v, LLVMValueRef value) {
    uint64_t span = (uint64_t)kiln_host_shape(v->flow, value).stride * (v->width - 1);
    return LLVMBuildAdd(v->builder, kiln_vector_base(v, value), kiln_int(v->job, kiln_host_bits(value), span),
                        "");
}

/* Whether the lanes rise or fall steadily from the first to the last. */
static LLVMValueRef build_no_wrap(struct vectoriser *v, LLVMValueRef value, bool is_signed) {
    bool rises = kiln_host_shape(v->flow, value).stride > 0;
    LLVMIntPredicate order = is_signed ? rises ? LLVMIntSLE : LLVMIntSGE : rises ? LLVMIntULE : LLVMIntUGE;
    return LLVMBuildICmp(v->builder, order, kiln_vector_base(v, value), build_last(v, value), "");
}

/* Whether a comparison of a strided value with an even one has the same result in all lanes. */
static LLVMValueRef build_agreement(struct vectoriser *v, LLVMValueRef compare, LLVMValueRef first_result) {
    unsigned side = kiln_host_shape(v->flow, LLVMGetOperand(compare, 0)).stride == 0;
    LLVMValueRef moving = LLVMGetOperand(compare, side),
                 fixed = kiln_vector_base(v, LLVMGetOperand(compare, !side));
    int64_t stride = kiln_host_shape(v->flow, moving).stride;
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(compare);
    if (predicate == LLVMIntEQ || predicate == LLVMIntNE) {
        LLVMValueRef first = kiln_vector_base(v, moving);
        LLVMValueRef ahead =
            LLVMBuildSub(v->builder, stride > 0 ? fixed : first, stride > 0 ? first : fixed, "");
        uint64_t span = (stride > 0 ? stride : -stride) * (v->width - 1);
        return LLVMBuildICmp(v->builder, LLVMIntUGT, ahead, kiln_int(v->job, kiln_host_bits(moving), span),
                             "");
    }

    LLVMValueRef last = build_last(v, moving);
    LLVMValueRef last_result =
        LLVMBuildICmp(v->builder, predicate, side ? fixed : last, side ? last : fixed, "");
    LLVMValueRef same = LLVMBuildICmp(v->builder, LLVMIntEQ, first_result, last_result, "");
    bool is_signed = predicate >= LLVMIntSGT;
    if (LLVMIsAArgument(moving) ||
        (!v->mask && kiln_opcode(moving) == LLVMTrunc && kiln_host_never_wraps(v->flow, moving, is_signed)))
        return same;
    return LLVMBuildAnd(v->builder, same, build_no_wrap(v, moving, is_signed), "");
}

static void build_base_and_guard(struct vectoriser *v, LLVMValueRef inst, struct lanes *lanes) {
    LLVMOpcode opcode = kiln_opcode(inst);
    LLVMValueRef first = LLVMGetOperand(inst, 0), own_guard = NULL;
    bool first_moves = kiln_host_shape(v->flow, first).stride != 0;
    if ((opcode == LLVMSExt || opcode == LLVMZExt) && first_moves) {
        if (kiln_host_shape(v->flow, inst).certainty == STRIDE_EXACT) {
            bool is_signed = opcode == LLVMSExt || !kiln_host_never_wraps(v->flow, first, false);
            lanes->base = build_extended_base(v, first, LLVMTypeOf(inst), is_signed);
            return;
        }
        own_guard = build_no_wrap(v, first, opcode == LLVMSExt);
    }
    lanes->base = build_base(v, inst);
    if (opcode == LLVMICmp && (first_moves || kiln_host_shape(v->flow, LLVMGetOperand(inst, 1)).stride))
        own_guard = build_agreement(v, inst, lanes->base);

    lanes->guard = own_guard ? LLVMBuildFreeze(v->builder, own_guard, "") : NULL;
    for (int i = 0; i < LLVMGetNumOperands(inst); i++)
        lanes->guard = kiln_vector_both(v, lanes->guard, kiln_vector_guard(v, LLVMGetOperand(inst, i)));
}

static LLVMValueRef rebuild(struct vectoriser *v, LLVMValueRef value, unsigned depth);

/* The same operation on vectors, with the same flags. The operands are rebuilt down to the depth. */
static LLVMValueRef widen(struct vectoriser *v, LLVMValueRef inst, unsigned depth) {
    LLVMValueRef copy = LLVMInstructionClone(inst);
    bool has_vector = false;
    for (int i = LLVMGetNumOperands(inst); i-- > 0;) {
        LLVMValueRef operand = LLVMGetOperand(inst, i);
        bool may_be_scalar =
            LLVMIsAGetElementPtrInst(inst) ? i > 0 || has_vector : LLVMIsASelectInst(inst) && i == 0;
        bool stays_scalar = may_be_scalar && kiln_host_is_uniform(v->flow, operand);
        LLVMSetOperand(copy, i, stays_scalar ? kiln_vector_base(v, operand) : rebuild(v, operand, depth));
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

static LLVMValueRef rebuild(struct vectoriser *v, LLVMValueRef value, unsigned depth) {
    struct shape shape = kiln_host_shape(v->flow, value);
    bool follows_operands = shape.certainty > STRIDE_EXACT && shape_has_stride(shape) && !shape.measured;
    return follows_operands && depth ? widen(v, value, depth - 1) : kiln_vector_of(v, value);
}

LLVMValueRef kiln_vector_rebuild(struct vectoriser *v, LLVMValueRef value) {
    return rebuild(v, value, MAX_REBUILD_DEPTH);
}

/* x86 cannot divide vectors of integers. A double holds every 32-bit operand, and rounding never carries a
 * quotient of those to the next whole number. */
static LLVMValueRef divide_as_doubles(struct vectoriser *v, LLVMOpcode opcode, LLVMValueRef a,
                                      LLVMValueRef b) {
    LLVMBuilderRef builder = v->builder;
    bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem;
    LLVMTypeRef doubles = kiln_vector_type(v, LLVMDoubleTypeInContext(v->job->context));
    LLVMValueRef dividend = LLVMBuildCast(builder, is_signed ? LLVMSIToFP : LLVMUIToFP, a, doubles, "");
    LLVMValueRef divisor = LLVMBuildCast(builder, is_signed ? LLVMSIToFP : LLVMUIToFP, b, doubles, "");
    LLVMValueRef quotient = LLVMBuildCast(builder, is_signed ? LLVMFPToSI : LLVMFPToUI,
                                          LLVMBuildFDiv(builder, dividend, divisor, ""), LLVMTypeOf(a), "");
    if (opcode == LLVMSDiv || opcode == LLVMUDiv)
        return quotient;
    return LLVMBuildSub(builder, a, LLVMBuildMul(builder, quotient, b, ""), "");
}

static LLVMValueRef emit_division(struct vectoriser *v, LLVMValueRef inst) {
    int64_t constant;
    if (kiln_host_constant(LLVMGetOperand(inst, 1), &constant) && constant != 0 && constant != -1)
        return widen(v, inst, 0);
    if (kiln_host_bits(inst) > 32) {
        kiln_vector_missed(v, inst, "a division of integers wider than 32 bits runs lane by lane");
        return kiln_vector_each_lane(v, inst);
    }
    LLVMValueRef dividend = kiln_vector_of(v, LLVMGetOperand(inst, 0));
    LLVMValueRef divisor = kiln_vector_of(v, LLVMGetOperand(inst, 1));
    /* The program may have floating-point traps on. */
    if (!kiln_host_is_uniform(v->flow, LLVMGetOperand(inst, 1)))
        divisor = kiln_mask_blend(v, v->mask, divisor,
                                  kiln_vector_splat(v, LLVMConstInt(LLVMTypeOf(inst), 1, false)));
    return divide_as_doubles(v, kiln_opcode(inst), dividend, divisor);
}

static LLVMValueRef emit_select(struct vectoriser *v, LLVMValueRef inst) {
    LLVMValueRef condition = LLVMGetOperand(inst, 0);
    bool is_simple = kiln_host_is_uniform(v->flow, condition) || LLVMIsACmpInst(condition);
    if (is_on_scalars(inst) && (is_simple || kiln_host_bits(inst) == 1))
        return widen(v, inst, 0);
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
        kiln_host_constant(LLVMGetOperand(inst, LLVMGetNumOperands(inst) - 1), &index);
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
    if (kiln_host_is_plain_access(inst))
        return kiln_vector_access(v, inst);
    switch (kiln_opcode(inst)) {
    case LLVMCall:
        return kiln_vector_call(v, inst);
    case LLVMSelect:
        return emit_select(v, inst);
    case LLVMBitCast:
        return is_on_scalars(inst) ? widen(v, inst, 0) : emit_repacking(v, inst);
    case LLVMExtractValue:
    case LLVMInsertValue:
    case LLVMExtractElement:
    case LLVMInsertElement:
        return emit_part(v, inst);
    default:
        break;
    }
    if (kiln_host_is_division(inst) && is_on_scalars(inst))
        return emit_division(v, inst);
    if (kiln_host_is_harmless(inst) && is_on_scalars(inst))
        return widen(v, inst, 0);
    kiln_vector_missed(v, inst,
                       kiln_host_address(inst) ? "an atomic or volatile access runs lane by lane"
                                               : "this operation runs lane by lane");
    return kiln_vector_each_lane(v, inst);
}

/* Whether doing it once is as good as doing it for every lane. */
static bool is_done_once(struct vectoriser *v, LLVMValueRef inst) {
    for (int i = 0; i < LLVMGetNumOperands(inst); i++)
        if (!kiln_host_is_uniform(v->flow, LLVMGetOperand(inst, i)))
            return false;
    if (LLVMGetTypeKind(LLVMTypeOf(inst)) != LLVMVoidTypeKind)
        return kiln_host_is_uniform(v->flow, inst);
    return kiln_host_is_plain_access(inst) || LLVMIsAFenceInst(inst) || LLVMIsAMemIntrinsic(inst);
}

void kiln_vector_emit(struct vectoriser *v, LLVMValueRef inst) {
    if (kiln_host_is_annotation(inst))
        return;
    struct shape shape = kiln_host_shape(v->flow, inst);
    struct lanes lanes = {0};
    if (is_done_once(v, inst)) {
        lanes.base = copy_with_bases(v, inst);
    } else {
        if (shape.certainty != STRIDE_UNSEEN && shape_has_stride(shape) && !shape.measured)
            build_base_and_guard(v, inst, &lanes);
        if (shape.certainty != STRIDE_EXACT)
            lanes.vector = emit_vector(v, inst);
    }
    kiln_vector_define(v, inst, lanes);
}
