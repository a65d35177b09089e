/* The size and number of the groups of a launch. */
#ifndef KILN_RUNTIME_RANGE_H
#define KILN_RUNTIME_RANGE_H

#include "runtime/base/objects.h"

/* Sets launch->local and launch->groups for launch->kernel, or says why the range cannot run. */
kiln_status range_resolve(const kiln_range *range, struct launch *launch);
size_t preferred_group_size(const kiln_kernel *kernel);

#endif
