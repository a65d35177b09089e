/* Spell initial values with the types that back ends write correctly.
 * Needs: the optimiser done, as it splits variables.  Leaves: in initial values no vector, and no number of a
 * width that a GPU lacks; no variable that is one half-precision number.
 *   [2 x <3 x float>]  ->  [2 x [4 x float]]
 *   [2 x <8 x i1>]     ->  [2 x [1 x i8]]
 *
 * The NVPTX back end leaves out the padding after a vector of three, gives each bit of a vector a byte, drops
 * the top of an odd width, and writes a lone half as a double. For zeros with undefined padding it writes {},
 * which ptxas refuses.
 */
#include "ir/shim_legalise.h"
#include "passes/workarounds/workarounds.h"

/* Whether it is a number, or a vector of them, whose width is not 8, 16, 32 or 64 bits. */
static bool has_odd_width(LLVMTypeRef type) {
    LLVMTypeKind kind = LLVMGetTypeKind(kiln_scalar_type(type));
    if (kind != LLVMIntegerTypeKind)
        return kind == LLVMX86_FP80TypeKind || kind == LLVMFP128TypeKind;
    unsigned bits = LLVMGetIntTypeWidth(kiln_scalar_type(type));
    return bits < 8 || bits > 64 || bits & (bits - 1);
}

static bool is_awkward(LLVMTypeRef type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMArrayTypeKind)
        return LLVMGetArrayLength2(type) && is_awkward(LLVMGetElementType(type));
    for (unsigned i = 0; kind == LLVMStructTypeKind && i < LLVMCountStructElementTypes(type); i++)
        if (is_awkward(LLVMStructGetTypeAtIndex(type, i)))
            return true;
    return kind == LLVMVectorTypeKind || has_odd_width(type);
}

static LLVMValueRef as_bytes(struct kiln_job *job, LLVMValueRef constant) {
    uint64_t size = kiln_size_of(job, LLVMTypeOf(constant));
    unsigned char *bytes = kiln_new(job->arena, unsigned char, size);
    kiln_shim_constant_bytes(job->module, constant, bytes);
    return LLVMConstStringInContext2(job->context, (const char *)bytes, size, true);
}

static LLVMValueRef plain(struct kiln_job *job, LLVMValueRef constant);

static LLVMValueRef as_array(struct kiln_job *job, LLVMValueRef constant) {
    LLVMTypeRef type = LLVMTypeOf(constant), element = LLVMGetElementType(type);
    struct kiln_values elements = {0};
    for (unsigned i = 0; i < kiln_size_of(job, type) / kiln_size_of(job, element); i++) {
        LLVMValueRef value = LLVMGetAggregateElement(constant, i); /* NULL in the padding */
        kiln_push(job->arena, &elements, plain(job, value ? value : LLVMConstNull(element)));
    }
    return LLVMConstArray2(LLVMTypeOf(elements.at[0]), elements.at, elements.len);
}

/* An array is less aligned than a vector, so the padding is spelled out. */
static LLVMValueRef as_packed_struct(struct kiln_job *job, LLVMValueRef constant) {
    LLVMTypeRef type = LLVMTypeOf(constant);
    unsigned count = LLVMCountStructElementTypes(type);
    struct kiln_values parts = {0};
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef member = plain(job, LLVMGetAggregateElement(constant, i));
        uint64_t end = kiln_member_offset(job, type, i) + kiln_size_of(job, LLVMTypeOf(member));
        uint64_t next = i + 1 < count ? kiln_member_offset(job, type, i + 1) : kiln_size_of(job, type);
        kiln_push(job->arena, &parts, member);
        if (next > end)
            kiln_push(job->arena, &parts, LLVMConstNull(LLVMArrayType2(kiln_int_type(job, 8), next - end)));
    }
    return LLVMConstStructInContext(job->context, parts.at, parts.len, true);
}

static LLVMValueRef plain(struct kiln_job *job, LLVMValueRef constant) {
    if (!is_awkward(LLVMTypeOf(constant)))
        return constant;
    if (has_odd_width(LLVMTypeOf(constant)))
        return as_bytes(job, constant);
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
    /* A lone vector of three would lack its padding even without a value. */
    if (kiln_is_vector(LLVMTypeOf(value)) || has_odd_width(LLVMTypeOf(value)))
        return LLVMIsUndef(value) ? LLVMGetUndef(LLVMTypeOf(plain(job, value))) : plain(job, value);
    if (is_blank(value))
        return LLVMIsUndef(value) ? value : LLVMConstNull(LLVMTypeOf(value));
    if (kiln_is_short_float(LLVMTypeOf(value)))
        return LLVMConstArray2(LLVMTypeOf(value), &value, 1);
    return plain(job, value);
}

bool kiln_avoid_initialisers(struct kiln_job *job) {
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
