/* Values that a merged cycle keeps in the stack. */
#ifndef KILN_PASSES_CALLS_FRAMES_H
#define KILN_PASSES_CALLS_FRAMES_H

#include "ir/ir.h"

struct kiln_layout {
    uint64_t *offsets, bytes;
};

/* The least aligned come first, after the bytes that are already taken. */
struct kiln_layout kiln_lay_out(struct kiln_job *job, struct kiln_values values, uint64_t taken);
/* Gives the new top, and checks it unless `overflow` is NULL. New instructions go before inst. */
LLVMValueRef kiln_build_push(struct kiln_job *job, LLVMValueRef inst, LLVMValueRef top, uint64_t bytes,
                             LLVMBasicBlockRef overflow);
/* The address of a frame, which all its values share: an interpreter has tens of thousands of those. */
LLVMValueRef kiln_build_frame(struct kiln_job *job, LLVMValueRef top);
void kiln_build_save(struct kiln_job *job, LLVMValueRef value, LLVMValueRef frame, uint64_t offset);
LLVMValueRef kiln_build_restore(struct kiln_job *job, LLVMTypeRef type, LLVMValueRef frame, uint64_t offset);

#endif
