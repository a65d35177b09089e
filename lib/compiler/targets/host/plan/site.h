/* Where a load or store goes, in a form in which two of them can be compared. */
#ifndef KILN_TARGETS_HOST_SITE_H
#define KILN_TARGETS_HOST_SITE_H

#include "ir/ir.h"

/* An address as origin + terms + offset, with as much as possible in the offset. */
struct term {
    LLVMValueRef index;
    LLVMOpcode extension;
    int64_t scale;
};
struct site {
    LLVMValueRef inst, origin; /* no origin for a call or an atomic operation */
    struct KILN_LIST(struct term) terms;
    int64_t offset, size;
};

struct site kiln_host_site(struct kiln_job *job, LLVMValueRef inst);
bool kiln_host_differ_by_constant(const struct site *a, const struct site *b);
/* Within one work-item. Different items do not touch what each other write. */
bool kiln_host_may_conflict(struct kiln_job *job, const struct site *a, const struct site *b);

#endif
