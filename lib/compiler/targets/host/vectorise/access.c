/* The single loads and stores of which every form of access is made. */
#include "targets/host/vectorise/access.h"

/* An output of this many bytes is taken not to stay in the caches until it is read. */
enum { STREAMED_BYTES = 16 << 20 };

LLVMValueRef kiln_vector_load(struct vectoriser *v, LLVMTypeRef type, LLVMValueRef address) {
    LLVMValueRef load = LLVMBuildLoad2(v->builder, type, address, "");
    LLVMSetAlignment(load, 1);
    return load;
}

void kiln_vector_store(struct vectoriser *v, LLVMValueRef value, LLVMValueRef address) {
    LLVMSetAlignment(LLVMBuildStore(v->builder, value, address), 1);
}

/* What an item writes to outputs in the store's block. */
static uint64_t output_bytes_beside(struct kiln_job *job, LLVMValueRef store) {
    uint64_t bytes = 0;
    kiln_each_in_block(inst, LLVMGetInstructionParent(store))
        if (LLVMIsAStoreInst(inst) && kiln_host_is_plain_output(job, kiln_address_of(inst)))
            bytes += kiln_size_of(job, kiln_access_type(inst));
    return bytes;
}

/* A streaming store saves reading the line first, if it fills whole lines. */
void kiln_vector_store_whole(struct vectoriser *v, const struct access *access, LLVMValueRef value,
                             LLVMValueRef address) {
    struct kiln_job *job = v->job;
    uint64_t bytes = kiln_size_of(job, LLVMTypeOf(value)), item_bytes = access->shape.stride;
    if (v->mask || bytes < KILN_CACHE_LINE || bytes != item_bytes * v->width ||
        !kiln_host_is_plain_output(job, access->pointer)) {
        kiln_vector_prefetch(v, access);
        kiln_vector_store(v, value, address);
        return;
    }
    LLVMTypeRef word = kiln_int_type(job, 64);
    LLVMValueRef items =
        kiln_host_build_member(job, v->fn, offsetof(struct kiln_host_group, launch_items), word);
    LLVMValueRef is_large =
        LLVMBuildICmp(v->builder, LLVMIntUGE, items,
                      kiln_int(job, 64, STREAMED_BYTES / output_bytes_beside(job, access->inst)), "");
    /* The bits of the address that must be zero: all of them, if the output is small. */
    LLVMValueRef bits = LLVMBuildSelect(v->builder, is_large, kiln_int(job, 64, KILN_CACHE_LINE - 1),
                                        LLVMConstAllOnes(word), "");
    bits = LLVMBuildAnd(v->builder, LLVMBuildPtrToInt(v->builder, address, word, ""), bits, "");

    struct fork fork = kiln_fork_begin(v, LLVMBuildIsNotNull(v->builder, bits, ""));
    kiln_vector_prefetch(v, access);
    kiln_vector_store(v, value, address);
    kiln_fork_otherwise(v, &fork, NULL);
    LLVMValueRef store = LLVMBuildStore(v->builder, value, address);
    LLVMSetAlignment(store, KILN_CACHE_LINE);
    kiln_set_metadata(job, store, "nontemporal", KILN_VALUES(kiln_int(job, 32, 1)));
    kiln_fork_end(v, &fork, NULL);
}

LLVMValueRef kiln_vector_masked(struct vectoriser *v, LLVMTypeRef type, LLVMValueRef address,
                                LLVMValueRef value, LLVMValueRef mask) {
    static const char *const names[2][2] = {{"llvm.masked.gather", "llvm.masked.load"},
                                            {"llvm.masked.scatter", "llvm.masked.store"}};
    LLVMValueRef args[4];
    size_t count = 0;
    if (value)
        args[count++] = value;
    args[count++] = address;
    if (KILN_LLVM_MASKED_ACCESS_TAKES_ALIGNMENT)
        args[count++] = kiln_int(v->job, 32, 1);
    args[count++] = kiln_mask_flags(v, mask);
    if (!value)
        args[count++] = LLVMConstNull(type);
    LLVMValueRef call = kiln_build_intrinsic(v->job, names[value != NULL][kiln_is_pointer(address)],
                                             KILN_TYPES(type, LLVMTypeOf(address)), args, count);
    if (!KILN_LLVM_MASKED_ACCESS_TAKES_ALIGNMENT)
        kiln_add_attribute(call, value ? 2 : 1, "align", 1);
    return value ? NULL : call;
}

bool kiln_vector_scatters_in_hardware(struct vectoriser *v, const struct access *access) {
    return v->level->masked_accesses && access->size >= 4 && (!access->value || v->level->mask_registers);
}

LLVMValueRef kiln_vector_scattered(struct vectoriser *v, const struct access *access, int64_t offset) {
    if (kiln_vector_scatters_in_hardware(v, access))
        return kiln_vector_masked(v, access->vector, kiln_vector_addresses(v, access->pointer, offset),
                                  access->value, v->mask);
    return kiln_vector_masked(v, access->vector,
                              kiln_vector_safe_addresses(v, access->pointer, offset, access->element),
                              access->value, NULL);
}

LLVMValueRef kiln_vector_direct_condition(struct vectoriser *v, const struct access *access,
                                          bool needs_all_lanes) {
    LLVMValueRef guard = kiln_vector_guard(v, access->pointer);
    bool narrow_may_do_better =
        access->shape.certainty == STRIDE_CHECKED || v->width * sizeof(float) > v->level->vector_bytes;
    if (guard && v->may_give_up && narrow_may_do_better) {
        kiln_vector_give_up_unless(v, guard);
        return NULL;
    }
    return kiln_vector_both(v, guard, needs_all_lanes ? kiln_mask_all(v, v->mask) : NULL);
}
