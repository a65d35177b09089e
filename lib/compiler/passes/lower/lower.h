/* The passes that lead every target to portable form, and what they offer others. */
#ifndef KILN_PASSES_LOWER_LOWER_H
#define KILN_PASSES_LOWER_LOWER_H

#include "ir/kernel.h"
#include "ir/report.h"
#include "ir/shim.h"

bool kiln_link_common_library(struct kiln_job *job);
bool kiln_fold_target(struct kiln_job *job);
bool kiln_protect_barriers(struct kiln_job *job);
bool kiln_lower_sanitizers(struct kiln_job *job);
bool kiln_lower_empty_asm(struct kiln_job *job);
bool kiln_simplify(struct kiln_job *job);
bool kiln_lower_function_pointers(struct kiln_job *job);
bool kiln_lower_variadics(struct kiln_job *job);
bool kiln_drop_hints(struct kiln_job *job);
bool kiln_lower_traps(struct kiln_job *job);
bool kiln_opt_native(struct kiln_job *job);
bool kiln_bind_variables(struct kiln_job *job);
bool kiln_inline(struct kiln_job *job);
bool kiln_inline_for_groups(struct kiln_job *job);
bool kiln_lower_exact_math(struct kiln_job *job);
bool kiln_lower_shared_tables(struct kiln_job *job);
bool kiln_bind_log(struct kiln_job *job);
bool kiln_note_followed(struct kiln_job *job);
bool kiln_lower_host_addresses(struct kiln_job *job);
bool kiln_lower_host_variables(struct kiln_job *job);
bool kiln_lower_range(struct kiln_job *job);
/* Rewrites math intrinsics that no back end can be trusted with as calls of device/math.def. */
bool kiln_lower_math(struct kiln_job *job);
/* For all targets' tables: links and inlines what the module needs of the target's device library. */
bool kiln_link_target_library(struct kiln_job *job);
/* Links the definitions that the module needs from bitcode, and can mark them for always-inline. */
bool kiln_link_library(struct kiln_job *job, const void *bitcode, size_t size, bool inline_all);

/* Gives a kernel the log, as one more parameter. */
void kiln_add_log(struct kiln_job *job, LLVMValueRef kernel);
#define KILN_FAIL "kiln_fail"
/* Builds a call that fails the launch with the message and the place of inst, and ends the block. The device
 * library defines what it calls, so kiln_link_common_library must follow. */
void kiln_build_failure(struct kiln_job *job, LLVMValueRef inst, const char *message);

/* Removes what ties a function or variable to one CPU, one linker or one level of optimisation. */
void kiln_forget_host(LLVMValueRef global);
/* Whether this job builds host code for a debugger, so that locals must stay in memory. */
bool kiln_keeps_locals(struct kiln_job *job);
/* Whether it is one of device/math.def that stays a call. */
bool kiln_is_math_function(const char *name);
/* The type that <math.h> gives a function of device/math.def, else NULL. */
LLVMTypeRef kiln_math_function_type(struct kiln_job *job, const char *name);
struct kiln_listed;
/* Declares the host's copy of a listed variable or function. Whatever else has its name is renamed. */
LLVMValueRef kiln_declare_original(struct kiln_job *job, const struct kiln_listed *entry, LLVMValueRef copy);
/* Declares a constant that stands for the entry, until kiln-lower-host-variables. */
LLVMValueRef kiln_declare_listed(struct kiln_job *job, const struct kiln_listed *entry, const char *name);

#endif
