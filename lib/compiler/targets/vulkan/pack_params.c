/* A shader has no parameters, so read the arguments from where the runtime packs them. Pointers stay parameters
 * until kiln-vulkan-push-params, since the optimiser and the address spaces depend on what they promise.
 * Needs: local pointers lowered.  Leaves: one more parameter, and the others unused unless they are pointers.
 *   @k(ptr %y, float %a)   ->   @k(ptr %y, float, ptr "kiln.arguments" %all) { %a = load float, (%all + 8) }
 */
#include "passes/legalise/alignment.h"
#include "targets/vulkan/vulkan.h"

enum { PUSHED_BYTES = KILN_VULKAN_PUSH_WORDS * sizeof(uint32_t) };

unsigned kiln_vulkan_arguments_param(LLVMValueRef kernel) {
    unsigned index = LLVMCountParams(kernel) - 1;
    while (!kiln_tag(kernel, 1 + index, KILN_TAG_ARGUMENTS))
        index--;
    return index;
}

static LLVMValueRef build_read(struct kiln_job *job, LLVMValueRef all, LLVMTypeRef type, uint32_t offset) {
    LLVMValueRef value = LLVMBuildLoad2(job->builder, type, kiln_build_offset(job, all, offset), "");
    LLVMSetAlignment(value, (offset | KILN_MAX_ALIGN) & -(offset | KILN_MAX_ALIGN));
    return value;
}

/* A short one is read in pieces, so that no optimiser makes the copy's users read the original again. */
static LLVMValueRef build_copy(struct kiln_job *job, LLVMValueRef all, LLVMTypeRef type,
                               struct kiln_param_record param) {
    LLVMValueRef copy = LLVMBuildAlloca(job->builder, type, "");
    LLVMSetAlignment(copy, kiln_generous_alignment(param.size, param.align));
    if (param.size > PUSHED_BYTES) {
        LLVMBuildMemCpy(job->builder, copy, param.align, kiln_build_offset(job, all, param.offset),
                        param.align, kiln_int(job, 64, param.size));
        return copy;
    }
    uint32_t bits = param.offset | param.size | sizeof(uint32_t), unit = bits & -bits;
    for (uint32_t at = 0; at < param.size; at += unit)
        LLVMBuildStore(job->builder, build_read(job, all, kiln_int_type(job, 8 * unit), param.offset + at),
                       kiln_build_offset(job, copy, at));
    return copy;
}

static void pack(struct kiln_job *job, LLVMValueRef kernel) {
    struct kiln_signature signature = kiln_signature_of(job, kernel);
    /* A bare module takes short arguments as push constants, which have no address. */
    bool has_address = job->session->options.for_runtime || signature.size > PUSHED_BYTES;
    kernel = kiln_append_param(job, kernel, kiln_pointer_type(job), "kiln_arguments");
    unsigned last = LLVMCountParams(kernel);
    kiln_set_tag(kernel, last, KILN_TAG_ARGUMENTS, "");
    kiln_add_attribute(kernel, last, "noalias", 0);
    kiln_add_attribute(kernel, last, "readonly", 0);
    kiln_add_attribute(kernel, last, "align", KILN_MAX_ALIGN);
    kiln_add_attribute(kernel, last, "dereferenceable", signature.size + 1);

    for (unsigned i = 0; i < signature.count; i++) {
        LLVMValueRef param = LLVMGetParam(kernel, i), all = LLVMGetLastParam(kernel), value;
        LLVMTypeRef byval = kiln_byval_type(kernel, i);
        if (!LLVMGetFirstUse(param) || (kiln_is_pointer(param) && !byval))
            continue;
        kiln_build_at_start(job, kernel);
        if (!byval)
            value = build_read(job, all, LLVMTypeOf(param), signature.params[i].offset);
        else if (has_address && kiln_attribute(kernel, 1 + i, "readonly"))
            value = kiln_build_offset(job, all, signature.params[i].offset);
        else
            value = build_copy(job, all, byval, signature.params[i]);
        LLVMReplaceAllUsesWith(param, value);
    }
}

bool kiln_vulkan_pack_params(struct kiln_job *job) {
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels)
        pack(job, kernel);
    return kernels.len;
}
