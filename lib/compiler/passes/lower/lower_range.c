/* Give kernels the parameter that describes their range, and on a GPU answer from it.
 * Needs: helpers inlined, and kiln-mark-range.  Leaves: kiln_global_id as the target's driver counts it. The host's loops
 * know the range themselves, so there the parameter stays unused.
 *   %i = call @kiln_global_id(0)  ->  if (group == range.last_group && item >= range.last_items) return;
 *                                     %i = call @kiln_global_id(0) + range.offset
 */
#include <string.h>

#include "passes/lower/lower.h"

#define MEMBER(name) offsetof(struct kiln_range_param, name)

static LLVMValueRef build_member(struct kiln_job *job, LLVMValueRef kernel, size_t offset, unsigned bits) {
    LLVMValueRef address = kiln_build_offset(job, LLVMGetLastParam(kernel), offset);
    LLVMValueRef value = LLVMBuildLoad2(job->builder, kiln_int_type(job, bits), address, "");
    if (bits == 64)
        kiln_set_metadata(job, value, "range",
                          KILN_VALUES(kiln_int(job, 64, 0), kiln_int(job, 64, KILN_MAX_OFFSET + 1)));
    return value;
}

/* The element of a member for the dimension that the call names. */
static LLVMValueRef build_element(struct kiln_job *job, LLVMValueRef call, size_t member, uint64_t beyond) {
    LLVMValueRef result = kiln_int(job, 64, beyond);
    for (unsigned d = 0; d < 3; d++) {
        LLVMValueRef matches =
            LLVMBuildICmp(job->builder, LLVMIntEQ, LLVMGetOperand(call, 0), kiln_int(job, 32, d), "");
        if (LLVMIsNull(matches))
            continue;
        LLVMValueRef element = build_member(job, kiln_function_of(call), member + d * sizeof(uint64_t), 64);
        result =
            LLVMIsAConstant(matches) ? element : LLVMBuildSelect(job->builder, matches, element, result, "");
    }
    return result;
}

/* The target's library defines the function. */
static LLVMValueRef ask_library(struct kiln_job *job, const char *name, unsigned bits,
                                LLVMValueRef argument) {
    LLVMValueRef call = kiln_build_call(job, name, kiln_int_type(job, bits), &argument, argument != NULL);
    kiln_make_pure(call);
    return call;
}

static LLVMValueRef build_offset(struct kiln_job *job, LLVMValueRef call) {
    LLVMValueRef offset = build_element(job, call, MEMBER(offset), 0);
    return job->target->specialises_range ? ask_library(job, "kiln_range_offset", 64, offset) : offset;
}

static LLVMValueRef build_answer(struct kiln_job *job, LLVMValueRef inst) {
    const char *name = kiln_callee_name(inst);
    if (!kiln_starts_with(name, "kiln_") || !(kiln_kernel_flags(kiln_function_of(inst)) & KILN_USES_RANGE))
        return NULL;
    kiln_build_before(job, inst);
    if (strcmp(name, "kiln_global_size") == 0)
        return build_element(job, inst, MEMBER(size), 1);
    if (strcmp(name, "kiln_work_dim") == 0)
        return build_member(job, kiln_function_of(inst), MEMBER(dimensions), 32);
    if (job->target->has_offsets)
        return NULL;
    if (strcmp(name, "kiln_global_offset") == 0)
        return build_offset(job, inst);
    if (strcmp(name, "kiln_global_id") != 0)
        return NULL;
    LLVMValueRef id = LLVMInstructionClone(inst);
    LLVMInsertIntoBuilder(job->builder, id);
    LLVMValueRef sum = LLVMBuildNUWAdd(job->builder, id, build_offset(job, inst), "");
    LLVMSetNSW(sum, true);
    return sum;
}

static LLVMValueRef build_id(struct kiln_job *job, const char *name, unsigned dimension, unsigned bits) {
    LLVMValueRef id =
        kiln_build_call(job, name, kiln_int_type(job, 64), KILN_VALUES(kiln_int(job, 32, dimension)));
    kiln_add_attribute(id, KILN_FUNCTION_INDEX, "memory", 0);
    return LLVMBuildTrunc(job->builder, id, kiln_int_type(job, bits), "");
}

/* A driver that knows the offset can turn a test of the global id into the bounds of its own loops. Elsewhere
 * two tests of 32 bits cost less. */
static LLVMValueRef build_is_past(struct kiln_job *job, LLVMValueRef kernel, unsigned d) {
    LLVMBuilderRef b = job->builder;
    if (job->target->has_offsets) {
        LLVMValueRef offset = build_member(job, kernel, MEMBER(offset) + d * sizeof(uint64_t), 64);
        LLVMValueRef end =
            LLVMBuildAdd(b, offset, build_member(job, kernel, MEMBER(size) + d * sizeof(uint64_t), 64), "");
        return LLVMBuildICmp(b, LLVMIntUGE, build_id(job, "kiln_global_id", d, 64), end, "");
    }
    LLVMValueRef last_group = build_member(job, kernel, MEMBER(last_group) + d * sizeof(uint32_t), 32);
    LLVMValueRef last_items = build_member(job, kernel, MEMBER(last_items) + d * sizeof(uint32_t), 32);
    LLVMValueRef is_last = LLVMBuildICmp(b, LLVMIntEQ, build_id(job, "kiln_group_id", d, 32), last_group, "");
    return LLVMBuildAnd(
        b, is_last, LLVMBuildICmp(b, LLVMIntUGE, build_id(job, "kiln_local_id", d, 32), last_items, ""), "");
}

static void clip(struct kiln_job *job, LLVMValueRef kernel, uint32_t flags) {
    LLVMBasicBlockRef inside = kiln_open_entry(job, kernel);
    LLVMValueRef is_past = kiln_int(job, 1, false);
    for (unsigned d = 0; d < 3; d++)
        if (flags & KILN_CLIPS_X << d)
            is_past = LLVMBuildOr(job->builder, build_is_past(job, kernel, d), is_past, "");
    if (job->target->specialises_range)
        is_past = LLVMBuildAnd(job->builder, ask_library(job, "kiln_range_is_uneven", 1, NULL), is_past, "");
    LLVMBasicBlockRef outside = LLVMAppendBasicBlockInContext(job->context, kernel, "outside");
    LLVMBuildCondBr(job->builder, is_past, outside, inside);
    kiln_build_at_end(job, outside);
    LLVMBuildRetVoid(job->builder);
    kiln_remove_attribute(kernel, KILN_FUNCTION_INDEX, "noreturn");
}

bool kiln_lower_range(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels) {
        uint32_t flags = kiln_kernel_flags(kernel);
        if (flags & KILN_USES_RANGE)
            kernel = kiln_append_struct_param(job, kernel, sizeof(struct kiln_range_param), "kiln_range");
        if (flags & KILN_CLIPS_X && !job->target->runs_in_process)
            clip(job, kernel, flags);
        changed |= flags & KILN_USES_RANGE;
    }
    if (changed && !job->target->runs_in_process)
        kiln_replace_each(job, build_answer);
    return changed;
}
