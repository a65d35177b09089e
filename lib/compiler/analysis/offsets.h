/* A set of byte offsets into an object: those from low to high that are a multiple of stride away from
 * anchor. A stride of 0 means the anchor alone. So a[i].y is told from a[j].x, and s.a[i] from s.b. */
#ifndef KILN_ANALYSIS_OFFSETS_H
#define KILN_ANALYSIS_OFFSETS_H

#include "ir/ir.h"

/* Beyond any object, yet safe to add up. */
#define KILN_FAR ((int64_t)1 << 48)

struct kiln_offsets {
    int64_t anchor, stride, low, high;
};

struct kiln_offsets kiln_exact_offset(int64_t offset);
struct kiln_offsets kiln_any_offset(void);
struct kiln_offsets kiln_add_offsets(struct kiln_offsets x, struct kiln_offsets y);
struct kiln_offsets kiln_negate_offsets(struct kiln_offsets x);
/* What a getelementptr adds to its pointer. */
struct kiln_offsets kiln_offsets_of_gep(struct kiln_job *job, LLVMValueRef gep);
/* Makes *set include more. A bound that moves is given up, so a loop's sets settle. True if it grew. */
bool kiln_widen_offsets(struct kiln_offsets *set, struct kiln_offsets more);
/* Whether two accesses of these sizes may share a byte. */
bool kiln_may_overlap(struct kiln_offsets x, int64_t x_size, struct kiln_offsets y, int64_t y_size);

#endif
