/* How a step's values would lie in the lanes of vectors. */
#ifndef KILN_TARGETS_HOST_PLAN_LANES_H
#define KILN_TARGETS_HOST_PLAN_LANES_H

#include "analysis/flow.h"

#define KILN_LEAD_OF_NEXT "kiln.lead" /* on a phi: how far beyond the next phi's value memory is prefetched */
#define KILN_LANES_MISSING "kiln.lanes-missing" /* on an access whose mask is hardly ever full */

/* Whether the value rises evenly when all lanes are active, if only by an amount that is not constant. */
bool kiln_vector_is_linear(const struct flow *flow, LLVMValueRef value);
/* Whether the lanes of an access do not use one element, or adjoining ones. */
bool kiln_vector_is_apart(const struct flow *flow, LLVMValueRef access);

#endif
