/* Planning: which items each step runs for, and how many of them at a time. */
#ifndef KILN_TARGETS_HOST_PLAN_PLAN_H
#define KILN_TARGETS_HOST_PLAN_PLAN_H

#include "targets/host/kernel/kernel.h"

void kiln_host_cut_between_loops(struct host_kernel *kernel);
void kiln_host_find_streams(struct host_kernel *kernel);
void kiln_host_unroll_walks(struct kiln_job *job, const struct host_kernels *kernels);
void kiln_host_merge_stores(struct host_kernel *kernel);
void kiln_host_find_trip_counts(struct host_kernel *kernel);
void kiln_host_choose_widths(struct host_kernel *kernel);
void kiln_host_peel_full_turns(struct host_kernel *kernel);
void kiln_host_queue_stragglers(struct host_kernel *kernel);

#endif
