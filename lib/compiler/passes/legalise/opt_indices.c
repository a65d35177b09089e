/* Compute in 32 bits an index of which only the low 32 are used. A GPU has no wider arithmetic.
 * Needs: the index functions lowered.  Leaves: their size_t results dead where the source narrows them.
 *   trunc(add(mul(zext %group, zext %size), zext %id))  ->  add(mul(%group, %size), %id)
 *
 * LLVM does this only if the wide value has no other use, and by now it has hidden most narrowing in masks
 * and shifts. Sums, products and bitwise operations give the same low bits at either width.
 */
#include "ir/address.h"
#include "passes/legalise/legalise.h"

enum { DEEPEST = 6 };

static bool has_width(LLVMValueRef value, unsigned bits) {
    return kiln_int_bits(LLVMTypeOf(value)) == bits;
}

/* The second operand if the instruction has this opcode and that is a constant; otherwise 0. */
static uint64_t constant_operand(LLVMValueRef value, LLVMOpcode opcode) {
    if (!LLVMIsAInstruction(value) || kiln_opcode(value) != opcode || !has_width(value, 64))
        return 0;
    LLVMValueRef constant = LLVMIsAConstantInt(LLVMGetOperand(value, 1));
    return constant ? LLVMConstIntGetZExtValue(constant) : 0;
}

static bool is_made_of_narrow_values(struct kiln_job *job, LLVMValueRef value, unsigned depth) {
    if (!LLVMIsAInstruction(value) || depth > DEEPEST)
        return LLVMIsAConstantInt(value);
    switch (kiln_opcode(value)) {
    case LLVMZExt:
    case LLVMSExt:
        return has_width(LLVMGetOperand(value, 0), 32);
    case LLVMLoad: /* from a by-value parameter, such as the range's offset */
        return LLVMIsAArgument(kiln_object_of(LLVMGetOperand(value, 0))) &&
               kiln_is_in_space(job, LLVMGetOperand(value, 0), SPACE_PRIVATE);
    case LLVMCall: /* a work-item function that a later pass defines */
        return kiln_starts_with(kiln_callee_name(value), "kiln_") && LLVMIsDeclaration(kiln_callee(value));
    case LLVMShl:
        return constant_operand(value, LLVMShl) - 1 < 31 &&
               is_made_of_narrow_values(job, LLVMGetOperand(value, 0), depth + 1);
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor:
        return is_made_of_narrow_values(job, LLVMGetOperand(value, 0), depth + 1) &&
               is_made_of_narrow_values(job, LLVMGetOperand(value, 1), depth + 1);
    default:
        return false;
    }
}

static LLVMValueRef build_narrow(struct kiln_job *job, LLVMValueRef value) {
    if (LLVMIsAConstantInt(value))
        return kiln_int(job, 32, (uint32_t)LLVMConstIntGetZExtValue(value));
    if (LLVMIsACastInst(value))
        return LLVMGetOperand(value, 0);
    if (LLVMIsALoadInst(value) || LLVMIsACallInst(value))
        return LLVMBuildTrunc(job->builder, value, kiln_int_type(job, 32), "");
    LLVMValueRef left = build_narrow(job, LLVMGetOperand(value, 0));
    return LLVMBuildBinOp(job->builder, kiln_opcode(value), left, build_narrow(job, LLVMGetOperand(value, 1)),
                          "");
}

/* Whether the low 32 bits are 0, and the others are made of narrow values. */
static bool is_shifted_up(struct kiln_job *job, LLVMValueRef value, unsigned depth) {
    if (LLVMIsAConstantInt(value))
        return (uint32_t)LLVMConstIntGetZExtValue(value) == 0;
    if (!LLVMIsABinaryOperator(value) || depth > DEEPEST)
        return false;
    LLVMValueRef left = LLVMGetOperand(value, 0), right = LLVMGetOperand(value, 1);
    switch (kiln_opcode(value)) {
    case LLVMShl:
        return constant_operand(value, LLVMShl) - 32 < 32 && is_made_of_narrow_values(job, left, 0);
    case LLVMMul:
        return LLVMIsAConstantInt(right) && is_shifted_up(job, right, depth + 1) &&
               is_made_of_narrow_values(job, left, 0);
    case LLVMAdd:
    case LLVMSub:
    case LLVMOr:
        return is_shifted_up(job, left, depth + 1) && is_shifted_up(job, right, depth + 1);
    default:
        return false;
    }
}

static LLVMValueRef build_high_half(struct kiln_job *job, LLVMValueRef value) {
    if (LLVMIsAConstantInt(value))
        return kiln_int(job, 32, LLVMConstIntGetZExtValue(value) >> 32);
    LLVMOpcode opcode = kiln_opcode(value);
    LLVMValueRef left = LLVMGetOperand(value, 0), right = LLVMGetOperand(value, 1);
    left = opcode == LLVMShl || opcode == LLVMMul ? build_narrow(job, left) : build_high_half(job, left);
    right = opcode == LLVMShl ? kiln_int(job, 32, constant_operand(value, LLVMShl) - 32)
                              : build_high_half(job, right);
    return LLVMBuildBinOp(job->builder, opcode, left, right, "");
}

/* What computes the instruction's result from narrow values, or NULL. */
static LLVMValueRef narrowed(struct kiln_job *job, LLVMValueRef inst) {
    LLVMBuilderRef b = job->builder;
    uint64_t mask = constant_operand(inst, LLVMAnd), down = constant_operand(inst, LLVMAShr);
    bool truncates = LLVMIsATruncInst(inst) && has_width(inst, 32) && has_width(LLVMGetOperand(inst, 0), 64);
    bool masks = mask > INT32_MAX / 2 && mask <= UINT32_MAX;
    /* (long)(int)x, perhaps scaled, is a shift up by 32 and down again. Sums and products move between the two. */
    if (down && down <= 32 && is_shifted_up(job, LLVMGetOperand(inst, 0), 0)) {
        kiln_build_before(job, inst);
        LLVMValueRef high = build_high_half(job, LLVMGetOperand(inst, 0));
        return LLVMBuildShl(b, LLVMBuildSExt(b, high, LLVMTypeOf(inst), ""), kiln_int(job, 64, 32 - down),
                            "");
    }
    if ((!truncates && !masks) || !is_made_of_narrow_values(job, LLVMGetOperand(inst, 0), 0))
        return NULL;
    kiln_build_before(job, inst);
    LLVMValueRef narrow = build_narrow(job, LLVMGetOperand(inst, 0));
    if (truncates)
        return narrow;
    return LLVMBuildZExt(b, LLVMBuildAnd(b, narrow, kiln_int(job, 32, mask), ""), LLVMTypeOf(inst), "");
}

bool kiln_opt_indices(struct kiln_job *job) {
    return kiln_replace_each(job, narrowed);
}
