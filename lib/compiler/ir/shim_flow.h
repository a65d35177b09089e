/* LLVM's dominators and loops, and the other wrappers that only the host target needs. */
#ifndef KILN_IR_SHIM_FLOW_H
#define KILN_IR_SHIM_FLOW_H

#include <llvm-c/Core.h>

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

/* Puts a new block on the edge. The target must have other predecessors. */
LLVMBasicBlockRef kiln_shim_split_edge(LLVMBasicBlockRef from, LLVMBasicBlockRef to);

/* Gives fn debug information in the file and unit of model, which must have some. */
void kiln_shim_describe_like(LLVMValueRef fn, LLVMValueRef model);

/* Replaces an atomicrmw or cmpxchg by a plain load and store. */
void kiln_shim_lower_atomic(LLVMValueRef inst);

#ifdef __cplusplus
}
#endif

#endif
