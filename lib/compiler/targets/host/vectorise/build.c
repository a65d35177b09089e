/* The small pieces that vector code is made of: splats, shuffles, masks and two-way branches. */
#include "ir/inspect.h"
#include "ir/report.h"
#include "targets/host/vectorise/vector.h"

enum { LIKELY_WEIGHT = 200 };

LLVMValueRef kiln_vector_get_part(struct vectoriser *v, LLVMValueRef value, unsigned index) {
    if (kiln_is_vector(LLVMTypeOf(value)))
        return LLVMBuildExtractElement(v->builder, value, kiln_int(v->job, 32, index), "");
    return LLVMBuildExtractValue(v->builder, value, index, "");
}

LLVMTypeRef kiln_vector_type(const struct vectoriser *v, LLVMTypeRef type) {
    unsigned count = kiln_member_count(type);
    if (!count)
        return LLVMVectorType(type, v->width);
    LLVMTypeRef *parts = kiln_new(v->job->arena, LLVMTypeRef, count);
    for (unsigned i = 0; i < count; i++)
        parts[i] = kiln_vector_type(v, kiln_member_type(type, i));
    return LLVMStructTypeInContext(v->job->context, parts, count, false);
}

LLVMValueRef kiln_vector_splat(struct vectoriser *v, LLVMValueRef scalar) {
    unsigned count = kiln_member_count(LLVMTypeOf(scalar));
    if (!count)
        return kiln_build_splat(v->job, scalar, v->width);
    LLVMValueRef result = LLVMGetPoison(kiln_vector_type(v, LLVMTypeOf(scalar)));
    for (unsigned i = 0; i < count; i++)
        result = LLVMBuildInsertValue(v->builder, result,
                                      kiln_vector_splat(v, kiln_vector_get_part(v, scalar, i)), i, "");
    return result;
}

LLVMValueRef kiln_vector_series(struct vectoriser *v, LLVMValueRef base, int64_t stride) {
    if (stride == 0)
        return kiln_vector_splat(v, base);
    LLVMValueRef offsets[KILN_HOST_ROW];
    for (unsigned lane = 0; lane < v->width; lane++)
        offsets[lane] = kiln_int(v->job, kiln_bits_of(base), (uint64_t)stride * lane);
    LLVMValueRef steps = LLVMConstVector(offsets, v->width);
    if (kiln_is_pointer(base))
        return kiln_build_byte_gep(v->job, base, steps);
    return LLVMBuildAdd(v->builder, kiln_vector_splat(v, base), steps, "");
}

LLVMValueRef kiln_vector_shuffle(struct vectoriser *v, LLVMValueRef a, LLVMValueRef b, const int *indices,
                                 unsigned count) {
    LLVMValueRef *constants = kiln_new(v->job->arena, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        constants[i] = kiln_int(v->job, 32, indices[i]);
    return LLVMBuildShuffleVector(v->builder, a, b ? b : LLVMGetPoison(LLVMTypeOf(a)),
                                  LLVMConstVector(constants, count), "");
}

LLVMValueRef kiln_vector_pick(struct vectoriser *v, LLVMValueRef a, LLVMValueRef b, int first, int step,
                              unsigned count) {
    int *indices = kiln_new(v->job->arena, int, count);
    for (unsigned i = 0; i < count; i++)
        indices[i] = first + (int)i * step;
    return kiln_vector_shuffle(v, a, b, indices, count);
}

LLVMValueRef kiln_vector_join(struct vectoriser *v, struct kiln_values parts) {
    while (parts.len > 1) {
        unsigned size = 2 * LLVMGetVectorSize(LLVMTypeOf(parts.at[0]));
        struct kiln_values pairs = {0};
        for (size_t i = 0; i < parts.len; i += 2)
            kiln_push(
                v->job->arena, &pairs,
                kiln_vector_pick(v, parts.at[i], i + 1 < parts.len ? parts.at[i + 1] : NULL, 0, 1, size));
        parts = pairs;
    }
    return parts.at[0];
}

/* Fields of bytes or shorts, as the bits of one number for each lane. */
static LLVMValueRef pack_fields(struct vectoriser *v, struct kiln_values parts, unsigned bits) {
    LLVMTypeRef word = kiln_int_type(v->job, parts.len * bits), words = kiln_vector_type(v, word);
    LLVMValueRef all = LLVMConstNull(words);
    kiln_each_at(part_index, part, parts) {
        LLVMValueRef wide = LLVMBuildZExt(v->builder, LLVMBuildFreeze(v->builder, part, ""), words, "");
        LLVMValueRef shift = kiln_vector_splat(v, LLVMConstInt(word, part_index * bits, false));
        all = LLVMBuildOr(v->builder, LLVMBuildShl(v->builder, wide, shift, ""), all, "");
    }
    return LLVMBuildBitCast(v->builder, all,
                            LLVMVectorType(kiln_int_type(v->job, bits), parts.len * v->width), "");
}

bool kiln_vector_fills_word(LLVMTypeRef field, size_t count) {
    unsigned bits = kiln_int_bits(field);
    return (bits == 8 || bits == 16) && bits * count == 32;
}

static LLVMValueRef zip(struct vectoriser *v, LLVMValueRef a, LLVMValueRef b) {
    unsigned length = LLVMGetVectorSize(LLVMTypeOf(a));
    int *indices = kiln_new(v->job->arena, int, 2 * length);
    for (unsigned i = 0; i < 2 * length; i++)
        indices[i] = i % 2 * length + i / 2;
    return LLVMBuildFreeze(v->builder, kiln_vector_shuffle(v, a, b, indices, 2 * length), "");
}

/* The back end finds poor shuffles for all but the last case by itself. */
LLVMValueRef kiln_vector_interleave(struct vectoriser *v, struct kiln_values parts) {
    LLVMTypeRef field = LLVMGetElementType(LLVMTypeOf(parts.at[0]));
    if (kiln_vector_fills_word(field, parts.len))
        return pack_fields(v, parts, LLVMGetIntTypeWidth(field));
    if (parts.len == MAX_RUN && v->level->mask_registers && kiln_size_of(v->job, field) >= sizeof(float))
        return zip(v, zip(v, parts.at[0], parts.at[2]), zip(v, parts.at[1], parts.at[3]));
    if (parts.len == MAX_RUN && parts.len * kiln_size_of(v->job, field) == MAX_RUN_BYTES) {
        struct kiln_values rows = kiln_vector_transpose(v, parts), runs = {0};
        for (unsigned lane = 0; lane < v->width; lane++)
            kiln_push(v->job->arena, &runs, kiln_vector_run_of_lane(v, rows, lane));
        return kiln_vector_join(v, runs);
    }
    unsigned count = parts.len * v->width;
    int *indices = kiln_new(v->job->arena, int, count);
    for (unsigned i = 0; i < count; i++)
        indices[i] = i % parts.len * v->width + i / parts.len;
    return kiln_vector_shuffle(v, kiln_vector_join(v, parts), NULL, indices, count);
}

LLVMValueRef kiln_vector_run_of_lane(struct vectoriser *v, struct kiln_values rows, unsigned lane) {
    size_t row = lane % rows.len;
    return kiln_vector_pick(v, rows.at[row], NULL, (int)(lane - row), 1, rows.len);
}

/* Each round interleaves the first half of the rows with the second, as x86's unpack instructions do. */
struct kiln_values kiln_vector_transpose(struct vectoriser *v, struct kiln_values rows) {
    int n = (int)rows.len, width = (int)v->width, indices[KILN_HOST_ROW];
    for (int done = 1; done < n; done *= 2) {
        struct kiln_values mixed = {0};
        for (int row = 0; row < n; row++) {
            for (int i = 0; i < width; i++)
                indices[i] = i % 2 * width + i / n * n + row % 2 * n / 2 + i % n / 2;
            kiln_push(v->job->arena, &mixed,
                      kiln_vector_shuffle(v, rows.at[row / 2], rows.at[row / 2 + n / 2], indices, width));
        }
        rows = mixed;
    }
    return rows;
}

unsigned kiln_vector_register_words(const struct vectoriser *v) {
    return v->level->register_bytes / sizeof(uint32_t);
}

/* LLVM has no shuffle by variable indices, so this uses the CPU's. */
LLVMValueRef kiln_vector_permute(struct vectoriser *v, LLVMValueRef words, LLVMValueRef order) {
    struct kiln_job *job = v->job;
    LLVMBuilderRef builder = v->builder;
    if (!v->level->permutes_bytes)
        return kiln_build_intrinsic(job, v->level->permute, NULL, 0, KILN_VALUES(words, order));
    /* The number of a word becomes those of its four bytes. */
    unsigned count = kiln_vector_register_words(v);
    order = LLVMBuildAnd(builder, order, kiln_build_splat(job, kiln_int(job, 32, count - 1), count), "");
    order = LLVMBuildMul(builder, order, kiln_build_splat(job, kiln_int(job, 32, 0x04040404), count), "");
    order = LLVMBuildAdd(builder, order, kiln_build_splat(job, kiln_int(job, 32, 0x03020100), count), "");
    LLVMTypeRef bytes = LLVMVectorType(kiln_int_type(job, 8), v->level->register_bytes);
    LLVMValueRef moved = kiln_build_call(
        job, v->level->permute, bytes,
        KILN_VALUES(LLVMBuildBitCast(builder, words, bytes, ""),
                    LLVMBuildBitCast(builder, LLVMBuildFreeze(builder, order, ""), bytes, "")));
    return LLVMBuildBitCast(builder, moved, LLVMTypeOf(words), "");
}

LLVMValueRef kiln_vector_flip(struct vectoriser *v, LLVMValueRef vector, LLVMValueRef flip) {
    struct kiln_job *job = v->job;
    LLVMBuilderRef builder = v->builder;
    LLVMTypeRef word = kiln_int_type(job, 32);
    unsigned words = kiln_size_of(job, LLVMTypeOf(vector)) / 4, in_register = kiln_vector_register_words(v);
    /* The intrinsic would let poison in an inactive lane spread to the others. */
    LLVMValueRef all =
        LLVMBuildBitCast(builder, LLVMBuildFreeze(builder, vector, ""), LLVMVectorType(word, words), "");
    flip = LLVMBuildMul(builder, LLVMBuildIntCast2(builder, flip, word, false, ""),
                        kiln_int(job, 32, words / v->width), "");

    struct vectoriser one_register = *v;
    one_register.width = in_register;
    LLVMValueRef order = kiln_vector_series(&one_register, kiln_int(job, 32, 0), 1);
    order = LLVMBuildXor(builder, order, kiln_vector_splat(&one_register, flip), "");
    struct kiln_values parts = {0};
    for (unsigned first = 0; first < words; first += in_register)
        kiln_push(job->arena, &parts,
                  kiln_vector_permute(v, kiln_vector_pick(v, all, NULL, first, 1, in_register), order));

    for (size_t bit = 1; bit < parts.len; bit *= 2) {
        LLVMValueRef swap = LLVMBuildIsNotNull(
            builder, LLVMBuildAnd(builder, flip, kiln_int(job, 32, bit * in_register), ""), "");
        for (size_t low = 0; low < parts.len; low++) {
            if (low & bit)
                continue;
            LLVMValueRef a = parts.at[low], b = parts.at[low | bit];
            parts.at[low] = LLVMBuildSelect(builder, swap, b, a, "");
            parts.at[low | bit] = LLVMBuildSelect(builder, swap, a, b, "");
        }
    }
    return LLVMBuildBitCast(builder, kiln_vector_join(v, parts), LLVMTypeOf(vector), "");
}

LLVMValueRef kiln_vector_variable(struct vectoriser *v, LLVMTypeRef type, const char *name) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(v->job->context);
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(v->fn);
    LLVMPositionBuilder(builder, entry, LLVMGetFirstInstruction(entry));
    LLVMValueRef variable = LLVMBuildAlloca(builder, type, name);
    LLVMDisposeBuilder(builder);
    return variable;
}

LLVMBasicBlockRef kiln_vector_add_block(struct vectoriser *v, const char *name) {
    return LLVMAppendBasicBlockInContext(v->job->context, v->fn, name);
}

LLVMValueRef kiln_vector_both(struct vectoriser *v, LLVMValueRef a, LLVMValueRef b) {
    if (!a || !b || a == b)
        return a ? a : b;
    return LLVMBuildAnd(v->builder, a, b, "");
}

void kiln_vector_missed(struct vectoriser *v, LLVMValueRef inst, const char *message) {
    if (v->reports)
        kiln_remark_missed(v->job, inst, "%s", message);
}

void kiln_vector_missed_lanes(struct vectoriser *v, LLVMValueRef inst) {
    const char *what = kiln_address_of(inst) ? "an atomic or volatile access" : "this operation";
    if (LLVMIsACallInst(inst))
        what = *kiln_callee_name(inst)
                   ? kiln_format(v->job->arena, "the call to '%s'", kiln_callee_name(inst))
                   : "this call";
    if (v->reports)
        kiln_remark_missed(v->job, inst, "%s runs lane by lane", what);
}

LLVMValueRef kiln_mask_from_flags(struct vectoriser *v, LLVMValueRef flags) {
    return LLVMBuildSExtOrBitCast(v->builder, flags, v->mask_type, "");
}

static LLVMValueRef signs_of(struct vectoriser *v, LLVMValueRef mask) {
    if (v->level->mask_registers)
        return mask;
    return LLVMBuildICmp(v->builder, LLVMIntSLT, mask, LLVMConstNull(LLVMTypeOf(mask)), "");
}

LLVMValueRef kiln_mask_flags(struct vectoriser *v, LLVMValueRef mask) {
    return mask ? signs_of(v, mask) : LLVMConstAllOnes(kiln_vector_type(v, kiln_int_type(v->job, 1)));
}

/* Folds the mask down to one register, and returns an integer with a bit for each of its lanes. */
static LLVMValueRef fold_mask(struct vectoriser *v, LLVMValueRef mask, LLVMOpcode opcode) {
    unsigned lanes = v->width, bits = LLVMGetIntTypeWidth(LLVMGetElementType(v->mask_type));
    while (lanes * bits > 8 * v->level->vector_bytes) {
        lanes /= 2;
        LLVMValueRef low = kiln_vector_pick(v, mask, NULL, 0, 1, lanes);
        mask = LLVMBuildBinOp(v->builder, opcode, low, kiln_vector_pick(v, mask, NULL, lanes, 1, lanes), "");
    }
    return LLVMBuildBitCast(v->builder, signs_of(v, mask), kiln_int_type(v->job, lanes), "");
}

LLVMValueRef kiln_mask_any(struct vectoriser *v, LLVMValueRef mask) {
    return LLVMBuildIsNotNull(v->builder, fold_mask(v, mask, LLVMOr), "any");
}

LLVMValueRef kiln_mask_all(struct vectoriser *v, LLVMValueRef mask) {
    if (!mask)
        return NULL;
    LLVMValueRef bits = fold_mask(v, mask, LLVMAnd);
    return LLVMBuildICmp(v->builder, LLVMIntEQ, bits, LLVMConstAllOnes(LLVMTypeOf(bits)), "all");
}

LLVMValueRef kiln_mask_flip(struct vectoriser *v, LLVMValueRef mask, LLVMValueRef flip, unsigned lane_bytes) {
    LLVMTypeRef type = kiln_vector_type(v, kiln_int_type(v->job, 8 * lane_bytes));
    LLVMValueRef flipped = kiln_vector_flip(v, LLVMBuildIntCast2(v->builder, mask, type, true, ""), flip);
    return LLVMBuildIntCast2(v->builder, flipped, v->mask_type, true, "");
}

LLVMValueRef kiln_mask_blend(struct vectoriser *v, LLVMValueRef mask, LLVMValueRef set, LLVMValueRef clear) {
    if (!mask)
        return set;
    if (kiln_is_vector(LLVMTypeOf(set)))
        return LLVMBuildSelect(v->builder, signs_of(v, mask), set, clear, "");
    LLVMValueRef result = set;
    for (unsigned i = 0; i < kiln_member_count(LLVMTypeOf(set)); i++) {
        LLVMValueRef part = kiln_vector_get_part(v, set, i);
        part = kiln_mask_blend(v, mask, part, kiln_vector_get_part(v, clear, i));
        result = LLVMBuildInsertValue(v->builder, result, part, i, "");
    }
    return result;
}

void kiln_vector_branch_likely(struct vectoriser *v, LLVMValueRef condition, LLVMBasicBlockRef usual,
                               LLVMBasicBlockRef other) {
    struct kiln_job *job = v->job;
    kiln_set_metadata(job, LLVMBuildCondBr(v->builder, condition, usual, other), "prof",
                      KILN_VALUES(kiln_md_string(job, "branch_weights"), kiln_int(job, 32, LIKELY_WEIGHT),
                                  kiln_int(job, 32, 1)));
}

void kiln_vector_give_up_unless(struct vectoriser *v, LLVMValueRef guard) {
    LLVMBasicBlockRef agreed = kiln_vector_add_block(v, "agreed"),
                      give_up = kiln_vector_add_block(v, "give_up");
    kiln_vector_branch_likely(v, guard, agreed, give_up);
    LLVMPositionBuilderAtEnd(v->builder, give_up);
    LLVMBuildRet(v->builder, kiln_int(v->job, 1, false));
    LLVMPositionBuilderAtEnd(v->builder, agreed);
}

struct fork kiln_fork_begin(struct vectoriser *v, LLVMValueRef condition) {
    LLVMBasicBlockRef usual = kiln_vector_add_block(v, "usual");
    struct fork fork = {.other = kiln_vector_add_block(v, "other")};
    fork.join = kiln_vector_add_block(v, "join");
    kiln_vector_branch_likely(v, condition, usual, fork.other);
    LLVMPositionBuilderAtEnd(v->builder, usual);
    return fork;
}

void kiln_fork_otherwise(struct vectoriser *v, struct fork *fork, LLVMValueRef usual_value) {
    fork->usual_value = usual_value;
    fork->usual_end = LLVMGetInsertBlock(v->builder);
    LLVMBuildBr(v->builder, fork->join);
    LLVMPositionBuilderAtEnd(v->builder, fork->other);
}

LLVMValueRef kiln_fork_end(struct vectoriser *v, struct fork *fork, LLVMValueRef other_value) {
    LLVMBasicBlockRef other_end = LLVMGetInsertBlock(v->builder);
    LLVMBuildBr(v->builder, fork->join);
    LLVMPositionBuilderAtEnd(v->builder, fork->join);
    if (!other_value)
        return NULL;
    LLVMValueRef phi = LLVMBuildPhi(v->builder, LLVMTypeOf(other_value), "");
    LLVMAddIncoming(phi, (LLVMValueRef[]){fork->usual_value, other_value},
                    (LLVMBasicBlockRef[]){fork->usual_end, other_end}, 2);
    return phi;
}
