/* The functions that run a step for all the items of a group. */
#ifndef KILN_TARGETS_HOST_LOOPS_ITEM_LOOPS_H
#define KILN_TARGETS_HOST_LOOPS_ITEM_LOOPS_H

#include "targets/host/kernel/kernel.h"

#define KILN_TAG_LAST_LOOP \
    "kiln.last-item-loop" /* the group ends with it, and it holds a tree that is written out */

/* Adds a function without a result, and starts its body. */
LLVMValueRef kiln_host_add_function(struct kiln_job *job, const char *name, const LLVMTypeRef *params,
                                    size_t count);
void kiln_host_append_short_steps(struct host_kernel *kernel);
/* A null pointer for a step that is appended to another's item loop. */
LLVMValueRef kiln_host_build_item_loop(struct host_kernel *kernel, enum kiln_host_level level, size_t number);
/* Joins the item loops of a short kernel in a loop over groups, since their calls would cost as much as they do. Else NULL. */
LLVMValueRef kiln_host_build_group_loop(struct host_kernel *kernel, enum kiln_host_level level,
                                        struct kiln_values loops);
/* Such a loop around the kernel's unrolled group. */
LLVMValueRef kiln_host_build_unrolled_loop(struct host_kernel *kernel, enum kiln_host_level level,
                                           LLVMValueRef other_schedule);

static inline LLVMValueRef kiln_host_or_null(struct kiln_job *job, LLVMValueRef pointer) {
    return pointer ? pointer : LLVMConstNull(kiln_pointer_type(job));
}

#endif
