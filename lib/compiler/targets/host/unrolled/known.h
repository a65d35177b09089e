/* The values of a step that follow from the local ids alone, and so are known for each item of a group of one size. */
#ifndef KILN_TARGETS_HOST_UNROLLED_KNOWN_H
#define KILN_TARGETS_HOST_UNROLLED_KNOWN_H

#include "ir/ir.h"

struct known {
    struct kiln_job *job;
    const uint32_t *size;
    unsigned items;         /* numbered with x fastest */
    struct kiln_map values; /* a value -> a constant for each item */
};

struct known kiln_find_known(struct kiln_job *job, LLVMValueRef step, const uint32_t size[3]);
bool kiln_is_known(const struct known *known, LLVMValueRef value);
/* It is poison where the item could not compute it, as after a division by zero. */
LLVMValueRef kiln_known_in(const struct known *known, LLVMValueRef value, unsigned item);
/* False only if the condition is sure not to have that outcome for the item. */
bool kiln_may_be(const struct known *known, LLVMValueRef condition, bool outcome, unsigned item);

/* An address as a pointer that is not known, and a known distance from it. */
struct known_address {
    LLVMValueRef start;
    int64_t *offsets; /* by item */
};
struct known_address kiln_known_address(const struct known *known, LLVMValueRef pointer);

#endif
