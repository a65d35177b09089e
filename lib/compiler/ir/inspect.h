/* Questions about instructions, values and the paths between blocks. */
#ifndef KILN_IR_INSPECT_H
#define KILN_IR_INSPECT_H

#include "ir/ir.h"
#include "ir/shim_flow.h"

/* The width of an integer or pointer, else 0. */
unsigned kiln_bits_of(LLVMValueRef value);
/* Reads an integer constant of up to 64 bits, as signed. */
bool kiln_read_constant(LLVMValueRef value, int64_t *result);
/* The operand of a trunc, else the value itself. */
LLVMValueRef kiln_untruncated(LLVMValueRef value);
bool kiln_is_extension(LLVMValueRef value);         /* sext or zext */
bool kiln_is_addition(LLVMValueRef value);          /* also where it is spelt as a disjoint or */
bool kiln_is_pointer_difference(LLVMValueRef inst); /* a sub of two ptrtoints */
bool kiln_is_conditional_branch(LLVMValueRef inst);

/* An access is a load, a store or an atomic update. A call of memset, memcpy or memmove is none. */

/* The address that an access uses, else NULL. */
LLVMValueRef kiln_address_of(LLVMValueRef inst);
/* The number of that operand, else -1. */
int kiln_address_operand(LLVMValueRef inst);
/* The type that it reads or writes. Needs an access. */
LLVMTypeRef kiln_access_type(LLVMValueRef inst);
/* The address that an access, or one of those calls, may write to, else NULL. */
LLVMValueRef kiln_written_address(LLVMValueRef inst);
/* For a user of the pointer: whether it is a store through it that does not give it away. */
bool kiln_stores_other_than(LLVMValueRef inst, LLVMValueRef pointer);
/* A load or store that is neither atomic nor volatile. */
bool kiln_is_plain_access(LLVMValueRef inst);
bool kiln_is_atomic_access(LLVMValueRef inst);
bool kiln_is_atomic_update(LLVMValueRef inst); /* atomicrmw or cmpxchg */

bool kiln_is_call_to(LLVMValueRef inst, const char *name);
/* True for a call of the intrinsic, such as "llvm.memset", whatever it is overloaded on. */
bool kiln_is_intrinsic(LLVMValueRef inst, const char *name);
/* "umul.with.overflow" for a call of llvm.umul.with.overflow.i32; "" for any other instruction. */
const char *kiln_intrinsic_name(struct kiln_job *job, LLVMValueRef inst);
/* The assembly that the instruction runs, or NULL. */
LLVMValueRef kiln_inline_asm_of(LLVMValueRef inst);
bool kiln_is_indirect_call(LLVMValueRef inst);
bool kiln_is_lifetime_marker(LLVMValueRef inst);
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

/* The set of blocks from which one of the instructions can be reached, with their own. */
struct kiln_map kiln_blocks_leading_to(struct kiln_job *job, const LLVMValueRef *insts, size_t count);
/* The blocks that `start` leads to, itself included, without passing `stop`. That may be NULL. */
struct kiln_blocks kiln_blocks_from(struct kiln_job *job, LLVMBasicBlockRef start, LLVMBasicBlockRef stop);
bool kiln_is_in_loop(struct kiln_job *job, LLVMValueRef inst);

/* The reachable blocks in reverse post-order, with their dominators and loops. */
struct kiln_places KILN_LIST(struct kiln_shim_block);
struct kiln_places kiln_describe_flow(struct kiln_job *job, LLVMValueRef fn);

#endif
