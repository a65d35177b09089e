/* The alignment of variables on a GPU, which unlike x86 faults on a misaligned access. */
#ifndef KILN_PASSES_LEGALISE_ALIGNMENT_H
#define KILN_PASSES_LEGALISE_ALIGNMENT_H

#include "ir/ir.h"

/* What a variable of this size and stated alignment gets: enough for the widest access that fits in it. */
unsigned kiln_generous_alignment(uint64_t size, unsigned stated);

/* For the GPU targets' tables, before their optimiser. */
bool kiln_lower_alignment(struct kiln_job *job);

#endif
