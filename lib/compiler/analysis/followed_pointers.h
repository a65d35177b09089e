/* The pointers in a kernel's arguments and variables that it may follow. The answer serves to refuse launches, so a
 * pointer is left out where the analysis loses track of it, or where the kernel may replace it first. */
#ifndef KILN_ANALYSIS_FOLLOWED_POINTERS_H
#define KILN_ANALYSIS_FOLLOWED_POINTERS_H

#include "analysis/offsets.h"

struct kiln_followed_place {
    LLVMValueRef holder; /* a variable, or a pointer that is a parameter of the kernel */
    struct kiln_offsets offsets;
};
struct kiln_followed_places KILN_LIST(struct kiln_followed_place);

/* Needs locals in SSA form to be of use. */
struct kiln_followed_places kiln_find_followed_pointers(struct kiln_job *job, LLVMValueRef kernel);

#endif
