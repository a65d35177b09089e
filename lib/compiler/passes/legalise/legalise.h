/* The lowerings that several targets need, which their tables turn on. */
#ifndef KILN_PASSES_LEGALISE_LEGALISE_H
#define KILN_PASSES_LEGALISE_LEGALISE_H

#include "ir/kernel.h"
#include "ir/report.h"
#include "ir/shim.h"

/* For the GPU targets' tables: gives every pointer and variable its address space in job->target. */
bool kiln_lower_address_spaces(struct kiln_job *job);
/* Turns each local pointer parameter into an offset from kiln_dynamic_shared(). */
bool kiln_lower_local_params(struct kiln_job *job);
/* For the GPU targets' tables: has kernels store the addresses that an initialiser cannot hold. */
bool kiln_lower_late_addresses(struct kiln_job *job);
/* For the GPU targets' tables, after their optimiser: makes room for atomics on one or two bytes. */
bool kiln_pad_variables(struct kiln_job *job);
/* For the GPU targets' tables, after their optimiser and on scalars: division and float conversions above 64 bits. */
bool kiln_lower_wide_arithmetic(struct kiln_job *job);
/* Computes in 32 bits the indices of which only so many are used. */
bool kiln_opt_indices(struct kiln_job *job);
/* Marks as invariant the loads of what a kernel cannot change. */
bool kiln_opt_loads(struct kiln_job *job);
/* What llvm.fptosi.sat or llvm.fptoui.sat gives for a scalar, from a plain conversion. */
LLVMValueRef kiln_build_saturating_conversion(struct kiln_job *job, LLVMValueRef x, LLVMTypeRef type,
                                              bool is_signed);
/* What sitofp or uitofp gives for an integer of more than 64 bits, and a type no wider than double. */
LLVMValueRef kiln_build_wide_to_float(struct kiln_job *job, LLVMValueRef x, LLVMTypeRef type, bool is_signed);

/* These two are for a target that has no variables in global memory, and need a runtime to load the image. */
/* kiln_lower_late_addresses, for only those addresses that the block's loader cannot fill in. */
bool kiln_lower_computed_addresses(struct kiln_job *job);
bool kiln_lower_data_block(struct kiln_job *job);

#endif
