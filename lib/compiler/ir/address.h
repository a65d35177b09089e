/* Taking an address apart. Nothing here looks at whether a GEP is inbounds. */
#ifndef KILN_IR_ADDRESS_H
#define KILN_IR_ADDRESS_H

#include "ir/ir.h"

/* ---- One GEP ---- */

/* What one index of a GEP adds to its pointer. */
struct gep_index {
    int operand;
    LLVMValueRef value;
    bool is_member;   /* of a struct; then it adds `bytes` once, and otherwise `value` times */
    LLVMTypeRef type; /* of the member or element */
    uint64_t bytes;
    uint64_t length; /* of the array or vector that it indexes, or 0 */
};
bool kiln_next_gep_index(struct kiln_job *job, LLVMValueRef gep, struct gep_index *index);
#define kiln_each_gep_index(index, job, gep) \
    for (struct gep_index index = {0}; kiln_next_gep_index(job, gep, &index);)

/* What all of them add: a constant, and each variable index times a number of bytes. */
struct gep_term {
    LLVMValueRef index;
    int64_t scale;
};
struct gep_terms {
    struct KILN_LIST(struct gep_term) variable;
    int64_t constant;
};
struct gep_terms kiln_gep_terms(struct kiln_job *job, LLVMValueRef gep);

/* ---- Where a pointer comes from. These differ in what they look through. ---- */

/* GEPs and nothing else, so the result has the same address space, and plain arithmetic leads from it. */
LLVMValueRef kiln_origin_of(LLVMValueRef pointer);
/* Also casts between pointers, aliases, phis of one value, and calls that return an argument. */
LLVMValueRef kiln_object_of(LLVMValueRef pointer);
/* Also every phi and select, so there may be several. */
struct kiln_values kiln_sources_of(struct kiln_job *job, LLVMValueRef pointer);
/* Casts between pointers, and only the GEPs that are constant. Adds the distance to *offset, unless that is
 * NULL. */
LLVMValueRef kiln_strip_offsets(struct kiln_job *job, LLVMValueRef pointer, int64_t *offset);
/* The same for a constant, which may also be an integer, or have been one. It may count from a number. */
LLVMValueRef kiln_address_base(struct kiln_job *job, LLVMValueRef constant, int64_t *offset);

/* Whether the pointer's type has the target's number for the space. Two spaces may share a number. */
bool kiln_is_in_space(struct kiln_job *job, LLVMValueRef pointer, enum kiln_space space);
/* The text of the constant string that it points into, or NULL. */
const char *kiln_constant_string(struct kiln_job *job, LLVMValueRef pointer);

#endif
