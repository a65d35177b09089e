/* How C calls the kernels of OpenCL C. */
#ifndef KILN_LINK_OPENCL_H
#define KILN_LINK_OPENCL_H

#include "link/link.h"

enum { KILN_EIGHTBYTE = 8 };

/* How C passes one argument: in memory if it has no pieces. */
struct kiln_passing {
    LLVMTypeRef type;
    unsigned align;
    LLVMTypeRef pieces[2];
    unsigned piece_count;
    bool unknown; /* the IR does not say */
};

/* opencl_stubs.c: one for each parameter. */
struct kiln_passing *kiln_plan_c_arguments(struct kiln_job *job, LLVMValueRef kernel);

/* opencl_declarations.c: the first is for each file after its own passes, the second for the linked files. */
void kiln_note_declarations(struct kiln_job *job);
void kiln_check_declarations(struct kiln_job *job);

#endif
