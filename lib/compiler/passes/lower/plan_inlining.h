#ifndef KILN_PASSES_LOWER_PLAN_INLINING_H
#define KILN_PASSES_LOWER_PLAN_INLINING_H

#include "ir/ir.h"

/* Marks every helper that a kernel reaches alwaysinline or noinline. */
void kiln_plan_inlining(struct kiln_job *job);
void kiln_set_inlined(LLVMValueRef fn, bool inlined);

#endif
