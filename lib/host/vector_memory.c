/* The loads and stores of a vector step. The address's stride picks a direct form, which runs if the
 * stride's guard holds and the form suits the mask. Otherwise each lane uses its own address.
 *
 *   address                          form
 *   the same in all lanes            a scalar load, and a splat
 *   a[i], a[n - i]                   a vector, reversed if need be
 *   a[i ^ n]                         vectors, permuted in registers
 *   a bundle: a[2i], a[2i + 1]       vectors, shuffled
 *   any other stride, even a[i * n]  a scalar access for each lane
 *   no stride                        a gather or a scatter
 */
#include "host/vector.h"

/* An output of this many bytes is taken not to stay in the caches until it is read. */
enum { STREAMED_BYTES = 16 << 20 };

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

static LLVMValueRef load_unaligned(struct vectoriser *v, LLVMTypeRef type, LLVMValueRef address) {
    LLVMValueRef load = LLVMBuildLoad2(v->builder, type, address, "");
    LLVMSetAlignment(load, 1);
    return load;
}

static void store_unaligned(struct vectoriser *v, LLVMValueRef value, LLVMValueRef address) {
    LLVMSetAlignment(LLVMBuildStore(v->builder, value, address), 1);
}

/* A streaming store saves reading the line first, if it fills whole lines. */
static void store_whole(struct vectoriser *v, const struct access *access, LLVMValueRef value,
                        LLVMValueRef address) {
    struct kiln_job *job = v->job;
    uint64_t bytes = kiln_size_of(job, LLVMTypeOf(value)), item_bytes = access->shape.stride;
    if (v->mask || bytes < KILN_CACHE_LINE || bytes != item_bytes * v->width ||
        !kiln_host_is_plain_output(job, access->pointer)) {
        store_unaligned(v, value, address);
        return;
    }
    LLVMTypeRef word = kiln_int_type(job, 64);
    LLVMValueRef items =
        kiln_host_build_member(job, v->fn, offsetof(struct kiln_host_group, launch_items), word);
    LLVMValueRef is_large =
        LLVMBuildICmp(v->builder, LLVMIntUGE, items, kiln_int(job, 64, STREAMED_BYTES / item_bytes), "");
    LLVMValueRef misalignment = LLVMBuildAnd(v->builder, LLVMBuildPtrToInt(v->builder, address, word, ""),
                                             kiln_int(job, 64, KILN_CACHE_LINE - 1), "");
    LLVMValueRef streams = kiln_vector_both(v, is_large, LLVMBuildIsNull(v->builder, misalignment, ""));

    struct fork fork = kiln_fork_begin(v, LLVMBuildNot(v->builder, streams, ""));
    store_unaligned(v, value, address);
    kiln_fork_otherwise(v, &fork, NULL);
    LLVMValueRef store = LLVMBuildStore(v->builder, value, address);
    LLVMSetAlignment(store, KILN_CACHE_LINE);
    LLVMSetMetadata(store, kiln_md_kind(job, "nontemporal"),
                    kiln_md_node(job, KILN_VALUES(kiln_int(job, 32, 1))));
    kiln_fork_end(v, &fork, NULL);
}

/* A masked load or store if the address is one pointer, and a gather or scatter if it is a vector. */
static LLVMValueRef build_masked(struct vectoriser *v, LLVMTypeRef type, LLVMValueRef address,
                                 LLVMValueRef value, LLVMValueRef mask) {
    LLVMValueRef align = kiln_int(v->job, 32, 1), flags = kiln_mask_flags(v, mask);
    bool is_one = kiln_is_pointer(address);
    if (!value)
        return kiln_build_intrinsic(v->job, is_one ? "llvm.masked.load" : "llvm.masked.gather",
                                    KILN_TYPES(type, LLVMTypeOf(address)),
                                    KILN_VALUES(address, align, flags, LLVMConstNull(type)));
    kiln_build_intrinsic(v->job, is_one ? "llvm.masked.store" : "llvm.masked.scatter",
                         KILN_TYPES(type, LLVMTypeOf(address)), KILN_VALUES(value, address, align, flags));
    return NULL;
}

/* Scratch memory has margins and no other thread uses it, so inactive lanes may be read and written back. */
static LLVMValueRef access_vector(struct vectoriser *v, const struct access *access, LLVMValueRef address,
                                  LLVMValueRef value, LLVMValueRef mask) {
    if (mask && !access->in_scratch)
        return build_masked(v, access->vector, address, value, mask);
    LLVMValueRef old = !value || mask ? load_unaligned(v, access->vector, address) : NULL;
    if (!value)
        return old;
    store_whole(v, access, kiln_mask_blend(v, mask, value, old), address);
    return NULL;
}

static LLVMValueRef reverse(struct vectoriser *v, LLVMValueRef vector) {
    return vector ? kiln_vector_pick(v, vector, NULL, v->width - 1, -1, v->width) : NULL;
}

static LLVMValueRef access_consecutive(struct vectoriser *v, const struct access *access, LLVMValueRef mask) {
    LLVMValueRef address = kiln_vector_base(v, access->pointer);
    if (access->shape.stride > 0)
        return access_vector(v, access, address, access->value, mask);
    address = add_bytes(v, address, access->shape.stride * (v->width - 1));
    LLVMValueRef value = reverse(v, access->value);
    return reverse(v, access_vector(v, access, address, value, reverse(v, mask)));
}

/* Masked stores are slow without mask registers, so a mask that happens to be full is worth a test. */
static LLVMValueRef emit_consecutive(struct vectoriser *v, const struct access *access) {
    if (!v->mask || !access->value || v->level->mask_registers || access->in_scratch)
        return access_consecutive(v, access, v->mask);
    struct fork fork = kiln_fork_begin(v, kiln_mask_all(v, v->mask));
    kiln_fork_otherwise(v, &fork, access_consecutive(v, access, NULL));
    return kiln_fork_end(v, &fork, access_consecutive(v, access, v->mask));
}

/* The stride is an i64. */
static LLVMValueRef emit_spaced(struct vectoriser *v, const struct access *access, LLVMValueRef base,
                                LLVMValueRef stride) {
    LLVMValueRef result = LLVMGetPoison(access->vector), address = base;
    for (unsigned lane = 0; lane < v->width; lane++) {
        if (lane)
            address = LLVMBuildGEP2(v->builder, kiln_int_type(v->job, 8), address, &stride, 1, "");
        if (access->value)
            store_unaligned(v, kiln_vector_get_part(v, access->value, lane), address);
        else
            result = LLVMBuildInsertElement(v->builder, result, load_unaligned(v, access->element, address),
                                            kiln_int(v->job, 32, lane), "");
    }
    return access->value ? NULL : result;
}

/* A pointer as a uniform part and the terms that differ between lanes. */
struct address {
    LLVMValueRef start; /* NULL if even the origin differs */
    struct KILN_LIST(struct gep_term) terms;
};

static LLVMValueRef add_term(struct vectoriser *v, LLVMValueRef pointer, LLVMValueRef index, int64_t scale) {
    return LLVMBuildGEP2(v->builder, LLVMArrayType2(kiln_int_type(v->job, 8), scale), pointer, &index, 1, "");
}

/* A GEP extends its indices by itself, and the back end needs to see that they are narrow. */
static struct address split_address(struct vectoriser *v, LLVMValueRef pointer) {
    if (kiln_host_is_uniform(v->flow, pointer))
        return (struct address){.start = kiln_vector_base(v, pointer)};
    struct address address = LLVMIsAGetElementPtrInst(pointer) ? split_address(v, LLVMGetOperand(pointer, 0))
                                                               : (struct address){0};
    if (!address.start)
        return address;
    struct gep_terms terms = kiln_host_gep_terms(v->job, pointer);
    address.start = add_bytes(v, address.start, terms.constant);
    kiln_each(term, terms.variable) {
        if (LLVMIsASExtInst(term.index) || (LLVMIsAZExtInst(term.index) && LLVMGetNNeg(term.index)))
            term.index = LLVMGetOperand(term.index, 0);
        if (kiln_host_is_uniform(v->flow, term.index))
            address.start = add_term(v, address.start, kiln_vector_base(v, term.index), term.scale);
        else
            kiln_push(v->job->arena, &address.terms, term);
    }
    return address;
}

static LLVMValueRef build_addresses(struct vectoriser *v, LLVMValueRef pointer, int64_t offset) {
    struct address address = split_address(v, pointer);
    if (!address.start || !address.terms.len)
        return add_bytes(v, kiln_vector_rebuild(v, pointer), offset);
    LLVMValueRef sum = add_bytes(v, address.start, offset);
    kiln_each(term, address.terms)
        sum = add_term(v, sum, kiln_vector_rebuild(v, term.index), term.scale);
    return sum;
}

static bool is_scattered_in_hardware(struct vectoriser *v, const struct access *access) {
    return access->size >= 4 && (!access->value || v->level->mask_registers);
}

static LLVMValueRef emit_scattered(struct vectoriser *v, const struct access *access, int64_t offset) {
    LLVMValueRef addresses = build_addresses(v, access->pointer, offset), mask = v->mask;
    if (mask && !is_scattered_in_hardware(v, access)) {
        /* Inactive lanes use a spare location, since a branch for each lane would be hard to predict. */
        LLVMValueRef spare = kiln_vector_variable(v, access->element, "spare");
        addresses = kiln_mask_blend(v, mask, addresses, kiln_vector_splat(v, spare));
        mask = NULL;
    }
    return build_masked(v, access->vector, addresses, access->value, mask);
}

/* For paths that seldom run, where the shortest code is the best. */
static LLVMValueRef emit_rarely(struct vectoriser *v, const struct access *access) {
    return is_scattered_in_hardware(v, access) ? emit_scattered(v, access, 0)
                                               : kiln_vector_each_lane(v, access->inst);
}

/* The condition for a direct form, or NULL. Where the step can still give up, it does so at a boundary. */
static LLVMValueRef direct_condition(struct vectoriser *v, const struct access *access,
                                     bool needs_all_lanes) {
    LLVMValueRef guard = kiln_vector_guard(v, access->pointer);
    if (guard && v->may_give_up && access->shape.certainty == STRIDE_CHECKED) {
        kiln_vector_give_up_unless(v, guard);
        return NULL;
    }
    return kiln_vector_both(v, guard, needs_all_lanes ? kiln_mask_all(v, v->mask) : NULL);
}

static LLVMValueRef emit_strided(struct vectoriser *v, const struct access *access) {
    bool is_consecutive = access->shape.stride == access->size || access->shape.stride == -access->size;
    bool takes_mask = is_consecutive && (v->level->mask_registers || access->size >= 4 || access->in_scratch);
    bool is_splat = access->shape.stride == 0 && !access->value;
    LLVMValueRef condition = direct_condition(v, access, !takes_mask && !is_splat), direct;

    struct fork fork = condition ? kiln_fork_begin(v, condition) : (struct fork){0};
    if (is_splat)
        direct =
            kiln_vector_splat(v, load_unaligned(v, access->element, kiln_vector_base(v, access->pointer)));
    else if (takes_mask)
        direct = emit_consecutive(v, access);
    else
        direct = is_consecutive ? access_consecutive(v, access, NULL)
                                : emit_spaced(v, access, kiln_vector_base(v, access->pointer),
                                              kiln_int(v->job, 64, access->shape.stride));
    if (!condition)
        return direct;
    kiln_fork_otherwise(v, &fork, direct);
    return kiln_fork_end(v, &fork, emit_rarely(v, access));
}

/* A column of a matrix: the stride is uniform, but known only at run time. */
static LLVMValueRef emit_linear(struct vectoriser *v, const struct access *access) {
    LLVMTypeRef word = kiln_int_type(v->job, 64);
    LLVMValueRef first = kiln_vector_in_lane(v, access->pointer, 0),
                 second = kiln_vector_in_lane(v, access->pointer, 1);
    LLVMValueRef start = LLVMBuildPtrToInt(v->builder, first, word, "");
    return emit_spaced(v, access, first,
                       LLVMBuildSub(v->builder, LLVMBuildPtrToInt(v->builder, second, word, ""), start, ""));
}

/* ---- Butterflies: a[i ^ n], as in sorting networks, Fourier transforms and some reductions ---- */

/* The value i ^ n in the address, where i rises by one and n is uniform; or NULL. */
static LLVMValueRef find_butterfly(struct vectoriser *v, const struct access *access,
                                   const struct address *address) {
    if (!address->start || address->terms.len != 1 || address->terms.at[0].scale != access->size ||
        access->size < 4 ||
        kiln_is_pointer(LLVMIsALoadInst(access->inst) ? access->inst : LLVMGetOperand(access->inst, 0)) ||
        v->width * access->size < v->level->register_bytes)
        return NULL;
    LLVMValueRef index = address->terms.at[0].index;
    index = LLVMIsAZExtInst(index) ? LLVMGetOperand(index, 0) : index;
    if (kiln_opcode(index) != LLVMXor || kiln_host_bits(index) < 8)
        return NULL;
    unsigned side = kiln_host_is_uniform(v->flow, LLVMGetOperand(index, 0));
    struct shape moving = kiln_host_shape(v->flow, LLVMGetOperand(index, side));
    bool fits = moving.certainty == STRIDE_EXACT && moving.stride == 1 &&
                kiln_host_is_uniform(v->flow, LLVMGetOperand(index, !side));
    return fits ? index : NULL;
}

/* With i aligned to the width, the lanes cover one aligned block, in the order of the low bits of n. */
static LLVMValueRef emit_butterfly(struct vectoriser *v, const struct access *access,
                                   const struct address *address, LLVMValueRef index) {
    LLVMBuilderRef builder = v->builder;
    unsigned side = kiln_host_is_uniform(v->flow, LLVMGetOperand(index, 0));
    LLVMValueRef first = kiln_vector_base(v, LLVMGetOperand(index, side)),
                 flip = kiln_vector_base(v, LLVMGetOperand(index, !side));
    LLVMValueRef low_bits = LLVMConstInt(LLVMTypeOf(index), v->width - 1, false);
    struct fork fork =
        kiln_fork_begin(v, LLVMBuildIsNull(builder, LLVMBuildAnd(builder, first, low_bits, ""), ""));

    LLVMValueRef block =
        LLVMBuildAnd(builder, LLVMBuildXor(builder, first, flip, ""), LLVMConstNot(low_bits), "");
    block = LLVMBuildZExtOrBitCast(builder, block, LLVMTypeOf(address->terms.at[0].index), "");
    LLVMValueRef value = access->value ? kiln_vector_flip(v, access->value, flip) : NULL, mask = v->mask;
    if (mask && (value || !access->in_scratch))
        mask = kiln_mask_flip(v, mask, flip, access->size);
    LLVMValueRef loaded =
        access_vector(v, access, add_term(v, address->start, block, access->size), value, mask);
    kiln_fork_otherwise(v, &fork, loaded ? kiln_vector_flip(v, loaded, flip) : NULL);
    return kiln_fork_end(v, &fork, emit_rarely(v, access));
}

/* ---- Bundles ---- */

static int64_t lowest_offset(const struct bundle *bundle) {
    int64_t lowest = 0;
    kiln_each(member, *bundle)
        lowest = member.offset < lowest ? member.offset : lowest;
    return lowest;
}

/* The last vector is moved back to end at the last element that is wanted, so nothing beyond is read. */
static LLVMValueRef load_bundle(struct vectoriser *v, const struct access *access,
                                const struct bundle *bundle, LLVMValueRef result) {
    int factor = access->shape.stride / access->size, width = v->width, highest = 0, indices[KILN_HOST_ROW];
    int64_t lowest = lowest_offset(bundle);
    kiln_each(member, *bundle)
        if ((member.offset - lowest) / access->size > highest)
            highest = (member.offset - lowest) / access->size;
    int count = (width - 1) * factor + highest + 1, whole = (count - 1) / width * width;

    struct kiln_values parts = {0};
    for (int start = 0; start <= whole; start += width) {
        int64_t offset = lowest + (start < whole ? start : count - width) * access->size;
        kiln_push(
            v->job->arena, &parts,
            load_unaligned(v, access->vector, add_bytes(v, kiln_vector_base(v, access->pointer), offset)));
    }
    LLVMValueRef all = kiln_vector_join(v, parts);
    kiln_each(member, *bundle) {
        for (int lane = 0; lane < width; lane++) {
            int element = lane * factor + (member.offset - lowest) / access->size;
            indices[lane] = element < whole ? element : whole + element - (count - width);
        }
        result = LLVMBuildInsertValue(v->builder, result, kiln_vector_shuffle(v, all, NULL, indices, width),
                                      member_index, "");
    }
    return result;
}

/* Gives an array with a vector for each member. */
static LLVMValueRef emit_load_bundle(struct vectoriser *v, const struct access *access,
                                     const struct bundle *bundle) {
    LLVMValueRef result = LLVMGetPoison(LLVMArrayType2(access->vector, bundle->len));
    LLVMValueRef condition = direct_condition(v, access, true);
    if (!condition)
        return load_bundle(v, access, bundle, result);
    struct fork fork = kiln_fork_begin(v, condition);
    kiln_fork_otherwise(v, &fork, load_bundle(v, access, bundle, result));
    kiln_each(member, *bundle)
        result = LLVMBuildInsertValue(v->builder, result, emit_scattered(v, access, member.offset),
                                      member_index, "");
    return kiln_fork_end(v, &fork, result);
}

static void emit_store_bundle(struct vectoriser *v, const struct access *access,
                              const struct bundle *bundle) {
    int64_t lowest = lowest_offset(bundle);
    struct kiln_values fields = {.at = kiln_new(v->job->arena, LLVMValueRef, bundle->len),
                                 .len = bundle->len};
    LLVMValueRef condition = direct_condition(v, access, true);
    struct fork fork = condition ? kiln_fork_begin(v, condition) : (struct fork){0};
    kiln_each(member, *bundle)
        fields.at[(member.offset - lowest) / access->size] =
            kiln_vector_of(v, LLVMGetOperand(member.inst, 0));
    int64_t to_lowest = lowest - bundle->at[bundle->len - 1].offset;
    store_whole(v, access, kiln_vector_interleave(v, fields),
                add_bytes(v, kiln_vector_base(v, access->pointer), to_lowest));
    if (!condition)
        return;
    kiln_fork_otherwise(v, &fork, NULL);
    kiln_each(member, *bundle)
        kiln_vector_each_lane(v, member.inst);
    kiln_fork_end(v, &fork, NULL);
}

static LLVMValueRef emit_bundled(struct vectoriser *v, const struct access *access,
                                 const struct bundle *bundle) {
    size_t index = 0;
    while (bundle->at[index].inst != access->inst)
        index++;
    if (access->value) {
        if (index + 1 == bundle->len)
            emit_store_bundle(v, access, bundle);
        return NULL;
    }
    if (index == 0)
        kiln_map_put(v->job->arena, &v->loaded, bundle, emit_load_bundle(v, access, bundle));
    return LLVMBuildExtractValue(v->builder, kiln_map_get(&v->loaded, bundle), index, "");
}

LLVMValueRef kiln_vector_access(struct vectoriser *v, LLVMValueRef inst) {
    struct access access = {
        .inst = inst, .pointer = kiln_host_address(inst), .element = kiln_host_access_type(inst)};
    if (!kiln_host_packs_into_vectors(v->job, access.element) ||
        kiln_host_is_uniform(v->flow, access.pointer))
        return kiln_vector_each_lane(v, inst);
    access.vector = kiln_vector_type(v, access.element);
    access.size = kiln_size_of(v->job, access.element);
    access.shape = kiln_host_shape(v->flow, access.pointer);
    access.value = LLVMIsAStoreInst(inst) ? kiln_vector_of(v, LLVMGetOperand(inst, 0)) : NULL;
    access.in_scratch = kiln_host_is_in_scratch(v->job, access.pointer);

    const struct bundle *bundle = kiln_map_get(v->bundles, inst);
    if (bundle)
        return emit_bundled(v, &access, bundle);
    if (access.shape.certainty >= STRIDE_LIKELY) {
        struct address address = split_address(v, access.pointer);
        LLVMValueRef butterfly = find_butterfly(v, &access, &address);
        if (butterfly)
            return emit_butterfly(v, &access, &address, butterfly);
    }
    if (shape_has_stride(access.shape))
        return emit_strided(v, &access);
    if (kiln_vector_is_linear(v->flow, access.pointer))
        return v->mask ? emit_scattered(v, &access, 0) : emit_linear(v, &access);
    kiln_vector_missed(v, inst,
                       access.value ? "this store is a scatter: its addresses do not step evenly along x"
                                    : "this load is a gather: its addresses do not step evenly along x");
    return emit_scattered(v, &access, 0);
}
