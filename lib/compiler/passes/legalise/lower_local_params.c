/* Pass OpenCL C's local pointers as offsets into dynamic shared memory, for targets that have only that.
 * Needs: portable form.  Leaves: no pointer parameter tagged "kiln.local".
 *   define void @k(ptr "kiln.local" %p)
 *     ->  define void @k(i64 "kiln.local" %p) { getelementptr i8, ptr @kiln_dynamic_shared(), i64 %p }
 */
#include "passes/legalise/legalise.h"

static bool is_local_pointer(LLVMValueRef kernel, unsigned index) {
    return kiln_tag(kernel, index + 1, KILN_TAG_LOCAL) && kiln_is_pointer(LLVMGetParam(kernel, index));
}

static void lower(struct kiln_job *job, LLVMValueRef old, struct kiln_types types) {
    LLVMValueRef kernel = kiln_change_signature(
        job, old, LLVMFunctionType(LLVMVoidTypeInContext(job->context), types.at, types.len, false));
    kiln_shim_clear_param_attributes(kernel);
    kiln_build_at_start(job, kernel);
    LLVMValueRef area = kiln_build_call(job, "kiln_dynamic_shared", kiln_pointer_type(job), NULL, 0);
    for (unsigned i = 0; i < types.len; i++) {
        LLVMValueRef value = LLVMGetParam(kernel, i);
        kiln_take_name(job, value, LLVMGetParam(old, i));
        if (is_local_pointer(old, i)) {
            kiln_set_tag(kernel, i + 1, KILN_TAG_LOCAL, "");
            value = kiln_build_inbounds_byte_gep(job, area, value);
        } else {
            kiln_copy_attributes(job, old, i + 1, kernel, i + 1);
        }
        LLVMReplaceAllUsesWith(LLVMGetParam(old, i), value);
    }
    LLVMDeleteFunction(old);
}

bool kiln_lower_local_params(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels) {
        struct kiln_types types = {0};
        bool any = false;
        for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
            any |= is_local_pointer(kernel, i);
            kiln_push(job->arena, &types,
                      is_local_pointer(kernel, i) ? kiln_int_type(job, 64)
                                                  : LLVMTypeOf(LLVMGetParam(kernel, i)));
        }
        if (any)
            lower(job, kernel, types);
        changed |= any;
    }
    return changed;
}
