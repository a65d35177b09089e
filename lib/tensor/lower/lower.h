/* Fills a plan with kernels. outputs.c decides which kernels there are, and lower.c writes each. */
#ifndef KILN_TENSOR_LOWER_H
#define KILN_TENSOR_LOWER_H

#include "tensor/plan/plan.h"

/* Each value has its target's type, and each target has elements. */
void kiln_make_plan(struct kiln_plan *plan, const struct kiln_output *outputs, size_t count);

/* One kernel for outputs of one shape. All values are computed before the first is stored. */
void kiln_plan_kernel(struct kiln_plan *plan, const struct kiln_output *outputs, int count,
                      enum kiln_purpose purpose);
/* Adds the dispatches that compute the node, which may be a scan or a product, into the target. */
void kiln_plan_alone(struct kiln_plan *plan, kiln_tensor *target, kiln_tensor *node,
                     enum kiln_purpose purpose);
/* The same into a temporary, unless one holds the node already. Returns the temporary. */
const kiln_tensor *kiln_store_node(struct kiln_plan *plan, kiln_tensor *node, enum kiln_purpose purpose);

#endif
