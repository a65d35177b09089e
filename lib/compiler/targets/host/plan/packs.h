/* The accesses that vector code does together. */
#ifndef KILN_TARGETS_HOST_PLAN_PACKS_H
#define KILN_TARGETS_HOST_PLAN_PACKS_H

#include "analysis/flow.h"

/* Loads or stores whose addresses differ by constants, in the order of the code. */
struct member {
    LLVMValueRef inst;
    int64_t offset; /* from the first one's address */
};
struct pack {
    struct members KILN_LIST(struct member) members;
    unsigned
        run; /* its elements, if the members adjoin, but each lane has them at a place of its own; else 0 */
};
enum { MAX_PACK = 8, MAX_RUN = 4, MAX_RUN_BYTES = 16 };

/* Gives a map from an access to its pack. */
struct kiln_map kiln_vector_find_packs(const struct flow *flow);

#endif
