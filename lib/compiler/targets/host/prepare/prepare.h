/* First stages: the kernel is still one function, and gets its memory and the order of its items. */
#ifndef KILN_TARGETS_HOST_PREPARE_PREPARE_H
#define KILN_TARGETS_HOST_PREPARE_PREPARE_H

#include "targets/host/kernel/kernel.h"

/* Passes of their own. */
bool kiln_host_bind_subgroups(struct kiln_job *job);
bool kiln_host_lower_queries(struct kiln_job *job);
bool kiln_host_opt_recursion(struct kiln_job *job);
bool kiln_host_optimise_items(struct kiln_job *job);
void kiln_host_restore_casts(struct kiln_job *job, LLVMValueRef fn); /* a part of the last */

void kiln_host_place_shared(struct kiln_job *job, const struct host_kernels *kernels);
void kiln_host_copy_written_structs(struct host_kernel *kernel);
void kiln_host_expand_private_copies(struct host_kernel *kernel);
void kiln_host_find_deferred_updates(struct host_kernel *kernel);
void kiln_host_split_at_barriers(struct host_kernel *kernel);
void kiln_host_guess_size(struct host_kernel *kernel);
void kiln_host_add_pause(struct host_kernel *kernel);
void kiln_host_orient(struct host_kernel *kernel);
void kiln_host_find_one_row(struct host_kernel *kernel);
void kiln_host_place_private(struct host_kernel *kernel);

#endif
