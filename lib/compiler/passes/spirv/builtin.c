/* For the SPIR-V passes: calls that the translator knows, and values that a driver cannot see through. */
#include <string.h>

#include "ir/shim.h"
#include "passes/spirv/spirv.h"

/* Itanium's letter for a number is the first of its name in OpenCL C. */
static char mangled_number(struct kiln_job *job, LLVMTypeRef type) {
    return kiln_spirv_type_name(job, type)[0];
}

/* The translator reads pointee types from the name. A builtin's pointer here always points to the type of
 * its result or else of its last argument. */
static const char *mangle(struct kiln_job *job, const char *name, LLVMTypeRef result,
                          const LLVMValueRef *args, size_t count) {
    struct kiln_text text = {0};
    kiln_appendf(job->arena, &text, "_Z%zu__spirv_%s", strlen("__spirv_") + strlen(name), name);
    for (size_t i = 0; i < count; i++) {
        LLVMTypeRef type = LLVMTypeOf(args[i]);
        if (kiln_is_pointer(args[i])) {
            unsigned space = LLVMGetPointerAddressSpace(type);
            kiln_appendf(job->arena, &text, space ? "PU3AS%u" : "P", space);
            type = kiln_spirv_is_number(result) ? result : LLVMTypeOf(args[count - 1]);
        }
        if (kiln_is_vector(type))
            kiln_appendf(job->arena, &text, "Dv%u_", LLVMGetVectorSize(type));
        kiln_appendf(job->arena, &text, "%c", mangled_number(job, kiln_scalar_type(type)));
    }
    return text.at;
}

LLVMValueRef kiln_spirv_build(struct kiln_job *job, const char *name, LLVMTypeRef result,
                              const LLVMValueRef *args, size_t count) {
    return kiln_build_call(job, mangle(job, name, result, args, count), result, args, count);
}

LLVMValueRef kiln_spirv_has_fault(struct kiln_job *job, enum kiln_driver_fault fault) {
    LLVMValueRef none = kiln_int(job, 32, 0);
    LLVMValueRef faults = kiln_spirv_build(job, "SpecConstant", LLVMTypeOf(none),
                                           KILN_VALUES(kiln_int(job, 32, KILN_FAULTS_SPEC_ID), none));
    return LLVMBuildICmp(job->builder, LLVMIntNE,
                         LLVMBuildAnd(job->builder, faults, kiln_int(job, 32, fault), ""), none, "");
}

LLVMValueRef kiln_spirv_hidden_zero(struct kiln_job *job, struct kiln_map *made, LLVMValueRef inst,
                                    enum kiln_driver_fault fault) {
    LLVMValueRef fn = kiln_function_of(inst);
    if (!kiln_map_get(made, fn)) {
        kiln_build_at_start(job, fn);
        kiln_map_put(job->arena, made, fn, job->target->build_hidden_zero(job, fault));
    }
    kiln_build_before(job, inst);
    return kiln_map_get(made, fn);
}

LLVMValueRef kiln_spirv_build_opaque_copy(struct kiln_job *job, LLVMValueRef value, LLVMValueRef before) {
    kiln_build_at_start(job, kiln_function_of(before));
    LLVMValueRef slot = LLVMBuildAlloca(job->builder, LLVMTypeOf(value), "opaque");
    kiln_build_before(job, before);
    LLVMSetVolatile(LLVMBuildStore(job->builder, value, slot), true);
    LLVMValueRef copy = LLVMBuildLoad2(job->builder, LLVMTypeOf(value), slot, "");
    LLVMSetVolatile(copy, true);
    return copy;
}

void kiln_spirv_expand_constants(struct kiln_job *job) {
    kiln_each_global(global, job->module)
        kiln_shim_expand_constant_users(global);
}

LLVMValueRef kiln_spirv_disguise(struct kiln_job *job, LLVMValueRef value, LLVMValueRef zero) {
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef type = LLVMTypeOf(value);
    zero = kiln_build_resize(job, zero, 8 * kiln_size_of(job, kiln_scalar_type(type)));
    if (kiln_is_vector(type)) {
        unsigned count = LLVMGetVectorSize(type);
        LLVMValueRef lanes = LLVMGetUndef(LLVMVectorType(LLVMTypeOf(zero), count));
        for (unsigned i = 0; i < count; i++)
            lanes = LLVMBuildInsertElement(b, lanes, zero, kiln_int(job, 32, i), "");
        zero = lanes;
    }
    return LLVMBuildBitCast(b, LLVMBuildXor(b, LLVMBuildBitCast(b, value, LLVMTypeOf(zero), ""), zero, ""),
                            type, "");
}
