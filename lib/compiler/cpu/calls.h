/* A function's parameters as its C source has them. */
#ifndef KILN_CPU_CALLS_H
#define KILN_CPU_CALLS_H

#include "ir/ir.h"

/* A parameter of the C source, which x86-64 may have split between two IR parameters. */
struct kiln_c_param {
    LLVMTypeRef type;
    unsigned align;
    unsigned first, count; /* IR parameters */
    uint64_t offset[2];    /* of each of those within the value */
    bool by_address;       /* the one IR parameter points to the value */
};
struct kiln_c_params KILN_LIST(struct kiln_c_param);
struct kiln_c_params kiln_c_params(struct kiln_job *job, LLVMValueRef fn);
/* An alloca with room for the value and for each of its IR parameters. */
LLVMValueRef kiln_build_param_buffer(struct kiln_job *job, const struct kiln_c_param *param);

#endif
