/* Questions about single instructions, which several parts of the host target ask. */
#ifndef KILN_IR_INSPECT_H
#define KILN_IR_INSPECT_H

#include "ir/ir.h"

/* What a GEP adds to its pointer: a constant, and each variable index times a number of bytes. */
struct gep_term {
    LLVMValueRef index;
    int64_t scale;
};
struct gep_terms {
    struct KILN_LIST(struct gep_term) variable;
    int64_t constant;
};
struct gep_terms kiln_gep_terms(struct kiln_job *job, LLVMValueRef gep);
/* The pointer that a chain of GEPs starts from. */
LLVMValueRef kiln_origin_of(LLVMValueRef pointer);

/* The width of an integer or pointer, else 0. */
unsigned kiln_bits_of(LLVMValueRef value);
/* Reads an integer constant of up to 64 bits, as signed. */
bool kiln_read_constant(LLVMValueRef value, int64_t *result);

/* The address that a load, store or atomic operation uses, else NULL. */
LLVMValueRef kiln_address_of(LLVMValueRef inst);
/* The type that it reads or writes. */
LLVMTypeRef kiln_access_type(LLVMValueRef inst);
/* A load or store that is neither atomic nor volatile. */
bool kiln_is_plain_access(LLVMValueRef inst);
/* A call that neither reads nor writes memory. */
bool kiln_is_pure_call(LLVMValueRef inst);
/* A call that only informs the optimiser, and may be left out. */
bool kiln_is_annotation(LLVMValueRef inst);
/* Arithmetic that may be repeated, or run on any operands: it cannot trap, and touches no memory. */
bool kiln_is_harmless(LLVMValueRef inst);
/* The same, and it takes a cycle or so. */
bool kiln_is_cheap(LLVMValueRef inst);
bool kiln_is_division(LLVMValueRef inst);
/* Whether running it twice may differ from running it once. */
bool kiln_has_effect(LLVMValueRef inst);
/* An atomic or volatile access whose result is used: one work-item may hear from another through it. */
bool kiln_listens(LLVMValueRef inst);
/* The same, or a call of a function that has one. */
bool kiln_may_listen(struct kiln_job *job, LLVMValueRef inst);

/* A condition's logical operation, also where it is spelt as a select. The opcode is 0 if it has none. */
struct logic {
    LLVMOpcode opcode;
    LLVMValueRef operands[2];
};
struct logic kiln_logic_of(LLVMValueRef condition);

LLVMValueRef kiln_incoming(LLVMValueRef phi, LLVMBasicBlockRef from);
LLVMValueRef kiln_first_non_phi(LLVMBasicBlockRef block);
/* Whether it is a scalar of which an array is laid out as a vector is. */
bool kiln_packs_into_vectors(struct kiln_job *job, LLVMTypeRef type);

#endif
