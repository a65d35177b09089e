/* Runs an instruction that has no vector form in a loop over the active lanes. Operands and results pass
 * through buffers on the stack.
 *
 *   for (bits = mask; bits; bits &= bits - 1)
 *       result[ctz(bits)] = f(a[ctz(bits)], b)
 */
#include "targets/host/vectorise/access.h"

enum { MAX_LANE_BYTES = 16 };

/* In memory a vector is packed to the bit, so integers go there in whole elements. */
static LLVMTypeRef stored_type(struct vectoriser *v, LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind)
        return type;
    unsigned bits = 8;
    while (bits < LLVMGetIntTypeWidth(type))
        bits *= 2;
    return kiln_int_type(v->job, bits);
}

static LLVMValueRef next_buffer(struct vectoriser *v) {
    if (v->buffers_used == v->buffers.len) {
        LLVMValueRef buffer = kiln_vector_variable(
            v, LLVMArrayType2(kiln_int_type(v->job, 8), v->width * MAX_LANE_BYTES), "lanes");
        LLVMSetAlignment(buffer, MAX_LANE_BYTES);
        kiln_push(v->job->arena, &v->buffers, buffer);
    }
    return v->buffers.at[v->buffers_used++];
}

static LLVMValueRef element_of_next_buffer(struct vectoriser *v, LLVMTypeRef type, LLVMValueRef lane) {
    return LLVMBuildGEP2(v->builder, stored_type(v, type), next_buffer(v), &lane, 1, "");
}

/* These four take one buffer for each scalar of the type, in the same order. */

static void store_lanes(struct vectoriser *v, LLVMTypeRef type, LLVMValueRef vector) {
    unsigned count = kiln_vector_part_count(type);
    for (unsigned i = 0; i < count; i++)
        store_lanes(v, kiln_vector_part_type(type, i), kiln_vector_get_part(v, vector, i));
    if (count)
        return;
    vector = LLVMBuildZExtOrBitCast(v->builder, vector, kiln_vector_type(v, stored_type(v, type)), "");
    LLVMSetAlignment(LLVMBuildStore(v->builder, vector, next_buffer(v)), MAX_LANE_BYTES);
}

static LLVMValueRef load_lane(struct vectoriser *v, LLVMTypeRef type, LLVMValueRef lane) {
    unsigned count = kiln_vector_part_count(type);
    if (!count) {
        LLVMValueRef value =
            LLVMBuildLoad2(v->builder, stored_type(v, type), element_of_next_buffer(v, type, lane), "");
        return LLVMBuildTruncOrBitCast(v->builder, value, type, "");
    }
    LLVMValueRef whole = LLVMGetPoison(type);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef part = load_lane(v, kiln_vector_part_type(type, i), lane);
        whole = LLVMGetTypeKind(type) == LLVMVectorTypeKind
                    ? LLVMBuildInsertElement(v->builder, whole, part, kiln_int(v->job, 32, i), "")
                    : LLVMBuildInsertValue(v->builder, whole, part, i, "");
    }
    return whole;
}

static void store_lane(struct vectoriser *v, LLVMValueRef value, LLVMValueRef lane) {
    LLVMTypeRef type = LLVMTypeOf(value);
    unsigned count = kiln_vector_part_count(type);
    for (unsigned i = 0; i < count; i++)
        store_lane(v, kiln_vector_get_part(v, value, i), lane);
    if (count)
        return;
    value = LLVMBuildZExtOrBitCast(v->builder, value, stored_type(v, type), "");
    LLVMBuildStore(v->builder, value, element_of_next_buffer(v, type, lane));
}

static LLVMValueRef load_lanes(struct vectoriser *v, LLVMTypeRef type) {
    unsigned count = kiln_vector_part_count(type);
    if (!count) {
        LLVMValueRef vector =
            LLVMBuildLoad2(v->builder, kiln_vector_type(v, stored_type(v, type)), next_buffer(v), "");
        LLVMSetAlignment(vector, MAX_LANE_BYTES);
        return LLVMBuildTruncOrBitCast(v->builder, vector, kiln_vector_type(v, type), "");
    }
    LLVMValueRef whole = LLVMGetPoison(kiln_vector_type(v, type));
    for (unsigned i = 0; i < count; i++)
        whole = LLVMBuildInsertValue(v->builder, whole, load_lanes(v, kiln_vector_part_type(type, i)), i, "");
    return whole;
}

static bool is_exact(struct vectoriser *v, LLVMValueRef value) {
    return kiln_shape_of(v->flow, value).certainty == STRIDE_EXACT;
}

static LLVMValueRef operand_in_lane(struct vectoriser *v, LLVMValueRef operand, LLVMValueRef lane) {
    return is_exact(v, operand) ? kiln_vector_step_lanes(v, operand, lane)
                                : load_lane(v, LLVMTypeOf(operand), lane);
}

/* Building a vector may itself use the buffers, so all are built before the first is stored. */
static void store_operands(struct vectoriser *v, LLVMValueRef inst) {
    int count = LLVMGetNumOperands(inst);
    LLVMValueRef *vectors = kiln_new(v->job->arena, LLVMValueRef, count);
    for (int i = 0; i < count; i++) {
        LLVMValueRef operand = LLVMGetOperand(inst, i);
        if (!is_exact(v, operand))
            vectors[i] =
                kiln_is_pointer(operand) ? kiln_vector_rebuild(v, operand) : kiln_vector_of(v, operand);
    }
    v->buffers_used = 0;
    for (int i = 0; i < count; i++)
        if (vectors[i])
            store_lanes(v, LLVMTypeOf(LLVMGetOperand(inst, i)), vectors[i]);
}

LLVMValueRef kiln_vector_each_lane(struct vectoriser *v, LLVMValueRef inst) {
    struct kiln_job *job = v->job;
    LLVMBuilderRef builder = v->builder;
    LLVMTypeRef word = kiln_int_type(job, 64);
    store_operands(v, inst);
    LLVMValueRef active =
        LLVMBuildBitCast(builder, kiln_mask_flags(v, v->mask), kiln_int_type(job, v->width), "");
    active = LLVMBuildZExtOrBitCast(builder, active, word, "");

    LLVMBasicBlockRef before = LLVMGetInsertBlock(builder), loop = kiln_vector_add_block(v, "each_lane");
    LLVMBasicBlockRef after = kiln_vector_add_block(v, "lanes_done");
    LLVMBuildBr(builder, loop);
    LLVMPositionBuilderAtEnd(builder, loop);
    LLVMValueRef left = LLVMBuildPhi(builder, word, "left");
    LLVMValueRef lane =
        kiln_build_intrinsic(job, "llvm.cttz", KILN_TYPES(word), KILN_VALUES(left, kiln_int(job, 1, true)));
    LLVMValueRef copy = LLVMInstructionClone(inst);
    v->buffers_used = 0;
    for (int i = 0; i < LLVMGetNumOperands(inst); i++)
        LLVMSetOperand(copy, i, operand_in_lane(v, LLVMGetOperand(inst, i), lane));
    LLVMInsertIntoBuilder(builder, copy);

    bool has_result = LLVMGetFirstUse(inst);
    size_t first_result = v->buffers_used;
    if (has_result)
        store_lane(v, copy, lane);
    LLVMValueRef rest =
        LLVMBuildAnd(builder, left, LLVMBuildSub(builder, left, kiln_int(job, 64, 1), ""), "");
    LLVMAddIncoming(left, (LLVMValueRef[]){active, rest}, (LLVMBasicBlockRef[]){before, loop}, 2);
    LLVMBuildCondBr(builder, LLVMBuildIsNotNull(builder, rest, ""), loop, after);

    LLVMPositionBuilderAtEnd(builder, after);
    v->buffers_used = first_result;
    if (LLVMGetTypeKind(LLVMTypeOf(inst)) == LLVMVoidTypeKind)
        return NULL;
    return has_result ? load_lanes(v, LLVMTypeOf(inst))
                      : LLVMGetPoison(kiln_vector_type(v, LLVMTypeOf(inst)));
}

static LLVMValueRef update_every_lane(struct vectoriser *v, LLVMValueRef inst) {
    struct vectoriser unmasked = *v;
    unmasked.mask = NULL;
    struct kiln_values addresses = kiln_vector_lane_addresses(&unmasked, kiln_address_of(inst), 0, NULL);
    LLVMValueRef values = kiln_vector_of(v, LLVMGetOperand(inst, 1)),
                 results = LLVMGetPoison(LLVMTypeOf(values));
    kiln_each_at(address_index, address, addresses) {
        LLVMValueRef copy = LLVMInstructionClone(inst);
        LLVMSetOperand(copy, 0, address);
        LLVMSetOperand(copy, 1, kiln_vector_get_part(v, values, address_index));
        LLVMInsertIntoBuilder(v->builder, copy);
        results = LLVMBuildInsertElement(v->builder, results, copy, kiln_int(v->job, 32, address_index), "");
    }
    return results;
}

/* In shared memory an update takes no lock, and would wait longer for its address to pass through a buffer. */
LLVMValueRef kiln_vector_update(struct vectoriser *v, LLVMValueRef inst) {
    if (!LLVMIsAtomicSingleThread(inst) || !v->flow->speculate)
        return kiln_vector_each_lane(v, inst);
    if (!v->mask)
        return update_every_lane(v, inst);
    struct fork fork = kiln_fork_begin(v, kiln_mask_all(v, v->mask));
    kiln_fork_otherwise(v, &fork, update_every_lane(v, inst));
    return kiln_fork_end(v, &fork, kiln_vector_each_lane(v, inst));
}

bool kiln_vector_combine_atomics(struct vectoriser *v, LLVMValueRef inst) {
    /* The value that changes nothing, by its sign bit and its other bits. */
    static const struct {
        const char *reduction;
        bool sign, rest;
    } operations[] = {
        [LLVMAtomicRMWBinOpAdd] = {"add", false, false}, [LLVMAtomicRMWBinOpSub] = {"add", false, false},
        [LLVMAtomicRMWBinOpOr] = {"or", false, false},   [LLVMAtomicRMWBinOpXor] = {"xor", false, false},
        [LLVMAtomicRMWBinOpAnd] = {"and", true, true},   [LLVMAtomicRMWBinOpMax] = {"smax", true, false},
        [LLVMAtomicRMWBinOpMin] = {"smin", false, true}, [LLVMAtomicRMWBinOpUMax] = {"umax", false, false},
        [LLVMAtomicRMWBinOpUMin] = {"umin", true, true},
    };
    if (!LLVMIsAAtomicRMWInst(inst) || LLVMGetFirstUse(inst) || LLVMGetVolatile(inst) ||
        kiln_bits_of(inst) > 64 || !kiln_is_uniform(v->flow, kiln_address_of(inst)))
        return false;
    size_t index = LLVMGetAtomicRMWBinOp(inst);
    if (index >= KILN_COUNT(operations) || !operations[index].reduction)
        return false;

    uint64_t sign = (uint64_t)1 << (kiln_bits_of(inst) - 1);
    LLVMValueRef neutral = LLVMConstInt(
        LLVMTypeOf(inst), operations[index].sign * sign + operations[index].rest * (sign - 1), false);
    LLVMValueRef values = kiln_vector_of(v, LLVMGetOperand(inst, 1));
    values = kiln_mask_blend(v, v->mask, values, kiln_vector_splat(v, neutral));
    const char *name = kiln_format(v->job->arena, "llvm.vector.reduce.%s", operations[index].reduction);
    LLVMValueRef copy = LLVMInstructionClone(inst);
    LLVMSetOperand(copy, 0, kiln_vector_base(v, kiln_address_of(inst)));
    LLVMSetOperand(copy, 1,
                   kiln_build_intrinsic(v->job, name, KILN_TYPES(LLVMTypeOf(values)), KILN_VALUES(values)));
    LLVMInsertIntoBuilder(v->builder, copy);
    return true;
}
