/* Loads whose indices are likely to lie close together, as in scaling an image, at a clamped edge, or where a flat index
 * passes to the next row. Each register's lanes take their elements from a window of two registers, which starts at the
 * first lane's. Only the wanted elements are read.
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
        return shape.stride >= 0 && shape.stride <= MAX_STRIDE;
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

static unsigned lanes_in_register(const struct vectoriser *v) {
    return v->level->register_bytes / sizeof(uint32_t);
}

static bool suits(struct vectoriser *v, const struct access *access, const struct address *address) {
    if (!v->level->masked_accesses || access->value || access->size > 4 ||
        (access->size < 4 && !v->level->mask_registers) || v->width < lanes_in_register(v) ||
        v->windows >= MAX_WINDOWS || !address->start || !address->terms.len)
        return false;
    struct search search = {.flow = v->flow};
    kiln_each(term, address->terms)
        if (term.scale % access->size || !drifts(&search, term.index) ||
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

/* `v` is one register wide. Gives the window's two halves as words. */
static void load_window(struct vectoriser *v, const struct access *access, LLVMValueRef start,
                        LLVMValueRef wanted, LLVMValueRef halves[2]) {
    LLVMBuilderRef builder = v->builder;
    for (unsigned flip = 1; flip < v->width; flip *= 2)
        wanted = LLVMBuildOr(builder, wanted, mix_lanes(v, wanted, ~0U, flip), "");
    LLVMTypeRef type = kiln_vector_type(v, kiln_int_type(v->job, 8 * access->size));
    for (unsigned half = 0; half < 2; half++) {
        LLVMValueRef bits = LLVMBuildShl(builder, kiln_vector_splat(v, kiln_int(v->job, 32, 1)),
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
    LLVMValueRef is_low = LLVMBuildICmp(v->builder, LLVMIntULT, order,
                                        kiln_vector_splat(v, kiln_int(v->job, 32, v->width)), "");
    LLVMValueRef low = kiln_vector_permute(v, halves[0], order);
    return LLVMBuildSelect(v->builder, is_low, low, kiln_vector_permute(v, halves[1], order), "");
}

struct kiln_values kiln_vector_try_windows(struct vectoriser *v, const struct access *access, int64_t offset,
                                           unsigned count, struct fork *fork) {
    struct kiln_job *job = v->job;
    LLVMBuilderRef builder = v->builder;
    struct address address = kiln_vector_split_address(v, access->pointer);
    struct kiln_values fields = {0};
    if (!suits(v, access, &address))
        return fields;
    struct vectoriser one = *v;
    one.width = lanes_in_register(v);
    one.mask_type = kiln_vector_type(&one, kiln_int_type(job, v->level->mask_registers ? 1 : 32));

    LLVMValueRef indices = LLVMBuildFreeze(builder, build_indices(v, access, &address), "");
    LLVMValueRef firsts = mix_lanes(v, indices, -one.width, 0),
                 distances = LLVMBuildSub(builder, indices, firsts, "");
    LLVMValueRef limit = LLVMConstInt(LLVMGetElementType(LLVMTypeOf(indices)), 2 * one.width - count, false);
    LLVMValueRef is_far =
        LLVMBuildOr(builder, LLVMBuildICmp(builder, LLVMIntUGT, distances, kiln_vector_splat(v, limit), ""),
                    LLVMBuildICmp(builder, LLVMIntSLT, indices, firsts, ""), "");
    *fork = kiln_fork_begin(
        v, LLVMBuildNot(builder,
                        kiln_mask_any(v, kiln_vector_both(v, v->mask, kiln_mask_from_flags(v, is_far))), ""));

    distances = LLVMBuildTruncOrBitCast(builder, distances, kiln_vector_type(v, kiln_int_type(job, 32)), "");
    LLVMValueRef wanted =
        LLVMBuildShl(builder, kiln_vector_splat(v, kiln_int(job, 32, (1U << count) - 1)), distances, "");
    wanted = kiln_mask_blend(v, v->mask, wanted, LLVMConstNull(LLVMTypeOf(wanted)));
    struct kiln_values parts[MAX_RUN] = {0};
    for (unsigned first = 0; first < v->width; first += one.width, v->windows++) {
        LLVMValueRef start = kiln_vector_add_term(v, kiln_vector_add_bytes(v, address.start, offset),
                                                  kiln_vector_get_part(v, indices, first), access->size);
        LLVMValueRef halves[2], order = kiln_vector_pick(v, distances, NULL, (int)first, 1, one.width);
        load_window(&one, access, start, kiln_vector_pick(v, wanted, NULL, (int)first, 1, one.width), halves);
        for (unsigned field = 0; field < count; field++)
            kiln_push(job->arena, &parts[field],
                      take_from(&one, halves,
                                LLVMBuildAdd(builder, order,
                                             kiln_vector_splat(&one, kiln_int(job, 32, field)), "")));
    }
    for (unsigned field = 0; field < count; field++) {
        LLVMValueRef bits =
            LLVMBuildTruncOrBitCast(builder, kiln_vector_join(v, parts[field]),
                                    kiln_vector_type(v, kiln_int_type(job, 8 * access->size)), "");
        kiln_push(job->arena, &fields, LLVMBuildBitCast(builder, bits, access->vector, ""));
    }
    return fields;
}
