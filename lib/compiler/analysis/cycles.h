/* Which functions recurse. */
#ifndef KILN_ANALYSIS_CYCLES_H
#define KILN_ANALYSIS_CYCLES_H

#include "ir/ir.h"

/* A cycle is a largest set of functions that all reach one another through direct calls. */
struct kiln_cycles {
    struct kiln_arena *arena;
    struct KILN_LIST(struct kiln_values *) all; /* callees come before their callers */
    struct kiln_map of;
};

struct kiln_cycles kiln_find_cycles(struct kiln_job *job);
/* The functions of the cycle that the value is in, or NULL. */
const struct kiln_values *kiln_cycle_of(const struct kiln_cycles *cycles, LLVMValueRef value);
bool kiln_reaches_cycle(struct kiln_job *job, const struct kiln_cycles *cycles, LLVMValueRef fn);

#endif
