/* What a device cannot run, for the passes that report it or put it off. */
#ifndef KILN_PASSES_CHECK_REFUSALS_H
#define KILN_PASSES_CHECK_REFUSALS_H

#include "ir/kernel.h"

struct kiln_refusal {
    const char *problem; /* NULL if there is none */
    const char *way_out;
    const char *more;      /* a further note, or NULL */
    LLVMValueRef variable; /* if its definition is at fault, and not its use */
};
struct kiln_refusals KILN_LIST(struct kiln_refusal);

/* Of the operation itself. */
struct kiln_refusal kiln_refusal_of(struct kiln_job *job, LLVMValueRef inst);
/* Of the variables that it uses, directly or through others. It skips the constants in `seen`, and adds the rest. */
struct kiln_refusals kiln_refused_operands(struct kiln_job *job, LLVMValueRef inst, struct kiln_map *seen);

bool kiln_uses_long_double(LLVMValueRef inst);
bool kiln_is_long_double(LLVMValueRef value);

#endif
