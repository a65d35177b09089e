/* LLVM's dominators and loops, and other wrappers for the passes that reshape control flow. */
#ifndef KILN_IR_SHIM_FLOW_H
#define KILN_IR_SHIM_FLOW_H

#include <llvm-c/Core.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A loop is named by its header. A member is NULL where there is no such block. */
struct kiln_shim_block {
    LLVMBasicBlockRef block, dominator;
    LLVMBasicBlockRef loop;       /* the innermost one that holds the block */
    LLVMBasicBlockRef outer_loop; /* the one around that */
};

/* Describes the reachable blocks in reverse post-order, and returns their number. */
size_t kiln_shim_describe_flow(LLVMValueRef fn, struct kiln_shim_block *blocks);

/* At most how often the loop runs its header, or 0 if that is unknown. */
unsigned kiln_shim_most_turns(LLVMBasicBlockRef header);

/* Whether LLVM would let it run where the source does not. */
bool kiln_shim_may_speculate(LLVMValueRef inst);

/* Puts a new block on the edge. The target must have other predecessors. */
LLVMBasicBlockRef kiln_shim_split_edge(LLVMBasicBlockRef from, LLVMBasicBlockRef to);

/* Has blocks that all branch to one other meet in a new one on the way, and returns that. */
LLVMBasicBlockRef kiln_shim_join_edges(LLVMBasicBlockRef *from, size_t count);

/* Replaces the instruction's uses by loads from a new variable, and returns its alloca. */
LLVMValueRef kiln_shim_demote(LLVMValueRef inst);
/* Puts those variables of fn in SSA form, and no others. */
void kiln_shim_promote(LLVMValueRef fn, const LLVMValueRef *allocas, size_t count);

/* Calls `found` with the functions of each cycle of direct calls. */
void kiln_shim_each_cycle(LLVMModuleRef module,
                          void (*found)(void *data, LLVMValueRef *functions, size_t count), void *data);

void kiln_shim_strip_debug_info(LLVMValueRef fn);
/* Gives fn debug information in the file and unit of model, which must have some. */
void kiln_shim_describe_like(LLVMValueRef fn, LLVMValueRef model);

/* Replaces an atomicrmw or cmpxchg by a plain load and store. */
void kiln_shim_lower_atomic(LLVMValueRef inst);

#ifdef __cplusplus
}
#endif

#endif
