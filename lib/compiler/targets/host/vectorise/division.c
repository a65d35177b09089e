/* The CPU cannot divide vectors of integers. But a double holds every 32-bit operand, and a quotient of those
 * that is not whole lies at least 2^-32 of itself from the next whole number, which no rounding bridges. */
#include "targets/host/vectorise/vector.h"

struct division {
    LLVMValueRef dividend,
        divisor; /* vectors. An inactive lane divides by 1, as floating-point traps may be on. */
    LLVMValueRef common_divisor; /* a scalar, if it is uniform */
    bool is_signed, wants_remainder;
};

static LLVMValueRef to_double(struct vectoriser *v, LLVMValueRef value, bool is_signed) {
    LLVMTypeRef type = LLVMDoubleTypeInContext(v->job->context);
    if (kiln_member_count(LLVMTypeOf(value)))
        type = kiln_vector_type(v, type);
    return LLVMBuildCast(v->builder, is_signed ? LLVMSIToFP : LLVMUIToFP, value, type, "");
}

/* AVX2 has no conversion to unsigned. Adding 2^52 to a whole number leaves it in the low bits. */
static LLVMValueRef to_integer(struct vectoriser *v, LLVMValueRef value, LLVMTypeRef type, bool is_signed) {
    struct kiln_job *job = v->job;
    if (is_signed || v->level->converts_to_unsigned || LLVMGetIntTypeWidth(LLVMGetElementType(type)) < 32)
        return LLVMBuildCast(v->builder, is_signed ? LLVMFPToSI : LLVMFPToUI, value, type, "");
    LLVMValueRef whole =
        kiln_build_intrinsic(job, "llvm.trunc", KILN_TYPES(LLVMTypeOf(value)), KILN_VALUES(value));
    LLVMValueRef shift = kiln_vector_splat(v, LLVMConstReal(LLVMDoubleTypeInContext(job->context), 0x1p52));
    LLVMValueRef bits = LLVMBuildBitCast(v->builder, LLVMBuildFAdd(v->builder, whole, shift, ""),
                                         kiln_vector_type(v, kiln_int_type(job, 64)), "");
    return LLVMBuildTrunc(v->builder, bits, type, "");
}

static LLVMValueRef build_result(struct vectoriser *v, struct division d, LLVMValueRef quotient) {
    return d.wants_remainder
               ? LLVMBuildSub(v->builder, d.dividend, LLVMBuildMul(v->builder, quotient, d.divisor, ""), "")
               : quotient;
}

static LLVMValueRef divide_doubles(struct vectoriser *v, struct division d) {
    LLVMValueRef ratio = to_double(v, d.dividend, d.is_signed);
    if (d.common_divisor) {
        /* The reciprocal is made a little too large, so that a whole quotient cannot come out just short. */
        LLVMValueRef nearly_one = LLVMConstReal(LLVMDoubleTypeInContext(v->job->context), 1 + 0x1p-40);
        LLVMValueRef reciprocal =
            LLVMBuildFDiv(v->builder, nearly_one, to_double(v, d.common_divisor, d.is_signed), "");
        ratio = LLVMBuildFMul(v->builder, ratio, kiln_vector_splat(v, reciprocal), "");
    } else {
        ratio = LLVMBuildFDiv(v->builder, ratio, to_double(v, d.divisor, d.is_signed), "");
    }
    return build_result(v, d, to_integer(v, ratio, LLVMTypeOf(d.dividend), d.is_signed));
}

static struct fork begin_if_under(struct vectoriser *v, struct division d, unsigned bits) {
    LLVMBuilderRef builder = v->builder;
    LLVMValueRef both = LLVMBuildFreeze(builder, LLVMBuildOr(builder, d.dividend, d.divisor, ""), "");
    LLVMValueRef limit = LLVMConstInt(LLVMGetElementType(LLVMTypeOf(both)), (uint64_t)1 << bits, false);
    LLVMValueRef is_large =
        kiln_mask_from_flags(v, LLVMBuildICmp(builder, LLVMIntUGE, both, kiln_vector_splat(v, limit), ""));
    return kiln_fork_begin(
        v, LLVMBuildNot(builder, kiln_mask_any(v, kiln_vector_both(v, v->mask, is_large)), ""));
}

/* By the same reasoning floats do for operands under 2^23, and they divide three times as fast. */
static LLVMValueRef try_floats(struct vectoriser *v, struct division d) {
    LLVMBuilderRef builder = v->builder;
    struct fork fork = begin_if_under(v, d, 23);
    LLVMTypeRef floats = kiln_vector_type(v, LLVMFloatTypeInContext(v->job->context));
    LLVMValueRef ratio = LLVMBuildFDiv(builder, LLVMBuildSIToFP(builder, d.dividend, floats, ""),
                                       LLVMBuildSIToFP(builder, d.divisor, floats, ""), "");
    kiln_fork_otherwise(v, &fork,
                        build_result(v, d, LLVMBuildFPToSI(builder, ratio, LLVMTypeOf(d.dividend), "")));
    return kiln_fork_end(v, &fork, divide_doubles(v, d));
}

static struct division describe(struct vectoriser *v, LLVMValueRef inst, const LLVMValueRef operands[2]) {
    LLVMOpcode opcode = kiln_opcode(inst);
    LLVMValueRef divisor = LLVMGetOperand(inst, 1);
    struct division d = {operands[0], operands[1], .is_signed = opcode == LLVMSDiv || opcode == LLVMSRem,
                         .wants_remainder = opcode == LLVMSRem || opcode == LLVMURem};
    if (kiln_is_uniform(v->flow, divisor))
        d.common_divisor = kiln_vector_base(v, divisor);
    else
        d.divisor = kiln_mask_blend(v, v->mask, d.divisor,
                                    kiln_vector_splat(v, LLVMConstInt(LLVMTypeOf(inst), 1, false)));
    return d;
}

LLVMValueRef kiln_vector_divide(struct vectoriser *v, LLVMValueRef inst, const LLVMValueRef operands[2]) {
    struct division d = describe(v, inst, operands);
    bool is_in_loop = kiln_flow_node(v->flow, LLVMGetInstructionParent(inst))->loop && !v->rebuild_depth;
    return is_in_loop && kiln_bits_of(inst) == 32 && !d.common_divisor ? try_floats(v, d)
                                                                       : divide_doubles(v, d);
}

/* A size_t seldom needs its upper half. */
struct fork kiln_vector_try_short_division(struct vectoriser *v, LLVMValueRef inst,
                                           const LLVMValueRef operands[2]) {
    LLVMBuilderRef builder = v->builder;
    LLVMTypeRef half = kiln_int_type(v->job, 32), halves = kiln_vector_type(v, half);
    struct division d = describe(v, inst, operands);
    struct fork fork = begin_if_under(v, d, 31);
    struct division narrow = {LLVMBuildTrunc(builder, d.dividend, halves, ""),
                              LLVMBuildTrunc(builder, d.divisor, halves, ""),
                              d.common_divisor ? LLVMBuildTrunc(builder, d.common_divisor, half, "") : NULL,
                              true, d.wants_remainder};
    kiln_fork_otherwise(v, &fork,
                        LLVMBuildZExt(builder, divide_doubles(v, narrow), LLVMTypeOf(d.dividend), ""));
    return fork;
}
