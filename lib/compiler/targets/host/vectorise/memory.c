/* The loads and stores of a vector step. The address's stride picks a direct form, which runs if the
 * stride's guard holds and the form suits the mask. Otherwise each lane uses its own address.
 *
 *   address                          form
 *   the same in all lanes            a scalar load, and a splat
 *   a[i], a[n - i]                   a vector, reversed if need be
 *   a[i ^ n]                         vectors, permuted in registers
 *   a pack: a[2i], a[2i + 1]       vectors, shuffled
 *   a run: a[k], a[k + 1]            a short vector for each lane, transposed
 *   any other stride, even a[i * n]  a scalar access for each lane
 *   a[(int)(i * scale)]              windows, permuted in registers
 *   no stride                        a gather or a scatter
 */
#include "targets/host/vectorise/access.h"

/* Scratch memory has margins and no other thread uses it, so inactive lanes may be read and written back. */
static LLVMValueRef access_vector(struct vectoriser *v, const struct access *access, LLVMValueRef address,
                                  LLVMValueRef value, LLVMValueRef mask) {
    if (mask && !access->in_scratch)
        return kiln_vector_masked(v, access->vector, address, value, mask);
    LLVMValueRef old = !value || mask ? kiln_vector_load(v, access->vector, address) : NULL;
    if (!value)
        return old;
    v->writes_back |= mask && !LLVMIsAArgument(kiln_origin_of(access->pointer));
    kiln_vector_store_whole(v, access, kiln_mask_blend(v, mask, value, old), address);
    return NULL;
}

static LLVMValueRef reverse(struct vectoriser *v, LLVMValueRef vector) {
    return vector ? kiln_vector_pick(v, vector, NULL, v->width - 1, -1, v->width) : NULL;
}

static LLVMValueRef access_consecutive(struct vectoriser *v, const struct access *access, LLVMValueRef mask) {
    LLVMValueRef address = kiln_vector_base(v, access->pointer);
    if (access->shape.stride > 0)
        return access_vector(v, access, address, access->value, mask);
    address = kiln_vector_add_bytes(v, address, access->shape.stride * (v->width - 1));
    LLVMValueRef value = reverse(v, access->value);
    return reverse(v, access_vector(v, access, address, value, reverse(v, mask)));
}

/* A mask that happens to be full is worth a test. Without mask registers, masked stores are slow. With them, a
 * long run of masked accesses streams at little more than half the speed of plain ones. */
static LLVMValueRef emit_consecutive(struct vectoriser *v, const struct access *access) {
    bool is_worth_test =
        v->level->mask_registers ? v->flow->speculate : access->value || !v->level->masked_accesses;
    if (!v->mask || !is_worth_test || access->in_scratch ||
        kiln_metadata(v->job, access->inst, KILN_LANES_MISSING))
        return access_consecutive(v, access, v->mask);
    struct fork fork = kiln_fork_begin(v, kiln_mask_all(v, v->mask));
    kiln_fork_otherwise(v, &fork, access_consecutive(v, access, NULL));
    return kiln_fork_end(v, &fork, access_consecutive(v, access, v->mask));
}

static LLVMValueRef emit_one_by_one(struct vectoriser *v, const struct access *access,
                                    struct kiln_values addresses) {
    LLVMValueRef result = LLVMGetPoison(access->vector);
    kiln_each_at(address_index, address, addresses) {
        if (access->value)
            kiln_vector_store(v, kiln_vector_get_part(v, access->value, address_index), address);
        else
            result = LLVMBuildInsertElement(v->builder, result, kiln_vector_load(v, access->element, address),
                                            kiln_int(v->job, 32, address_index), "");
    }
    return access->value ? NULL : result;
}

/* For a guard that fails. Unless the stride was a guess, that is so rare that the shortest code is the best. */
static LLVMValueRef emit_rarely(struct vectoriser *v, const struct access *access) {
    bool was_guessed = access->shape.certainty == STRIDE_LIKELY && v->flow->speculate;
    return kiln_vector_scatters_in_hardware(v, access) || was_guessed
               ? kiln_vector_scattered(v, access, 0)
               : kiln_vector_each_lane(v, access->inst);
}

/* Whether a comparison, minimum or maximum is what makes the stride uncertain. */
static bool has_choice(struct vectoriser *v, LLVMValueRef value, unsigned depth) {
    enum { MAX_DEPTH = 7 };
    if (kiln_shape_of(v->flow, value).certainty == STRIDE_EXACT || depth == MAX_DEPTH)
        return false;
    if (LLVMIsAICmpInst(value) || LLVMIsASelectInst(value) || LLVMIsACallInst(value))
        return true;
    for (int i = 0; kiln_is_harmless(value) && i < LLVMGetNumOperands(value); i++)
        if (has_choice(v, LLVMGetOperand(value, i), depth + 1))
            return true;
    return false;
}

static LLVMValueRef try_windows_before(struct vectoriser *v, const struct access *access,
                                       LLVMValueRef (*emit_otherwise)(struct vectoriser *,
                                                                      const struct access *)) {
    struct fork fork;
    struct kiln_values near = kiln_vector_try_windows(v, access, 0, 1, &fork);
    if (!near.len)
        return emit_otherwise(v, access);
    kiln_fork_otherwise(v, &fork, near.at[0]);
    return kiln_fork_end(v, &fork, emit_otherwise(v, access));
}

/* A guess fails at the end of each row. The guard of a clamped index fails at each edge, where the narrow copy runs. */
static LLVMValueRef emit_unguarded(struct vectoriser *v, const struct access *access) {
    bool is_guess = access->shape.certainty == STRIDE_LIKELY && v->level->mask_registers;
    bool is_common =
        (is_guess && v->flow->speculate) || (v->width * sizeof(float) == v->level->register_bytes &&
                                             (is_guess || has_choice(v, access->pointer, 0)));
    return is_common ? try_windows_before(v, access, emit_rarely) : emit_rarely(v, access);
}

/* Stores to every second, third or fourth element, by masks that leave out the others. */
static bool stores_spaced(struct vectoriser *v, const struct access *access) {
    int64_t spacing = access->shape.stride / access->size;
    if (!access->value || !v->level->mask_registers || access->shape.stride % access->size || spacing < 2 ||
        spacing > MAX_RUN)
        return false;
    unsigned lanes = v->level->register_bytes / access->size, count = v->width < lanes ? v->width : lanes;
    for (unsigned first = 0; first < spacing * v->width; first += count) {
        int order[KILN_HOST_ROW];
        LLVMValueRef flags[KILN_HOST_ROW];
        for (unsigned i = 0; i < count; i++) {
            order[i] = (int)((first + i) / spacing);
            flags[i] = kiln_int(v->job, 1, (first + i) % spacing == 0);
        }
        LLVMValueRef part = kiln_vector_shuffle(v, access->value, NULL, order, count);
        kiln_vector_masked(
            v, LLVMTypeOf(part),
            kiln_vector_add_bytes(v, kiln_vector_base(v, access->pointer), first * access->size), part,
            LLVMConstVector(flags, count));
    }
    return true;
}

/* AVX2 cannot mask bytes or shorts. But one lane is active, so a load that stays in its page cannot fault. LLVM must not
 * know the array's size, or it would take a longer load to be of something else. */
static LLVMValueRef build_within_page(struct vectoriser *v, const struct access *access) {
    enum { PAGE = 4096 };
    LLVMValueRef origin = kiln_origin_of(access->pointer);
    if (!v->mask || !v->level->masked_accesses || access->value || access->shape.stride != access->size ||
        !kiln_host_is_argument(v->job, origin))
        return NULL;
    LLVMValueRef address = LLVMBuildFreeze(
        v->builder,
        LLVMBuildPtrToInt(v->builder, kiln_vector_base(v, access->pointer), kiln_int_type(v->job, 64), ""),
        "");
    LLVMValueRef fits = LLVMBuildICmp(v->builder, LLVMIntULE,
                                      LLVMBuildAnd(v->builder, address, kiln_int(v->job, 64, PAGE - 1), ""),
                                      kiln_int(v->job, 64, PAGE - v->width * access->size), "");
    return LLVMBuildOr(v->builder, fits, kiln_mask_all(v, v->mask), "");
}

static LLVMValueRef emit_strided(struct vectoriser *v, const struct access *access) {
    bool is_consecutive = access->shape.stride == access->size || access->shape.stride == -access->size;
    bool takes_mask = is_consecutive && (v->level->mask_registers || access->size >= 4 || access->in_scratch);
    bool is_splat = access->shape.stride == 0 && !access->value;
    LLVMValueRef in_page = takes_mask ? NULL : build_within_page(v, access), direct = NULL;
    LLVMValueRef condition = kiln_vector_both(
        v, kiln_vector_direct_condition(v, access, !takes_mask && !is_splat && !in_page), in_page);

    struct fork fork = condition ? kiln_fork_begin(v, condition) : (struct fork){0};
    if (is_splat)
        direct =
            kiln_vector_splat(v, kiln_vector_load(v, access->element, kiln_vector_base(v, access->pointer)));
    else if (takes_mask)
        direct = emit_consecutive(v, access);
    else if (is_consecutive)
        direct = access_consecutive(v, access, NULL);
    else if (!stores_spaced(v, access))
        direct = emit_one_by_one(v, access,
                                 kiln_vector_spaced_addresses(v, kiln_vector_base(v, access->pointer),
                                                              kiln_int(v->job, 64, access->shape.stride)));
    if (!condition)
        return direct;
    kiln_fork_otherwise(v, &fork, direct);
    return kiln_fork_end(v, &fork, emit_unguarded(v, access));
}

/* A library's callers mostly give it a stride of one element. */
static LLVMValueRef emit_evenly_spaced(struct vectoriser *v, const struct access *access) {
    struct kiln_values addresses = kiln_vector_lane_addresses(v, access->pointer, 0, access->element);
    if (!v->flow->speculate || kiln_flow_node(v->flow, LLVMGetInstructionParent(access->inst))->loop)
        return emit_one_by_one(v, access, addresses);
    LLVMValueRef stride =
        LLVMBuildPtrDiff2(v->builder, kiln_int_type(v->job, 8), addresses.at[1], addresses.at[0], "");
    struct fork fork = kiln_fork_begin(
        v, LLVMBuildICmp(v->builder, LLVMIntNE, stride, kiln_int(v->job, 64, access->size), ""));
    kiln_fork_otherwise(v, &fork, emit_one_by_one(v, access, addresses));
    return kiln_fork_end(v, &fork, access_vector(v, access, addresses.at[0], access->value, NULL));
}

/* A column of a matrix: the stride is uniform, but known only at run time. */
static LLVMValueRef emit_linear(struct vectoriser *v, const struct access *access) {
    if (v->mask && !v->flow->speculate)
        return kiln_vector_scattered(v, access, 0);
    struct vectoriser unmasked = *v;
    unmasked.mask = NULL;
    struct fork fork = v->mask ? kiln_fork_begin(v, kiln_mask_all(v, v->mask)) : (struct fork){0};
    LLVMValueRef direct = emit_evenly_spaced(&unmasked, access);
    if (!v->mask)
        return direct;
    kiln_fork_otherwise(v, &fork, direct);
    return kiln_fork_end(v, &fork, kiln_vector_scattered(v, access, 0));
}

static LLVMValueRef emit_scattered(struct vectoriser *v, const struct access *access) {
    kiln_vector_missed(v, access->inst,
                       access->value ? "this store is a scatter: its addresses do not step evenly along x"
                                     : "this load is a gather: its addresses do not step evenly along x");
    struct fork fork;
    if (!kiln_vector_try_compressed(v, access, &fork))
        return kiln_vector_scattered(v, access, 0);
    kiln_fork_otherwise(v, &fork, NULL);
    return kiln_fork_end(v, &fork, kiln_vector_scattered(v, access, 0));
}

/* ---- Butterflies: a[i ^ n], as in sorting networks, Fourier transforms and some reductions ---- */

/* The value i ^ n in the address, where i rises by one and n is uniform; or NULL. */
static LLVMValueRef find_butterfly(struct vectoriser *v, const struct access *access,
                                   const struct address *address) {
    if (!address->start || address->terms.len != 1 || address->terms.at[0].scale != access->size ||
        access->size < 4 || LLVMGetTypeKind(access->element) == LLVMPointerTypeKind ||
        v->width * access->size < v->level->register_bytes)
        return NULL;
    LLVMValueRef index = address->terms.at[0].index;
    index = LLVMIsAZExtInst(index) ? LLVMGetOperand(index, 0) : index;
    if (kiln_opcode(index) != LLVMXor || kiln_bits_of(index) < 8)
        return NULL;
    unsigned side = kiln_is_uniform(v->flow, LLVMGetOperand(index, 0));
    struct shape moving = kiln_shape_of(v->flow, LLVMGetOperand(index, side));
    bool fits = moving.certainty == STRIDE_EXACT && moving.stride == 1 &&
                kiln_is_uniform(v->flow, LLVMGetOperand(index, !side));
    return fits ? index : NULL;
}

/* With i aligned to the width, the lanes cover one aligned block, in the order of the low bits of n. */
static LLVMValueRef emit_butterfly(struct vectoriser *v, const struct access *access,
                                   const struct address *address, LLVMValueRef index) {
    LLVMBuilderRef builder = v->builder;
    unsigned side = kiln_is_uniform(v->flow, LLVMGetOperand(index, 0));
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
        access_vector(v, access, kiln_vector_add_term(v, address->start, block, access->size), value, mask);
    kiln_fork_otherwise(v, &fork, loaded ? kiln_vector_flip(v, loaded, flip) : NULL);
    return kiln_fork_end(v, &fork, emit_rarely(v, access));
}

static LLVMValueRef emit_access(struct vectoriser *v, LLVMValueRef inst) {
    struct access access = {
        .inst = inst, .pointer = kiln_address_of(inst), .element = kiln_access_type(inst)};
    if (!kiln_packs_into_vectors(v->job, access.element) || kiln_is_uniform(v->flow, access.pointer))
        return kiln_vector_each_lane(v, inst);
    access.vector = kiln_vector_type(v, access.element);
    access.size = kiln_size_of(v->job, access.element);
    access.shape = kiln_shape_of(v->flow, access.pointer);
    access.value = LLVMIsAStoreInst(inst) ? kiln_vector_of(v, LLVMGetOperand(inst, 0)) : NULL;
    access.in_scratch = kiln_host_is_in_scratch(v->job, access.pointer);

    const struct pack *pack = kiln_map_get(v->packs, inst);
    if (!access.value && (!pack || pack->members.at[0].inst == inst))
        kiln_vector_prefetch(v, &access);
    if (pack)
        return kiln_vector_access_pack(v, &access, pack);
    if (access.shape.certainty >= STRIDE_LIKELY) {
        struct address address = kiln_vector_split_address(v, access.pointer);
        LLVMValueRef butterfly = find_butterfly(v, &access, &address);
        if (butterfly)
            return emit_butterfly(v, &access, &address, butterfly);
    }
    if (shape_has_stride(access.shape))
        return emit_strided(v, &access);
    LLVMValueRef looked_up = kiln_vector_look_up(v, &access);
    if (looked_up)
        return looked_up;
    if (kiln_vector_is_linear(v->flow, access.pointer))
        return emit_linear(v, &access);
    return try_windows_before(v, &access, emit_scattered);
}

/* A load from a column of a shared array. One lane is active, so the others are within the margins. */
static bool needs_no_mask(struct vectoriser *v, LLVMValueRef inst) {
    LLVMValueRef pointer = kiln_address_of(inst);
    struct shape shape = kiln_shape_of(v->flow, pointer);
    return LLVMIsALoadInst(inst) && shape.certainty == STRIDE_EXACT && shape.stride > 0 &&
           shape.stride <= SHARED_MARGIN / v->width && kiln_packs_into_vectors(v->job, LLVMTypeOf(inst)) &&
           KILN_READS_MEMBER(v->job, kiln_origin_of(pointer), shared);
}

LLVMValueRef kiln_vector_access(struct vectoriser *v, LLVMValueRef inst) {
    LLVMValueRef mask = v->mask;
    v->mask = needs_no_mask(v, inst) ? NULL : mask;
    LLVMValueRef result = emit_access(v, inst);
    v->mask = mask;
    return result;
}
