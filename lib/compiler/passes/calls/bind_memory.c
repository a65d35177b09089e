/* Give kernels the parameters for the heap and for their stacks, and answer from those.
 * Needs: queries only in kernels, and flags on which the targets agree.  Leaves: on a GPU, ids that count over
 * the whole range, although the driver launches one wave of it.
 *   call @kiln_group_id(0)      ->  call @kiln_group_id(0) + wave.first_group[0]
 *   call @kiln_stack_of_item()  ->  stacks + wave.stack_bytes * <the item's number in the wave>
 */
#include <string.h>

#include "passes/calls/calls.h"

#define MEMBER(name) offsetof(struct kiln_wave_param, name)

bool kiln_bind_heap(struct kiln_job *job) {
    struct kiln_values kernels = kiln_kernels(job), calls = kiln_calls_to(job, KILN_HEAP_OF_LAUNCH);
    bool changed = false;
    kiln_each(kernel, kernels)
        if (kiln_kernel_flags(kernel) & KILN_USES_HEAP)
            changed |= kiln_append_param(job, kernel, kiln_pointer_type(job), "kiln_heap") != NULL;
    kiln_each(call, calls)
        kiln_replace_and_erase(call, LLVMGetLastParam(kiln_function_of(call)));
    return changed;
}

static LLVMValueRef build_member(struct kiln_job *job, LLVMValueRef kernel, size_t offset, LLVMTypeRef type) {
    return LLVMBuildLoad2(job->builder, type, kiln_build_offset(job, LLVMGetLastParam(kernel), offset), "");
}

static LLVMValueRef build_size(struct kiln_job *job, LLVMValueRef kernel) {
    return build_member(job, kernel, MEMBER(stack_bytes), kiln_int_type(job, 64));
}

static LLVMValueRef build_id(struct kiln_job *job, const char *name, LLVMValueRef dimension) {
    return kiln_build_query(job, name, kiln_int_type(job, 64), dimension);
}

/* The element of a member for the dimension that the call names. */
static LLVMValueRef build_element(struct kiln_job *job, LLVMValueRef call, size_t member, uint64_t beyond) {
    LLVMValueRef result = kiln_int(job, 32, beyond);
    for (unsigned d = 0; d < 3; d++) {
        LLVMValueRef matches =
            LLVMBuildICmp(job->builder, LLVMIntEQ, LLVMGetOperand(call, 0), kiln_int(job, 32, d), "");
        LLVMValueRef element =
            build_member(job, kiln_function_of(call), member + d * sizeof(uint32_t), kiln_int_type(job, 32));
        result = LLVMBuildSelect(job->builder, matches, element, result, "");
    }
    return kiln_build_resize(job, result, 64);
}

/* NULL if the driver's answer for the wave is right for the range too. */
static LLVMValueRef build_for_whole_range(struct kiln_job *job, LLVMValueRef call) {
    const char *name = kiln_callee_name(call);
    bool is_id = strcmp(name, "kiln_group_id") == 0 || strcmp(name, "kiln_global_id") == 0;
    bool is_count = strcmp(name, "kiln_num_groups") == 0 || strcmp(name, "kiln_global_size") == 0;
    if (!is_id && !is_count)
        return NULL;
    LLVMValueRef dimension = LLVMGetOperand(call, 0);
    LLVMValueRef amount = build_element(job, call, is_id ? MEMBER(first_group) : MEMBER(groups), is_count);
    if (kiln_starts_with(name, "kiln_global"))
        amount = LLVMBuildMul(job->builder, amount, build_id(job, "kiln_local_size", dimension), "");
    return is_id ? LLVMBuildAdd(job->builder, build_id(job, name, dimension), amount, "") : amount;
}

static LLVMValueRef build_linear(struct kiln_job *job, LLVMValueRef outer, const char *id,
                                 const char *count) {
    for (unsigned d = 3; d-- > 0;) {
        LLVMValueRef dimension = kiln_int(job, 32, d);
        outer =
            LLVMBuildAdd(job->builder, LLVMBuildMul(job->builder, outer, build_id(job, count, dimension), ""),
                         build_id(job, id, dimension), "");
    }
    return outer;
}

static LLVMValueRef build_stack(struct kiln_job *job, LLVMValueRef kernel) {
    LLVMValueRef group = kiln_int(job, 64, 0), stacks = LLVMGetParam(kernel, LLVMCountParams(kernel) - 2);
    if (!job->target->runs_in_process)
        group = build_linear(job, group, "kiln_group_id", "kiln_num_groups");
    LLVMValueRef item = build_linear(job, group, "kiln_local_id", "kiln_local_size");
    return kiln_build_byte_gep(job, stacks, LLVMBuildMul(job->builder, item, build_size(job, kernel), ""));
}

static LLVMValueRef build_answer(struct kiln_job *job, LLVMValueRef kernel, LLVMValueRef inst) {
    const char *name = kiln_callee_name(inst);
    kiln_build_before(job, inst);
    if (strcmp(name, KILN_STACK_SIZE) == 0)
        return build_size(job, kernel);
    if (strcmp(name, KILN_EXIT_FLAG) == 0)
        return build_member(job, kernel, MEMBER(exit_flag), kiln_pointer_type(job));
    if (strcmp(name, KILN_CALL_LIMIT) == 0)
        return LLVMBuildAdd(job->builder,
                            build_member(job, kernel, MEMBER(call_limit), kiln_int_type(job, 64)),
                            build_size(job, kernel), "");
    return job->target->runs_in_process ? NULL : build_for_whole_range(job, inst);
}

static void bind_kernel(struct kiln_job *job, LLVMValueRef kernel) {
    kernel = kiln_append_param(job, kernel, kiln_pointer_type(job), "kiln_stacks");
    kiln_add_attribute(kernel, LLVMCountParams(kernel), "align", KILN_STACK_ALIGN);
    kernel = kiln_append_struct_param(job, kernel, sizeof(struct kiln_wave_param), "kiln_wave");
    LLVMValueRef stack = NULL;
    struct kiln_values insts = kiln_instructions(job, kernel);
    kiln_each(inst, insts) {
        LLVMValueRef answer = build_answer(job, kernel, inst);
        if (strcmp(kiln_callee_name(inst), KILN_STACK_OF_ITEM) == 0) {
            kiln_build_at_start(job, kernel);
            answer = stack = stack ? stack : build_stack(job, kernel);
        }
        if (answer)
            kiln_replace_and_erase(inst, answer);
    }
}

bool kiln_bind_stacks(struct kiln_job *job) {
    struct kiln_values kernels = kiln_kernels(job);
    bool changed = false;
    kiln_each(kernel, kernels)
        if (kiln_kernel_flags(kernel) & KILN_USES_STACKS) {
            bind_kernel(job, kernel);
            changed = true;
        }
    if (changed)
        kiln_run_llvm(job, "globaldce");
    kernels = kiln_kernels(job);
    kiln_each(kernel, kernels)
        if (kiln_kernel_flags(kernel) & (KILN_USES_HEAP | KILN_USES_STACKS) &&
            kiln_signature_of(job, kernel).size > KILN_MAX_ARGS_SIZE)
            kiln_error(job, kernel,
                       "the parameters of kernel '%s' leave no room for its heap or stack within %d bytes",
                       kiln_name(kernel), KILN_MAX_ARGS_SIZE);
    return changed;
}
