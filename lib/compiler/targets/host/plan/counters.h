/* The counter of a loop in which the lanes share out a range: for (k = ...; k < limit; k += step). */
#ifndef KILN_TARGETS_HOST_PLAN_COUNTERS_H
#define KILN_TARGETS_HOST_PLAN_COUNTERS_H

#include "targets/host/kernel/kernel.h"

struct counter {
    LLVMValueRef next, test; /* k + step, and its comparison with the limit */
    unsigned step_operand, limit_operand;
    bool is_signed;
    bool steps_by_group; /* k has a stride of 1, and the step is the group's width */
    bool is_spread;      /* the step is likely to take lane 0 past the last lane */
    int64_t stride;
};

/* False if the loop that the block closes has none. */
bool kiln_host_find_counter(const struct host_kernel *kernel, const struct flow *flow,
                            const struct flow_node *latch, struct counter *counter);
/* Builds an i1 before the guard, which is the only way to the preheader. It is true only if the counter cannot overflow,
 * and for one that is spread, only if its step really is that long. NULL if that cannot be told there. */
LLVMValueRef kiln_host_build_counter_test(struct kiln_job *job, const struct counter *counter,
                                          LLVMValueRef guard, LLVMBasicBlockRef preheader);
/* For a counter that steps by the group: adds the phi that has KILN_LEAD_OF_NEXT. */
void kiln_host_add_lead(struct kiln_job *job, const struct counter *counter);

#endif
