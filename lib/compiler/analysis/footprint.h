/* Where a load or store goes, in a form in which two of them can be compared. */
#ifndef KILN_ANALYSIS_FOOTPRINT_H
#define KILN_ANALYSIS_FOOTPRINT_H

#include "ir/ir.h"

/* An address as origin + terms + offset, with as much as possible in the offset. */
struct footprint_term {
    LLVMValueRef index;
    LLVMOpcode extension;
    int64_t scale;
};
struct footprint {
    LLVMValueRef inst, origin; /* no origin for a call or an atomic operation */
    struct KILN_LIST(struct footprint_term) terms;
    int64_t offset, size;
};

struct footprint kiln_footprint_of(struct kiln_job *job, LLVMValueRef inst);
bool kiln_differ_by_constant(const struct footprint *a, const struct footprint *b);

#endif
