/* How values and addresses change from one turn to the next of a loop that is a single block. */
#ifndef KILN_TARGETS_HOST_PLAN_WALKS_H
#define KILN_TARGETS_HOST_PLAN_WALKS_H

#include "ir/ir.h"

bool kiln_host_is_own_latch(LLVMBasicBlockRef block);
/* What each turn adds to the value. False if that is not a constant. */
bool kiln_host_find_increment(struct kiln_job *job, LLVMBasicBlockRef loop, LLVMValueRef value,
                              int64_t *increment);
/* The same for the address of an access. */
bool kiln_host_find_pace(struct kiln_job *job, LLVMValueRef access, int64_t *bytes);

#endif
