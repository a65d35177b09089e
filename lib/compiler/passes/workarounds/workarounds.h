/* The passes that exist only because of a fault in LLVM or in the SPIR-V translator. */
#ifndef KILN_PASSES_WORKAROUNDS_WORKAROUNDS_H
#define KILN_PASSES_WORKAROUNDS_WORKAROUNDS_H

#include "ir/kernel.h"
#include "ir/shim.h"

/* A target's table names kiln_work_around_<name>. That calls the file's own kiln_avoid_<name> if this version
 * of LLVM needs it. */
#define KILN_WORKAROUND(name, first, last, reports)     \
    bool kiln_work_around_##name(struct kiln_job *job); \
    bool kiln_avoid_##name(struct kiln_job *job);
#include "passes/workarounds/workarounds.def"

/* Assembly without side effects, from x to a value of the same type. LLVM knows nothing about that value. */
LLVMValueRef kiln_build_opaque(struct kiln_job *job, const char *text, const char *constraints,
                               LLVMValueRef x);

/* fneg, fabs and copysign, and the same on the bits as integers. */
bool kiln_is_sign_operation(LLVMValueRef inst);
LLVMValueRef kiln_build_sign_with_masks(struct kiln_job *job, LLVMValueRef inst);

#endif
