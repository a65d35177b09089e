/* Which values are still needed where. */
#ifndef KILN_ANALYSIS_LIVENESS_H
#define KILN_ANALYSIS_LIVENESS_H

#include "ir/ir.h"

/* For each of the blocks, the instructions of fn that come before it and are used in it or after it, in the
 * function's order. The addresses of locals of a constant size do not count. */
struct kiln_values *kiln_live_into(struct kiln_job *job, LLVMValueRef fn, struct kiln_blocks blocks);

#endif
