/* For the table of a target that has no variables in global memory. Both need a runtime to load the image. */
#ifndef KILN_PASSES_LEGALISE_DATA_BLOCK_H
#define KILN_PASSES_LEGALISE_DATA_BLOCK_H

#include "ir/job.h"

/* kiln_lower_late_addresses, for only those addresses that the block's loader cannot fill in. */
bool kiln_lower_computed_addresses(struct kiln_job *job);
bool kiln_lower_data_block(struct kiln_job *job);

#endif
