/* How many work-items run a region, and in what groups. */
#ifndef KILN_OPENMP_RANGE_H
#define KILN_OPENMP_RANGE_H

#include "openmp/device.h"
#include <kiln/abi/openmp.h>

/* What the host knows of a region. Each is 0 if it is not known or not given. */
struct request {
    uint64_t iterations; /* only a hint, as the loop's bounds may differ on the device */
    uint64_t teams, threads;
    struct kiln_omp_measures measures; /* from the plan, and exact */
};

void launch_region(struct device *device, kiln_kernel *kernel, const struct kiln_omp_plan *plan,
                   struct request request, const uint64_t *arguments);

#endif
