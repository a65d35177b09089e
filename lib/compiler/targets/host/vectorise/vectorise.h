/* Vectorising: each step that the plan has chosen gets its wide and narrow copies. */
#ifndef KILN_TARGETS_HOST_VECTORISE_VECTORISE_H
#define KILN_TARGETS_HOST_VECTORISE_VECTORISE_H

#include "targets/host/kernel/kernel.h"

void kiln_host_vectorise(struct host_kernel *kernel);
/* Then its vector code needs ids that fit an int. */
bool kiln_host_truncates_global_id(LLVMValueRef step);

#endif
