/* A kernel's barriers, once they are edges, and what its items do at them. */
#ifndef KILN_TARGETS_HOST_PREPARE_BARRIERS_H
#define KILN_TARGETS_HOST_PREPARE_BARRIERS_H

#include "targets/host/kernel/kernel.h"

struct barrier *kiln_host_add_barrier(struct host_kernel *kernel, LLVMValueRef before);
/* Compares all the items of a group, or only neighbours along x. */
struct flow *kiln_host_analyse_kernel(struct host_kernel *kernel, bool along_x);
bool kiln_host_may_miss_barriers(struct host_kernel *kernel, const struct flow *flow);
/* Whether an item may wait for another in a called function, or in any loop but `except`, which may be NULL. */
bool kiln_host_may_wait(const struct flow *flow, const struct flow_node *except);
/* The barriers that control may pass on its way from the home block to one of the uses. */
struct barriers kiln_host_barriers_crossed(struct host_kernel *kernel, const struct flow *flow,
                                           LLVMBasicBlockRef home, const struct kiln_blocks *uses);

#endif
