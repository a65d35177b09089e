/* The loads and stores of a pack. Memory holds each lane's fields together, and a vector holds one field of
 * every lane, so the work is in the shuffles between the two. */
#include "targets/host/vectorise/access.h"

static int64_t lowest_offset(const struct pack *pack) {
    int64_t lowest = 0;
    kiln_each(member, pack->members)
        lowest = member.offset < lowest ? member.offset : lowest;
    return lowest;
}

/* From the lowest member to the highest. */
static int field_count_of(const struct access *access, const struct pack *pack) {
    int64_t highest = 0;
    kiln_each(member, pack->members)
        highest = member.offset > highest ? member.offset : highest;
    return (int)((highest - lowest_offset(pack)) / access->size + 1);
}

/* Row r of the transposition holds the runs of lanes r, r + n, r + 2n and so on. */
static struct kiln_values load_runs(struct vectoriser *v, LLVMTypeRef type, struct places places) {
    struct kiln_values rows = {0};
    for (size_t row = 0, count = LLVMGetVectorSize(type); row < count; row++) {
        struct kiln_values runs = {0};
        for (size_t lane = row; lane < v->width; lane += count)
            kiln_push(v->job->arena, &runs,
                      kiln_vector_load(v, type, kiln_vector_place_of(v, &places, lane)));
        kiln_push(v->job->arena, &rows, kiln_vector_join(v, runs));
    }
    return kiln_vector_transpose(v, rows);
}

static struct kiln_values load_in_runs(struct vectoriser *v, const struct access *access, LLVMValueRef start,
                                       int field_count) {
    struct kiln_values fields = {0};
    for (int first = 0; first < field_count; first += MAX_RUN) {
        LLVMValueRef at = kiln_vector_add_bytes(v, start, first * access->size);
        struct kiln_values run =
            load_runs(v, LLVMVectorType(access->element, MAX_RUN),
                      (struct places){.addresses = kiln_vector_spaced_addresses(
                                          v, at, kiln_int(v->job, 64, access->shape.stride))});
        kiln_each(field, run)
            kiln_push(v->job->arena, &fields, field);
    }
    return fields;
}

/* Where any two registers can be shuffled at once. Each round takes the even elements apart from the odd. */
static struct kiln_values load_and_unzip(struct vectoriser *v, const struct access *access,
                                         LLVMValueRef start, int field_count) {
    struct kiln_values fields = {0};
    kiln_push(v->job->arena, &fields,
              kiln_vector_load(v, LLVMVectorType(access->element, field_count * v->width), start));
    while ((int)fields.len < field_count) {
        struct kiln_values halves = {0};
        unsigned length = LLVMGetVectorSize(LLVMTypeOf(fields.at[0])) / 2;
        for (int parity = 0; parity < 2; parity++)
            kiln_each(whole, fields)
                kiln_push(
                    v->job->arena, &halves,
                    LLVMBuildFreeze(v->builder, kiln_vector_pick(v, whole, NULL, parity, 2, length), ""));
        fields = halves;
    }
    return fields;
}

/* Each lane's three bytes, in a word of its own. The CPU moves bytes only within 16, so whole words move first. */
static LLVMValueRef load_triples(struct vectoriser *v, LLVMValueRef start) {
    LLVMTypeRef word = kiln_int_type(v->job, 32);
    int part = v->width * 4 < v->level->register_bytes ? (int)v->width : (int)kiln_vector_register_words(v),
        indices[KILN_HOST_ROW];
    struct kiln_values parts = {0};
    for (int first = 0; first < (int)v->width; first += part) {
        /* A whole register is loaded where that stays within the lanes' bytes, from before them for the last. */
        int skipped = first + part == (int)v->width && first ? part / 4 : 0;
        LLVMValueRef packed =
            kiln_vector_load(v, LLVMVectorType(word, part == (int)v->width ? part / 4 * 3 : part),
                             kiln_vector_add_bytes(v, start, 3L * first - 4L * skipped));
        for (int i = 0; i < part; i++)
            indices[i] = skipped + i / 4 * 3 + (i % 4 < 3 ? i % 4 : 2);
        LLVMValueRef spread = kiln_vector_shuffle(v, packed, NULL, indices, part);
        for (int i = 0; i < 4 * part; i++)
            indices[i] = i / 16 * 16 + i % 16 / 4 * 3 + i % 4;
        spread = LLVMBuildBitCast(v->builder, spread, LLVMVectorType(kiln_int_type(v->job, 8), 4 * part), "");
        kiln_push(v->job->arena, &parts, kiln_vector_shuffle(v, spread, NULL, indices, 4 * part));
    }
    return LLVMBuildBitCast(v->builder, kiln_vector_join(v, parts), kiln_vector_type(v, word), "");
}

static struct kiln_values fields_of_words(struct vectoriser *v, const struct access *access,
                                          LLVMValueRef words) {
    struct kiln_values fields = {0};
    for (int64_t shift = 0; shift < 32; shift += 8 * access->size) {
        LLVMValueRef field =
            LLVMBuildLShr(v->builder, words, kiln_vector_splat(v, kiln_int(v->job, 32, shift)), "");
        kiln_push(v->job->arena, &fields, LLVMBuildTrunc(v->builder, field, access->vector, ""));
    }
    return fields;
}

/* The last vector is moved back to end at the last element that is wanted, so nothing beyond is read. */
static struct kiln_values load_and_shuffle(struct vectoriser *v, const struct access *access,
                                           LLVMValueRef start, int field_count) {
    int factor = access->shape.stride / access->size, width = v->width, indices[KILN_HOST_ROW];
    int count = (width - 1) * factor + field_count, whole = (count - 1) / width * width;
    struct kiln_values parts = {0}, fields = {0};
    for (int first = 0; first <= whole; first += width) {
        int64_t offset = (first < whole ? first : count - width) * access->size;
        kiln_push(v->job->arena, &parts,
                  kiln_vector_load(v, access->vector, kiln_vector_add_bytes(v, start, offset)));
    }
    LLVMValueRef all = kiln_vector_join(v, parts);
    for (int field = 0; field < field_count; field++) {
        for (int lane = 0; lane < width; lane++) {
            int element = lane * factor + field;
            indices[lane] = element < whole ? element : whole + element - (count - width);
        }
        kiln_push(v->job->arena, &fields, kiln_vector_shuffle(v, all, NULL, indices, width));
    }
    return fields;
}

/* Gives an array with a vector for each member. */
static LLVMValueRef by_member(struct vectoriser *v, const struct access *access, const struct pack *pack,
                              struct kiln_values fields) {
    LLVMValueRef result = LLVMGetPoison(LLVMArrayType2(access->vector, pack->members.len));
    kiln_each_at(member_index, member, pack->members)
        result = LLVMBuildInsertValue(v->builder, result,
                                      fields.at[(member.offset - lowest_offset(pack)) / access->size],
                                      member_index, "");
    return result;
}

static LLVMValueRef load_pack(struct vectoriser *v, const struct access *access, const struct pack *pack) {
    int64_t lowest = lowest_offset(pack), stride = access->shape.stride;
    int count = field_count_of(access, pack);
    LLVMValueRef start = kiln_vector_add_bytes(v, kiln_vector_base(v, access->pointer), lowest);
    struct kiln_values fields;
    if (count * access->size == stride && kiln_vector_fills_word(access->element, count))
        fields = fields_of_words(v, access,
                                 kiln_vector_load(v, kiln_vector_type(v, kiln_int_type(v->job, 32)), start));
    else if (count == 3 && stride == 3 && kiln_int_bits(access->element) == 8)
        fields = fields_of_words(v, access, load_triples(v, start));
    else if (count % MAX_RUN == 0 && count * access->size == stride && access->size >= 4 &&
             v->level->mask_registers)
        fields = load_and_unzip(v, access, start, count);
    else if (count % MAX_RUN == 0 && MAX_RUN * access->size == MAX_RUN_BYTES)
        fields = load_in_runs(v, access, start, count);
    else
        fields = load_and_shuffle(v, access, start, count);
    return by_member(v, access, pack, fields);
}

static LLVMValueRef emit_load_pack(struct vectoriser *v, const struct access *access,
                                   const struct pack *pack) {
    LLVMValueRef result = LLVMGetPoison(LLVMArrayType2(access->vector, pack->members.len));
    LLVMValueRef condition = kiln_vector_direct_condition(v, access, true);
    if (!condition)
        return load_pack(v, access, pack);
    struct fork fork = kiln_fork_begin(v, condition);
    kiln_fork_otherwise(v, &fork, load_pack(v, access, pack));
    kiln_each_at(member_index, member, pack->members)
        result = LLVMBuildInsertValue(v->builder, result, kiln_vector_scattered(v, access, member.offset),
                                      member_index, "");
    return kiln_fork_end(v, &fork, result);
}

/* The vectors to store, in the order of their addresses. */
static struct kiln_values stored_fields(struct vectoriser *v, const struct access *access,
                                        const struct pack *pack) {
    size_t count = pack->members.len;
    struct kiln_values fields = {.at = kiln_new(v->job->arena, LLVMValueRef, count), .len = count};
    kiln_each(member, pack->members)
        fields.at[(member.offset - lowest_offset(pack)) / access->size] =
            kiln_vector_of(v, LLVMGetOperand(member.inst, 0));
    return fields;
}

static int64_t lowest_from_last(const struct pack *pack) {
    return lowest_offset(pack) - pack->members.at[pack->members.len - 1].offset;
}

static void emit_store_pack(struct vectoriser *v, const struct access *access, const struct pack *pack) {
    LLVMValueRef condition = kiln_vector_direct_condition(v, access, true);
    struct fork fork = condition ? kiln_fork_begin(v, condition) : (struct fork){0};
    kiln_vector_store_whole(
        v, access, kiln_vector_interleave(v, stored_fields(v, access, pack)),
        kiln_vector_add_bytes(v, kiln_vector_base(v, access->pointer), lowest_from_last(pack)));
    if (!condition)
        return;
    kiln_fork_otherwise(v, &fork, NULL);
    kiln_each(member, pack->members)
        kiln_vector_each_lane(v, member.inst);
    kiln_fork_end(v, &fork, NULL);
}

static LLVMValueRef emit_load_run(struct vectoriser *v, const struct access *access,
                                  const struct pack *pack) {
    LLVMTypeRef type = LLVMVectorType(access->element, pack->run);
    struct fork fork;
    struct kiln_values near =
        kiln_vector_try_windows(v, access, lowest_offset(pack), field_count_of(access, pack), &fork);
    if (near.len)
        kiln_fork_otherwise(v, &fork, by_member(v, access, pack, near));
    struct places places = kiln_vector_find_places(v, access->pointer, lowest_offset(pack), type);
    LLVMValueRef apart = by_member(v, access, pack, load_runs(v, type, places));
    return near.len ? kiln_fork_end(v, &fork, apart) : apart;
}

static void emit_store_run(struct vectoriser *v, const struct access *access, const struct pack *pack) {
    LLVMTypeRef type = LLVMVectorType(access->element, pack->members.len);
    struct kiln_values rows = kiln_vector_transpose(v, stored_fields(v, access, pack));
    struct kiln_values addresses =
        kiln_vector_lane_addresses(v, access->pointer, lowest_from_last(pack), type);
    kiln_each_at(address_index, address, addresses)
        kiln_vector_store(v, kiln_vector_run_of_lane(v, rows, address_index), address);
}

LLVMValueRef kiln_vector_access_pack(struct vectoriser *v, const struct access *access,
                                     const struct pack *pack) {
    size_t index = 0;
    while (pack->members.at[index].inst != access->inst)
        index++;
    if (access->value) {
        if (index + 1 == pack->members.len)
            (pack->run ? emit_store_run : emit_store_pack)(v, access, pack);
        return NULL;
    }
    if (index == 0)
        kiln_map_put(v->job->arena, &v->loaded, pack,
                     (pack->run ? emit_load_run : emit_load_pack)(v, access, pack));
    return LLVMBuildExtractValue(v->builder, kiln_map_get(&v->loaded, pack), index, "");
}
