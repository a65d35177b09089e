/* Which barriers only some work-items of a group may reach, and the passes that depend on that. The host
 * target's analysis answers, on a copy of the module. */
#ifndef KILN_PASSES_BARRIERS_MEETINGS_H
#define KILN_PASSES_BARRIERS_MEETINGS_H

#include "analysis/flow.h"
#include "passes/internal.h"

bool kiln_bind_collectives(struct kiln_job *job);
bool kiln_lower_dropouts(struct kiln_job *job);

/* What device/collective.c asks before a group operation. */
#define KILN_GROUP_IS_WHOLE "kiln_group_is_whole"

bool kiln_is_barrier(LLVMValueRef inst);
/* Whether it is a call by which a work-item ends after a failed assertion or a trap. */
bool kiln_is_failure(LLVMValueRef inst);
/* New instructions take the place of inst and the rest of its block, which are left unreachable. */
void kiln_build_instead_of_rest(struct kiln_job *job, LLVMValueRef inst);

/* A job for a copy of the module, in which a failure is a return if `failures_count`, and otherwise never
 * happens. kiln_end_meetings ends it. */
struct kiln_job kiln_begin_meetings(struct kiln_job *job, bool failures_count);
void kiln_end_meetings(struct kiln_job *job, struct kiln_job *copy);
/* Needs the form that kiln_normalise_flow leaves. A barrier whose node has splits may miss some items. */
struct flow *kiln_analyse_meetings(struct kiln_job *copy, LLVMValueRef kernel);

/* The kernels with such a barrier, as far as can be proved. */
struct kiln_values kiln_kernels_with_dropouts(struct kiln_job *job, bool failures_count);

#endif
