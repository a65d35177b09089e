/* Change a sign with integer instructions where the result's bits can be seen, so that a NaN keeps the rest.
 * Needs: the optimiser done.  Leaves: fneg, fabs and copysign only before arithmetic, or where no NaN can come.
 *   store (fneg float %x)  ->  store (xor %x, 0x80000000)
 *
 * LLVM defines the three on bits, and makes them out of integer masks. But PTX's neg and abs give any NaN for
 * a NaN, and so may a GPU for SPIR-V's. Before arithmetic they stay, as they cost a GPU nothing there.
 */
#include "ir/inspect.h"
#include "passes/workarounds/workarounds.h"

bool kiln_is_sign_operation(LLVMValueRef inst) {
    return kiln_opcode(inst) == LLVMFNeg || kiln_is_intrinsic(inst, "llvm.fabs") ||
           kiln_is_intrinsic(inst, "llvm.copysign");
}

static bool passes_bits_on(LLVMValueRef inst) {
    return kiln_is_sign_operation(inst) || LLVMIsAPHINode(inst) || LLVMIsASelectInst(inst) ||
           LLVMIsAFreezeInst(inst) || LLVMIsAInsertElementInst(inst) || LLVMIsAExtractElementInst(inst) ||
           LLVMIsAShuffleVectorInst(inst);
}

static bool is_arithmetic(LLVMValueRef inst) {
    return LLVMIsABinaryOperator(inst) || LLVMIsACmpInst(inst) ||
           (LLVMIsACastInst(inst) && !LLVMIsABitCastInst(inst)) || LLVMIsAIntrinsicInst(inst);
}

/* The values whose bits, and not only whose number, may reach a result. */
static struct kiln_map seen_values(struct kiln_job *job, struct kiln_values instructions) {
    struct kiln_values work = {0};
    kiln_each(inst, instructions) {
        if (kiln_is_intrinsic(inst, "llvm.copysign"))
            kiln_push(job->arena, &work, LLVMGetOperand(inst, 1));
        else if (!passes_bits_on(inst) && !is_arithmetic(inst))
            for (int i = 0; i < LLVMGetNumOperands(inst); i++)
                kiln_push(job->arena, &work, LLVMGetOperand(inst, i));
    }
    struct kiln_map seen = {0};
    kiln_each(value, work)
        if (LLVMIsAInstruction(value) && kiln_set_add(job->arena, &seen, value) && passes_bits_on(value))
            for (int i = 0; i < LLVMGetNumOperands(value); i++)
                kiln_push(job->arena, &work, LLVMGetOperand(value, i));
    return seen;
}

/* The width of a number that a device has, or of each in a vector; otherwise 0. */
static unsigned real_bits(LLVMValueRef value) {
    return kiln_float_bits(kiln_scalar_type(LLVMTypeOf(value)));
}

static LLVMValueRef build_bits(struct kiln_job *job, LLVMValueRef x) {
    LLVMTypeRef type = kiln_int_type(job, real_bits(x));
    if (kiln_is_vector(LLVMTypeOf(x)))
        type = LLVMVectorType(type, LLVMGetVectorSize(LLVMTypeOf(x)));
    return LLVMBuildBitCast(job->builder, x, type, "");
}

LLVMValueRef kiln_build_sign_with_masks(struct kiln_job *job, LLVMValueRef inst) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef bits = build_bits(job, LLVMGetOperand(inst, 0));
    LLVMValueRef sign = build_bits(job, LLVMBuildFNeg(b, LLVMConstNull(LLVMTypeOf(inst)), ""));
    if (kiln_opcode(inst) == LLVMFNeg)
        bits = LLVMBuildXor(b, bits, sign, "");
    else
        bits = LLVMBuildAnd(b, bits, LLVMConstNot(sign), "");
    if (kiln_is_intrinsic(inst, "llvm.copysign"))
        bits = LLVMBuildOr(b, bits, LLVMBuildAnd(b, build_bits(job, LLVMGetOperand(inst, 1)), sign, ""), "");
    return LLVMBuildBitCast(b, bits, LLVMTypeOf(inst), "");
}

/* The NVPTX back end would turn these masks into neg and abs again, so they become assembly. */
static void hide_mask(struct kiln_job *job, LLVMValueRef cast) {
    LLVMValueRef logic = LLVMIsABinaryOperator(LLVMGetOperand(cast, 0));
    unsigned bits = real_bits(cast);
    if (!logic || !bits || LLVMTypeOf(logic) != kiln_int_type(job, bits) ||
        !LLVMIsAConstantInt(LLVMGetOperand(logic, 1)))
        return;
    unsigned long long mask = LLVMConstIntGetZExtValue(LLVMGetOperand(logic, 1)), sign = 1ull << (bits - 1);
    LLVMOpcode opcode = kiln_opcode(logic);
    const char *name = opcode == LLVMAnd ? "and" : opcode == LLVMOr ? "or" : opcode == LLVMXor ? "xor" : NULL;
    if (!name || mask != sign - (opcode == LLVMAnd))
        return;
    const char *text = kiln_format(job->arena, "%s.b%u $0, $1, %#llx;", name, bits, mask);
    const char *registers = bits == 64 ? "=d,d" : bits == 32 ? "=f,f" : "=h,h";
    kiln_build_before(job, cast);
    LLVMValueRef x = LLVMBuildBitCast(job->builder, LLVMGetOperand(logic, 0), LLVMTypeOf(cast), "");
    kiln_replace_and_erase(cast, kiln_build_opaque(job, text, registers, x));
}

bool kiln_avoid_nan_signs(struct kiln_job *job) {
    struct kiln_values instructions = kiln_all_instructions(job), casts = {0};
    struct kiln_map seen = seen_values(job, instructions);
    kiln_each(inst, instructions) {
        if (!real_bits(inst) || !kiln_map_get(&seen, inst))
            continue;
        if (LLVMIsABitCastInst(inst)) {
            kiln_push(job->arena, &casts, inst);
        } else if (kiln_is_sign_operation(inst) && !(LLVMGetFastMathFlags(inst) & LLVMFastMathNoNaNs)) {
            kiln_build_before(job, inst);
            LLVMValueRef masked = kiln_build_sign_with_masks(job, inst);
            kiln_replace_and_erase(inst, masked);
            if (LLVMIsABitCastInst(masked))
                kiln_push(job->arena, &casts, masked);
        }
    }
    if (job->target->takes_inline_ptx)
        kiln_each(cast, casts)
            hide_mask(job, cast);
    return casts.len;
}
