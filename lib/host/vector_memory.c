/* The loads and stores of a vector step. The address's stride picks a direct form, which runs if the
 * stride's guard holds and the form suits the mask. Otherwise each lane uses its own address.
 *
 *   stride                     load                      store
 *   0                          scalar, then splat        -
 *   one element, up or down    vector                    vector
 *   two to four elements       vectors, then a shuffle   one scalar for each lane
 *   any other                  one scalar for each lane  one scalar for each lane
 *   none                       gather                    scatter
 */
#include "host/vector.h"

enum { MAX_INTERLEAVE = 4 };

struct access {
    LLVMValueRef inst, pointer;
    LLVMValueRef value; /* the vector to store, or NULL for a load */
    LLVMTypeRef element, vector;
    int64_t size;
    struct shape shape;
    bool in_scratch;
};

/* Not inbounds, since an inactive lane may point anywhere. */
static LLVMValueRef add_bytes(struct vectoriser *v, LLVMValueRef pointer, int64_t offset) {
    LLVMValueRef bytes = kiln_int(v->job, 64, offset);
    return offset ? LLVMBuildGEP2(v->builder, kiln_int_type(v->job, 8), pointer, &bytes, 1, "") : pointer;
}

static LLVMValueRef load_at(struct vectoriser *v, const struct access *access, LLVMTypeRef type,
                            int64_t offset) {
    LLVMValueRef address = add_bytes(v, kiln_vector_base(v, access->pointer), offset);
    LLVMValueRef load = LLVMBuildLoad2(v->builder, type, address, "");
    LLVMSetAlignment(load, 1);
    return load;
}

static LLVMValueRef reverse(struct vectoriser *v, LLVMValueRef vector) {
    return kiln_vector_pick(v, vector, NULL, v->width - 1, -1, v->width);
}

static bool has_masked_form(struct vectoriser *v, const struct access *access) {
    return v->level->mask_registers || access->size >= 4;
}

static LLVMValueRef build_masked(struct vectoriser *v, const struct access *access, const char *load,
                                 const char *store, LLVMValueRef address, LLVMValueRef value,
                                 LLVMValueRef mask) {
    LLVMValueRef align = kiln_int(v->job, 32, 1), flags = kiln_mask_flags(v, mask);
    if (!value)
        return kiln_build_intrinsic(v->job, load, KILN_TYPES(access->vector, LLVMTypeOf(address)),
                                    KILN_VALUES(address, align, flags, LLVMConstNull(access->vector)));
    kiln_build_intrinsic(v->job, store, KILN_TYPES(access->vector, LLVMTypeOf(address)),
                         KILN_VALUES(value, address, align, flags));
    return NULL;
}

/* Scratch memory has margins and no other thread uses it, so inactive lanes may be read and written back. */
static LLVMValueRef emit_consecutive(struct vectoriser *v, const struct access *access, LLVMValueRef mask) {
    bool falls = access->shape.stride < 0;
    LLVMValueRef address = kiln_vector_base(v, access->pointer), value = access->value, result = NULL;
    if (falls) {
        address = add_bytes(v, address, access->shape.stride * (v->width - 1));
        value = value ? reverse(v, value) : NULL;
        mask = mask ? reverse(v, mask) : NULL;
    }
    if (mask && (!access->in_scratch || v->level->mask_registers)) {
        result = build_masked(v, access, "llvm.masked.load", "llvm.masked.store", address, value, mask);
        return result && falls ? reverse(v, result) : result;
    }

    if (!value || mask) {
        result = LLVMBuildLoad2(v->builder, access->vector, address, "");
        LLVMSetAlignment(result, 1);
    }
    if (!value)
        return falls ? reverse(v, result) : result;
    LLVMSetAlignment(LLVMBuildStore(v->builder, kiln_mask_blend(v, mask, value, result), address), 1);
    return NULL;
}

/* The last vector is moved back to end at the last lane's element, so nothing beyond that is read. */
static LLVMValueRef load_interleaved(struct vectoriser *v, const struct access *access) {
    int factor = access->shape.stride / access->size, width = v->width;
    int last_start = (width - 1) * factor + 1 - width, indices[KILN_HOST_ROW];
    struct kiln_values parts = {0};
    for (int i = 0; i < factor; i++)
        kiln_push(
            v->job->arena, &parts,
            load_at(v, access, access->vector, (i + 1 < factor ? i * width : last_start) * access->size));
    for (int lane = 0; lane < width; lane++) {
        int element = lane * factor;
        indices[lane] =
            element < (factor - 1) * width ? element : (factor - 1) * width + element - last_start;
    }
    return kiln_vector_shuffle(v, kiln_vector_join(v, parts), NULL, indices, width);
}

static LLVMValueRef emit_spaced(struct vectoriser *v, const struct access *access) {
    LLVMValueRef result = LLVMGetPoison(access->vector), base = kiln_vector_base(v, access->pointer);
    for (unsigned lane = 0; lane < v->width; lane++) {
        int64_t offset = (uint64_t)access->shape.stride * lane;
        if (access->value)
            LLVMSetAlignment(LLVMBuildStore(v->builder, kiln_vector_get_part(v, access->value, lane),
                                            add_bytes(v, base, offset)),
                             1);
        else
            result = LLVMBuildInsertElement(v->builder, result, load_at(v, access, access->element, offset),
                                            kiln_int(v->job, 32, lane), "");
    }
    return access->value ? NULL : result;
}

static bool is_consecutive(const struct access *access) {
    return access->shape.stride == access->size || access->shape.stride == -access->size;
}

static bool is_interleaved(const struct access *access) {
    int64_t stride = access->shape.stride;
    return !access->value && stride > access->size && stride % access->size == 0 &&
           stride <= MAX_INTERLEAVE * access->size;
}

static LLVMValueRef emit_unmasked(struct vectoriser *v, const struct access *access) {
    if (is_consecutive(access))
        return emit_consecutive(v, access, NULL);
    if (access->shape.stride == 0 && !access->value)
        return kiln_vector_splat(v, load_at(v, access, access->element, 0));
    return is_interleaved(access) ? load_interleaved(v, access) : emit_spaced(v, access);
}

/* Hardware gathers take one scalar pointer and a vector of 32-bit indices, if the back end can see those. */
static LLVMValueRef build_addresses(struct vectoriser *v, LLVMValueRef pointer) {
    struct kiln_job *job = v->job;
    struct KILN_LIST(struct gep_term) terms = {0};
    int64_t constant = 0;
    LLVMValueRef start = pointer;
    for (; LLVMIsAGetElementPtrInst(start) && !kiln_host_is_uniform(v->flow, start);
         start = LLVMGetOperand(start, 0)) {
        struct gep_terms own = kiln_host_gep_terms(job, start);
        constant += (uint64_t)own.constant;
        kiln_each(term, own.variable)
            kiln_push(job->arena, &terms, term);
    }
    if (!kiln_host_is_uniform(v->flow, start))
        return kiln_vector_rebuild(v, pointer);

    LLVMValueRef address = add_bytes(v, kiln_vector_base(v, start), constant);
    for (int uniform = 1; uniform >= 0; uniform--) {
        kiln_each(term, terms) {
            if (kiln_host_is_uniform(v->flow, term.index) != uniform)
                continue;
            LLVMValueRef index = term.index;
            if (kiln_opcode(index) == LLVMSExt || (kiln_opcode(index) == LLVMZExt && LLVMGetNNeg(index)))
                index = LLVMGetOperand(index, 0);
            index = uniform ? kiln_vector_base(v, index) : kiln_vector_rebuild(v, index);
            address = LLVMBuildGEP2(v->builder, LLVMArrayType2(kiln_int_type(job, 8), term.scale), address,
                                    &index, 1, "");
        }
    }
    return kiln_is_pointer(address) ? kiln_vector_splat(v, address) : address;
}

static LLVMValueRef emit_scattered(struct vectoriser *v, const struct access *access, bool is_rare) {
    bool in_hardware = access->size >= 4 && (!access->value || v->level->mask_registers);
    if (!in_hardware && is_rare)
        return kiln_vector_each_lane(v, access->inst);
    LLVMValueRef addresses = build_addresses(v, access->pointer), mask = v->mask;
    if (!in_hardware && mask) {
        /* Inactive lanes use a spare location, since a branch for each lane would be hard to predict. */
        LLVMValueRef spare = kiln_vector_variable(v, access->element, "spare");
        addresses = kiln_mask_blend(v, mask, addresses, kiln_vector_splat(v, spare));
        mask = NULL;
    }
    return build_masked(v, access, "llvm.masked.gather", "llvm.masked.scatter", addresses, access->value,
                        mask);
}

/* Masked stores are slow without mask registers, so a mask that happens to be full is worth a test. */
static LLVMValueRef emit_masked_consecutive(struct vectoriser *v, const struct access *access) {
    if (!access->value || v->level->mask_registers || access->in_scratch)
        return emit_consecutive(v, access, v->mask);
    struct fork fork = kiln_fork_begin(v, kiln_mask_all(v, v->mask));
    kiln_fork_otherwise(v, &fork, emit_consecutive(v, access, NULL));
    return kiln_fork_end(v, &fork, emit_consecutive(v, access, v->mask));
}

static LLVMValueRef emit_strided(struct vectoriser *v, const struct access *access) {
    bool takes_mask = v->mask && is_consecutive(access) && (has_masked_form(v, access) || access->in_scratch);
    bool ignores_mask = access->shape.stride == 0 && !access->value;
    LLVMValueRef condition = kiln_vector_guard(v, access->pointer);
    if (!takes_mask && !ignores_mask)
        condition = kiln_vector_both(v, condition, kiln_mask_all(v, v->mask));

    struct fork fork = condition ? kiln_fork_begin(v, condition) : (struct fork){0};
    LLVMValueRef direct = takes_mask ? emit_masked_consecutive(v, access) : emit_unmasked(v, access);
    if (!condition)
        return direct;
    kiln_fork_otherwise(v, &fork, direct);
    return kiln_fork_end(v, &fork, emit_scattered(v, access, true));
}

LLVMValueRef kiln_vector_access(struct vectoriser *v, LLVMValueRef inst) {
    struct access access = {
        .inst = inst, .pointer = kiln_host_address(inst), .element = kiln_host_access_type(inst)};
    if (!kiln_host_packs_into_vectors(v->job, access.element) ||
        (LLVMIsAStoreInst(inst) && kiln_host_is_uniform(v->flow, access.pointer)))
        return kiln_vector_each_lane(v, inst);
    access.vector = kiln_vector_type(v, access.element);
    access.size = kiln_size_of(v->job, access.element);
    access.shape = kiln_host_shape(v->flow, access.pointer);
    access.value = LLVMIsAStoreInst(inst) ? kiln_vector_of(v, LLVMGetOperand(inst, 0)) : NULL;
    access.in_scratch = kiln_host_is_in_scratch(v->job, access.pointer);

    if (shape_has_stride(access.shape))
        return emit_strided(v, &access);
    kiln_vector_missed(v, inst,
                       access.value ? "this store is a scatter: its addresses do not step evenly along x"
                                    : "this load is a gather: its addresses do not step evenly along x");
    return emit_scattered(v, &access, false);
}
