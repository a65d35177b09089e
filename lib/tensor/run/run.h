/* Running and printing plans, and reading what they leave. */
#ifndef KILN_TENSOR_RUN_H
#define KILN_TENSOR_RUN_H

#include "tensor/plan/plan.h"

kiln_status kiln_run_plan(struct kiln_plan *plan);
kiln_status kiln_print_plan(FILE *file, const struct kiln_plan *plan);
/* Flushes the file, and reports whatever could not be written to it. */
kiln_status kiln_finish_printing(const char *who, FILE *file);

/* As kiln_tensor_read, for a usable tensor and room for all of it. */
kiln_status kiln_read_as(const char *who, kiln_tensor *tensor, void *elements);

#endif
