/* The part of kiln_lower_address_spaces for a target that has no generic pointers. */
#ifndef KILN_PASSES_LEGALISE_TAGS_H
#define KILN_PASSES_LEGALISE_TAGS_H

#include "analysis/spaces.h"

/* A pointer into private or shared memory, as a global one with a tag. */
LLVMValueRef kiln_build_tagged(struct kiln_job *job, LLVMValueRef pointer);
/* Makes each access through a generic pointer one in the space that its tag names. Needs the instructions
 * and parameters that were analysed, with their new types. */
void kiln_branch_on_tags(const struct kiln_spaces *spaces);

#endif
