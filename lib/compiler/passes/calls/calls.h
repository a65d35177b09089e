/* The passes that give C's calls their full meaning on a device: a stack, recursion, jumps out of functions, and
 * the state of a work-item in helpers that are not inlined. docs/internals/calls.md explains the whole. */
#ifndef KILN_PASSES_CALLS_CALLS_H
#define KILN_PASSES_CALLS_CALLS_H

#include "analysis/builtins.h"
#include "analysis/cycles.h"
#include "passes/lower/lower.h"

bool kiln_lower_jumps(struct kiln_job *job);
bool kiln_opt_saves(struct kiln_job *job);
bool kiln_lower_stack(struct kiln_job *job);
bool kiln_lower_recursion(struct kiln_job *job);
bool kiln_mark_memory(struct kiln_job *job);
bool kiln_lower_failures(struct kiln_job *job);
bool kiln_lower_queries(struct kiln_job *job);
bool kiln_lower_errno(struct kiln_job *job);
bool kiln_lower_thread_locals(struct kiln_job *job);
bool kiln_bind_heap(struct kiln_job *job);
bool kiln_bind_stacks(struct kiln_job *job);

/* ---- The stack ---- */

/* It grows downwards. A place in it is an i64 offset from its lowest address, and the top is a multiple of this. */
enum { KILN_STACK_ALIGN = 16 };
/* On a function: the bytes of stack that one call of it takes, and whether it may take more as it runs. */
#define KILN_TAG_FRAME "kiln.frame"
#define KILN_TAG_GROWS "kiln.grows"
/* On a function that stands for a cycle, or is in one, so that its frame may be there many times. */
#define KILN_TAG_REPEATS "kiln.repeats"

uint64_t kiln_frame_bytes(LLVMValueRef fn);
void kiln_set_frame_bytes(struct kiln_job *job, LLVMValueRef fn, uint64_t bytes);
/* Then it cannot stay a call on the host: how those are passed depends on the level, and helpers are compiled once. */
bool kiln_passes_wide_vectors(struct kiln_job *job, LLVMValueRef fn);
/* Whether the target runs the cycle with real calls. `in_group` is what reaches kiln_belongs_to_group. */
bool kiln_recurses_natively(struct kiln_job *job, const struct kiln_values *cycle,
                            const struct kiln_map *in_group);
/* The address of the byte that lies `bytes` above a place. */
LLVMValueRef kiln_build_stack_address(struct kiln_job *job, LLVMValueRef place, int64_t bytes);
/* Adds a block to inst's function that fails the launch, for an overflow at inst in the named function. */
LLVMBasicBlockRef kiln_add_overflow(struct kiln_job *job, LLVMValueRef inst, const char *function);
/* Puts a branch before inst, which goes to the block if the condition holds. New instructions go before inst. */
void kiln_leave_if(struct kiln_job *job, LLVMValueRef inst, LLVMValueRef condition, LLVMBasicBlockRef block);

/* ---- A work-item's state ---- */

/* Calls a function whose answer never changes for a work-item. It has a dimension, or none if that is NULL. */
LLVMValueRef kiln_build_query(struct kiln_job *job, const char *name, LLVMTypeRef type,
                              LLVMValueRef dimension);
/* A variable of which each work-item has its own. */
LLVMValueRef kiln_add_thread_local(struct kiln_job *job, LLVMValueRef first_value, const char *name);
/* Builds a local that holds the first value of one. */
LLVMValueRef kiln_build_own_copy(struct kiln_job *job, LLVMValueRef variable);

/* Leaving functions early. While a thread-local flag is not zero, each helper returns as soon as a call does. */
struct kiln_unwinding {
    LLVMValueRef flag;
    struct kiln_values starts; /* calls that do not return, before which the flag has been set */
    /* The block of fn that takes over then, or NULL to have a helper return. */
    LLVMBasicBlockRef (*landing)(struct kiln_job *job, LLVMValueRef fn, void *data);
    void *data;
};
void kiln_unwind(struct kiln_job *job, const struct kiln_unwinding *unwinding);
/* Adds a block to a helper that returns a value which nobody uses. */
LLVMBasicBlockRef kiln_add_early_return(struct kiln_job *job, LLVMValueRef helper);

#endif
