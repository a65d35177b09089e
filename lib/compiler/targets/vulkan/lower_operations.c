/* Spell out the operations for which Vulkan has no instruction: arithmetic on truth values, the remainder of
 * negative numbers, copysign, and counting bits at any width but 32.
 * Needs: integers and intrinsics lowered.
 *   srem i32 %a, %b   ->   %a - sdiv(%a, %b) * %b
 */
#include <string.h>

#include "ir/inspect.h"
#include "passes/workarounds/workarounds.h"
#include "targets/vulkan/vulkan.h"

static bool is_truth(LLVMValueRef value) {
    return kiln_int_bits(LLVMTypeOf(value)) == 1;
}

/* A division of truth values has a divisor of 1, and a shift moves by 0. */
static LLVMValueRef lower_truth(struct kiln_job *job, LLVMValueRef inst) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef x = LLVMGetOperand(inst, 0);
    switch (kiln_opcode(inst)) {
    case LLVMAdd:
    case LLVMSub:
        return LLVMBuildXor(b, x, LLVMGetOperand(inst, 1), "");
    case LLVMMul:
        return LLVMBuildAnd(b, x, LLVMGetOperand(inst, 1), "");
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr:
        return x;
    case LLVMURem:
    case LLVMSRem:
        return LLVMConstNull(LLVMTypeOf(x));
    case LLVMUIToFP:
    case LLVMSIToFP:
        return LLVMBuildSelect(b, x,
                               LLVMConstReal(LLVMTypeOf(inst), kiln_opcode(inst) == LLVMUIToFP ? 1 : -1),
                               LLVMConstNull(LLVMTypeOf(inst)), "");
    default:
        return NULL;
    }
}

/* FindUMsb and FindILsb give -1 for zero. */
static LLVMValueRef count_in_word(struct kiln_job *job, const char *name, LLVMValueRef word) {
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef type = LLVMTypeOf(word);
    if (!strcmp(name, "ctpop"))
        return kiln_vulkan_build(job, "BitCount", type, &word, 1);
    if (!strcmp(name, "ctlz"))
        return LLVMBuildSub(b, kiln_int(job, 32, 31), kiln_vulkan_build(job, "FindUMsb", type, &word, 1), "");
    return LLVMBuildSelect(b, LLVMBuildIsNull(b, word, ""), kiln_int(job, 32, 32),
                           kiln_vulkan_build(job, "FindILsb", type, &word, 1), "");
}

static LLVMValueRef count_bits(struct kiln_job *job, const char *name, LLVMValueRef x) {
    LLVMBuilderRef b = job->builder;
    unsigned bits = kiln_int_bits(LLVMTypeOf(x));
    bool leading = !strcmp(name, "ctlz"), trailing = !strcmp(name, "cttz");
    LLVMValueRef low = kiln_build_resize(job, x, 32), count;
    if (bits <= 32) {
        count = count_in_word(
            job, name, LLVMBuildOr(b, low, kiln_int(job, 32, trailing ? (uint32_t)(1UL << bits) : 0), ""));
        count = LLVMBuildSub(b, count, kiln_int(job, 32, leading ? 32 - bits : 0), "");
    } else {
        LLVMValueRef high = kiln_build_resize(job, LLVMBuildLShr(b, x, kiln_int(job, 64, 32), ""), 32);
        LLVMValueRef first = leading ? high : low, more = count_in_word(job, name, leading ? low : high);
        if (leading || trailing)
            more = LLVMBuildSelect(b, LLVMBuildIsNull(b, first, ""), more, kiln_int(job, 32, 0), "");
        count = LLVMBuildAdd(b, count_in_word(job, name, first), more, "");
    }
    return kiln_build_resize(job, count, bits);
}

static LLVMValueRef lower(struct kiln_job *job, LLVMValueRef inst) {
    static const char *const counts[] = {"ctlz", "cttz", "ctpop"};
    LLVMBuilderRef b = job->builder;
    if (!LLVMGetNumOperands(inst) || LLVMIsAPHINode(inst))
        return NULL;
    LLVMValueRef x = LLVMGetOperand(inst, 0);
    const char *name = kiln_intrinsic_name(job, inst);
    kiln_build_before(job, inst);
    if (is_truth(x))
        return lower_truth(job, inst);
    if (kiln_is_one_of(name, counts, KILN_COUNT(counts)))
        return count_bits(job, name, x);
    if (!strcmp(name, "copysign"))
        return kiln_build_sign_with_masks(job, inst);
    if (kiln_opcode(inst) == LLVMSRem) {
        LLVMValueRef y = LLVMGetOperand(inst, 1);
        return LLVMBuildSub(b, x, LLVMBuildMul(b, LLVMBuildSDiv(b, x, y, ""), y, ""), "");
    }
    if ((kiln_opcode(inst) == LLVMFPToUI || kiln_opcode(inst) == LLVMFPToSI) && is_truth(inst))
        return LLVMBuildTrunc(b, LLVMBuildFPToSI(b, x, kiln_int_type(job, 32), ""), LLVMTypeOf(inst), "");
    return NULL;
}

bool kiln_vulkan_lower_operations(struct kiln_job *job) {
    return kiln_replace_each(job, lower);
}
