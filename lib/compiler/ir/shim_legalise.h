/* More of what llvm-c lacks, for the passes that reduce IR to what a device can take. */
#ifndef KILN_IR_SHIM_LEGALISE_H
#define KILN_IR_SHIM_LEGALISE_H

#include <stdbool.h>
#include <stdint.h>

#include <llvm-c/Core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Replaces a udiv, sdiv, urem or srem of any width by a loop. */
void kiln_shim_expand_division(LLVMValueRef inst);
void kiln_shim_remove_unreachable_blocks(LLVMValueRef fn);
/* True if a loop can be entered at two blocks. */
bool kiln_shim_is_irreducible(LLVMValueRef fn);
void kiln_shim_clear_call_attributes(LLVMValueRef call);
/* An atomic instruction's syncscope; "" for the whole system. */
const char *kiln_shim_sync_scope(LLVMValueRef inst);
void kiln_shim_set_sync_scope(LLVMValueRef inst, const char *name); /* of an update */
/* Writes a constant that holds no address as it lies in memory. */
void kiln_shim_constant_bytes(LLVMModuleRef module, LLVMValueRef constant, unsigned char *bytes);
/* The builder leaves a bitcast of a constant as an expression. This works it out. Any other value stays. */
LLVMValueRef kiln_shim_fold(LLVMModuleRef module, LLVMValueRef value);
/* What the instruction would give for those constant operands, or NULL. */
LLVMValueRef kiln_shim_fold_with(LLVMValueRef inst, LLVMValueRef *operands);
/* The bits of a constant number, or of a pointer that was made from numbers. False for any other constant. */
bool kiln_shim_fold_to_bits(LLVMModuleRef module, LLVMValueRef constant, uint64_t *bits);
/* Puts each variable after those that its initial value names, and otherwise keeps their order. */
void kiln_shim_sort_variables(LLVMModuleRef module);

#ifdef __cplusplus
}
#endif

#endif
