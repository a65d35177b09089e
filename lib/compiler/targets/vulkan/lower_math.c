/* Have the library compute what Vulkan only estimates, or rounds as it likes. Fast math takes Vulkan's own for
 * float, but not for double, of which Vulkan promises no more digits.
 * Needs: vectors and halves lowered.  Leaves: calls for the library.
 *   fdiv float %a, %b   ->   call float @kiln_dividef(%a, %b)
 */
#include <string.h>

#include "ir/inspect.h"
#include "targets/vulkan/vulkan.h"

static const struct replacement {
    const char *intrinsic, *function;
    LLVMFastMathFlags waiver;
} replacements[] = {
    {"", "kiln_divide", LLVMFastMathAllowReciprocal},
    {"sqrt", "kiln_sqrt", LLVMFastMathApproxFunc},
    {"fma", "kiln_fma", LLVMFastMathAllowReassoc},
    {"round", "kiln_round", LLVMFastMathNone},
};

static LLVMValueRef lower(struct kiln_job *job, LLVMValueRef inst) {
    LLVMTypeRef type = LLVMTypeOf(inst);
    const char *name = kiln_intrinsic_name(job, inst);
    if (kiln_float_bits(type) < 32 || (!*name && kiln_opcode(inst) != LLVMFDiv))
        return NULL;
    bool is_float = kiln_float_bits(type) == 32;
    for (const struct replacement *row = replacements; row < replacements + KILN_COUNT(replacements); row++) {
        if (strcmp(name, row->intrinsic) != 0)
            continue;
        if (LLVMGetFastMathFlags(inst) & row->waiver && (is_float || row->waiver == LLVMFastMathAllowReassoc))
            return NULL;
        LLVMValueRef args[3];
        int count = LLVMGetNumOperands(inst) - (*name != '\0');
        for (int i = 0; i < count; i++)
            args[i] = LLVMGetOperand(inst, i);
        kiln_build_before(job, inst);
        return kiln_build_call(job, kiln_format(job->arena, "%s%s", row->function, is_float ? "f" : ""), type,
                               args, count);
    }
    return NULL;
}

bool kiln_vulkan_lower_math(struct kiln_job *job) {
    return kiln_replace_each(job, lower);
}
