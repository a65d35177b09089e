/* The passes that run once on the linked files, without a target. */
#ifndef KILN_PASSES_PROGRAM_PROGRAM_H
#define KILN_PASSES_PROGRAM_PROGRAM_H

#include "ir/kernel.h"
#include "ir/report.h"
#include "ir/shim.h"

bool kiln_lower_computed_goto(struct kiln_job *job);
bool kiln_lower_cpu_intrinsics(struct kiln_job *job);
bool kiln_lower_relative_tables(struct kiln_job *job);
bool kiln_freeze_tables(struct kiln_job *job);
bool kiln_reach_targets(struct kiln_job *job);
bool kiln_list_variables(struct kiln_job *job);
bool kiln_extract_device_code(struct kiln_job *job);
bool kiln_restore_params(struct kiln_job *job);
bool kiln_lower_printf(struct kiln_job *job);
bool kiln_mark_host_variables(struct kiln_job *job);
bool kiln_mark_unions(struct kiln_job *job);
bool kiln_mark_range(struct kiln_job *job);

/* The parts of kiln-lower-printf. The first sets *allocates if code for the host alone may get blocks of glibc. */
bool kiln_keep_host_library(struct kiln_job *job, bool *allocates);
bool kiln_lower_heap_calls(struct kiln_job *job, bool host_allocates);
/* Whether it is a call that may give native code a block of glibc's. */
bool kiln_may_allocate(LLVMValueRef inst);
/* Whether kiln-extract has run. */
bool kiln_is_extracted(struct kiln_job *job);

#endif
