/* The two things that can be done with a plan. */
#ifndef KILN_TENSOR_RUN_H
#define KILN_TENSOR_RUN_H

#include "tensor/plan/plan.h"

kiln_status kiln_run_plan(struct kiln_plan *plan);
kiln_status kiln_print_plan(FILE *file, const struct kiln_plan *plan);

#endif
