/* What llvm-c lacks. These wrap LLVM's own code and decide nothing. */
#ifndef KILN_IR_SHIM_H
#define KILN_IR_SHIM_H

#include <stdbool.h>
#include <stdint.h>

#include <llvm-c/Core.h>
#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A copy of fn, in fn's module. */
LLVMValueRef kiln_shim_clone_function(LLVMValueRef fn, const char *name);
/* Moves blocks, attributes, metadata and place in the module to a function that has no body. */
void kiln_shim_move_body(LLVMValueRef from, LLVMValueRef to);
/* Gives a call the function type of its present arguments and result. */
void kiln_shim_update_call_type(LLVMValueRef call);
void kiln_shim_clear_param_attributes(LLVMValueRef fn);
/* Removes the debugger's records that are tied to single stores. */
void kiln_shim_forget_assignments(LLVMValueRef fn);
/* Moves a function that uses nothing but intrinsics to another module of the same context. */
void kiln_shim_move_to_module(LLVMValueRef fn, LLVMModuleRef module);
/* Runs passes, written as for opt -passes=, without LLVM's vectorisers. `left_out` names classes of passes. */
LLVMErrorRef kiln_shim_run_passes(LLVMModuleRef module, LLVMTargetMachineRef machine, const char *pipeline,
                                  const char *const *left_out, size_t count);
/* Runs function passes on it alone. */
void kiln_shim_run_on_function(LLVMValueRef fn, const char *pipeline);
/* Leaves a declaration. */
void kiln_shim_delete_body(LLVMValueRef fn);
/* Inlines one call. Returns NULL, or the reason why it cannot. */
const char *kiln_shim_inline_call(LLVMValueRef call);
/* Those, such as nsw, that can make the result poison. */
void kiln_shim_drop_flags(LLVMValueRef inst);
/* Whether two instructions have the same operation, flags and operands. */
bool kiln_shim_are_identical(LLVMValueRef a, LLVMValueRef b);
const char *kiln_shim_opcode_name(LLVMValueRef inst);
/* The constant that leads to a switch's successor. The first successor is the default, and has none. */
LLVMValueRef kiln_shim_case_value(LLVMValueRef inst, unsigned successor);
/* Starts a new block at inst, which the old one then branches to. */
LLVMBasicBlockRef kiln_shim_split_block(LLVMValueRef inst, const char *name);

/* Both leave the IR invalid until the caller has made every use agree. */
void kiln_shim_set_type(LLVMValueRef value, LLVMTypeRef type);
void kiln_shim_replace_uses(LLVMValueRef value, LLVMValueRef replacement);

/* Turns the constant expressions and aggregates through which instructions use a constant into instructions.
 */
void kiln_shim_expand_constant_users(LLVMValueRef constant);
void kiln_shim_remove_dead_constant_users(LLVMValueRef constant);
/* The variable, parameter or other source that the pointer is an offset from. */
LLVMValueRef kiln_shim_underlying_object(LLVMValueRef pointer);
/* The pointer that remains after casts and constant offsets; adds the offsets to *offset. */
LLVMValueRef kiln_shim_strip_offsets(LLVMModuleRef module, LLVMValueRef pointer, int64_t *offset);
/* Replaces a call of llvm.memcpy, llvm.memmove or llvm.memset by a loop. */
void kiln_shim_expand_memory_intrinsic(LLVMValueRef call);

/* Moves every pointer of the module to address space 0. */
void kiln_shim_erase_address_spaces(LLVMModuleRef module);
/* Links the definitions that module needs from library, as internal ones, and destroys library. */
bool kiln_shim_link_needed(LLVMModuleRef module, LLVMModuleRef library);
/* Adds a function to llvm.global_ctors or llvm.global_dtors. */
void kiln_shim_run_at_load(LLVMValueRef fn, int priority, bool unload);
void kiln_shim_erase_named_metadata(LLVMModuleRef module, const char *name);

/* The major version of the LLVM that wrote the bitcode, or 0. */
unsigned kiln_shim_bitcode_version(const char *bytes, size_t size);

/* Sets one of LLVM's boolean command-line options to false, for the whole process. */
void kiln_shim_turn_off(const char *option);

#ifdef __cplusplus
}
#endif

#endif
