/* Keep the constant in a narrow index that may wrap.
 * Needs: the optimiser done.  Leaves: a freeze on each such sum, which LLVM does not look through.
 *   getelementptr inbounds %p, sext(add i8 %i, 40)  ->  getelementptr inbounds %p, sext(freeze(add i8 %i, 40))
 *
 * The NVPTX back end runs SeparateConstOffsetFromGEP, which would make this (%p + sext(%i)) + 40. It takes an
 * inbounds index to be positive, and a sum that does not wrap to be safe after truncation too.
 */
#include "ir/inspect.h"
#include "passes/workarounds/workarounds.h"

/* What the pass believes of a value on its way down from an index. */
enum { EXTENDED = 1, POSITIVE = 2, BELIEFS = 4 };

struct search {
    struct kiln_job *job;
    struct kiln_map seen[BELIEFS];
    bool changed;
};

static bool is_sum(LLVMValueRef value) {
    return kiln_is_addition(value) || kiln_opcode(value) == LLVMSub;
}

static bool is_resize(LLVMValueRef value) {
    return kiln_is_extension(value) || LLVMIsATruncInst(value);
}

static bool is_misread(LLVMValueRef value, unsigned beliefs) {
    if (!(beliefs & EXTENDED))
        return false;
    if (LLVMIsATruncInst(value)) {
        LLVMValueRef wide = LLVMIsAInstruction(LLVMGetOperand(value, 0));
        return wide && (is_sum(wide) || is_resize(wide));
    }
    return beliefs & POSITIVE && kiln_opcode(value) == LLVMAdd && !LLVMGetNSW(value) &&
           (LLVMIsAConstantInt(LLVMGetOperand(value, 0)) || LLVMIsAConstantInt(LLVMGetOperand(value, 1)));
}

static void guard_operand(struct search *search, LLVMValueRef user, unsigned index, unsigned beliefs) {
    struct kiln_job *job = search->job;
    LLVMValueRef value = LLVMIsAInstruction(LLVMGetOperand(user, index));
    if (!value)
        return;
    if (is_misread(value, beliefs)) {
        kiln_build_before(job, user);
        LLVMSetOperand(user, index, LLVMBuildFreeze(job->builder, value, ""));
        search->changed = true;
    } else if ((is_sum(value) || is_resize(value)) &&
               kiln_set_add(job->arena, &search->seen[beliefs], value)) {
        if (is_sum(value) || LLVMIsAZExtInst(value))
            beliefs &= ~POSITIVE;
        if (kiln_is_extension(value))
            beliefs |= EXTENDED;
        for (int i = 0; i < LLVMGetNumOperands(value); i++)
            guard_operand(search, value, i, beliefs);
    }
}

/* The only index into a whole variable is indeed positive. */
static bool counts_from_start(LLVMValueRef gep, int index) {
    for (int i = 1; i < LLVMGetNumOperands(gep); i++)
        if (i != index && !LLVMIsNull(LLVMGetOperand(gep, i)))
            return false;
    return LLVMIsAAllocaInst(LLVMGetOperand(gep, 0)) || LLVMIsAGlobalVariable(LLVMGetOperand(gep, 0));
}

bool kiln_avoid_wrapped_indices(struct kiln_job *job) {
    struct search search = {.job = job};
    struct kiln_values instructions = kiln_all_instructions(job);
    kiln_each(gep, instructions) {
        for (int i = 1; LLVMIsAGetElementPtrInst(gep) && i < LLVMGetNumOperands(gep); i++) {
            bool narrow = LLVMTypeOf(LLVMGetOperand(gep, i)) != kiln_int_type(job, 64);
            bool misjudged = LLVMIsInBounds(gep) && !counts_from_start(gep, i);
            guard_operand(&search, gep, i, (narrow ? EXTENDED : 0) | (misjudged ? POSITIVE : 0));
        }
    }
    return search.changed;
}
