/* Diagnostics, in clang's format. The place is an instruction, a function, a global variable, or NULL. */
#ifndef KILN_IR_REPORT_H
#define KILN_IR_REPORT_H

#include "ir/job.h"

enum { KILN_MAX_ERRORS = 100 }; /* more are counted as one */

void kiln_error(struct kiln_job *job, LLVMValueRef place, const char *format, ...) KILN_PRINTF(3);
void kiln_warning(struct kiln_job *job, LLVMValueRef place, const char *format, ...) KILN_PRINTF(3);

/* Adds to the latest diagnostic. */
void kiln_note(struct kiln_job *job, LLVMValueRef place, const char *format, ...) KILN_PRINTF(3);
/* Adds a note for each call on a path from a kernel to the instruction, inlined or not. */
void kiln_note_call_chain(struct kiln_job *job, LLVMValueRef instruction);

/* Shown under -Rpass=kiln and -Rpass-missed=kiln. */
void kiln_remark(struct kiln_job *job, LLVMValueRef place, const char *format, ...) KILN_PRINTF(3);
void kiln_remark_missed(struct kiln_job *job, LLVMValueRef place, const char *format, ...) KILN_PRINTF(3);

/* The name of a function or variable, without the suffix that a copy of it, or a second static one of that name, is given. */
const char *kiln_source_name(struct kiln_job *job, LLVMValueRef global);

/* "file:line:column", for a message that is printed when the program runs. */
const char *kiln_place_text(struct kiln_job *job, LLVMValueRef place);

/* The function in whose source the instruction stands, although that may have been inlined. */
const char *kiln_source_function(struct kiln_job *job, LLVMValueRef inst);

/* An error that is Kiln's fault, not the user's. */
void kiln_internal_error(struct kiln_job *job, const char *format, ...) KILN_PRINTF(2);

#endif
