#include "analysis/initialiser.h"

#include <string.h>

#include "ir/address.h"
#include "ir/shim.h"
#include "ir/shim_legalise.h"

bool kiln_holds_address(LLVMValueRef constant) {
    if (LLVMIsAGlobalValue(constant))
        return true;
    for (int i = 0; i < LLVMGetNumOperands(constant); i++)
        if (kiln_holds_address(LLVMGetOperand(constant, i)))
            return true;
    return false;
}

void kiln_write_constant(struct kiln_job *job, LLVMValueRef constant, unsigned char *bytes, uint64_t offset,
                         struct kiln_addresses *addresses) {
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (LLVMIsUndef(constant) || LLVMIsNull(constant))
        return;
    if (LLVMIsAConstantStruct(constant) || LLVMIsAConstantArray(constant) ||
        LLVMIsAConstantVector(constant)) {
        for (unsigned i = 0; i < kiln_member_count(type); i++)
            kiln_write_constant(job, LLVMGetOperand(constant, i), bytes,
                                offset + kiln_member_offset(job, type, i), addresses);
    } else if (kiln_holds_address(constant)) {
        kiln_push(job->arena, addresses, (struct kiln_address){offset, constant});
    } else if (LLVMIsAConstantExpr(constant)) { /* a number that stands for a pointer */
        int64_t number = 0;
        LLVMValueRef base = kiln_address_base(job, constant, &number);
        number += LLVMIsAConstantInt(base) ? LLVMConstIntGetSExtValue(base) : 0;
        memcpy(bytes + offset, &number, sizeof number);
    } else {
        kiln_shim_constant_bytes(job->module, constant, bytes + offset);
    }
}

unsigned kiln_variable_alignment(struct kiln_job *job, LLVMValueRef variable) {
    unsigned stated = LLVMGetAlignment(variable);
    return stated ? stated : LLVMPreferredAlignmentOfGlobal(LLVMGetModuleDataLayout(job->module), variable);
}
