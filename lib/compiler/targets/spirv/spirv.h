/* The passes of the SPIR-V target, and what they share. target.c gives their order. */
#ifndef KILN_TARGETS_SPIRV_SPIRV_H
#define KILN_TARGETS_SPIRV_SPIRV_H

#include "ir/kernel.h"
#include "ir/report.h"
#include <kiln/abi/spirv_faults.h>

bool kiln_spirv_lower_params(struct kiln_job *job);
bool kiln_spirv_lower_helpers(struct kiln_job *job);
bool kiln_spirv_lower_intrinsics(struct kiln_job *job);
bool kiln_spirv_lower_atomic_types(struct kiln_job *job);
bool kiln_spirv_lower_aggregates(struct kiln_job *job);
bool kiln_spirv_lower_vectors(struct kiln_job *job);
bool kiln_spirv_lower_half(struct kiln_job *job);
bool kiln_spirv_lower_integers(struct kiln_job *job);
bool kiln_spirv_place_pointer_tables(struct kiln_job *job);
bool kiln_spirv_lower_atomics(struct kiln_job *job);
bool kiln_spirv_lower_memory(struct kiln_job *job);
bool kiln_spirv_lower_variables(struct kiln_job *job);
bool kiln_spirv_lower_math(struct kiln_job *job);
bool kiln_spirv_lower_flow(struct kiln_job *job);
bool kiln_spirv_lower_swaps(struct kiln_job *job);
bool kiln_spirv_avoid_dropped_fabs(struct kiln_job *job);
bool kiln_spirv_avoid_hoisted_addresses(struct kiln_job *job);
bool kiln_spirv_avoid_inlined_calls(struct kiln_job *job);
bool kiln_spirv_avoid_masked_merges(struct kiln_job *job);
bool kiln_spirv_avoid_reordered_turns(struct kiln_job *job);
bool kiln_spirv_avoid_shared_exits(struct kiln_job *job);
bool kiln_spirv_avoid_volatile_constants(struct kiln_job *job);
bool kiln_spirv_avoid_wrapped_counters(struct kiln_job *job);
bool kiln_spirv_avoid_split_fma(struct kiln_job *job);
bool kiln_spirv_avoid_unaligned_shared(struct kiln_job *job);
bool kiln_spirv_avoid_unmasked_loads(struct kiln_job *job);
bool kiln_spirv_check(struct kiln_job *job);
bool kiln_spirv_write_metadata(struct kiln_job *job);

/* ---- types.c: what OpenCL's SPIR-V has ---- */

bool kiln_spirv_is_number(LLVMTypeRef type); /* i8, i16, i32, i64, float or double */
bool kiln_spirv_is_vector(LLVMTypeRef type); /* 2, 3, 4, 8 or 16 numbers */
/* The number that fills the type, however deeply arrays nest it; NULL if it holds anything else. */
LLVMTypeRef kiln_spirv_uniform_number(LLVMTypeRef type);
/* A flat array that can stand for a variable of the type. */
LLVMTypeRef kiln_spirv_storage_type(struct kiln_job *job, LLVMTypeRef type, unsigned align);
/* The type's name in OpenCL C, such as "float4", or NULL. */
const char *kiln_spirv_type_name(struct kiln_job *job, LLVMTypeRef type);

/* ---- builtin.c ---- */

/* Calls __spirv_<name>, which the translator turns into that instruction: "ocl_fma", "AtomicIAdd". */
LLVMValueRef kiln_spirv_build(struct kiln_job *job, const char *name, LLVMTypeRef result,
                              const LLVMValueRef *args, size_t count);
/* An i1 that is constant by the time that the driver compiles the module. */
LLVMValueRef kiln_spirv_has_fault(struct kiln_job *job, enum kiln_driver_fault fault);
/* An i64 zero that Mesa, if it has the fault, takes for an unknown number of each item. `made` keeps one for
 * each function. New instructions then go before inst. */
LLVMValueRef kiln_spirv_hidden_zero(struct kiln_job *job, struct kiln_map *made, LLVMValueRef inst,
                                    enum kiln_driver_fault fault);
/* The value, with such a zero mixed into its bits. */
LLVMValueRef kiln_spirv_disguise(struct kiln_job *job, LLVMValueRef value, LLVMValueRef zero);
/* The value, by way of a volatile variable, so that no driver knows it to be the same. */
LLVMValueRef kiln_spirv_build_opaque_copy(struct kiln_job *job, LLVMValueRef value, LLVMValueRef before);
/* Turns the constant expressions through which instructions use variables into instructions. */
void kiln_spirv_expand_constants(struct kiln_job *job);

/* ---- expand_integer.c and expand_float.c ---- */

/* Plain arithmetic that computes a scalar intrinsic, or NULL if the call is to stay. */
LLVMValueRef kiln_spirv_expand_integer(struct kiln_job *job, LLVMValueRef call, const char *name);
LLVMValueRef kiln_spirv_expand_float(struct kiln_job *job, LLVMValueRef call, const char *name);

/* ---- lower_math.c ---- */

/* Whether OpenCL.std has an instruction for this call of an intrinsic, with its types. */
bool kiln_spirv_has_instruction(LLVMValueRef call, const char *name);

/* ---- write_metadata.c ---- */

/* Removes all but Kiln's tags and those in kept, which is NULL or ends with NULL. */
void kiln_spirv_clear_attributes(struct kiln_job *job, LLVMValueRef fn, unsigned index,
                                 const char *const *kept);

/* ---- lower_flow.c ---- */

/* Deletes unreachable blocks, and puts each of the others after those that dominate it. */
void kiln_order_blocks(struct kiln_job *job, LLVMValueRef fn);

/* avoid_deep_nests.c, a step of kiln_spirv_lower_flow */
void kiln_spirv_avoid_deep_nests(struct kiln_job *job);

/* order_functions.c */
void kiln_spirv_order_functions(struct kiln_job *job, struct kiln_text *image);

/* image.c */
bool kiln_emit_spirv(struct kiln_job *job, struct kiln_text *image);
const char *kiln_spirv_missing_tool(struct kiln_job *job);
void kiln_spirv_add_image(struct kiln_job *job, LLVMModuleRef program, struct kiln_images *images);

#endif
