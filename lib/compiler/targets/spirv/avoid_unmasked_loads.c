/* llvmpipe runs both sides of a short branch, and the rest of a loop's turn after a break, with a mask. It
 * ignores the mask for a load whose address is the same in all lanes, so "if (p) x = *p" can crash. On it, add
 * to such an address a zero that seems to differ from item to item.
 * Needs: address spaces lowered.
 *   load i32, ptr addrspace(1) %p   ->   load i32, ptr addrspace(1) (%p + (the driver has the fault ? %zero : 0))
 */
#include "ir/address.h"
#include "targets/spirv/spirv.h"

enum { MOST_STEPS = 10, MOST_OPERANDS = 3 };

/* Read from private memory, as Mesa would know the ids in a group of one. The index keeps it there. */
LLVMValueRef kiln_spirv_build_private_zero(struct kiln_job *job, unsigned fault) {
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef type = kiln_int_type(job, 64);
    LLVMValueRef slot = LLVMBuildAlloca(b, type, "zero"), zero = LLVMConstNull(type);
    LLVMBuildStore(b, zero, slot);
    LLVMValueRef index = LLVMBuildAnd(b, LLVMBuildPtrToInt(b, slot, type, ""), kiln_int(job, 64, 1), "");
    index = LLVMBuildSelect(b, kiln_spirv_has_fault(job, fault), index, zero, "");
    return LLVMBuildLoad2(b, type, LLVMBuildGEP2(b, type, slot, &index, 1, ""), "");
}

static bool is_item_id(LLVMValueRef value) {
    const char *name = kiln_callee_name(value);
    return kiln_starts_with(name, "_Z13get_global_id") || kiln_starts_with(name, "_Z12get_local_id");
}

/* Whether the driver is sure to see that the value depends on the item. */
static bool differs(LLVMValueRef value, int steps) {
    if (is_item_id(value)) {
        uint32_t required[3], hinted[3], dimension = LLVMConstIntGetZExtValue(LLVMGetOperand(value, 0));
        kiln_group_size(kiln_function_of(value), KILN_TAG_REQD, required);
        kiln_group_size(kiln_function_of(value), KILN_TAG_HINT, hinted);
        return required[dimension] != 1 && hinted[dimension] != 1;
    }
    switch (steps && LLVMIsAInstruction(value) ? kiln_opcode(value) : 0) {
    case LLVMAShr:
        if (!LLVMGetExact(value))
            return false;
        break;
    case LLVMGetElementPtr:
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMShl:
    case LLVMTrunc:
    case LLVMSExt:
    case LLVMZExt:
    case LLVMLoad:
    case LLVMPHI:
        break;
    default:
        return false;
    }
    for (int i = 0; i < LLVMGetNumOperands(value) && i < MOST_OPERANDS; i++)
        if (differs(LLVMGetOperand(value, i), steps - 1))
            return true;
    return false;
}

/* The operand that the instruction reads through without writing, or -1. */
static int source_of(LLVMValueRef inst) {
    return LLVMIsALoadInst(inst) ? 0 : LLVMIsAMemCpyInst(inst) || LLVMIsAMemMoveInst(inst) ? 1 : -1;
}

static bool may_fault(struct kiln_job *job, LLVMValueRef inst, LLVMValueRef address) {
    LLVMValueRef fn = kiln_function_of(inst);
    return !kiln_is_in_space(job, address, SPACE_PRIVATE) &&
           !(kiln_is_kernel(fn) && LLVMGetInstructionParent(inst) == LLVMGetEntryBasicBlock(fn)) &&
           !LLVMIsAGlobalVariable(kiln_strip_offsets(job, address, NULL)) && !differs(address, MOST_STEPS);
}

bool kiln_spirv_avoid_unmasked_loads(struct kiln_job *job) {
    struct kiln_map zeros = {0};
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all) {
        int operand = source_of(inst);
        if (operand < 0 || !may_fault(job, inst, LLVMGetOperand(inst, operand)))
            continue;
        LLVMValueRef zero = kiln_spirv_hidden_zero(job, &zeros, inst, KILN_FAULT_UNMASKED_LOADS);
        LLVMSetOperand(inst, operand, kiln_build_byte_gep(job, LLVMGetOperand(inst, operand), zero));
    }
    return zeros.len;
}
