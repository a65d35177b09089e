/* A variable's first value, as bytes and addresses. */
#ifndef KILN_ANALYSIS_INITIALISER_H
#define KILN_ANALYSIS_INITIALISER_H

#include "ir/ir.h"

/* A part of the value that depends on where some variable is. */
struct kiln_address {
    uint64_t offset;
    LLVMValueRef value;
};
struct kiln_addresses KILN_LIST(struct kiln_address);

bool kiln_holds_address(LLVMValueRef constant);
/* Writes the constant over zeros at bytes + offset, except for the parts that it adds to addresses. */
void kiln_write_constant(struct kiln_job *job, LLVMValueRef constant, unsigned char *bytes, uint64_t offset,
                         struct kiln_addresses *addresses);
unsigned kiln_variable_alignment(struct kiln_job *job, LLVMValueRef variable);

#endif
