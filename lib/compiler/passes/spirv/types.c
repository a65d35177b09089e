/* Which of LLVM's types SPIR-V has, and what stands in for the others in memory. */
#include "passes/spirv/spirv.h"

bool kiln_spirv_is_number(LLVMTypeRef type) {
    unsigned bits = kiln_int_bits(type);
    return bits == 8 || bits == 16 || bits == 32 || bits == 64 ||
           LLVMGetTypeKind(type) == LLVMFloatTypeKind || LLVMGetTypeKind(type) == LLVMDoubleTypeKind;
}

bool kiln_spirv_is_vector(LLVMTypeRef type) {
    return kiln_is_vector(type) && kiln_spirv_is_number(LLVMGetElementType(type)) &&
           kiln_is_portable_lane_count(LLVMGetVectorSize(type));
}

bool kiln_spirv_is_value(struct kiln_job *job, LLVMTypeRef type) {
    return kiln_spirv_is_number(type) || (job->target->has_vectors && kiln_spirv_is_vector(type));
}

LLVMTypeRef kiln_spirv_uniform_number(LLVMTypeRef type) {
    while (LLVMGetTypeKind(type) == LLVMArrayTypeKind || kiln_is_vector(type))
        type = LLVMGetElementType(type);
    if (kiln_is_short_float(type))
        return LLVMInt16TypeInContext(LLVMGetTypeContext(type));
    return kiln_spirv_is_number(type) ? type : NULL;
}

LLVMTypeRef kiln_spirv_storage_type(struct kiln_job *job, LLVMTypeRef type, unsigned align) {
    LLVMTypeRef element = kiln_spirv_uniform_number(type);
    if (!element)
        element = kiln_int_type(job, align < 8 ? 8 * align : 64);
    uint64_t element_size = kiln_size_of(job, element);
    uint64_t count = kiln_round_up(kiln_size_of(job, type), element_size) / element_size;
    return LLVMArrayType2(element, count ? count : 1);
}

const char *kiln_spirv_type_name(struct kiln_job *job, LLVMTypeRef type) {
    if (kiln_spirv_is_vector(type))
        return kiln_format(job->arena, "%s%u", kiln_spirv_type_name(job, LLVMGetElementType(type)),
                           LLVMGetVectorSize(type));
    if (!kiln_spirv_is_number(type))
        return NULL;
    switch (kiln_int_bits(type)) {
    case 8:
        return "char";
    case 16:
        return "short";
    case 32:
        return "int";
    case 64:
        return "long";
    default:
        return LLVMGetTypeKind(type) == LLVMFloatTypeKind ? "float" : "double";
    }
}
