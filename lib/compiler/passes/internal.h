/* The rows of the shared tables, and what those passes offer each other. */
#ifndef KILN_PASSES_INTERNAL_H
#define KILN_PASSES_INTERNAL_H

#include "ir/kernel.h"
#include "ir/report.h"
#include "ir/shim.h"
#include "passes/passes.h"

bool kiln_mark_kernels(struct kiln_job *job);
bool kiln_import(struct kiln_job *job);
void kiln_import_builtins(struct kiln_job *job); /* a part of it */
bool kiln_lower_relative_tables(struct kiln_job *job);
bool kiln_freeze_tables(struct kiln_job *job);
bool kiln_list_variables(struct kiln_job *job);
bool kiln_mark_host_variables(struct kiln_job *job);
bool kiln_lower_host_variables(struct kiln_job *job);
bool kiln_extract_device_code(struct kiln_job *job);
bool kiln_restore_params(struct kiln_job *job);
bool kiln_fold_target(struct kiln_job *job);
bool kiln_drop_hints(struct kiln_job *job);
bool kiln_link_common_library(struct kiln_job *job);
bool kiln_protect_barriers(struct kiln_job *job);
bool kiln_simplify(struct kiln_job *job);
bool kiln_lower_empty_asm(struct kiln_job *job);
bool kiln_lower_sanitizers(struct kiln_job *job);
bool kiln_lower_computed_goto(struct kiln_job *job);
bool kiln_lower_function_pointers(struct kiln_job *job);
bool kiln_lower_errno(struct kiln_job *job);
bool kiln_prune(struct kiln_job *job);
bool kiln_check(struct kiln_job *job);
bool kiln_lower_traps(struct kiln_job *job);
bool kiln_inline(struct kiln_job *job);
bool kiln_lower_exact_math(struct kiln_job *job);
bool kiln_lower_shared_tables(struct kiln_job *job);
bool kiln_lower_printf(struct kiln_job *job);
bool kiln_mark_opencl(struct kiln_job *job);
bool kiln_mark_range(struct kiln_job *job);
bool kiln_lower_range(struct kiln_job *job);
bool kiln_opt_native(struct kiln_job *job);
bool kiln_bind_variables(struct kiln_job *job);
bool kiln_check_barriers(struct kiln_job *job);
bool kiln_bind_log(struct kiln_job *job);

/* What the kernel of a device variable calls, with that variable, until kiln-bind-variables. */
#define KILN_ACCESS_BODY "kiln_access_variable"
/* On a function that stays a call: a library's slow path, or one that recurses. */
#define KILN_TAG_APART "kiln.apart"

/* On a function: the target whose IR it came as, if not the host's. */
#define KILN_TAG_SOURCE "kiln.source"
/* On a function: its kernel asks for the target, so on the host it may hold what only a CPU can run. */
#define KILN_TAG_NATIVE "kiln.native"

/* What glibc's errno macro calls. */
#define KILN_ERRNO_FUNCTION "__errno_location"

/* How a variable that kiln-freeze-tables has left may be written, or NULL. */
const char *kiln_why_not_frozen(struct kiln_job *job, LLVMValueRef global);

/* For the two readers of kiln-mark-kernels. Those that take numbers report bad ones. */
bool kiln_mark_from_metadata(struct kiln_job *job);
/* Returns the kernel that it adds for a kiln_function, or NULL after an error. */
LLVMValueRef kiln_mark_mapped_function(struct kiln_job *job, LLVMValueRef descriptor);
void kiln_mark_kernel(LLVMValueRef fn);
void kiln_mark_group_size(struct kiln_job *job, LLVMValueRef fn, const char *tag, const LLVMValueRef *numbers,
                          size_t count);
void kiln_mark_vec_type(struct kiln_job *job, LLVMValueRef fn, LLVMTypeRef type, bool is_signed);

/* Removes what ties a function or variable to one CPU, one linker or one level of optimisation. */
void kiln_forget_host(LLVMValueRef global);
/* Whether this job builds host code for a debugger, so that locals must stay in memory. */
bool kiln_keeps_locals(struct kiln_job *job);
/* Whether it is a function of <kiln/kernel.h>, or another that each target lowers for the work-item. */
bool kiln_is_target_function(const char *name);
/* Whether it is one of device/math.def that stays a call. */
bool kiln_is_math_function(const char *name);
/* The type that <math.h> gives a function of device/math.def, else NULL. */
LLVMTypeRef kiln_math_function_type(struct kiln_job *job, const char *name);
/* Whether it calls a handler of -fsanitize=undefined. */
bool kiln_is_sanitizer_report(LLVMValueRef inst);
/* Whether it is a function that is a trap, or in which a later pass may put one. */
bool kiln_may_trap(LLVMValueRef value);
/* Whether it is a variable or function whose users must be inlined, as it depends on the work-item or group. */
bool kiln_belongs_to_group(LLVMValueRef value);
/* Whether it declares a barrier, or another function that work-items call together. */
bool kiln_is_meeting_point(LLVMValueRef value);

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
