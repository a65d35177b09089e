#ifndef KILN_PASSES_BARRIERS_SLOTS_H
#define KILN_PASSES_BARRIERS_SLOTS_H

#include "ir/ir.h"

/* Needs at most one barrier in each block, and no value in a register from one block to another. */
void kiln_carry_in_slots(struct kiln_job *job, LLVMValueRef kernel);

#endif
