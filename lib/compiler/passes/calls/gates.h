/* A merged function resumes after a call that may be inside loops. A jump straight there would give those a second
 * entry, and making them reducible again takes time and code that grow with the square of the calls. So it goes
 * through a gate at the head of each loop, which is a switch on the number of the place to resume at. */
#ifndef KILN_PASSES_CALLS_GATES_H
#define KILN_PASSES_CALLS_GATES_H

#include "ir/ir.h"

/* A loop that is too large for the target gets a detour at its head instead: a call that takes the top of the stack,
 * and is lowered as that of an empty member. Each turn then passes through the cycle's switch. */
#define KILN_DETOUR "kiln.detour"
void kiln_add_detours(struct kiln_job *job, LLVMValueRef fn);

struct kiln_gate;

/* For each block of fn that is in a loop, the gate of the innermost. Nothing is built yet. */
struct kiln_map kiln_plan_gates(struct kiln_job *job, LLVMValueRef fn);
/* Returns the block that leads to `target` while the variable `next` holds the number. It must hold 0 on every other
 * way into the loops. The gate may be NULL. `restored` are the variables that the target sets before their use. */
LLVMBasicBlockRef kiln_lead_through_gates(struct kiln_job *job, struct kiln_gate *gate, LLVMValueRef next,
                                          LLVMValueRef number, LLVMBasicBlockRef target,
                                          struct kiln_values restored);

#endif
