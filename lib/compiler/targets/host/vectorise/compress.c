/* Scatters whose active lanes turn out to fill neighbouring places, as when they append to a list.
 *
 *   if (wanted) list[end + rank] = x;   ->   a vector store of compress(x)
 */
#include "targets/host/vectorise/access.h"

/* Of one register of the vector, whose first lane is `first`. The other lanes become 0. */
static LLVMValueRef compress(struct vectoriser *v, LLVMValueRef vector, unsigned first) {
    unsigned lanes = kiln_vector_register_words(v);
    LLVMTypeRef words = LLVMVectorType(kiln_int_type(v->job, 32), lanes);
    LLVMValueRef part =
        LLVMBuildBitCast(v->builder, kiln_vector_pick(v, vector, NULL, (int)first, 1, lanes), words, "");
    return kiln_build_intrinsic(v->job, v->level->compress, KILN_TYPES(words),
                                KILN_VALUES(LLVMBuildFreeze(v->builder, part, ""), LLVMConstNull(words),
                                            kiln_vector_pick(v, v->mask, NULL, (int)first, 1, lanes)));
}

bool kiln_vector_try_compressed(struct vectoriser *v, const struct access *access, struct fork *fork) {
    struct kiln_job *job = v->job;
    LLVMBuilderRef builder = v->builder;
    struct vectoriser one = *v;
    one.width = kiln_vector_register_words(v);
    struct address address = kiln_vector_split_address(v, access->pointer);
    if (!v->level->compress || !v->mask || !access->value || access->size != sizeof(uint32_t) ||
        v->width < one.width || !address.start || address.terms.len != 1 ||
        address.terms.at[0].scale != access->size)
        return false;
    LLVMValueRef index = address.terms.at[0].index;
    bool is_signed = !LLVMIsAZExtInst(index);
    index = is_signed ? index : LLVMGetOperand(index, 0);
    if (kiln_bits_of(index) != 32)
        return false;

    LLVMValueRef indices = kiln_vector_rebuild(v, index), astray = NULL;
    struct kiln_values starts = {0}, masks = {0};
    for (unsigned first = 0; first < v->width; first += one.width) {
        LLVMValueRef places = compress(v, indices, first), start = kiln_vector_get_part(v, places, 0);
        LLVMValueRef mask =
            LLVMBuildIsNotNull(builder, compress(v, LLVMConstAllOnes(LLVMTypeOf(indices)), first), "");
        LLVMValueRef wraps = LLVMBuildICmp(builder, is_signed ? LLVMIntSLT : LLVMIntULT, places,
                                           kiln_vector_splat(&one, start), "");
        LLVMValueRef differs = LLVMBuildOr(
            builder, wraps, LLVMBuildICmp(builder, LLVMIntNE, places, kiln_vector_series(&one, start, 1), ""),
            "");
        differs = LLVMBuildAnd(builder, differs, mask, "");
        astray = astray ? LLVMBuildOr(builder, astray, differs, "") : differs;
        kiln_push(job->arena, &starts,
                  LLVMBuildIntCast2(builder, start, kiln_int_type(job, 64), is_signed, ""));
        kiln_push(job->arena, &masks, mask);
    }
    *fork = kiln_fork_begin(v, LLVMBuildNot(builder, kiln_mask_any(&one, astray), ""));
    kiln_each_at(number, start, starts) {
        LLVMValueRef values = compress(v, access->value, number * one.width);
        kiln_vector_masked(v, LLVMTypeOf(values), kiln_vector_add_term(v, address.start, start, access->size),
                           values, masks.at[number]);
    }
    return true;
}
