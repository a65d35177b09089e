/* Leave only loads and stores of numbers that are aligned to their size, and in global memory of short vectors of those.
 * Needs: address spaces and copies lowered.
 *   load ptr, %p, align 4   ->   inttoptr (load i32, %p) | (load i32, %p + 4) << 32
 */
#include "ir/address.h"
#include "ir/inspect.h"
#include "targets/vulkan/vulkan.h"

/* An array is indexed by elements, so a misaligned address would be rounded down. C for x86 reads words out of
 * local arrays of bytes. In shared memory such offsets mostly divide up the dynamic part, and are aligned. */
static unsigned alignment_of(struct kiln_job *job, LLVMValueRef access) {
    uint64_t bits = LLVMGetAlignment(access), constant = 0;
    LLVMValueRef pointer = kiln_address_of(access);
    if (!kiln_is_in_space(job, pointer, SPACE_PRIVATE) && !kiln_is_in_space(job, pointer, SPACE_CONSTANT))
        return bits;
    for (; LLVMIsAGetElementPtrInst(pointer); pointer = LLVMGetOperand(pointer, 0)) {
        struct gep_terms terms = kiln_gep_terms(job, pointer);
        constant += terms.constant;
        kiln_each(term, terms.variable)
            bits |= term.scale;
    }
    if (LLVMIsAAllocaInst(pointer) || LLVMIsAGlobalVariable(pointer))
        bits |= constant;
    return bits & -bits;
}

static bool is_legal(struct kiln_job *job, LLVMValueRef access) {
    LLVMTypeRef type = kiln_access_type(access), number = kiln_scalar_type(type);
    return kiln_spirv_is_number(number) && alignment_of(job, access) >= kiln_size_of(job, number) &&
           (type == number || kiln_is_in_space(job, kiln_address_of(access), SPACE_GLOBAL));
}

static unsigned piece_size(struct kiln_job *job, LLVMValueRef access, LLVMTypeRef type) {
    unsigned size = kiln_size_of(job, type), align = alignment_of(job, access);
    return align < size ? align : size;
}

static LLVMValueRef build_load(struct kiln_job *job, LLVMValueRef load, LLVMTypeRef type, uint64_t offset) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef value = NULL;
    if (kiln_is_vector(type)) {
        value = LLVMConstNull(type);
        for (unsigned i = 0; i < kiln_member_count(type); i++)
            value = LLVMBuildInsertElement(
                b, value, build_load(job, load, kiln_scalar_type(type), kiln_member_offset(job, type, i)),
                kiln_int(job, 32, i), "");
        return value;
    }
    unsigned size = kiln_size_of(job, type), piece = piece_size(job, load, type);
    for (unsigned at = 0; at < size; at += piece) {
        LLVMValueRef part = kiln_build_load_part(job, load, kiln_int_type(job, 8 * piece), offset + at);
        part = kiln_build_resize(job, part, 8 * size);
        value =
            at ? LLVMBuildOr(b, value, LLVMBuildShl(b, part, kiln_int(job, 8 * size, 8 * at), ""), "") : part;
    }
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
        return LLVMBuildIntToPtr(b, value, type, "");
    return LLVMBuildTruncOrBitCast(b, value, type, "");
}

static void build_store(struct kiln_job *job, LLVMValueRef store, LLVMValueRef value, uint64_t offset) {
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef type = LLVMTypeOf(value);
    if (kiln_is_vector(type)) {
        for (unsigned i = 0; i < kiln_member_count(type); i++)
            build_store(job, store, LLVMBuildExtractElement(b, value, kiln_int(job, 32, i), ""),
                        kiln_member_offset(job, type, i));
        return;
    }
    unsigned size = kiln_size_of(job, type), piece = piece_size(job, store, type);
    value = kiln_is_pointer(value) ? kiln_build_address_bits(job, value)
                                   : LLVMBuildZExtOrBitCast(b, value, kiln_int_type(job, 8 * size), "");
    for (unsigned at = 0; at < size; at += piece) {
        LLVMValueRef part = at ? LLVMBuildLShr(b, value, kiln_int(job, 8 * size, 8 * at), "") : value;
        kiln_build_store_part(job, store, kiln_build_resize(job, part, 8 * piece), offset + at);
    }
}

bool kiln_vulkan_lower_accesses(struct kiln_job *job) {
    kiln_spirv_expand_constants(job);
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all)
        if (kiln_is_atomic_access(inst))
            kiln_lower_lone_atomic(job, inst);
    all = kiln_all_instructions(job);
    kiln_each(inst, all) {
        if (!kiln_address_of(inst) || kiln_is_atomic_access(inst) || is_legal(job, inst) ||
            kiln_size_of(job, kiln_scalar_type(kiln_access_type(inst))) > sizeof(uint64_t))
            continue;
        kiln_build_before(job, inst);
        if (LLVMIsAStoreInst(inst))
            build_store(job, inst, LLVMGetOperand(inst, 0), 0);
        kiln_replace_and_erase(inst,
                               LLVMIsALoadInst(inst) ? build_load(job, inst, LLVMTypeOf(inst), 0) : NULL);
    }
    return true;
}
