/* For the Vulkan passes: calls that the writer knows. */
#include "targets/vulkan/vulkan.h"

LLVMValueRef kiln_vulkan_build(struct kiln_job *job, const char *name, LLVMTypeRef result,
                               const LLVMValueRef *args, size_t count) {
    LLVMValueRef call =
        kiln_build_call(job, kiln_format(job->arena, KILN_VULKAN_OWN "%s", name), result, args, count);
    kiln_make_pure(call);
    return call;
}

LLVMValueRef kiln_vulkan_build_element(struct kiln_job *job, LLVMValueRef array, LLVMValueRef index) {
    LLVMTypeRef pointer = LLVMTypeOf(array);
    return kiln_build_call(
        job, kiln_format(job->arena, KILN_VULKAN_ELEMENT ".%u", LLVMGetPointerAddressSpace(pointer)), pointer,
        KILN_VALUES(array, index));
}

/* Nothing runs in a dispatch without groups, but no driver reasons so. A lane's number differs from item to item
 * even in a group of one. */
LLVMValueRef kiln_vulkan_build_bias(struct kiln_job *job) {
    return kiln_spirv_build(job, "SpecConstant", kiln_int_type(job, 32),
                            KILN_VALUES(kiln_int(job, 32, KILN_VULKAN_BIAS), kiln_int(job, 32, 0)));
}

LLVMValueRef kiln_vulkan_build_hidden_zero(struct kiln_job *job, unsigned fault) {
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef word = kiln_int_type(job, 32);
    LLVMValueRef groups = kiln_vulkan_build(job, "NumWorkgroups", word, KILN_VALUES(kiln_int(job, 32, 2)));
    LLVMValueRef never =
        LLVMBuildAnd(b, kiln_spirv_has_fault(job, fault), LLVMBuildIsNull(b, groups, ""), "");
    LLVMValueRef zero = LLVMBuildZExt(b, never, word, "");
    if (fault == KILN_FAULT_UNMASKED_LOADS)
        zero = LLVMBuildAnd(b, zero, kiln_vulkan_build(job, "SubgroupLocalInvocationId", word, NULL, 0), "");
    return kiln_build_resize(job, zero, 64);
}
