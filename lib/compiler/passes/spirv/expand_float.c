/* The floating-point intrinsics that have no single instruction in OpenCL.std. */
#include <float.h>
#include <string.h>

#include "passes/legalise/legalise.h"
#include "passes/spirv/spirv.h"

static LLVMValueRef bits_of(struct kiln_job *job, LLVMValueRef value) {
    return LLVMBuildBitCast(job->builder, value, kiln_int_type(job, kiln_float_bits(LLVMTypeOf(value))), "");
}

static unsigned fraction_bits(LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMBFloatTypeKind:
        return 7;
    case LLVMHalfTypeKind:
        return 10;
    case LLVMFloatTypeKind:
        return FLT_MANT_DIG - 1;
    default:
        return DBL_MANT_DIG - 1;
    }
}

/* Each class is a range of bit patterns. NaNs count with either sign. */
static LLVMValueRef is_class(struct kiln_job *job, LLVMValueRef x, unsigned classes) {
    LLVMBuilderRef b = job->builder;
    unsigned bits = kiln_float_bits(LLVMTypeOf(x));
    uint64_t sign = (uint64_t)1 << (bits - 1), normal = (uint64_t)1 << fraction_bits(LLVMTypeOf(x));
    uint64_t infinity = sign - normal, quiet = infinity + normal / 2;
    const struct {
        uint64_t first, end;
    } ranges[] = {
        /* In the order of the mask's bits. */
        {infinity + 1, quiet},
        {quiet, sign},
        {sign + infinity, sign + infinity + 1},
        {sign + normal, sign + infinity},
        {sign + 1, sign + normal},
        {sign, sign + 1},
        {0, 1},
        {1, normal},
        {normal, infinity},
        {infinity, infinity + 1},
    };
    LLVMValueRef pattern = bits_of(job, x), answer = kiln_int(job, 1, 0);
    for (size_t i = 0; i < KILN_COUNT(ranges); i++) {
        if (!(classes >> i & 1))
            continue;
        LLVMValueRef tested = i < 2 ? LLVMBuildAnd(b, pattern, kiln_int(job, bits, sign - 1), "") : pattern;
        tested = LLVMBuildSub(b, tested, kiln_int(job, bits, ranges[i].first), "");
        tested =
            LLVMBuildICmp(b, LLVMIntULT, tested, kiln_int(job, bits, ranges[i].end - ranges[i].first), "");
        answer = LLVMBuildOr(b, answer, tested, "");
    }
    return answer;
}

/* Unlike fmin and fmax, these pass a NaN on and put -0 below +0. */
static LLVMValueRef extreme(struct kiln_job *job, LLVMValueRef x, LLVMValueRef y, bool least) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef x_wins = LLVMBuildFCmp(b, least ? LLVMRealOLT : LLVMRealOGT, x, y, "");
    x_wins = LLVMBuildOr(b, x_wins, LLVMBuildFCmp(b, LLVMRealUNE, x, x, ""), "");
    LLVMValueRef tie = LLVMBuildBinOp(b, least ? LLVMOr : LLVMAnd, bits_of(job, x), bits_of(job, y), "");
    tie = LLVMBuildBitCast(b, tie, LLVMTypeOf(x), "");
    LLVMValueRef winner = LLVMBuildSelect(b, x_wins, x, y, "");
    return LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealOEQ, x, y, ""), tie, winner, "");
}

LLVMValueRef kiln_spirv_expand_float(struct kiln_job *job, LLVMValueRef call, const char *name) {
    LLVMValueRef x = LLVMGetOperand(call, 0);
    LLVMTypeRef type = LLVMTypeOf(call);
    if (!kiln_spirv_is_number(LLVMTypeOf(x)) && !kiln_is_short_float(LLVMTypeOf(x)))
        return NULL;
    if (!strcmp(name, "is.fpclass"))
        return is_class(job, x, LLVMConstIntGetZExtValue(LLVMGetOperand(call, 1)));
    if (!strcmp(name, "minimum") || !strcmp(name, "maximum"))
        return extreme(job, x, LLVMGetOperand(call, 1), !strcmp(name, "minimum"));
    if (!strcmp(name, "fptosi.sat") || !strcmp(name, "fptoui.sat"))
        return kiln_build_saturating_conversion(job, x, type, !strcmp(name, "fptosi.sat"));
    return NULL;
}
