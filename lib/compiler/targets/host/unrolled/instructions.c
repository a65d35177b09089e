/* One instruction of an unrolled group, for one piece. What is known or cached is done here, and the vectoriser does the rest. */
#include "targets/host/unrolled/writer.h"
#include "targets/host/vectorise/access.h"

static LLVMValueRef constant_flags(struct piece *piece, uint64_t lanes) {
    LLVMValueRef flags[KILN_HOST_ROW];
    for (unsigned lane = 0; lane < piece->v.width; lane++)
        flags[lane] = kiln_int(piece->v.job, 1, lanes >> lane & 1);
    return LLVMConstVector(flags, piece->v.width);
}

LLVMValueRef kiln_unrolled_flags(struct piece *piece, struct activity active) {
    LLVMValueRef possible = constant_flags(piece, active.lanes);
    return active.flags
               ? LLVMBuildSelect(piece->v.builder, possible, active.flags, constant_flags(piece, 0), "")
               : possible;
}

void kiln_unrolled_enter(struct writer *w, struct piece *piece, struct activity active) {
    struct vectoriser *v = &piece->v;
    piece->active = active;
    v->mask =
        active.flags || active.lanes != kiln_all_lanes(piece) ? kiln_unrolled_flags(piece, active) : NULL;
    if (active.flags)
        v->mask = LLVMBuildFreeze(v->builder, v->mask, "");
    v->packs = active.flags ? &w->no_packs : &w->packs;
}

/* ---- Known values ---- */

/* A stride holds only among the active lanes, so the base is worked out from one of those. */
void kiln_unrolled_define_known(struct writer *w, struct piece *piece, LLVMValueRef value) {
    struct vectoriser *v = &piece->v;
    struct shape shape = kiln_shape_of(v->flow, value);
    LLVMValueRef constants[KILN_HOST_ROW];
    for (unsigned lane = 0; lane < v->width; lane++)
        constants[lane] = kiln_known_in(w->known, value, piece->items[lane]);
    struct lanes lanes = {.vector = LLVMConstVector(constants, v->width)};
    if (shape_has_stride(shape)) {
        unsigned first = __builtin_ctzl(piece->active.lanes);
        LLVMValueRef distance =
            shape.stride ? kiln_int(w->job, kiln_bits_of(value), (uint64_t)shape.stride * first) : NULL;
        lanes.base = distance ? LLVMBuildSub(v->builder, constants[first], distance, "") : constants[first];
        LLVMValueRef series = kiln_vector_series(v, lanes.base, shape.stride);
        bool holds = !LLVMIsUndef(lanes.base);
        for (unsigned lane = 0; lane < v->width; lane++)
            holds &= !(piece->active.lanes >> lane & 1) ||
                     LLVMGetAggregateElement(series, lane) == constants[lane];
        lanes.guard = holds ? NULL : kiln_int(w->job, 1, false);
        lanes.vector = shape.certainty == STRIDE_EXACT ? NULL : lanes.vector;
    }
    struct lanes *stored = kiln_new(w->job->arena, struct lanes, 1);
    *stored = lanes;
    kiln_map_put(w->job->arena, &v->values, value, stored);
}

/* An exact stride may rest on a promise, such as that a sum does not wrap, which lanes break that only may be active. */
static bool takes_known(struct writer *w, struct piece *piece, LLVMValueRef inst) {
    if (!kiln_is_known(w->known, inst) || kiln_is_pointer(inst))
        return false;
    kiln_unrolled_define_known(w, piece, inst);
    return kiln_shape_of(piece->v.flow, inst).certainty != STRIDE_EXACT ||
           !kiln_vector_guard(&piece->v, inst);
}

/* ---- Accesses ---- */

static const struct known_address *address_of(struct writer *w, LLVMValueRef access) {
    struct known_address *address = kiln_map_get(w->addresses, access);
    if (!address) {
        address = kiln_new(w->job->arena, struct known_address, 1);
        *address = kiln_known_address(w->known, kiln_address_of(access));
        kiln_map_put(w->job->arena, w->addresses, access, address);
    }
    return address;
}

bool kiln_unrolled_is_cached(struct writer *w, LLVMValueRef inst) {
    if (!kiln_is_plain_access(inst) || !kiln_cache_holds(&w->cache, kiln_access_type(inst)) ||
        !KILN_READS_MEMBER(w->job, address_of(w, inst)->start, shared))
        return false;
    uint64_t size = kiln_size_of(w->job, kiln_access_type(inst));
    for (unsigned item = 0; item < w->known->items; item++)
        if (address_of(w, inst)->offsets[item] % size)
            return false;
    return true;
}

/* Gives the lanes that may be active, but for those outside shared memory, which had better not be. */
static uint64_t find_offsets(struct writer *w, struct piece *piece, LLVMValueRef access, int64_t *offsets) {
    uint64_t lanes = 0, size = kiln_size_of(w->job, kiln_access_type(access));
    for (unsigned lane = 0; lane < piece->v.width; lane++) {
        offsets[lane] = address_of(w, access)->offsets[piece->items[lane]];
        lanes |= (uint64_t)(offsets[lane] >= 0 && offsets[lane] + size <= w->cache.bytes) << lane;
    }
    return lanes & piece->active.lanes;
}

/* The CPU spreads an element over a vector at no cost if it comes from memory. */
static void load_cached(struct writer *w, struct piece *piece, LLVMValueRef load) {
    struct vectoriser *v = &piece->v;
    int64_t offsets[KILN_HOST_ROW];
    uint64_t lanes = find_offsets(w, piece, load, offsets);
    LLVMTypeRef type = LLVMTypeOf(load);
    if (!kiln_is_uniform(v->flow, load)) {
        kiln_vector_define(v, load,
                           (struct lanes){.vector = kiln_cache_load(&w->cache, type, offsets, lanes)});
        return;
    }
    unsigned first = lanes ? __builtin_ctzl(lanes) : 0;
    LLVMValueRef value;
    if (lanes == kiln_all_lanes(piece)) {
        kiln_cache_expose(&w->cache, offsets[first], kiln_size_of(w->job, type));
        value = kiln_vector_load(v, type, kiln_vector_add_bytes(v, w->cache.start, offsets[first]));
    } else {
        value = kiln_vector_get_part(v, kiln_cache_load(&w->cache, type, offsets, lanes & -lanes), first);
    }
    kiln_vector_define(v, load, (struct lanes){.base = value});
}

/* Of the lanes that have one place, the first. */
static uint64_t without_repeats(const int64_t *offsets, uint64_t lanes) {
    for (unsigned lane = 0; lane < KILN_HOST_ROW && lanes >> lane; lane++)
        for (unsigned earlier = 0; earlier < lane; earlier++)
            if (lanes >> earlier & 1 && offsets[earlier] == offsets[lane])
                lanes &= ~((uint64_t)1 << lane);
    return lanes;
}

static void store_cached(struct writer *w, struct piece *piece, LLVMValueRef store) {
    struct vectoriser *v = &piece->v;
    int64_t offsets[KILN_HOST_ROW];
    uint64_t lanes = find_offsets(w, piece, store, offsets);
    LLVMValueRef value = kiln_vector_of(v, LLVMGetOperand(store, 0));
    if (!piece->active.flags) {
        kiln_cache_store(&w->cache, value, offsets, lanes);
        return;
    }
    for (uint64_t now; lanes; lanes &= ~now) {
        now = without_repeats(offsets, lanes);
        LLVMValueRef old = kiln_cache_load(&w->cache, kiln_access_type(store), offsets, now);
        kiln_cache_store(&w->cache, LLVMBuildSelect(v->builder, piece->active.flags, value, old, ""), offsets,
                         now);
    }
}

/* Whether it would be a gather from known places after a pointer that the lanes share. */
static bool reads_table(struct writer *w, const struct flow *flow, LLVMValueRef inst) {
    return LLVMIsALoadInst(inst) && kiln_is_plain_access(inst) &&
           kiln_packs_into_vectors(w->job, LLVMTypeOf(inst)) &&
           kiln_shape_of(flow, kiln_address_of(inst)).certainty > STRIDE_CHECKED &&
           kiln_is_uniform(flow, address_of(w, inst)->start);
}

struct kiln_map kiln_unrolled_find_packs(struct writer *w, const struct flow *along_x) {
    struct kiln_map packs = kiln_vector_find_packs(along_x);
    kiln_each_instruction(inst, along_x->fn) {
        const struct pack *pack = kiln_map_get(&packs, inst);
        if (pack && (kiln_unrolled_is_cached(w, inst) || reads_table(w, along_x, inst)))
            kiln_each(member, pack->members)
                kiln_map_put(w->job->arena, &packs, member.inst, NULL);
    }
    return packs;
}

/* Each element that is wanted is loaded once. */
static void load_from_table(struct writer *w, struct piece *piece, LLVMValueRef load) {
    struct vectoriser *v = &piece->v;
    LLVMValueRef start = kiln_vector_base(v, address_of(w, load)->start),
                 vector = LLVMGetPoison(kiln_vector_type(v, LLVMTypeOf(load)));
    int64_t offsets[KILN_HOST_ROW];
    int sources[KILN_HOST_ROW] = {0}, count = 0;
    for (unsigned lane = 0; lane < v->width; lane++) {
        if (!(piece->active.lanes >> lane & 1))
            continue;
        offsets[count] = address_of(w, load)->offsets[piece->items[lane]];
        while (offsets[sources[lane]] != offsets[count])
            sources[lane]++;
        if (sources[lane] < count)
            continue;
        LLVMValueRef element =
            kiln_vector_load(v, LLVMTypeOf(load), kiln_vector_add_bytes(v, start, offsets[count]));
        vector = LLVMBuildInsertElement(v->builder, vector, element, kiln_int(w->job, 32, count++), "");
    }
    kiln_vector_define(v, load,
                       (struct lanes){.vector = kiln_vector_shuffle(v, vector, NULL, sources, v->width)});
}

/* ---- The rest ---- */

static bool may_touch_shared(struct writer *w, LLVMValueRef inst) {
    if (kiln_address_of(inst))
        return !kiln_host_is_outside_shared(w->job, kiln_address_of(inst));
    return LLVMIsACallInst(inst) && !kiln_is_pure_call(inst) && !kiln_is_annotation(inst);
}

static LLVMValueRef keep(struct vectoriser *v, LLVMValueRef value) {
    LLVMValueRef variable = value ? kiln_vector_variable(v, LLVMTypeOf(value), "") : NULL;
    if (value)
        LLVMBuildStore(v->builder, value, variable);
    return variable;
}

static LLVMValueRef kept_in(struct vectoriser *v, LLVMValueRef variable) {
    return variable ? LLVMBuildLoad2(v->builder, LLVMGetAllocatedType(variable), variable, "") : NULL;
}

/* The vectoriser's code needs an active lane. */
static void emit_if_any(struct vectoriser *v, LLVMValueRef inst) {
    struct fork fork = kiln_fork_begin(v, kiln_mask_any(v, v->mask));
    kiln_vector_emit(v, inst);
    struct lanes lanes = kiln_is_void(LLVMTypeOf(inst)) ? (struct lanes){0} : kiln_vector_forms(v, inst);
    struct lanes variables = {keep(v, lanes.vector), keep(v, lanes.base), keep(v, lanes.guard)};
    kiln_fork_otherwise(v, &fork, NULL);
    kiln_fork_end(v, &fork, NULL);
    kiln_vector_define(v, inst,
                       (struct lanes){kept_in(v, variables.vector), kept_in(v, variables.base),
                                      kept_in(v, variables.guard)});
}

bool kiln_unrolled_is_arithmetic(LLVMValueRef inst) {
    return (kiln_is_harmless(inst) || kiln_is_cheap(inst)) && !kiln_member_count(LLVMTypeOf(inst)) &&
           !kiln_member_count(LLVMTypeOf(LLVMGetOperand(inst, 0)));
}

static bool is_one_masked_access(struct vectoriser *v, LLVMValueRef inst) {
    if (!kiln_is_plain_access(inst) || kiln_host_is_in_scratch(v->job, kiln_address_of(inst)))
        return false;
    struct shape shape = kiln_shape_of(v->flow, kiln_address_of(inst));
    unsigned bits = kiln_int_bits(kiln_access_type(inst)) + kiln_float_bits(kiln_access_type(inst));
    return shape.certainty == STRIDE_EXACT && (bits == 32 || bits == 64) && shape.stride == bits / 8;
}

void kiln_unrolled_emit(struct writer *w, struct piece *piece, LLVMValueRef inst) {
    bool is_regrouped = piece->v.flow == w->whole; /* then each access is cached, and needs no address */
    if (kiln_is_annotation(inst) || (is_regrouped && kiln_is_pointer(inst)) || takes_known(w, piece, inst))
        return;
    if (kiln_is_call_to(inst, KILN_EXPECT_IN_ROW)) {
        kiln_unrolled_emit_expectation(w, piece, inst);
        return;
    }
    if (kiln_unrolled_is_cached(w, inst)) {
        (LLVMIsALoadInst(inst) ? load_cached : store_cached)(w, piece, inst);
        w->cached++;
        return;
    }
    if (may_touch_shared(w, inst)) {
        kiln_cache_expose(&w->cache, 0, w->cache.bytes);
        if (kiln_has_effect(inst))
            kiln_cache_forget(&w->cache);
        w->uncached++;
    }
    if (piece->active.flags && !kiln_unrolled_is_arithmetic(inst) && !is_one_masked_access(&piece->v, inst))
        emit_if_any(&piece->v, inst);
    else if (reads_table(w, piece->v.flow, inst))
        load_from_table(w, piece, inst);
    else
        kiln_vector_emit(&piece->v, inst);
}
