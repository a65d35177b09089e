/* Keep half and bfloat values as their 16 bits and compute in float, since many drivers lack cl_khr_fp16.
 * Float has more than twice their precision, so rounding twice gives the correctly rounded result.
 * Needs: vectors and intrinsics lowered.  Leaves: calls to the conversions of device/half.c.
 *   %c = fadd half %a, %b   ->   %c = float_to_half(fadd(half_to_float(%a), half_to_float(%b)))
 */
#include "passes/spirv/split.h"

static struct kiln_values take_apart(struct kiln_job *job, LLVMValueRef constant) {
    return kiln_only(job, LLVMBuildBitCast(job->builder, constant, kiln_int_type(job, 16), ""));
}

static const char *format_name(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMHalfTypeKind ? "half" : "bfloat";
}

static LLVMValueRef widen(struct kiln_splitter *splitter, LLVMValueRef value) {
    struct kiln_job *job = splitter->job;
    if (!kiln_is_short_float(LLVMTypeOf(value)))
        return value;
    return kiln_build_call(job, kiln_format(job->arena, "kiln_%s_to_float", format_name(LLVMTypeOf(value))),
                           LLVMFloatTypeInContext(job->context),
                           KILN_VALUES(kiln_parts(splitter, value).at[0]));
}

static LLVMValueRef narrow(struct kiln_job *job, LLVMValueRef value, LLVMTypeRef type) {
    if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMDoubleTypeKind)
        value = kiln_build_call(job, "kiln_round_to_odd", LLVMFloatTypeInContext(job->context),
                                KILN_VALUES(value));
    return kiln_build_call(job, kiln_format(job->arena, "kiln_float_to_%s", format_name(type)),
                           kiln_int_type(job, 16), KILN_VALUES(value));
}

static LLVMValueRef compute(struct kiln_splitter *splitter, LLVMValueRef inst) {
    struct kiln_job *job = splitter->job;
    LLVMTypeRef type = LLVMTypeOf(inst);
    LLVMValueRef operands[2] = {0};
    for (int i = 0; i < LLVMGetNumOperands(inst) && i < 2; i++)
        operands[i] = widen(splitter, LLVMGetOperand(inst, i));
    if (!kiln_is_short_float(type))
        return kiln_build_like(job, inst, operands, type);
    LLVMValueRef wide = LLVMIsAFPTruncInst(inst)
                            ? operands[0]
                            : kiln_build_like(job, inst, operands, LLVMFloatTypeInContext(job->context));
    return wide ? narrow(job, wide, type) : NULL;
}

static bool rewrite(struct kiln_splitter *splitter, LLVMValueRef inst, struct kiln_values *result) {
    struct kiln_job *job = splitter->job;
    LLVMTypeRef bits = kiln_int_type(job, 16);
    LLVMValueRef first = kiln_parts(splitter, LLVMGetOperand(inst, 0)).at[0], built;
    switch (kiln_opcode(inst)) {
    case LLVMStore:
        kiln_build_store_part(job, inst, first, 0);
        return true;
    case LLVMLoad:
        built = kiln_build_load_part(job, inst, bits, 0);
        break;
    case LLVMBitCast:
        built = LLVMBuildBitCast(job->builder, first,
                                 kiln_is_short_float(LLVMTypeOf(inst)) ? bits : LLVMTypeOf(inst), "");
        break;
    case LLVMFNeg:
        built = LLVMBuildXor(job->builder, first, kiln_int(job, 16, 0x8000), "");
        break;
    default:
        built = compute(splitter, inst);
    }
    *result = kiln_only(job, built);
    return built;
}

bool kiln_spirv_lower_half(struct kiln_job *job) {
    static const struct kiln_split_rules rules = {
        .splits = kiln_is_short_float, .take_apart = take_apart, .rewrite = rewrite};
    return kiln_split(job, &rules);
}
