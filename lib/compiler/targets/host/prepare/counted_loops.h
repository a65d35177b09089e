/* Unrolling the loops whose counters choose places in an array, so that the array can be held in registers. */
#ifndef KILN_TARGETS_HOST_PREPARE_COUNTED_LOOPS_H
#define KILN_TARGETS_HOST_PREPARE_COUNTED_LOOPS_H

#include "analysis/flow.h"

/* Folds what has become constant, and leaves the form that the analyses need. */
#define KILN_TIDY_FLOW "instsimplify,early-cse,simplifycfg,adce,lower-switch,mergereturn,loop-simplify,lcssa"

/* For the arrays for which `is_wanted` holds; and if the flow has been analysed, also the loops that items leave apart.
 * It takes only outer loops, as an inner one's turns may depend on theirs, and only while the function stays within so
 * many instructions. True if it found any; then the flow is out of date, and all loops have lost their options. */
bool kiln_host_unroll_counted_loops(const struct flow *flow,
                                    bool (*is_wanted)(struct kiln_job *job, LLVMValueRef array),
                                    size_t max_length);

#endif
