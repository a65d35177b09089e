/* The scalar forms of a value that has a stride: its base, which is lane 0's value, and the guard that says
 * whether the other lanes follow from that. A guard looks at the first and the last lane only.
 *
 *   %m = smin(%i, %n)   ->   base = smin(first, %n);   guard = smin(last, %n) - base == width - 1
 */
#include "ir/inspect.h"
#include "targets/host/vectorise/vector.h"

enum { MAX_CONDITION_DEPTH = 6 };

static int64_t stride_of(struct vectoriser *v, LLVMValueRef value) {
    return kiln_shape_of(v->flow, value).stride;
}

/* The back end branches on each comparison of a condition in turn, unless it is frozen as a whole. */
static LLVMValueRef build_frozen(struct vectoriser *v, LLVMValueRef value, unsigned depth) {
    bool is_logic =
        kiln_bits_of(value) == 1 && (kiln_opcode(value) == LLVMAnd || kiln_opcode(value) == LLVMXor);
    if (LLVMIsAConstantInt(value))
        return value;
    if (!LLVMIsAInstruction(value) || (!is_logic && !LLVMIsAICmpInst(value)) || depth == MAX_CONDITION_DEPTH)
        return LLVMBuildFreeze(v->builder, value, "");
    LLVMValueRef a = build_frozen(v, LLVMGetOperand(value, 0), depth + 1),
                 b = build_frozen(v, LLVMGetOperand(value, 1), depth + 1);
    return is_logic ? LLVMBuildBinOp(v->builder, kiln_opcode(value), a, b, "")
                    : LLVMBuildICmp(v->builder, LLVMGetICmpPredicate(value), a, b, "");
}

/* Lane 0 may be inactive, so its arithmetic must not promise that nothing overflows. */
static LLVMValueRef apply(struct vectoriser *v, LLVMValueRef inst, LLVMValueRef a, LLVMValueRef b) {
    LLVMOpcode opcode = kiln_opcode(inst);
    if (opcode == LLVMCall)
        return LLVMBuildCall2(v->builder, LLVMGetCalledFunctionType(inst), kiln_callee(inst),
                              KILN_VALUES(a, b), "");
    if (opcode == LLVMICmp)
        return LLVMBuildICmp(v->builder, LLVMGetICmpPredicate(inst), a, b, "");
    return LLVMBuildBinOp(v->builder, kiln_is_addition(inst) ? LLVMAdd : opcode, a, b, kiln_name(inst));
}

static LLVMValueRef build_base(struct vectoriser *v, LLVMValueRef inst) {
    LLVMValueRef first = kiln_vector_base(v, LLVMGetOperand(inst, 0));
    if (LLVMIsABinaryOperator(inst) || LLVMIsAICmpInst(inst))
        return apply(v, inst, first, kiln_vector_base(v, LLVMGetOperand(inst, 1)));
    if (LLVMIsACastInst(inst))
        return LLVMBuildCast(v->builder, kiln_opcode(inst), first, LLVMTypeOf(inst), kiln_name(inst));
    LLVMValueRef copy = kiln_vector_copy_with_bases(v, inst);
    if (LLVMIsAGetElementPtrInst(inst))
        LLVMGEPSetNoWrapFlags(copy, 0);
    return copy;
}

/* Does a sum that never wraps in the wider type. An inactive lane 0 might have wrapped in the narrow one. */
static LLVMValueRef build_extended_base(struct vectoriser *v, LLVMValueRef value, LLVMTypeRef type,
                                        bool is_signed) {
    if (kiln_is_uniform(v->flow, value) || kiln_counts_lanes(v->flow, value) || LLVMIsAPHINode(value))
        return LLVMBuildIntCast2(v->builder, kiln_vector_base(v, value), type, is_signed, "");
    if (kiln_opcode(value) == LLVMTrunc)
        return LLVMBuildTruncOrBitCast(v->builder, kiln_vector_base(v, LLVMGetOperand(value, 0)), type, "");
    LLVMValueRef first = build_extended_base(v, LLVMGetOperand(value, 0), type, is_signed);
    return apply(v, value, first, build_extended_base(v, LLVMGetOperand(value, 1), type, is_signed));
}

/* The last lane's value less the first's. */
static LLVMValueRef extent_of(struct vectoriser *v, LLVMValueRef value) {
    return kiln_int(v->job, kiln_bits_of(value), (uint64_t)stride_of(v, value) * (v->width - 1));
}

static LLVMValueRef build_last(struct vectoriser *v, LLVMValueRef value) {
    return LLVMBuildAdd(v->builder, kiln_vector_base(v, value), extent_of(v, value), "");
}

/* Whether the lanes rise or fall steadily from the first to the last. NULL if they are sure to. */
static LLVMValueRef build_no_wrap(struct vectoriser *v, LLVMValueRef value, bool is_signed) {
    if (LLVMIsAArgument(value) || (!v->mask && (LLVMIsATruncInst(value) || LLVMIsAPHINode(value)) &&
                                   kiln_never_wraps(v->flow, value, is_signed)))
        return NULL;
    LLVMValueRef first = kiln_vector_base(v, value), last = build_last(v, value);
    bool rises = stride_of(v, value) > 0;
    return LLVMBuildICmp(v->builder, is_signed ? LLVMIntSLE : LLVMIntULE, rises ? first : last,
                         rises ? last : first, "");
}

static struct lanes guard_extension(struct vectoriser *v, LLVMValueRef inst) {
    LLVMValueRef source = LLVMGetOperand(inst, 0);
    bool is_signed = kiln_opcode(inst) == LLVMSExt;
    if (kiln_shape_of(v->flow, inst).certainty != STRIDE_EXACT)
        return (struct lanes){.base = build_base(v, inst), .guard = build_no_wrap(v, source, is_signed)};
    is_signed |= !kiln_never_wraps(v->flow, source, false); /* then it is known not to be negative */
    return (struct lanes){.base = build_extended_base(v, source, LLVMTypeOf(inst), is_signed)};
}

/* An operation on one value that moves from lane to lane and one that does not. */
struct pairing {
    LLVMValueRef inst, moving, fixed;
    bool moving_first;
};

static struct pairing pairing_of(struct vectoriser *v, LLVMValueRef inst) {
    struct pairing pairing = {
        .inst = inst, .moving_first = kiln_is_division(inst) || stride_of(v, LLVMGetOperand(inst, 0))};
    pairing.moving = LLVMGetOperand(inst, !pairing.moving_first);
    pairing.fixed = kiln_vector_base(v, LLVMGetOperand(inst, pairing.moving_first));
    return pairing;
}

static LLVMValueRef apply_to(struct vectoriser *v, const struct pairing *pairing, LLVMValueRef value) {
    return pairing->moving_first ? apply(v, pairing->inst, value, pairing->fixed)
                                 : apply(v, pairing->inst, pairing->fixed, value);
}

/* All lanes agree if none of them can be the equal one. */
static LLVMValueRef build_never_equal(struct vectoriser *v, const struct pairing *pairing) {
    bool rises = stride_of(v, pairing->moving) > 0;
    LLVMValueRef lowest = rises ? kiln_vector_base(v, pairing->moving) : build_last(v, pairing->moving);
    LLVMValueRef extent = extent_of(v, pairing->moving);
    return LLVMBuildICmp(v->builder, LLVMIntUGT, LLVMBuildSub(v->builder, pairing->fixed, lowest, ""),
                         rises ? extent : LLVMConstNeg(extent), "");
}

/* The stride survives a mask if the bits that change all lie in the mask's lowest run of ones. */
static LLVMValueRef build_within_mask(struct vectoriser *v, const struct pairing *pairing) {
    LLVMBuilderRef builder = v->builder;
    LLVMTypeRef type = LLVMTypeOf(pairing->moving);
    int64_t stride = stride_of(v, pairing->moving);
    LLVMValueRef kept =
        LLVMBuildOr(builder, pairing->fixed, LLVMConstInt(type, (stride & -stride) - 1, false), "");
    LLVMValueRef run = LLVMBuildAnd(
        builder, kept,
        LLVMBuildNot(builder, LLVMBuildAdd(builder, kept, LLVMConstInt(type, 1, false), ""), ""), "");
    LLVMValueRef changing =
        LLVMBuildXor(builder, kiln_vector_base(v, pairing->moving), build_last(v, pairing->moving), "");
    return LLVMBuildICmp(builder, LLVMIntULE, changing, run, "");
}

static bool is_signed_operation(LLVMValueRef inst) {
    LLVMOpcode opcode = kiln_opcode(inst);
    if (opcode == LLVMICmp)
        return LLVMGetICmpPredicate(inst) >= LLVMIntSGT;
    return opcode == LLVMAShr || opcode == LLVMSDiv || opcode == LLVMSRem ||
           kiln_starts_with(kiln_callee_name(inst), "llvm.s") || kiln_is_intrinsic(inst, "llvm.abs");
}

/* Whether rising lanes stay between two multiples of the divisor. The quotient's instruction gives this remainder too. */
static LLVMValueRef build_within_period(struct vectoriser *v, const struct pairing *pairing, bool is_signed) {
    LLVMBuilderRef builder = v->builder;
    LLVMValueRef first = kiln_vector_base(v, pairing->moving);
    LLVMValueRef room =
        LLVMBuildSub(builder, pairing->fixed,
                     LLVMBuildBinOp(builder, is_signed ? LLVMSRem : LLVMURem, first, pairing->fixed, ""), "");
    LLVMValueRef fits = LLVMBuildICmp(builder, LLVMIntUGT, room, extent_of(v, pairing->moving), "");
    return kiln_vector_both(
        v, fits,
        is_signed ? LLVMBuildICmp(builder, LLVMIntSGE, first, LLVMConstNull(LLVMTypeOf(first)), "") : NULL);
}

/* Comparisons, minima, maxima, quotients and remainders cannot stray between two lanes and come back. */
static struct lanes guard_pairing(struct vectoriser *v, LLVMValueRef inst) {
    struct pairing pairing = pairing_of(v, inst);
    bool is_signed = is_signed_operation(inst);
    LLVMValueRef guard = NULL;
    if (kiln_is_intrinsic(inst, "llvm.abs"))
        pairing.fixed = kiln_int(v->job, 1, false); /* or the least number would give poison */
    if (is_signed && kiln_is_division(inst)) {
        /* An inactive lane might hold the one number that cannot be divided by -1. */
        guard = LLVMBuildICmp(v->builder, LLVMIntSGT, pairing.fixed, LLVMConstNull(LLVMTypeOf(inst)), "");
        pairing.fixed =
            LLVMBuildSelect(v->builder, guard, pairing.fixed, LLVMConstInt(LLVMTypeOf(inst), 1, false), "");
    }

    LLVMValueRef base = apply_to(v, &pairing, kiln_vector_base(v, pairing.moving));
    if (kiln_opcode(inst) == LLVMAnd)
        return (struct lanes){.base = base, .guard = build_within_mask(v, &pairing)};
    if (LLVMIsAICmpInst(inst) && LLVMGetICmpPredicate(inst) <= LLVMIntNE)
        return (struct lanes){.base = base, .guard = build_never_equal(v, &pairing)};
    if (!stride_of(v, pairing.moving))
        return (struct lanes){.base = base, .guard = guard};
    if (kiln_is_division(inst) && !LLVMIsAConstant(pairing.fixed) && stride_of(v, pairing.moving) > 0) {
        guard = kiln_vector_both(v, guard, build_within_period(v, &pairing, is_signed));
    } else {
        LLVMValueRef last = apply_to(v, &pairing, build_last(v, pairing.moving));
        LLVMValueRef expected =
            stride_of(v, inst) ? LLVMBuildAdd(v->builder, base, extent_of(v, inst), "") : base;
        guard = kiln_vector_both(v, guard, LLVMBuildICmp(v->builder, LLVMIntEQ, last, expected, ""));
    }
    return (struct lanes){.base = base,
                          .guard = kiln_vector_both(v, guard, build_no_wrap(v, pairing.moving, is_signed))};
}

static bool keeps_stride(struct vectoriser *v, LLVMValueRef select, unsigned side) {
    struct shape shape = kiln_shape_of(v->flow, LLVMGetOperand(select, side));
    return shape_has_stride(shape) && shape.stride == stride_of(v, select);
}

/* If only one side has the stride, the guard is that all lanes choose that side. */
static struct lanes guard_one_side(struct vectoriser *v, LLVMValueRef select) {
    bool is_first = keeps_stride(v, select, 1);
    LLVMValueRef side = LLVMGetOperand(select, is_first ? 1 : 2);
    return (struct lanes){
        .base = kiln_vector_base(v, side),
        .guard = kiln_vector_both(v, kiln_vector_unanimous(v, LLVMGetOperand(select, 0), is_first),
                                  kiln_vector_guard(v, side))};
}

static struct lanes guard_operation(struct vectoriser *v, LLVMValueRef inst) {
    bool moves = kiln_is_division(inst) || stride_of(v, LLVMGetOperand(inst, 0)) ||
                 (LLVMGetNumOperands(inst) > 1 && stride_of(v, LLVMGetOperand(inst, 1)));
    switch (moves ? kiln_opcode(inst) : 0) {
    case LLVMSExt:
    case LLVMZExt:
        return guard_extension(v, inst);
    case LLVMICmp:
    case LLVMCall:
    case LLVMAnd:
    case LLVMLShr:
    case LLVMAShr:
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMURem:
    case LLVMSRem:
        return guard_pairing(v, inst);
    default:
        return (struct lanes){.base = build_base(v, inst)};
    }
}

struct lanes kiln_vector_base_and_guard(struct vectoriser *v, LLVMValueRef inst) {
    if (LLVMIsASelectInst(inst) && !(keeps_stride(v, inst, 1) && keeps_stride(v, inst, 2)))
        return guard_one_side(v, inst);
    struct lanes lanes = guard_operation(v, inst);
    if (kiln_shape_of(v->flow, inst).certainty == STRIDE_EXACT)
        return (struct lanes){.base = lanes.base};
    if (lanes.guard) /* it may be poison where an operand's guard is false */
        lanes.guard = build_frozen(v, lanes.guard, 0);
    for (int i = 0; i < LLVMGetNumOperands(inst); i++)
        lanes.guard = kiln_vector_both(v, lanes.guard, kiln_vector_guard(v, LLVMGetOperand(inst, i)));
    return lanes;
}

static bool compares_with_limit(struct vectoriser *v, LLVMValueRef condition) {
    return LLVMIsAICmpInst(condition) &&
           (stride_of(v, LLVMGetOperand(condition, 0)) || stride_of(v, LLVMGetOperand(condition, 1)));
}

/* The outcome of an ordering for the lanes that are below the limit. */
static bool holds_below(const struct pairing *pairing) {
    LLVMIntPredicate order = LLVMGetICmpPredicate(pairing->inst);
    return (order == LLVMIntULT || order == LLVMIntULE || order == LLVMIntSLT || order == LLVMIntSLE) ==
           pairing->moving_first;
}

bool kiln_vector_usual_outcome(struct vectoriser *v, LLVMValueRef condition) {
    if (!compares_with_limit(v, condition))
        return kiln_logic_of(condition).opcode != LLVMOr;
    if (LLVMGetICmpPredicate(condition) <= LLVMIntNE)
        return LLVMGetICmpPredicate(condition) == LLVMIntNE;
    struct pairing pairing = pairing_of(v, condition);
    int64_t limit;
    bool is_left_edge = kiln_read_constant(pairing.fixed, &limit) && limit < v->width;
    return holds_below(&pairing) != is_left_edge;
}

static LLVMValueRef build_is(struct vectoriser *v, LLVMValueRef flag, bool outcome) {
    return outcome ? flag : LLVMBuildNot(v->builder, flag, "");
}

/* In 64 bits the last lane cannot wrap, and the limit can be moved instead, outside any loop. */
static LLVMValueRef build_last_compares(struct vectoriser *v, const struct pairing *pairing) {
    LLVMTypeRef word = kiln_int_type(v->job, 64);
    bool is_signed = is_signed_operation(pairing->inst);
    LLVMValueRef first =
        LLVMBuildIntCast2(v->builder, kiln_vector_base(v, pairing->moving), word, is_signed, "");
    LLVMValueRef limit =
        LLVMBuildSub(v->builder, LLVMBuildIntCast2(v->builder, pairing->fixed, word, is_signed, ""),
                     kiln_int(v->job, 64, stride_of(v, pairing->moving) * (v->width - 1)), "");
    LLVMIntPredicate order = LLVMGetICmpPredicate(pairing->inst) + (is_signed ? 0 : LLVMIntSGT - LLVMIntUGT);
    return LLVMBuildICmp(v->builder, order, pairing->moving_first ? first : limit,
                         pairing->moving_first ? limit : first, "");
}

/* One lane tells for all: the one nearest to the limit. */
static LLVMValueRef build_all_compare(struct vectoriser *v, LLVMValueRef comparison, bool outcome) {
    struct pairing pairing = pairing_of(v, comparison);
    if (LLVMGetICmpPredicate(comparison) <= LLVMIntNE)
        return outcome == (LLVMGetICmpPredicate(comparison) == LLVMIntNE) ? build_never_equal(v, &pairing)
                                                                          : kiln_int(v->job, 1, false);
    bool is_last = (holds_below(&pairing) == outcome) == (stride_of(v, pairing.moving) > 0);
    if (is_last && kiln_bits_of(pairing.moving) <= 32)
        return build_is(v, build_last_compares(v, &pairing), outcome);
    LLVMValueRef nearest = is_last ? build_last(v, pairing.moving) : kiln_vector_base(v, pairing.moving);
    LLVMValueRef agrees = build_is(v, apply_to(v, &pairing, nearest), outcome);
    return kiln_vector_both(v, agrees, build_no_wrap(v, pairing.moving, is_signed_operation(comparison)));
}

static LLVMValueRef build_unanimous(struct vectoriser *v, LLVMValueRef condition, bool outcome,
                                    unsigned depth) {
    struct logic logic = kiln_logic_of(condition);
    if ((logic.opcode == LLVMAnd || logic.opcode == LLVMOr) && depth < MAX_CONDITION_DEPTH) {
        LLVMValueRef first = build_unanimous(v, logic.operands[0], outcome, depth + 1);
        LLVMValueRef second = build_unanimous(v, logic.operands[1], outcome, depth + 1);
        return LLVMBuildBinOp(v->builder, (logic.opcode == LLVMAnd) == outcome ? LLVMAnd : LLVMOr, first,
                              second, "");
    }
    bool compares = compares_with_limit(v, condition);
    LLVMValueRef holds = compares ? build_all_compare(v, condition, outcome)
                                  : build_is(v, kiln_vector_base(v, condition), outcome);
    LLVMValueRef guard = compares ? kiln_vector_both(v, kiln_vector_guard(v, LLVMGetOperand(condition, 0)),
                                                     kiln_vector_guard(v, LLVMGetOperand(condition, 1)))
                                  : kiln_vector_guard(v, condition);
    return kiln_vector_both(v, build_frozen(v, holds, 0), guard);
}

LLVMValueRef kiln_vector_unanimous(struct vectoriser *v, LLVMValueRef condition, bool outcome) {
    return build_unanimous(v, condition, outcome, 0);
}

LLVMValueRef kiln_vector_in_lane(struct vectoriser *v, LLVMValueRef value, unsigned lane) {
    if (kiln_shape_of(v->flow, value).certainty == STRIDE_EXACT)
        return kiln_vector_step_lanes(v, value, kiln_int(v->job, 64, lane));
    LLVMValueRef copy = LLVMInstructionClone(value);
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        LLVMSetOperand(copy, i, kiln_vector_in_lane(v, LLVMGetOperand(value, i), lane));
    LLVMInsertIntoBuilder(v->builder, copy);
    return copy;
}

LLVMValueRef kiln_vector_step_lanes(struct vectoriser *v, LLVMValueRef value, LLVMValueRef lanes) {
    LLVMValueRef base = kiln_vector_base(v, value);
    if (stride_of(v, value) == 0)
        return base;
    LLVMValueRef offset = LLVMBuildMul(v->builder, lanes, kiln_int(v->job, 64, stride_of(v, value)), "");
    if (kiln_is_pointer(base))
        return kiln_build_byte_gep(v->job, base, offset);
    return LLVMBuildAdd(v->builder, base, LLVMBuildTruncOrBitCast(v->builder, offset, LLVMTypeOf(base), ""),
                        "");
}
