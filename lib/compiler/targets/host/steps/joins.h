/* What is done where the paths from many barriers join. */
#ifndef KILN_TARGETS_HOST_STEPS_JOINS_H
#define KILN_TARGETS_HOST_STEPS_JOINS_H

#include "targets/host/kernel/kernel.h"

/* Whether the steps would be many times as long as the kernel. */
bool kiln_host_steps_multiply(const struct host_kernel *kernel);
/* Needs a kernel without a pause, in which no item waits for another. The flow is out of date afterwards. */
void kiln_host_pause_at_joins(struct host_kernel *kernel, const struct flow *flow);

#endif
