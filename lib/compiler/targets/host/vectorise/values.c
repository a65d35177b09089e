/* The vector of a value, and the arithmetic that computes one.
 *
 * The two call each other: an operation asks for its operands' vectors, and on a rare path those are computed
 * again from their own operands. See kiln_vector_rebuild. */
#include "ir/inspect.h"
#include "ir/shim.h"
#include "targets/host/vectorise/vector.h"

enum { MAX_REBUILD_DEPTH = 8, MAX_CONDITION_DEPTH = 4 };

LLVMValueRef kiln_vector_of(struct vectoriser *v, LLVMValueRef value) {
    struct lanes lanes = kiln_vector_forms(v, value);
    struct shape shape = kiln_shape_of(v->flow, value);
    if (!lanes.vector)
        return kiln_vector_series(v, lanes.base, shape.stride);
    if (!v->rebuild_depth || !shape_has_stride(shape) || shape.measured)
        return lanes.vector;
    /* A long division asks for its operands on both its paths, so a chain of those would double at each link. */
    unsigned depth = v->rebuild_depth;
    v->rebuild_depth = kiln_is_division(value) && kiln_bits_of(value) > 32 ? 0 : depth - 1;
    LLVMValueRef vector = kiln_vector_compute(v, value);
    v->rebuild_depth = depth;
    return vector;
}

LLVMValueRef kiln_vector_rebuild(struct vectoriser *v, LLVMValueRef value) {
    v->rebuild_depth = MAX_REBUILD_DEPTH;
    LLVMValueRef vector = kiln_vector_of(v, value);
    v->rebuild_depth = 0;
    return vector;
}

/* The same operation on vectors, with the same flags. */
static LLVMValueRef widen(struct vectoriser *v, LLVMValueRef inst) {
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

/* Logic is done on whole masks, because the back end would pack and unpack vectors of i1. */
static LLVMValueRef mask_of(struct vectoriser *v, LLVMValueRef condition, unsigned depth) {
    if (kiln_is_uniform(v->flow, condition)) {
        LLVMValueRef flag = LLVMBuildFreeze(v->builder, kiln_vector_base(v, condition), "");
        return kiln_vector_splat(
            v, LLVMBuildSExtOrBitCast(v->builder, flag, LLVMGetElementType(v->mask_type), ""));
    }
    struct logic logic = kiln_logic_of(condition);
    if (!logic.opcode || depth == MAX_CONDITION_DEPTH)
        return LLVMBuildFreeze(v->builder, kiln_mask_from_flags(v, kiln_vector_of(v, condition)), "");
    LLVMValueRef first = mask_of(v, logic.operands[0], depth + 1);
    return LLVMBuildBinOp(v->builder, logic.opcode, first, mask_of(v, logic.operands[1], depth + 1), "");
}

LLVMValueRef kiln_mask_of(struct vectoriser *v, LLVMValueRef condition) {
    return mask_of(v, condition, 0);
}

/* ---- One lane at a time ---- */

static bool is_exact(struct vectoriser *v, LLVMValueRef value) {
    return kiln_shape_of(v->flow, value).certainty == STRIDE_EXACT;
}

static LLVMValueRef operand_in_lane(struct vectoriser *v, LLVMValueRef operand, LLVMValueRef lane) {
    return is_exact(v, operand) ? kiln_vector_step_lanes(v, operand, lane)
                                : kiln_vector_load_lane(v, LLVMTypeOf(operand), lane);
}

/* Building a vector may itself use the buffers, so all are built before the first is stored. */
static void store_operands(struct vectoriser *v, LLVMValueRef inst) {
    int count = LLVMGetNumOperands(inst);
    LLVMValueRef *vectors = kiln_new(v->job->arena, LLVMValueRef, count);
    for (int i = 0; i < count; i++) {
        LLVMValueRef operand = LLVMGetOperand(inst, i);
        if (!is_exact(v, operand))
            vectors[i] =
                kiln_is_pointer(operand) ? kiln_vector_rebuild(v, operand) : kiln_vector_of(v, operand);
    }
    v->buffers_used = 0;
    for (int i = 0; i < count; i++)
        if (vectors[i])
            kiln_vector_store_lanes(v, LLVMTypeOf(LLVMGetOperand(inst, i)), vectors[i]);
}

/*   for (bits = mask; bits; bits &= bits - 1)
 *       result[ctz(bits)] = f(a[ctz(bits)], b) */
LLVMValueRef kiln_vector_each_lane(struct vectoriser *v, LLVMValueRef inst) {
    struct kiln_job *job = v->job;
    LLVMBuilderRef builder = v->builder;
    LLVMTypeRef word = kiln_int_type(job, 64);
    store_operands(v, inst);
    LLVMValueRef active =
        LLVMBuildBitCast(builder, kiln_mask_flags(v, v->mask), kiln_int_type(job, v->width), "");
    active = LLVMBuildZExtOrBitCast(builder, active, word, "");

    LLVMBasicBlockRef before = LLVMGetInsertBlock(builder), loop = kiln_vector_add_block(v, "each_lane");
    LLVMBasicBlockRef after = kiln_vector_add_block(v, "lanes_done");
    LLVMBuildBr(builder, loop);
    LLVMPositionBuilderAtEnd(builder, loop);
    LLVMValueRef left = LLVMBuildPhi(builder, word, "left");
    LLVMValueRef lane =
        kiln_build_intrinsic(job, "llvm.cttz", KILN_TYPES(word), KILN_VALUES(left, kiln_int(job, 1, true)));
    LLVMValueRef copy = LLVMInstructionClone(inst);
    v->buffers_used = 0;
    for (int i = 0; i < LLVMGetNumOperands(inst); i++)
        LLVMSetOperand(copy, i, operand_in_lane(v, LLVMGetOperand(inst, i), lane));
    LLVMInsertIntoBuilder(builder, copy);

    bool has_result = LLVMGetFirstUse(inst);
    size_t first_result = v->buffers_used;
    if (has_result)
        kiln_vector_store_lane(v, copy, lane);
    LLVMValueRef rest =
        LLVMBuildAnd(builder, left, LLVMBuildSub(builder, left, kiln_int(job, 64, 1), ""), "");
    LLVMAddIncoming(left, (LLVMValueRef[]){active, rest}, (LLVMBasicBlockRef[]){before, loop}, 2);
    LLVMBuildCondBr(builder, LLVMBuildIsNotNull(builder, rest, ""), loop, after);

    LLVMPositionBuilderAtEnd(builder, after);
    v->buffers_used = first_result;
    if (kiln_is_void(LLVMTypeOf(inst)))
        return NULL;
    return has_result ? kiln_vector_load_lanes(v, LLVMTypeOf(inst))
                      : LLVMGetPoison(kiln_vector_type(v, LLVMTypeOf(inst)));
}

/* ---- Other operations ---- */

static LLVMValueRef widen_intrinsic(struct vectoriser *v, LLVMValueRef call,
                                    const struct intrinsic *intrinsic) {
    struct kiln_job *job = v->job;
    struct kiln_values args = kiln_arguments(job, call);
    for (size_t i = 0; i < args.len - intrinsic->last_is_flag; i++)
        args.at[i] = kiln_vector_of(v, args.at[i]);
    struct kiln_types types = {0};
    if (intrinsic->overload & ON_RESULT)
        kiln_push(job->arena, &types, kiln_vector_type(v, LLVMTypeOf(call)));
    if (intrinsic->overload & ON_OPERAND)
        kiln_push(job->arena, &types, LLVMTypeOf(args.at[0]));

    LLVMValueRef result = kiln_build_intrinsic(job, kiln_format(job->arena, "llvm.%s", intrinsic->name),
                                               types.at, types.len, args.at, args.len);
    if (LLVMCanValueUseFastMathFlags(call))
        LLVMSetFastMathFlags(result, LLVMGetFastMathFlags(call));
    return result;
}

static bool is_on_scalars(LLVMValueRef inst) {
    return !kiln_member_count(LLVMTypeOf(inst)) && !kiln_member_count(LLVMTypeOf(LLVMGetOperand(inst, 0)));
}

static LLVMValueRef emit_select(struct vectoriser *v, LLVMValueRef inst) {
    LLVMValueRef condition = LLVMGetOperand(inst, 0);
    bool is_simple = kiln_is_uniform(v->flow, condition) || LLVMIsACmpInst(condition);
    if (is_on_scalars(inst) && (is_simple || kiln_bits_of(inst) == 1))
        return widen(v, inst);
    if (kiln_member_count(LLVMTypeOf(condition)))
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
    if (index < 0 || index >= kiln_member_count(LLVMTypeOf(LLVMGetOperand(inst, 0))))
        return kiln_vector_each_lane(v, inst);
    LLVMValueRef whole = kiln_vector_of(v, LLVMGetOperand(inst, 0));
    if (LLVMIsAExtractValueInst(inst) || LLVMIsAExtractElementInst(inst))
        return LLVMBuildExtractValue(v->builder, whole, index, "");
    return LLVMBuildInsertValue(v->builder, whole, kiln_vector_of(v, LLVMGetOperand(inst, 1)), index, "");
}

/* Between a scalar and a short vector: the lanes are put one after another, as they would be in memory. */
static LLVMValueRef emit_repacking(struct vectoriser *v, LLVMValueRef cast) {
    LLVMValueRef source = LLVMGetOperand(cast, 0), all = kiln_vector_of(v, source);
    unsigned from = kiln_member_count(LLVMTypeOf(source)), to = kiln_member_count(LLVMTypeOf(cast));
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

/* The back end multiplies instead, and no lane can fault. */
static bool has_plain_divisor(LLVMValueRef inst) {
    int64_t constant;
    return kiln_read_constant(LLVMGetOperand(inst, 1), &constant) && constant != 0 && constant != -1;
}

static LLVMValueRef emit_division(struct vectoriser *v, LLVMValueRef inst) {
    LLVMValueRef operands[2];
    for (unsigned i = 0; i < 2; i++)
        operands[i] = kiln_vector_of(v, LLVMGetOperand(inst, i));
    if (kiln_bits_of(inst) <= 32)
        return kiln_vector_divide(v, inst, operands);
    if (!shape_has_stride(kiln_shape_of(v->flow, inst)))
        kiln_vector_missed(
            v, inst, "this division runs lane by lane if an operand is negative, or needs over 31 bits");
    struct fork fork = kiln_vector_try_short_division(v, inst, operands);
    return kiln_fork_end(v, &fork, kiln_vector_each_lane(v, inst));
}

LLVMValueRef kiln_vector_compute(struct vectoriser *v, LLVMValueRef inst) {
    const struct intrinsic *intrinsic =
        LLVMIsACallInst(inst) ? kiln_vector_find_intrinsic(v->job, inst) : NULL;
    if (intrinsic)
        return widen_intrinsic(v, inst, intrinsic);
    switch (kiln_opcode(inst)) {
    case LLVMSelect:
        return emit_select(v, inst);
    case LLVMBitCast:
        return is_on_scalars(inst) ? widen(v, inst) : emit_repacking(v, inst);
    case LLVMExtractValue:
    case LLVMInsertValue:
    case LLVMExtractElement:
    case LLVMInsertElement:
        return emit_part(v, inst);
    default:
        break;
    }
    if (kiln_is_division(inst) && is_on_scalars(inst))
        return has_plain_divisor(inst) ? widen(v, inst) : emit_division(v, inst);
    if (kiln_is_harmless(inst) && is_on_scalars(inst))
        return widen(v, inst);
    kiln_vector_missed_lanes(v, inst);
    return kiln_vector_each_lane(v, inst);
}
