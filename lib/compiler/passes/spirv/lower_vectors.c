/* Replace the vectors that SPIR-V lacks by their lanes: those of other lengths than 2, 3, 4, 8 and 16, and
 * those of pointers, bits, halves or odd integers. A target without vectors keeps only short ones in loads and stores.
 * Needs: aggregates and intrinsics lowered.  Leaves: no bitcast between a vector and an odd integer.
 *   %v = add <5 x i32> %a, %b   ->   five times  %v.n = add i32 %a.n, %b.n
 */
#include "passes/spirv/split.h"

static bool splits(LLVMTypeRef type) {
    return kiln_is_vector(type) && !kiln_spirv_is_vector(type);
}

static bool is_odd_bitcast(LLVMValueRef inst) {
    if (!LLVMIsABitCastInst(inst))
        return false;
    LLVMTypeRef from = LLVMTypeOf(LLVMGetOperand(inst, 0)), to = LLVMTypeOf(inst);
    return kiln_is_vector(from) != kiln_is_vector(to) &&
           !kiln_spirv_is_number(kiln_is_vector(to) ? from : to);
}

/* Before version 1.4, one condition cannot choose between whole vectors. */
static bool needs_lanes(LLVMValueRef inst) {
    return is_odd_bitcast(inst) || (LLVMIsASelectInst(inst) && kiln_is_vector(LLVMTypeOf(inst)));
}

static unsigned lane_count(LLVMTypeRef type) {
    return kiln_is_vector(type) ? LLVMGetVectorSize(type) : 1;
}

static unsigned lane_bits(struct kiln_job *job, LLVMTypeRef type) {
    return LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(job->module), kiln_scalar_type(type));
}

static struct kiln_values take_apart(struct kiln_job *job, LLVMValueRef vector) {
    struct kiln_values lanes = {0};
    for (unsigned i = 0; i < lane_count(LLVMTypeOf(vector)); i++)
        kiln_push(job->arena, &lanes,
                  LLVMBuildExtractElement(job->builder, vector, kiln_int(job, 32, i), ""));
    return lanes;
}

static bool stays_whole(const struct kiln_splitter *splitter, LLVMTypeRef type) {
    return kiln_is_vector(type) && !splitter->rules->splits(type);
}

/* Also for a vector that is not split. A scalar is one lane. */
static struct kiln_values lanes_of(struct kiln_splitter *splitter, LLVMValueRef value) {
    return stays_whole(splitter, LLVMTypeOf(value)) ? take_apart(splitter->job, value)
                                                    : kiln_parts(splitter, value);
}

static LLVMValueRef join(struct kiln_job *job, LLVMTypeRef type, struct kiln_values lanes) {
    LLVMValueRef vector = LLVMGetUndef(type);
    for (size_t i = 0; i < lanes.len; i++)
        vector = LLVMBuildInsertElement(job->builder, vector, lanes.at[i], kiln_int(job, 32, i), "");
    return vector;
}

/* The same bits, cut into the lanes of another type. Lane 0 holds the lowest. */
static struct kiln_values recut(struct kiln_job *job, struct kiln_values lanes, LLVMTypeRef type) {
    LLVMBuilderRef b = job->builder;
    unsigned from = lane_bits(job, LLVMTypeOf(lanes.at[0])), to = lane_bits(job, type);
    struct kiln_values result = {0};
    for (unsigned start = 0; result.len < lane_count(type); start += to) {
        LLVMValueRef bits = NULL;
        for (unsigned i = start / from; i * from < start + to; i++) {
            LLVMValueRef piece = LLVMBuildBitCast(b, lanes.at[i], kiln_int_type(job, from), "");
            if (i * from < start)
                piece = LLVMBuildLShr(b, piece, kiln_int(job, from, start - i * from), "");
            piece = kiln_build_resize(job, piece, to);
            if (i * from > start)
                piece = LLVMBuildShl(b, piece, kiln_int(job, to, i * from - start), "");
            bits = bits ? LLVMBuildOr(b, bits, piece, "") : piece;
        }
        kiln_push(job->arena, &result, LLVMBuildBitCast(b, bits, kiln_scalar_type(type), ""));
    }
    return result;
}

/* Lanes that are not whole bytes lie packed in memory, like one integer. */
static LLVMTypeRef packed_type(struct kiln_job *job, LLVMTypeRef vector) {
    unsigned bits = lane_bits(job, vector);
    return bits % 8 ? kiln_int_type(job, bits * lane_count(vector)) : NULL;
}

/* How many of the lanes that are left go in one access. Only a target without vectors splits those that could. */
static unsigned lanes_per_access(struct kiln_job *job, LLVMValueRef access, LLVMTypeRef type, unsigned left) {
    unsigned bytes = lane_bits(job, type) / 8;
    if (job->target->has_vectors || !kiln_spirv_is_number(kiln_scalar_type(type)) ||
        LLVMGetAlignment(access) < bytes)
        return 1;
    return left >= 4 && bytes < 8 ? 4 : left >= 2 ? 2 : 1;
}

static struct kiln_values load_lanes(struct kiln_job *job, LLVMValueRef load) {
    LLVMTypeRef type = LLVMTypeOf(load), packed = packed_type(job, type);
    if (packed)
        return recut(job, kiln_only(job, kiln_build_load_part(job, load, packed, 0)), type);
    struct kiln_values lanes = {0};
    while (lanes.len < lane_count(type)) {
        unsigned count = lanes_per_access(job, load, type, lane_count(type) - lanes.len);
        LLVMTypeRef piece =
            count > 1 ? LLVMVectorType(kiln_scalar_type(type), count) : kiln_scalar_type(type);
        LLVMValueRef value = kiln_build_load_part(job, load, piece, lanes.len * lane_bits(job, type) / 8);
        struct kiln_values loaded = count > 1 ? take_apart(job, value) : kiln_only(job, value);
        kiln_each(lane, loaded)
            kiln_push(job->arena, &lanes, lane);
    }
    return lanes;
}

static void store_lanes(struct kiln_job *job, LLVMValueRef store, struct kiln_values lanes) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(store, 0)), packed = packed_type(job, type);
    if (packed)
        lanes = recut(job, lanes, packed);
    for (size_t i = 0, count; i < lanes.len; i += count) {
        count = lanes_per_access(job, store, type, lanes.len - i);
        LLVMValueRef value = count == 1 ? lanes.at[i]
                                        : join(job, LLVMVectorType(kiln_scalar_type(type), count),
                                               (struct kiln_values){lanes.at + i, count, count});
        kiln_build_store_part(job, store, value, i * lane_bits(job, type) / 8);
    }
}

/* chosen where index is lane, else other. */
static LLVMValueRef if_lane(struct kiln_job *job, LLVMValueRef index, size_t lane, LLVMValueRef chosen,
                            LLVMValueRef other) {
    if (LLVMIsAConstantInt(index))
        return LLVMConstIntGetZExtValue(index) == lane ? chosen : other;
    LLVMValueRef is_lane = LLVMBuildICmp(job->builder, LLVMIntEQ, kiln_build_resize(job, index, 32),
                                         kiln_int(job, 32, lane), "");
    return LLVMBuildSelect(job->builder, is_lane, chosen, other, "");
}

static struct kiln_values shuffle(struct kiln_splitter *splitter, LLVMValueRef inst) {
    struct kiln_values first = lanes_of(splitter, LLVMGetOperand(inst, 0));
    struct kiln_values second = lanes_of(splitter, LLVMGetOperand(inst, 1));
    struct kiln_values result = {0};
    for (unsigned i = 0; i < LLVMGetNumMaskElements(inst); i++) {
        size_t lane = LLVMGetMaskValue(inst, i);
        kiln_push(splitter->job->arena, &result,
                  lane < first.len                ? first.at[lane]
                  : lane - first.len < second.len ? second.at[lane - first.len]
                                                  : LLVMConstNull(LLVMTypeOf(first.at[0])));
    }
    return result;
}

static bool lane_by_lane(struct kiln_splitter *splitter, LLVMValueRef inst, struct kiln_values *result) {
    struct kiln_job *job = splitter->job;
    int count = LLVMGetNumOperands(inst);
    struct kiln_values *operands = kiln_new(job->arena, struct kiln_values, count);
    LLVMValueRef *scalars = kiln_new(job->arena, LLVMValueRef, count);
    for (int i = 0; i < count; i++)
        operands[i] = lanes_of(splitter, LLVMGetOperand(inst, i));
    for (unsigned lane = 0; lane < lane_count(LLVMTypeOf(inst)); lane++) {
        for (int i = 0; i < count; i++)
            scalars[i] = operands[i].at[operands[i].len == 1 ? 0 : lane];
        LLVMValueRef built = LLVMIsAGetElementPtrInst(inst)
                                 ? LLVMBuildGEP2(job->builder, LLVMGetGEPSourceElementType(inst), scalars[0],
                                                 scalars + 1, count - 1, "")
                                 : kiln_build_like(job, inst, scalars, kiln_scalar_type(LLVMTypeOf(inst)));
        if (!built)
            return false;
        kiln_push(job->arena, result, built);
    }
    return true;
}

static bool build_lanes(struct kiln_splitter *splitter, LLVMValueRef inst, struct kiln_values *result) {
    struct kiln_job *job = splitter->job;
    struct kiln_values lanes;
    switch (kiln_opcode(inst)) {
    case LLVMLoad:
        *result = load_lanes(job, inst);
        return true;
    case LLVMStore:
        store_lanes(job, inst, lanes_of(splitter, LLVMGetOperand(inst, 0)));
        return true;
    case LLVMBitCast:
        lanes = lanes_of(splitter, LLVMGetOperand(inst, 0));
        *result = kiln_is_pointer(lanes.at[0]) ? lanes : recut(job, lanes, LLVMTypeOf(inst));
        return true;
    case LLVMShuffleVector:
        *result = shuffle(splitter, inst);
        return true;
    case LLVMExtractElement:
        lanes = lanes_of(splitter, LLVMGetOperand(inst, 0));
        *result = kiln_only(job, lanes.at[0]);
        for (size_t i = 1; i < lanes.len; i++)
            result->at[0] = if_lane(job, LLVMGetOperand(inst, 1), i, lanes.at[i], result->at[0]);
        return true;
    case LLVMInsertElement:
        lanes = lanes_of(splitter, LLVMGetOperand(inst, 0));
        for (size_t i = 0; i < lanes.len; i++)
            kiln_push(job->arena, result,
                      if_lane(job, LLVMGetOperand(inst, 2), i, LLVMGetOperand(inst, 1), lanes.at[i]));
        return true;
    default:
        return lane_by_lane(splitter, inst, result);
    }
}

static bool rewrite(struct kiln_splitter *splitter, LLVMValueRef inst, struct kiln_values *result) {
    if (!build_lanes(splitter, inst, result))
        return false;
    if (stays_whole(splitter, LLVMTypeOf(inst)))
        *result = kiln_only(splitter->job, join(splitter->job, LLVMTypeOf(inst), *result));
    return true;
}

bool kiln_spirv_lower_vectors(struct kiln_job *job) {
    const struct kiln_split_rules rules = {.splits = job->target->has_vectors ? splits : kiln_is_vector,
                                           .also_rewrites = needs_lanes,
                                           .take_apart = take_apart,
                                           .rewrite = rewrite};
    return kiln_split(job, &rules);
}
