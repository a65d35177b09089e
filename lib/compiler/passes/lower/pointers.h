/* The steps from calls through pointers to direct calls. docs/internals/function-pointers.md explains the whole. */
#ifndef KILN_PASSES_LOWER_POINTERS_H
#define KILN_PASSES_LOWER_POINTERS_H

#include "ir/kernel.h"

bool kiln_mark_indirect_calls(struct kiln_job *job);
bool kiln_lower_cast_calls(struct kiln_job *job);
/* A part of kiln-lower-function-pointers. */
bool kiln_opt_callbacks(struct kiln_job *job);

/* Erases the calls of KILN_MAY_CALL, which would hide where pointers go. Returns an unused variable that holds
 * their arguments instead. */
LLVMValueRef kiln_take_may_calls(struct kiln_job *job);
/* Copies the attributes that say how an argument is passed, between calls or functions. */
void kiln_copy_passing(LLVMValueRef from, unsigned from_param, LLVMValueRef to, unsigned to_param);

#endif
