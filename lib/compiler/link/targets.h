/* The rows of all targets, by the list in <kiln/abi/targets.h>. */
#ifndef KILN_LINK_TARGETS_H
#define KILN_LINK_TARGETS_H

#include "ir/job.h"

#define KILN_AS_ROW(name, platform) extern const struct kiln_target kiln_##name##_target;
KILN_TARGETS(KILN_AS_ROW)

#define KILN_AS_TARGET_NUMBER(name, platform) KILN_NUMBER_OF_##name,
enum { KILN_TARGETS(KILN_AS_TARGET_NUMBER) TARGET_COUNT };
extern const struct kiln_target *const kiln_targets[TARGET_COUNT];

/* Whether --arch names an architecture of the target. */
bool kiln_has_named_arch(struct kiln_job *job, const struct kiln_target *target);

#endif
