/* The C text of a plan. */
#ifndef KILN_TENSOR_SOURCE_H
#define KILN_TENSOR_SOURCE_H

#include "tensor/plan/plan.h"

#define KILN_KERNEL_NAME "tensor_%zu"

/* Writes one C file with a kernel for each dispatch, named by its place in the array. */
void kiln_write_source(FILE *file, struct kiln_dispatch *const *dispatches, size_t count);

/* Lists one dispatch for each different kernel that the plan's dispatches still lack. */
size_t kiln_missing_kernels(const struct kiln_plan *plan, struct kiln_dispatch ***dispatches);
/* The place in the list of the dispatch's kernel, or `count`. */
size_t kiln_find_kernel(struct kiln_dispatch *const *dispatches, size_t count,
                        const struct kiln_dispatch *dispatch);
bool kiln_same_kernel(const struct kiln_dispatch *dispatch, const void *pieces, size_t count);

#endif
