/* An unrolled group is the code of all its items in one function, made for one group size. Their local ids are
 * constants there, and so are most places in shared memory. What one item stores and another loads is then a shuffle. */
#ifndef KILN_TARGETS_HOST_UNROLLED_UNROLLED_H
#define KILN_TARGETS_HOST_UNROLLED_UNROLLED_H

#include "targets/host/kernel/kernel.h"

/* form.c: fills kernel->unrolled's size and step, if the kernel may gain. */
void kiln_host_prepare_unrolled(struct host_kernel *kernel);
/* group.c: fills its code for the levels at which that is worth its length. */
void kiln_host_unroll_group(struct host_kernel *kernel);

#endif
