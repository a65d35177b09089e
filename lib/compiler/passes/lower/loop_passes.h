#ifndef KILN_PASSES_LOWER_LOOP_PASSES_H
#define KILN_PASSES_LOWER_LOOP_PASSES_H

#include "ir/ir.h"

/* Like kiln_run_llvm, but a function with hundreds of loops gets the second pipeline instead, or none if that
 * is NULL. Neither changes a function that is optnone. */
void kiln_run_loop_passes(struct kiln_job *job, const char *pipeline, const char *instead);

#endif
