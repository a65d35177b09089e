/* Spell out division, remainder and conversions to and from floating point for integers of more than 64 bits.
 * Back ends would call the processor's support library, which a device does not have. The optimiser can make
 * such operations, so a target runs this after it.
 * Leaves: shifts, additions, comparisons and llvm.ctlz at those widths.
 *   %f = uitofp i128 %x to float   ->   uitofp (the top 64 bits of %x) * 2^(the number of bits below them)
 */
#include <float.h>
#include <math.h>

#include "ir/inspect.h"
#include "ir/ir.h"
#include "ir/shim_legalise.h"
#include "passes/legalise/legalise.h"

struct format {
    LLVMTypeRef type;
    unsigned bits, fraction_bits, bias;
};

/* Half and bfloat go through float. */
static struct format format_for(struct kiln_job *job, LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) == LLVMDoubleTypeKind)
        return (struct format){type, 64, DBL_MANT_DIG - 1, DBL_MAX_EXP - 1};
    return (struct format){LLVMFloatTypeInContext(job->context), 32, FLT_MANT_DIG - 1, FLT_MAX_EXP - 1};
}

static LLVMValueRef is_negative(struct kiln_job *job, LLVMValueRef value) {
    return LLVMBuildICmp(job->builder, LLVMIntSLT, value, LLVMConstNull(LLVMTypeOf(value)), "");
}

LLVMValueRef kiln_build_wide_to_float(struct kiln_job *job, LLVMValueRef x, LLVMTypeRef type,
                                      bool is_signed) {
    LLVMBuilderRef b = job->builder;
    struct format format = format_for(job, type);
    unsigned bits = LLVMGetIntTypeWidth(LLVMTypeOf(x));
    LLVMValueRef negative = is_signed ? is_negative(job, x) : kiln_int(job, 1, 0);
    x = LLVMBuildSelect(b, negative, LLVMBuildNeg(b, x, ""), x, "");

    LLVMValueRef high = LLVMBuildLShr(b, x, kiln_int(job, bits, 64), "");
    LLVMValueRef zeros = kiln_build_intrinsic(job, "llvm.ctlz", KILN_TYPES(LLVMTypeOf(x)),
                                              KILN_VALUES(high, kiln_int(job, 1, 0)));
    LLVMValueRef dropped = LLVMBuildSub(b, kiln_int(job, bits, bits), zeros, "");
    LLVMValueRef top = LLVMBuildLShr(b, x, dropped, "");
    /* The lowest bit stands for all that were dropped, so that the one rounding is right. */
    LLVMValueRef inexact = LLVMBuildICmp(b, LLVMIntNE, LLVMBuildShl(b, top, dropped, ""), x, "");
    top = LLVMBuildOr(b, kiln_build_resize(job, top, 64), kiln_build_resize(job, inexact, 64), "");

    /* Past the largest power of two the product is infinite anyway. */
    LLVMValueRef bias = kiln_int(job, format.bits, format.bias);
    LLVMValueRef scale =
        kiln_build_intrinsic(job, "llvm.umin", KILN_TYPES(LLVMTypeOf(bias)),
                             KILN_VALUES(kiln_build_resize(job, dropped, format.bits), bias));
    scale = LLVMBuildShl(b, LLVMBuildAdd(b, scale, bias, ""),
                         kiln_int(job, format.bits, format.fraction_bits), "");
    scale = LLVMBuildBitCast(b, scale, format.type, "");
    LLVMValueRef size = LLVMBuildFMul(b, LLVMBuildUIToFP(b, top, format.type, ""), scale, "");
    return LLVMBuildFPCast(b, LLVMBuildSelect(b, negative, LLVMBuildFNeg(b, size, ""), size, ""), type, "");
}

static LLVMValueRef float_to_integer(struct kiln_job *job, LLVMValueRef x, LLVMTypeRef type) {
    LLVMBuilderRef b = job->builder;
    struct format format = format_for(job, LLVMTypeOf(x));
    unsigned bits = LLVMGetIntTypeWidth(type);
    x = LLVMBuildFPCast(b, x, format.type, "");
    LLVMValueRef pattern = LLVMBuildBitCast(b, x, kiln_int_type(job, format.bits), "");

    uint64_t implicit_one = (uint64_t)1 << format.fraction_bits;
    LLVMValueRef digits = LLVMBuildAnd(b, pattern, kiln_int(job, format.bits, implicit_one - 1), "");
    digits = LLVMBuildOr(b, digits, kiln_int(job, format.bits, implicit_one), "");
    LLVMValueRef shift = LLVMBuildLShr(b, pattern, kiln_int(job, format.bits, format.fraction_bits), "");
    shift = LLVMBuildAnd(b, shift, kiln_int(job, format.bits, 2 * format.bias + 1), "");
    shift = LLVMBuildSub(b, shift, kiln_int(job, format.bits, format.bias + format.fraction_bits), "");
    LLVMValueRef large =
        LLVMBuildShl(b, kiln_build_resize(job, digits, bits), kiln_build_resize(job, shift, bits), "");
    large = LLVMBuildSelect(b, is_negative(job, pattern), LLVMBuildNeg(b, large, ""), large, "");

    LLVMValueRef small = LLVMBuildSExt(b, LLVMBuildFPToSI(b, x, kiln_int_type(job, 64), ""), type, "");
    return LLVMBuildSelect(b, is_negative(job, shift), small, large, "");
}

LLVMValueRef kiln_build_saturating_conversion(struct kiln_job *job, LLVMValueRef x, LLVMTypeRef type,
                                              bool is_signed) {
    LLVMBuilderRef b = job->builder;
    x = LLVMBuildFPCast(b, x, format_for(job, LLVMTypeOf(x)).type, "");
    LLVMValueRef zero = LLVMConstNull(type);
    LLVMValueRef largest = LLVMBuildLShr(b, LLVMConstAllOnes(type), LLVMConstInt(type, is_signed, false), "");
    double bound = ldexp(1, (int)LLVMGetIntTypeWidth(type) - is_signed);
    LLVMValueRef above = LLVMBuildFCmp(b, LLVMRealOGE, x, LLVMConstReal(LLVMTypeOf(x), bound), "");
    LLVMValueRef below =
        LLVMBuildFCmp(b, LLVMRealOLE, x, LLVMConstReal(LLVMTypeOf(x), is_signed ? -bound : 0), "");
    LLVMValueRef value = LLVMBuildCast(b, is_signed ? LLVMFPToSI : LLVMFPToUI, x, type, "");
    value = LLVMBuildSelect(b, above, largest, value, "");
    value = LLVMBuildSelect(b, below, LLVMBuildNot(b, largest, ""), value, "");
    return LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealUNE, x, x, ""), zero, value, "");
}

static bool is_wide(LLVMValueRef value) {
    return kiln_int_bits(LLVMTypeOf(value)) > 64;
}

static bool is_at_most_double(struct kiln_job *job, LLVMValueRef value) {
    return kiln_size_of(job, LLVMTypeOf(value)) <= sizeof(double);
}

static bool lower(struct kiln_job *job, LLVMValueRef inst) {
    LLVMOpcode opcode = kiln_opcode(inst);
    if (kiln_is_division(inst) && is_wide(inst)) {
        kiln_shim_expand_division(inst);
        return true;
    }
    if (!LLVMIsACastInst(inst))
        return false;
    LLVMValueRef source = LLVMGetOperand(inst, 0), result = NULL;
    kiln_build_before(job, inst);
    if ((opcode == LLVMUIToFP || opcode == LLVMSIToFP) && is_wide(source) && is_at_most_double(job, inst))
        result = kiln_build_wide_to_float(job, source, LLVMTypeOf(inst), opcode == LLVMSIToFP);
    if ((opcode == LLVMFPToUI || opcode == LLVMFPToSI) && is_wide(inst) && is_at_most_double(job, source))
        result = float_to_integer(job, source, LLVMTypeOf(inst));
    if (result)
        kiln_replace_and_erase(inst, result);
    return result;
}

/* Leaves plain conversions. */
static bool lower_saturating_conversions(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all) {
        bool is_signed = kiln_is_intrinsic(inst, "llvm.fptosi.sat");
        if (!(is_signed || kiln_is_intrinsic(inst, "llvm.fptoui.sat")) || !is_wide(inst))
            continue;
        kiln_build_before(job, inst);
        kiln_replace_and_erase(inst, kiln_build_saturating_conversion(job, LLVMGetOperand(inst, 0),
                                                                      LLVMTypeOf(inst), is_signed));
        changed = true;
    }
    return changed;
}

bool kiln_lower_wide_arithmetic(struct kiln_job *job) {
    bool changed = lower_saturating_conversions(job);
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all)
        changed |= lower(job, inst);
    return changed;
}
