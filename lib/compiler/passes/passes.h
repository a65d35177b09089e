/* The passes that all targets share. Each file of this folder opens with what its pass needs and leaves.
 *
 * After kiln_common_passes the module is in portable form, where each target's own table starts:
 *   - It holds the kernels, with one parameter for each C parameter, and the internal functions and
 *     variables that they reach. A struct is a byval pointer, and a bool is an i8.
 *   - Triple and data layout are those of x86-64, and every pointer is in address space 0. Shared and
 *     constant variables carry their mark (ir/kernel.h).
 *   - Helpers are inlined and locals are in SSA form. Only a large helper with many callers stays a call,
 *     and never one that uses shared memory or a function of <kiln/kernel.h>.
 *   - What is still undefined is an LLVM intrinsic, a function of device/math.def, or a function of
 *     <kiln/kernel.h>. The target defines the last two kinds in its folder of lib/device.
 */
#ifndef KILN_PASSES_PASSES_H
#define KILN_PASSES_PASSES_H

#include "ir/job.h"

/* Run on each file by itself, before files are linked. */
extern const struct kiln_pass kiln_unit_passes[];
/* Run once on the linked files, without a target. They leave only what kernels reach. */
extern const struct kiln_pass kiln_program_passes[];
/* Whether those have run. */
bool kiln_is_extracted(struct kiln_job *job);
/* Run on a copy of that for each target. */
extern const struct kiln_pass kiln_common_passes[];

/* For the GPU targets' tables: gives every pointer and variable its address space in job->target. */
bool kiln_lower_address_spaces(struct kiln_job *job);
/* For all targets' tables: links and inlines what the module needs of the target's device library. */
bool kiln_link_target_library(struct kiln_job *job);
/* Turns each local pointer parameter into an offset from kiln_dynamic_shared(). */
bool kiln_lower_local_params(struct kiln_job *job);
/* Links the definitions that the module needs from bitcode, and can mark them for always-inline. */
bool kiln_link_library(struct kiln_job *job, const void *bitcode, size_t size, bool inline_all);
/* Rewrites math intrinsics that no back end can be trusted with as calls of device/math.def. */
bool kiln_lower_math(struct kiln_job *job);
/* For the GPU targets' tables: has kernels store the addresses that an initialiser cannot hold. */
bool kiln_lower_late_addresses(struct kiln_job *job);
/* For the GPU targets' tables, after their optimiser: makes room for atomics on one or two bytes. */
bool kiln_pad_variables(struct kiln_job *job);
/* For the GPU targets' tables, after their optimiser and on scalars: division and float conversions above 64 bits. */
bool kiln_lower_wide_arithmetic(struct kiln_job *job);
/* What llvm.fptosi.sat or llvm.fptoui.sat gives for a scalar, from a plain conversion. */
LLVMValueRef kiln_build_saturating_conversion(struct kiln_job *job, LLVMValueRef x, LLVMTypeRef type,
                                              bool is_signed);

#endif
