/* Loads whose indices are likely to lie close together, as in scaling an image, at a clamped edge, or where a flat index
 * passes to the next row. Each register's lanes take their elements from a window of two registers, which starts at the
 * first or the last lane's. Nothing beyond the wanted elements is read. A short constant table is one window for all.
 *
 *   a[7], a[7], a[8], a[10]   ->   permute(masked load of a[7 ...], {0, 0, 1, 3})
 */
#include "targets/host/vectorise/access.h"

enum { MAX_WINDOWS = 64 /* in one copy of a step */, MAX_VISITS = 64, MAX_STRIDE = 2 };

struct search {
    const struct flow *flow;
    struct kiln_map seen;
    unsigned visits;
};

/* A guess: it comes from the ids by arithmetic that keeps neighbours near. */
static bool drifts(struct search *s, LLVMValueRef value) {
    struct shape shape = kiln_shape_of(s->flow, value);
    if (shape_has_stride(shape))
        return shape.stride >= -MAX_STRIDE && shape.stride <= MAX_STRIDE;
    if (!kiln_set_add(s->flow->job->arena, &s->seen, value) || LLVMIsACmpInst(value))
        return true;
    LLVMOpcode opcode = kiln_opcode(value);
    bool is_rounding = LLVMIsACallInst(value) && kiln_vector_find_intrinsic(s->flow->job, value);
    if (++s->visits > MAX_VISITS || opcode == LLVMXor ||
        (opcode == LLVMPHI ? kiln_flow_node(s->flow, LLVMGetInstructionParent(value))->is_header
                           : !kiln_is_harmless(value) && !kiln_is_division(value) && !is_rounding))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++) {
        LLVMValueRef operand = LLVMGetOperand(value, i);
        if (((opcode == LLVMMul || opcode == LLVMShl) && kiln_shape_of(s->flow, operand).stride) ||
            !drifts(s, operand))
            return false;
    }
    return true;
}

static LLVMValueRef splat_word(struct vectoriser *v, uint32_t value) {
    return kiln_vector_splat(v, kiln_int(v->job, 32, value));
}

static bool can_permute(struct vectoriser *v, const struct access *access, const struct address *address) {
    kiln_each(term, address->terms)
        if (term.scale % access->size)
            return false;
    return v->level->masked_accesses && !access->value &&
           (access->size == 4 || (access->size < 4 && v->level->mask_registers)) &&
           v->width >= kiln_vector_register_words(v) && address->start && address->terms.len;
}

/* AVX2's masked loads and permutations are slow, and beat only a gather that is the exception. */
static bool is_likely_near(struct vectoriser *v, const struct access *access, const struct address *address) {
    if (!v->level->mask_registers && !shape_has_stride(access->shape))
        return false;
    struct search search = {.flow = v->flow};
    kiln_each(term, address->terms)
        if (!drifts(&search, term.index) ||
            kiln_shape_of(v->flow, term.index).stride * term.scale > MAX_STRIDE * access->size)
            return false;
    return true;
}

/* In elements, and signed. */
static LLVMValueRef build_indices(struct vectoriser *v, const struct access *access,
                                  const struct address *address) {
    struct gep_term only = address->terms.at[0];
    if (address->terms.len == 1 && only.scale == access->size && kiln_bits_of(only.index) >= 32)
        return kiln_vector_rebuild(v, only.index);
    LLVMValueRef sum = kiln_vector_splat(v, kiln_int(v->job, 64, 0));
    kiln_each(term, address->terms) {
        LLVMValueRef index =
            LLVMBuildIntCast2(v->builder, kiln_vector_rebuild(v, term.index), LLVMTypeOf(sum), true, "");
        LLVMValueRef scale = kiln_vector_splat(v, kiln_int(v->job, 64, term.scale / access->size));
        sum = LLVMBuildAdd(v->builder, sum, LLVMBuildMul(v->builder, index, scale, ""), "");
    }
    return sum;
}

/* Lane l gets lane (l & keep) ^ flip. */
static LLVMValueRef mix_lanes(struct vectoriser *v, LLVMValueRef vector, unsigned keep, unsigned flip) {
    int order[KILN_HOST_ROW];
    for (unsigned lane = 0; lane < v->width; lane++)
        order[lane] = (int)((lane & keep) ^ flip);
    return kiln_vector_shuffle(v, vector, NULL, order, v->width);
}

/* `v` is one register wide. Gives a bit, in every lane, for each element that some lane's bits name. */
static LLVMValueRef build_union(struct vectoriser *v, LLVMValueRef bits) {
    for (unsigned flip = 1; flip < v->width; flip *= 2)
        bits = LLVMBuildOr(v->builder, bits, mix_lanes(v, bits, ~0U, flip), "");
    return bits;
}

/* Gives the window's two halves as words. */
static void load_window(struct vectoriser *v, const struct access *access, LLVMValueRef start,
                        LLVMValueRef wanted, LLVMValueRef halves[2]) {
    LLVMBuilderRef builder = v->builder;
    LLVMTypeRef type = kiln_vector_type(v, kiln_int_type(v->job, 8 * access->size));
    for (unsigned half = 0; half < 2; half++) {
        LLVMValueRef bits = LLVMBuildShl(builder, splat_word(v, 1),
                                         kiln_vector_series(v, kiln_int(v->job, 32, half * v->width), 1), "");
        LLVMValueRef mask =
            kiln_mask_from_flags(v, LLVMBuildIsNotNull(builder, LLVMBuildAnd(builder, wanted, bits, ""), ""));
        LLVMValueRef loaded = kiln_vector_masked(
            v, type, kiln_vector_add_bytes(v, start, access->size * half * v->width), NULL, mask);
        halves[half] =
            LLVMBuildZExtOrBitCast(builder, LLVMBuildFreeze(builder, loaded, ""), LLVMTypeOf(wanted), "");
    }
}

static LLVMValueRef take_from(struct vectoriser *v, const LLVMValueRef halves[2], LLVMValueRef order) {
    LLVMValueRef is_low = LLVMBuildICmp(v->builder, LLVMIntULT, order, splat_word(v, v->width), "");
    LLVMValueRef low = kiln_vector_permute(v, halves[0], order);
    return LLVMBuildSelect(v->builder, is_low, low, kiln_vector_permute(v, halves[1], order), "");
}

static struct vectoriser one_register_of(const struct vectoriser *v) {
    struct vectoriser one = *v;
    one.width = kiln_vector_register_words(v);
    one.mask_type = kiln_vector_type(&one, kiln_int_type(v->job, v->level->mask_registers ? 1 : 32));
    return one;
}

static LLVMValueRef join_words(struct vectoriser *v, const struct access *access, struct kiln_values parts) {
    LLVMTypeRef type = kiln_vector_type(v, kiln_int_type(v->job, 8 * access->size));
    return LLVMBuildBitCast(v->builder,
                            LLVMBuildTruncOrBitCast(v->builder, kiln_vector_join(v, parts), type, ""),
                            access->vector, "");
}

static LLVMValueRef build_extreme(struct vectoriser *v, const char *name, LLVMValueRef a, LLVMValueRef b) {
    return kiln_build_intrinsic(v->job, name, KILN_TYPES(LLVMTypeOf(a)), KILN_VALUES(a, b));
}

/* For each lane: the index at which its window starts, its distance from there, and a bit for each element to load. */
struct reach {
    LLVMValueRef lowest, distances, wanted;
};

/* Without a mask no lane may be beyond both ends. All that
 * lies between two active lanes may be read, so the ends then tell what is wanted. */
static struct fork begin_if_near(struct vectoriser *v, LLVMValueRef indices, unsigned count,
                                 struct reach *reach) {
    LLVMBuilderRef builder = v->builder;
    unsigned lanes = kiln_vector_register_words(v);
    LLVMValueRef ends[2] = {mix_lanes(v, indices, -lanes, 0), mix_lanes(v, indices, -lanes, lanes - 1)};
    LLVMValueRef firsts = reach->lowest = build_extreme(v, "llvm.smin", ends[0], ends[1]),
                 wide = LLVMBuildSub(builder, indices, firsts, "");
    LLVMValueRef limit =
        kiln_vector_splat(v, LLVMConstInt(LLVMGetElementType(LLVMTypeOf(indices)), 2 * lanes - count, false));
    if (!v->mask)
        limit =
            build_extreme(v, "llvm.umin", limit,
                          LLVMBuildSub(builder, build_extreme(v, "llvm.smax", ends[0], ends[1]), firsts, ""));
    LLVMValueRef is_far = LLVMBuildOr(builder, LLVMBuildICmp(builder, LLVMIntUGT, wide, limit, ""),
                                      LLVMBuildICmp(builder, LLVMIntSLT, indices, firsts, ""), "");
    struct fork fork = kiln_fork_begin(
        v, LLVMBuildNot(builder,
                        kiln_mask_any(v, kiln_vector_both(v, v->mask, kiln_mask_from_flags(v, is_far))), ""));

    LLVMTypeRef words = kiln_vector_type(v, kiln_int_type(v->job, 32));
    reach->distances = LLVMBuildTruncOrBitCast(builder, wide, words, "");
    reach->wanted =
        v->mask
            ? kiln_mask_blend(v, v->mask,
                              LLVMBuildShl(builder, splat_word(v, (1U << count) - 1), reach->distances, ""),
                              LLVMConstNull(words))
            : LLVMBuildSub(builder,
                           LLVMBuildShl(builder, splat_word(v, 1U << count),
                                        LLVMBuildTruncOrBitCast(builder, limit, words, ""), ""),
                           splat_word(v, 1), "");
    return fork;
}

struct kiln_values kiln_vector_try_windows(struct vectoriser *v, const struct access *access, int64_t offset,
                                           unsigned count, struct fork *fork) {
    struct kiln_job *job = v->job;
    struct address address = kiln_vector_split_address(v, access->pointer);
    struct kiln_values fields = {0}, parts[MAX_RUN] = {0};
    if (!can_permute(v, access, &address) || v->windows >= MAX_WINDOWS ||
        !is_likely_near(v, access, &address))
        return fields;
    struct vectoriser one = one_register_of(v);
    LLVMValueRef indices = LLVMBuildFreeze(v->builder, build_indices(v, access, &address), "");
    struct reach reach;
    *fork = begin_if_near(v, indices, count, &reach);
    for (unsigned first = 0; first < v->width; first += one.width, v->windows++) {
        LLVMValueRef start = kiln_vector_add_term(v, kiln_vector_add_bytes(v, address.start, offset),
                                                  kiln_vector_get_part(v, reach.lowest, first), access->size);
        LLVMValueRef halves[2], order = kiln_vector_pick(v, reach.distances, NULL, (int)first, 1, one.width),
                                bits = kiln_vector_pick(v, reach.wanted, NULL, (int)first, 1, one.width);
        load_window(&one, access, start, v->mask ? build_union(&one, bits) : bits, halves);
        for (unsigned field = 0; field < count; field++)
            kiln_push(job->arena, &parts[field],
                      take_from(&one, halves, LLVMBuildAdd(v->builder, order, splat_word(&one, field), "")));
    }
    for (unsigned field = 0; field < count; field++)
        kiln_push(job->arena, &fields, join_words(v, access, parts[field]));
    return fields;
}

LLVMValueRef kiln_vector_look_up(struct vectoriser *v, const struct access *access) {
    struct address address = kiln_vector_split_address(v, access->pointer);
    if (!can_permute(v, access, &address) || !LLVMIsAGlobalVariable(address.start) ||
        !LLVMIsGlobalConstant(address.start) || LLVMIsDeclaration(address.start) ||
        LLVMGetLinkage(address.start) == LLVMWeakAnyLinkage)
        return NULL;
    struct vectoriser one = one_register_of(v);
    uint64_t length = kiln_size_of(v->job, LLVMGlobalGetValueType(address.start)) / access->size;
    if (length > 2 * one.width)
        return NULL;
    LLVMValueRef halves[2],
        indices = LLVMBuildTruncOrBitCast(v->builder,
                                          LLVMBuildFreeze(v->builder, build_indices(v, access, &address), ""),
                                          kiln_vector_type(v, kiln_int_type(v->job, 32)), "");
    load_window(&one, access, address.start, splat_word(&one, ((uint64_t)1 << length) - 1), halves);
    struct kiln_values parts = {0};
    for (unsigned first = 0; first < v->width; first += one.width) {
        LLVMValueRef order = kiln_vector_pick(v, indices, NULL, (int)first, 1, one.width);
        kiln_push(v->job->arena, &parts,
                  length > one.width ? take_from(&one, halves, order)
                                     : kiln_vector_permute(v, halves[0], order));
    }
    return join_words(v, access, parts);
}
