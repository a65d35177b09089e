/* Spell initial values with the types that LLVM 19's back end writes correctly.
 * Needs: the optimiser done, as it splits variables.  Leaves: no vector in an initial value, and no variable
 * that is one half-precision number.
 *   [2 x <3 x float>]  ->  [2 x [4 x float]]
 *
 * The back end leaves out the padding after a vector of three, and writes a lone half as a double. For zeros
 * with undefined padding it writes {}, which ptxas refuses.
 */
#include "ptx/ptx.h"

static bool holds_vector(LLVMTypeRef type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMArrayTypeKind)
        return LLVMGetArrayLength2(type) && holds_vector(LLVMGetElementType(type));
    for (unsigned i = 0; kind == LLVMStructTypeKind && i < LLVMCountStructElementTypes(type); i++)
        if (holds_vector(LLVMStructGetTypeAtIndex(type, i)))
            return true;
    return kind == LLVMVectorTypeKind;
}

static LLVMValueRef without_vectors(struct kiln_job *job, LLVMValueRef constant);

static LLVMValueRef as_array(struct kiln_job *job, LLVMValueRef constant) {
    LLVMTypeRef type = LLVMTypeOf(constant), element = LLVMGetElementType(type);
    struct kiln_values elements = {0};
    for (unsigned i = 0; i < kiln_size_of(job, type) / kiln_size_of(job, element); i++) {
        LLVMValueRef value = LLVMGetAggregateElement(constant, i); /* NULL in the padding */
        kiln_push(job->arena, &elements, without_vectors(job, value ? value : LLVMConstNull(element)));
    }
    return LLVMConstArray2(LLVMTypeOf(elements.at[0]), elements.at, elements.len);
}

/* An array is less aligned than a vector, so the padding is spelled out. */
static LLVMValueRef as_packed_struct(struct kiln_job *job, LLVMValueRef constant) {
    LLVMTypeRef type = LLVMTypeOf(constant);
    unsigned count = LLVMCountStructElementTypes(type);
    struct kiln_values parts = {0};
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef member = without_vectors(job, LLVMGetAggregateElement(constant, i));
        uint64_t end = kiln_member_offset(job, type, i) + kiln_size_of(job, LLVMTypeOf(member));
        uint64_t next = i + 1 < count ? kiln_member_offset(job, type, i + 1) : kiln_size_of(job, type);
        kiln_push(job->arena, &parts, member);
        if (next > end)
            kiln_push(job->arena, &parts, LLVMConstNull(LLVMArrayType2(kiln_int_type(job, 8), next - end)));
    }
    return LLVMConstStructInContext(job->context, parts.at, parts.len, true);
}

static LLVMValueRef without_vectors(struct kiln_job *job, LLVMValueRef constant) {
    if (!holds_vector(LLVMTypeOf(constant)))
        return constant;
    return LLVMGetTypeKind(LLVMTypeOf(constant)) == LLVMStructTypeKind ? as_packed_struct(job, constant)
                                                                       : as_array(job, constant);
}

static bool is_blank(LLVMValueRef constant) {
    bool is_aggregate =
        LLVMIsAConstantStruct(constant) || LLVMIsAConstantArray(constant) || LLVMIsAConstantVector(constant);
    for (int i = 0; is_aggregate && i < LLVMGetNumOperands(constant); i++)
        if (!is_blank(LLVMGetOperand(constant, i)))
            return false;
    return is_aggregate || LLVMIsUndef(constant) || LLVMIsNull(constant);
}

static LLVMValueRef writable_value(struct kiln_job *job, LLVMValueRef value) {
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
    /* A lone vector of three would lack its padding even without a value. */
    if (kind == LLVMVectorTypeKind)
        return LLVMIsUndef(value) ? LLVMGetUndef(LLVMTypeOf(as_array(job, value))) : as_array(job, value);
    if (is_blank(value))
        return LLVMIsUndef(value) ? value : LLVMConstNull(LLVMTypeOf(value));
    if (kind == LLVMHalfTypeKind || kind == LLVMBFloatTypeKind)
        return LLVMConstArray2(LLVMTypeOf(value), &value, 1);
    return without_vectors(job, value);
}

bool kiln_ptx_lower_variables(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values globals = kiln_globals(job);
    kiln_each(global, globals) {
        LLVMValueRef old = LLVMGetInitializer(global);
        LLVMValueRef value = old ? writable_value(job, old) : NULL;
        if (value != old)
            kiln_replace_variable(job, global, value);
        changed |= value != old;
    }
    return changed;
}
