/* x86 cannot divide vectors of integers. But a double holds every 32-bit operand, and a quotient of those
 * that is not whole lies at least 2^-32 of itself from the next whole number, which no rounding bridges. */
#include "targets/host/vectorise/vector.h"

static LLVMValueRef to_double(struct vectoriser *v, LLVMValueRef value, bool is_signed) {
    LLVMTypeRef type = LLVMDoubleTypeInContext(v->job->context);
    if (kiln_vector_part_count(LLVMTypeOf(value)))
        type = kiln_vector_type(v, type);
    return LLVMBuildCast(v->builder, is_signed ? LLVMSIToFP : LLVMUIToFP, value, type, "");
}

/* AVX2 has no conversion to unsigned. Adding 2^52 to a whole number leaves it in the low bits. */
static LLVMValueRef to_integer(struct vectoriser *v, LLVMValueRef value, LLVMTypeRef type, bool is_signed) {
    struct kiln_job *job = v->job;
    if (is_signed || v->level->mask_registers || LLVMGetIntTypeWidth(LLVMGetElementType(type)) < 32)
        return LLVMBuildCast(v->builder, is_signed ? LLVMFPToSI : LLVMFPToUI, value, type, "");
    LLVMValueRef whole =
        kiln_build_intrinsic(job, "llvm.trunc", KILN_TYPES(LLVMTypeOf(value)), KILN_VALUES(value));
    LLVMValueRef shift = kiln_vector_splat(v, LLVMConstReal(LLVMDoubleTypeInContext(job->context), 0x1p52));
    LLVMValueRef bits = LLVMBuildBitCast(v->builder, LLVMBuildFAdd(v->builder, whole, shift, ""),
                                         kiln_vector_type(v, kiln_int_type(job, 64)), "");
    return LLVMBuildTrunc(v->builder, bits, type, "");
}

static LLVMValueRef build_ratio(struct vectoriser *v, LLVMValueRef inst, bool is_signed) {
    LLVMValueRef dividend = to_double(v, kiln_vector_of(v, LLVMGetOperand(inst, 0)), is_signed);
    LLVMValueRef divisor = LLVMGetOperand(inst, 1);
    if (kiln_is_uniform(v->flow, divisor)) {
        /* The reciprocal is made a little too large, so that a whole quotient cannot come out just short. */
        LLVMValueRef nearly_one = LLVMConstReal(LLVMDoubleTypeInContext(v->job->context), 1 + 0x1p-40);
        LLVMValueRef reciprocal =
            LLVMBuildFDiv(v->builder, nearly_one, to_double(v, kiln_vector_base(v, divisor), is_signed), "");
        return LLVMBuildFMul(v->builder, dividend, kiln_vector_splat(v, reciprocal), "");
    }
    /* The program may have floating-point traps on. */
    LLVMValueRef ones = kiln_vector_splat(v, LLVMConstInt(LLVMTypeOf(inst), 1, false));
    LLVMValueRef divisors = kiln_mask_blend(v, v->mask, kiln_vector_of(v, divisor), ones);
    return LLVMBuildFDiv(v->builder, dividend, to_double(v, divisors, is_signed), "");
}

LLVMValueRef kiln_vector_divide(struct vectoriser *v, LLVMValueRef inst) {
    int64_t constant;
    if (kiln_read_constant(LLVMGetOperand(inst, 1), &constant) && constant != 0 && constant != -1)
        return kiln_vector_widen(v, inst);
    if (kiln_bits_of(inst) > 32) {
        kiln_vector_missed(v, inst, "a division of integers wider than 32 bits runs lane by lane");
        return kiln_vector_each_lane(v, inst);
    }
    LLVMOpcode opcode = kiln_opcode(inst);
    bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem;
    LLVMValueRef quotient =
        to_integer(v, build_ratio(v, inst, is_signed), kiln_vector_type(v, LLVMTypeOf(inst)), is_signed);
    if (opcode == LLVMSDiv || opcode == LLVMUDiv)
        return quotient;
    LLVMValueRef product = LLVMBuildMul(v->builder, quotient, kiln_vector_of(v, LLVMGetOperand(inst, 1)), "");
    return LLVMBuildSub(v->builder, kiln_vector_of(v, LLVMGetOperand(inst, 0)), product, "");
}
