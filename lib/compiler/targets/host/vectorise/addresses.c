/* The addresses of an access whose lanes each go their own way. */
#include "ir/address.h"
#include "targets/host/vectorise/access.h"

LLVMValueRef kiln_vector_add_bytes(struct vectoriser *v, LLVMValueRef pointer, int64_t offset) {
    LLVMValueRef bytes = kiln_int(v->job, 64, offset);
    return offset ? kiln_build_byte_gep(v->job, pointer, bytes) : pointer;
}

LLVMValueRef kiln_vector_add_term(struct vectoriser *v, LLVMValueRef pointer, LLVMValueRef index,
                                  int64_t scale) {
    return LLVMBuildGEP2(v->builder, LLVMArrayType2(kiln_int_type(v->job, 8), scale), pointer, &index, 1, "");
}

/* A GEP extends its indices by itself, and the back end needs to see that they are narrow. */
struct address kiln_vector_split_address(struct vectoriser *v, LLVMValueRef pointer) {
    if (kiln_is_uniform(v->flow, pointer))
        return (struct address){.start = kiln_vector_base(v, pointer)};
    struct address address = LLVMIsAGetElementPtrInst(pointer)
                                 ? kiln_vector_split_address(v, LLVMGetOperand(pointer, 0))
                                 : (struct address){0};
    if (!address.start)
        return address;
    struct gep_terms terms = kiln_gep_terms(v->job, pointer);
    address.start = kiln_vector_add_bytes(v, address.start, terms.constant);
    kiln_each(term, terms.variable) {
        if (LLVMIsASExtInst(term.index) || (LLVMIsAZExtInst(term.index) && LLVMGetNNeg(term.index)))
            term.index = LLVMGetOperand(term.index, 0);
        if (kiln_is_uniform(v->flow, term.index))
            address.start =
                kiln_vector_add_term(v, address.start, kiln_vector_base(v, term.index), term.scale);
        else
            kiln_push(v->job->arena, &address.terms, term);
    }
    return address;
}

LLVMValueRef kiln_vector_addresses(struct vectoriser *v, LLVMValueRef pointer, int64_t offset) {
    struct address address = kiln_vector_split_address(v, pointer);
    if (!address.start || !address.terms.len)
        return kiln_vector_add_bytes(v, kiln_vector_rebuild(v, pointer), offset);
    LLVMValueRef sum = kiln_vector_add_bytes(v, address.start, offset);
    kiln_each(term, address.terms)
        sum = kiln_vector_add_term(v, sum, kiln_vector_rebuild(v, term.index), term.scale);
    return sum;
}

LLVMValueRef kiln_vector_safe_addresses(struct vectoriser *v, LLVMValueRef pointer, int64_t offset,
                                        LLVMTypeRef type) {
    LLVMValueRef addresses = kiln_vector_addresses(v, pointer, offset);
    if (!v->mask)
        return addresses;
    return kiln_mask_blend(v, v->mask, addresses,
                           kiln_vector_splat(v, kiln_vector_variable(v, type, "spare")));
}

struct kiln_values kiln_vector_spaced_addresses(struct vectoriser *v, LLVMValueRef first,
                                                LLVMValueRef stride) {
    struct kiln_values addresses = {0};
    for (unsigned lane = 0; lane < v->width; lane++) {
        LLVMValueRef address = lane ? kiln_vector_add_term(v, addresses.at[lane - 1], stride, 1) : first;
        kiln_push(v->job->arena, &addresses, address);
    }
    return addresses;
}

/* Bytes, as a histogram's indices are, leave their vector eight at a time. */
static LLVMValueRef index_in_lane(struct vectoriser *v, LLVMValueRef words, unsigned lane) {
    LLVMValueRef word = LLVMBuildFreeze(v->builder, kiln_vector_get_part(v, words, lane / 8), "");
    return LLVMBuildAnd(v->builder, LLVMBuildLShr(v->builder, word, kiln_int(v->job, 64, lane % 8 * 8), ""),
                        kiln_int(v->job, 64, UINT8_MAX), "");
}

struct kiln_values kiln_vector_lane_addresses(struct vectoriser *v, LLVMValueRef pointer, int64_t offset,
                                              LLVMTypeRef type) {
    if (!v->mask && kiln_vector_is_linear(v->flow, pointer)) {
        LLVMValueRef first = kiln_vector_in_lane(v, pointer, 0), second = kiln_vector_in_lane(v, pointer, 1);
        LLVMValueRef stride = LLVMBuildPtrDiff2(v->builder, kiln_int_type(v->job, 8), second, first, "");
        return kiln_vector_spaced_addresses(v, kiln_vector_add_bytes(v, first, offset), stride);
    }
    /* An index is cheaper to move out of a vector than an address. */
    struct address address = v->mask ? (struct address){0} : kiln_vector_split_address(v, pointer);
    bool is_indexed = address.start && address.terms.len == 1;
    LLVMValueRef index = is_indexed ? address.terms.at[0].index : NULL;
    bool is_bytes =
        index && LLVMIsAZExtInst(index) && kiln_bits_of(LLVMGetOperand(index, 0)) == 8 && v->width >= 8;
    LLVMValueRef vector = is_bytes
                              ? LLVMBuildBitCast(v->builder, kiln_vector_of(v, LLVMGetOperand(index, 0)),
                                                 LLVMVectorType(kiln_int_type(v->job, 64), v->width / 8), "")
                          : is_indexed ? kiln_vector_rebuild(v, index)
                                       : kiln_vector_safe_addresses(v, pointer, offset, type);
    LLVMValueRef start = is_indexed ? kiln_vector_add_bytes(v, address.start, offset) : NULL;
    struct kiln_values addresses = {0};
    for (unsigned lane = 0; lane < v->width; lane++) {
        LLVMValueRef own = is_bytes ? index_in_lane(v, vector, lane) : kiln_vector_get_part(v, vector, lane);
        kiln_push(v->job->arena, &addresses,
                  is_indexed ? kiln_vector_add_term(v, start, own, address.terms.at[0].scale) : own);
    }
    return addresses;
}

static LLVMValueRef build_first_active(struct vectoriser *v, LLVMValueRef vector) {
    LLVMValueRef bits =
        LLVMBuildBitCast(v->builder, kiln_mask_flags(v, v->mask), kiln_int_type(v->job, v->width), "");
    LLVMValueRef lane = kiln_build_intrinsic(v->job, "llvm.cttz", KILN_TYPES(LLVMTypeOf(bits)),
                                             KILN_VALUES(bits, kiln_int(v->job, 1, true)));
    return LLVMBuildExtractElement(v->builder, vector, lane, "");
}

/* The indices pass through the stack: a load each is cheaper than taking a long vector apart. Those are volatile, or
 * LLVM would do that instead. */
struct places kiln_vector_find_places(struct vectoriser *v, LLVMValueRef pointer, int64_t offset,
                                      LLVMTypeRef type) {
    struct address address = kiln_vector_split_address(v, pointer);
    if (!address.start || address.terms.len != 1 || kiln_bits_of(address.terms.at[0].index) < 32 ||
        (!v->mask && kiln_vector_is_linear(v->flow, pointer)))
        return (struct places){.addresses = kiln_vector_lane_addresses(v, pointer, offset, type)};
    struct gep_term term = address.terms.at[0];
    LLVMValueRef indices = kiln_vector_rebuild(v, term.index),
                 start = kiln_vector_add_bytes(v, address.start, offset);
    if (v->mask)
        indices = kiln_mask_blend(v, v->mask, indices, kiln_vector_splat(v, build_first_active(v, indices)));
    LLVMValueRef buffer = kiln_vector_variable(v, LLVMTypeOf(indices), "indices");
    LLVMSetAlignment(buffer, v->level->register_bytes);
    LLVMValueRef store = LLVMBuildStore(v->builder, indices, buffer);
    LLVMSetAlignment(store, v->level->register_bytes);
    LLVMSetVolatile(store, true);
    return (struct places){.start = start, .indices = buffer, .scale = term.scale};
}

LLVMValueRef kiln_vector_place_of(struct vectoriser *v, const struct places *places, unsigned lane) {
    if (!places->indices)
        return places->addresses.at[lane];
    LLVMTypeRef type = LLVMGetElementType(LLVMGetAllocatedType(places->indices));
    LLVMValueRef index = LLVMBuildLoad2(
        v->builder, type,
        kiln_vector_add_bytes(v, places->indices, (int64_t)(lane * kiln_size_of(v->job, type))), "");
    LLVMSetVolatile(index, true);
    return kiln_vector_add_term(v, places->start, index, places->scale);
}
