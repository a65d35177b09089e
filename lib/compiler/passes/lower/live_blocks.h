/* Which blocks may run, as far as inlining shows. Finding out takes time. */
#ifndef KILN_PASSES_LOWER_LIVE_BLOCKS_H
#define KILN_PASSES_LOWER_LIVE_BLOCKS_H

#include "ir/ir.h"

/* The first instruction of each block, after its phis. A copy of the module gives the same order. */
struct kiln_values kiln_block_starts(struct kiln_job *job);
/* Whether each of those may run, if kiln_target() gives that answer. */
bool *kiln_find_live_blocks(struct kiln_job *job, unsigned target);

#endif
