/* What Kiln knows of the functions that device code calls but does not define. */
#ifndef KILN_ANALYSIS_BUILTINS_H
#define KILN_ANALYSIS_BUILTINS_H

#include "ir/kernel.h"

/* Whether it is a function of <kiln/kernel.h>, or another that each target lowers for the work-item. */
bool kiln_is_target_function(const char *name);
/* Whether it calls a handler of -fsanitize=undefined. */
bool kiln_is_sanitizer_report(LLVMValueRef inst);
/* Whether it is a function that is a trap, or in which a later pass may put one. */
bool kiln_may_trap(LLVMValueRef value);
/* Whether it declares a barrier, or another function that work-items call together. */
bool kiln_is_meeting_point(LLVMValueRef value);
/* Whether it is a variable or function whose users must be inlined, as it depends on the work-item or group. */
bool kiln_belongs_to_group(LLVMValueRef value);
bool kiln_is_barrier(LLVMValueRef inst);
/* Whether it is a call by which a work-item ends after a failed assertion or a trap. */
bool kiln_is_failure(LLVMValueRef inst);
/* Whether the instruction is a KILN_PTX statement. */
bool kiln_is_inline_ptx(LLVMValueRef inst);

#endif
