/* The CPU's C calling convention. Each CPU's folder defines these functions. */
#ifndef KILN_CPU_CALLS_H
#define KILN_CPU_CALLS_H

#include "ir/ir.h"

/* A parameter of the C source, which the convention may have split between two IR parameters. */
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

/* In optimised IR: whether the parameter, at this offset if it were a scalar, may stand for something that lies
 * elsewhere. */
bool kiln_param_is_in_doubt(struct kiln_job *job, LLVMValueRef kernel, unsigned i, uint64_t offset);

enum { KILN_EIGHTBYTE = 8 }; /* the distance from one piece of an argument to the next */

/* How C passes one argument: in memory if it has no pieces. */
struct kiln_passing {
    LLVMTypeRef type;
    unsigned align;
    LLVMTypeRef pieces[2];
    unsigned piece_count;
    bool unknown; /* the IR does not say */
};

/* How C would pass the arguments of an OpenCL C kernel: one for each parameter. */
struct kiln_passing *kiln_plan_c_arguments(struct kiln_job *job, LLVMValueRef kernel);

#endif
