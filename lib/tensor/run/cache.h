/* The kernels that a device has compiled, by their structure. */
#ifndef KILN_TENSOR_CACHE_H
#define KILN_TENSOR_CACHE_H

#include "tensor/plan/plan.h"

/* Gives each dispatch its kernel. Those that are new are compiled together. */
kiln_status kiln_compile_plan(struct kiln_plan *plan);

#endif
