/* Give kernels parameters that an OpenCL host can set. A driver lays a struct out by its own rules, so each
 * becomes a plain array of the host's size. A value of a type that SPIR-V lacks travels in such a struct too.
 * Dynamic shared memory becomes a last, local parameter.
 *   @k(ptr byval({i8, ptr}) align 8 %s, i128 %x)   ->   @k(ptr byval({[2 x i64]}) %s, ptr byval({[1 x <2 x
 * i64>]}) %x)
 */
#include "targets/spirv/spirv.h"

enum { DYNAMIC_SHARED_ALIGN = 16 };

static void pass_as_bytes(struct kiln_job *job, LLVMValueRef kernel, unsigned index, uint64_t size,
                          unsigned align) {
    uint64_t bits = size | align | KILN_MAX_ALIGN, unit = bits & -bits;
    LLVMTypeRef element =
        unit > 8 ? LLVMVectorType(kiln_int_type(job, 64), unit / 8) : kiln_int_type(job, 8 * unit);
    LLVMTypeRef bytes = LLVMStructCreateNamed(job->context, "struct.argument");
    LLVMStructSetBody(bytes, KILN_TYPES(LLVMArrayType2(element, size ? size / unit : 1)), false);
    kiln_set_byval_type(kernel, index, bytes);
    kiln_add_attribute(kernel, 1 + index, "align", align);
}

/* Intel's CPU runtime 2026.2 gives all the work-items of a group one copy of a struct argument. */
static void copy_if_written(struct kiln_job *job, LLVMValueRef kernel, unsigned index) {
    if (!kiln_attribute(kernel, 1 + index, "readonly") && !kiln_attribute(kernel, 1 + index, "readnone"))
        kiln_copy_byval_param(job, kernel, index);
}

static bool is_foreign(LLVMTypeRef type) {
    return !kiln_spirv_is_number(type) && !kiln_spirv_is_vector(type) &&
           LLVMGetTypeKind(type) != LLVMPointerTypeKind;
}

static LLVMValueRef wrap_foreign_values(struct kiln_job *job, LLVMValueRef old) {
    struct kiln_types types = {0};
    bool any = false;
    for (unsigned i = 0; i < LLVMCountParams(old); i++) {
        LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(old, i));
        bool is_number = kiln_tag(old, 1 + i, KILN_TAG_NUMBER);
        any |= is_foreign(type) || is_number;
        kiln_push(job->arena, &types,
                  is_number          ? kiln_int_type(job, 64)
                  : is_foreign(type) ? kiln_pointer_type(job)
                                     : type);
    }
    if (!any)
        return old;
    LLVMValueRef kernel = kiln_change_signature(
        job, old, LLVMFunctionType(LLVMVoidTypeInContext(job->context), types.at, types.len, false));
    kiln_build_at_start(job, kernel);
    for (unsigned i = 0; i < types.len; i++) {
        LLVMValueRef before = LLVMGetParam(old, i), value = LLVMGetParam(kernel, i);
        LLVMTypeRef type = LLVMTypeOf(before);
        kiln_set_name(value, kiln_name(before));
        if (is_foreign(type)) {
            kiln_spirv_clear_attributes(job, kernel, 1 + i, NULL);
            pass_as_bytes(job, kernel, i, kiln_size_of(job, type), kiln_align_of(job, type));
            value = LLVMBuildLoad2(job->builder, type, value, "");
        } else if (type != types.at[i]) {
            kiln_spirv_clear_attributes(job, kernel, 1 + i, NULL);
            value = LLVMBuildIntToPtr(job->builder, value, type, "");
        }
        LLVMReplaceAllUsesWith(before, value);
    }
    LLVMDeleteFunction(old);
    return kernel;
}

static void pass_dynamic_shared(struct kiln_job *job) {
    struct kiln_values calls = kiln_calls_to(job, "kiln_dynamic_shared");
    struct kiln_map extended = {0};
    kiln_each(call, calls) {
        LLVMValueRef kernel = kiln_function_of(call);
        if (!kiln_map_get(&extended, kernel)) {
            kernel = kiln_append_param(job, kernel, kiln_pointer_type(job), "dynamic_shared");
            kiln_set_add(job->arena, &extended, kernel);
            kiln_set_tag(kernel, LLVMCountParams(kernel), KILN_TAG_LOCAL, "");
            kiln_add_attribute(kernel, LLVMCountParams(kernel), "align", DYNAMIC_SHARED_ALIGN);
        }
        kiln_replace_and_erase(call, LLVMGetLastParam(kernel));
    }
}

bool kiln_spirv_lower_params(struct kiln_job *job) {
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels) {
        struct kiln_signature signature = kiln_signature_of(job, kernel);
        for (unsigned i = 0; i < signature.count; i++)
            if (kiln_byval_type(kernel, i)) {
                copy_if_written(job, kernel, i);
                pass_as_bytes(job, kernel, i, signature.params[i].size, signature.params[i].align);
            }
        wrap_foreign_values(job, kernel);
    }
    pass_dynamic_shared(job);
    return kernels.len;
}
