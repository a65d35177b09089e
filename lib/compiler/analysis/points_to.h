/* What each value of a module may point to: an inclusion-based analysis that tells the members of a struct
 * apart, but not the callers of a function. It needs locals in SSA form to be of use.
 *
 * An object is an alloca, a variable or a function. All other memory is unknown. An object escapes when code
 * outside the module, or unknown memory, may hold its address; from then on anything may happen to it. */
#ifndef KILN_ANALYSIS_POINTS_TO_H
#define KILN_ANALYSIS_POINTS_TO_H

#include "ir/kernel.h"

struct kiln_points_to;

/* The roots are the functions and variables that code outside the module can name. */
struct kiln_points_to *kiln_analyse_pointers(struct kiln_job *job, struct kiln_values roots);

struct kiln_pointees {
    struct kiln_values objects;
    bool from_launch; /* it may be a kernel's argument, or a part of one */
    bool unknown;     /* it may be the address of any object that has escaped, or of none */
};
struct kiln_pointees kiln_pointees_of(struct kiln_points_to *analysis, LLVMValueRef value);

/* The instruction or root through which the object escapes, or NULL. */
LLVMValueRef kiln_escape_of(struct kiln_points_to *analysis, LLVMValueRef object);
/* An instruction that may write to the object, or NULL. */
LLVMValueRef kiln_write_to(struct kiln_points_to *analysis, LLVMValueRef object);

#endif
