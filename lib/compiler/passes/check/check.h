/* The passes that report what a device cannot run. */
#ifndef KILN_PASSES_CHECK_CHECK_H
#define KILN_PASSES_CHECK_CHECK_H

#include "ir/kernel.h"
#include "ir/report.h"
#include "ir/shim.h"
#include "passes/check/refusals.h"

bool kiln_prune(struct kiln_job *job);
bool kiln_defer_refusals(struct kiln_job *job);
bool kiln_check(struct kiln_job *job);
bool kiln_check_barriers(struct kiln_job *job);
bool kiln_check_openmp(struct kiln_job *job);
/* A part of kiln-import, which leaves what kiln-check-openmp looks for. */
bool kiln_mark_openmp(struct kiln_job *job);
/* What kiln-check-openmp has against the instruction. */
struct kiln_refusal kiln_openmp_refusal(struct kiln_job *job, LLVMValueRef inst);

#endif
