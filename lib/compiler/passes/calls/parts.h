/* The functions that a cycle is merged into: their switches, and the slots through which values pass.
 *
 * Back ends and drivers take far more than linear time for a huge function. So a large cycle is merged in several
 * parts. Only the first has the loop, and it calls another to run each case. The slots are then in memory.
 */
#ifndef KILN_PASSES_CALLS_PARTS_H
#define KILN_PASSES_CALLS_PARTS_H

#include "passes/calls/gates.h"

/* A call or return within the cycle. */
struct site {
    LLVMValueRef inst;
    struct member *caller;
    struct kiln_gate *gate; /* of the loop that it is in */
};

struct cycle {
    struct kiln_map members;
    struct kiln_types slots;
    struct KILN_LIST(struct part *) parts;
};

struct part {
    struct kiln_job *job;
    struct cycle *cycle;
    unsigned index;
    LLVMValueRef fn, next, choice;
    LLVMBasicBlockRef dispatch;
    LLVMValueRef memory;                 /* of the slots, if the cycle has several parts */
    struct kiln_values slots, variables; /* allocas; the first, if any, are among the second */
    struct KILN_LIST(struct site) calls, returns;
};

LLVMValueRef kiln_build_from_slot(struct part *part, const LLVMValueRef *values, size_t count, size_t index);
struct kiln_values kiln_params_of(struct kiln_job *job, LLVMValueRef fn);
void kiln_add_slots(struct kiln_job *job, struct cycle *cycle, LLVMValueRef fn);
LLVMValueRef kiln_load_variable(struct kiln_job *job, LLVMValueRef variable);
void kiln_build_jump(struct part *part, LLVMValueRef next, const LLVMValueRef *values, size_t count);
/* Returns the number by which the switch leads to the block. */
LLVMValueRef kiln_add_case(struct part *part, LLVMBasicBlockRef block, struct kiln_gate *gate,
                           struct kiln_values restored);
/* The first is void(way in, top). Another is next(next, slots). The first one's entry block is left open. */
struct part *kiln_add_part(struct kiln_job *job, struct cycle *cycle, LLVMValueRef model, bool is_alone);
/* Returns the switch that leads the wrappers' calls in. */
LLVMValueRef kiln_connect_first_part(const struct part *part);

#endif
