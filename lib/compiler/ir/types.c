/* Questions about types, and the types that passes build with. */
#include "ir/ir.h"

bool kiln_is_void(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVoidTypeKind;
}

bool kiln_is_integer(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind;
}

unsigned kiln_int_bits(LLVMTypeRef type) {
    return kiln_is_integer(type) ? LLVMGetIntTypeWidth(type) : 0;
}

unsigned kiln_float_bits(LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMHalfTypeKind:
    case LLVMBFloatTypeKind:
        return 16;
    case LLVMFloatTypeKind:
        return 32;
    case LLVMDoubleTypeKind:
        return 64;
    default:
        return 0;
    }
}

bool kiln_is_short_float(LLVMTypeRef type) {
    return kiln_float_bits(type) == 16;
}

bool kiln_is_vector(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

bool kiln_is_aggregate(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMStructTypeKind || LLVMGetTypeKind(type) == LLVMArrayTypeKind;
}

LLVMTypeRef kiln_scalar_type(LLVMTypeRef type) {
    return kiln_is_vector(type) ? LLVMGetElementType(type) : type;
}

bool kiln_is_portable_lane_count(unsigned lanes) {
    return (lanes >= 2 && lanes <= 4) || lanes == 8 || lanes == 16;
}

uint64_t kiln_size_of(struct kiln_job *job, LLVMTypeRef type) {
    return LLVMABISizeOfType(LLVMGetModuleDataLayout(job->module), type);
}

unsigned kiln_align_of(struct kiln_job *job, LLVMTypeRef type) {
    return LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(job->module), type);
}

LLVMTypeRef kiln_int_type(struct kiln_job *job, unsigned bits) {
    return LLVMIntTypeInContext(job->context, bits);
}

LLVMTypeRef kiln_pointer_type(struct kiln_job *job) {
    return LLVMPointerTypeInContext(job->context, 0);
}

LLVMTypeRef kiln_pointer_type_in(struct kiln_job *job, enum kiln_space space) {
    return LLVMPointerTypeInContext(job->context, job->target->space[space]);
}

unsigned kiln_member_count(LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMStructTypeKind:
        return LLVMCountStructElementTypes(type);
    case LLVMArrayTypeKind:
        return LLVMGetArrayLength2(type);
    case LLVMVectorTypeKind:
        return LLVMGetVectorSize(type);
    default:
        return 0;
    }
}

LLVMTypeRef kiln_member_type(LLVMTypeRef type, unsigned index) {
    return LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMStructGetTypeAtIndex(type, index)
                                                       : LLVMGetElementType(type);
}

uint64_t kiln_member_offset(struct kiln_job *job, LLVMTypeRef type, unsigned index) {
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
        return LLVMOffsetOfElement(LLVMGetModuleDataLayout(job->module), type, index);
    return index * kiln_size_of(job, LLVMGetElementType(type));
}
