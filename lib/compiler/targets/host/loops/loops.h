/* Last stages: loops over a group's items are put around the steps, which are then inlined. */
#ifndef KILN_TARGETS_HOST_LOOPS_LOOPS_H
#define KILN_TARGETS_HOST_LOOPS_LOOPS_H

#include "targets/host/kernel/kernel.h"

void kiln_host_build_table(struct kiln_job *job, const struct host_kernels *kernels);

/* Passes of their own. */
bool kiln_host_lower_atomics(struct kiln_job *job);
bool kiln_host_link_loops(struct kiln_job *job);
bool kiln_host_optimise_loops(struct kiln_job *job);
void kiln_host_drop_last_stores(struct kiln_job *job); /* a part of the third */
bool kiln_host_opt_child_loads(struct kiln_job *job);
bool kiln_host_split_long_blocks(struct kiln_job *job);

#endif
