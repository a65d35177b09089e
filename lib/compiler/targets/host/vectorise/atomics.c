/* The atomic updates of a vector step. */
#include "targets/host/vectorise/access.h"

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
static LLVMValueRef update_lanes(struct vectoriser *v, LLVMValueRef inst) {
    if (!LLVMIsAtomicSingleThread(inst) || !v->flow->speculate)
        return kiln_vector_each_lane(v, inst);
    if (!v->mask)
        return update_every_lane(v, inst);
    struct fork fork = kiln_fork_begin(v, kiln_mask_all(v, v->mask));
    kiln_fork_otherwise(v, &fork, update_every_lane(v, inst));
    return kiln_fork_end(v, &fork, kiln_vector_each_lane(v, inst));
}

static LLVMValueRef update_once(struct vectoriser *v, LLVMValueRef inst, LLVMValueRef value) {
    LLVMValueRef copy = LLVMInstructionClone(inst);
    LLVMSetOperand(copy, 0, kiln_vector_base(v, kiln_address_of(inst)));
    LLVMSetOperand(copy, 1, value);
    LLVMInsertIntoBuilder(v->builder, copy);
    return copy;
}

/* Does one update for all lanes, of which nobody reads the result. False if it cannot. */
static bool combine(struct vectoriser *v, LLVMValueRef inst) {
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
    size_t index = LLVMGetAtomicRMWBinOp(inst);
    if (index >= KILN_COUNT(operations) || !operations[index].reduction)
        return false;

    uint64_t sign = (uint64_t)1 << (kiln_bits_of(inst) - 1);
    LLVMValueRef neutral = LLVMConstInt(
        LLVMTypeOf(inst), operations[index].sign * sign + operations[index].rest * (sign - 1), false);
    LLVMValueRef values = kiln_vector_of(v, LLVMGetOperand(inst, 1));
    values = kiln_mask_blend(v, v->mask, values, kiln_vector_splat(v, neutral));
    const char *name = kiln_format(v->job->arena, "llvm.vector.reduce.%s", operations[index].reduction);
    update_once(v, inst,
                kiln_build_intrinsic(v->job, name, KILN_TYPES(LLVMTypeOf(values)), KILN_VALUES(values)));
    return true;
}

/* One addition for all lanes, as in taking places in a queue. Each lane gets what it would have got in its turn. */
static LLVMValueRef add_in_turn(struct vectoriser *v, LLVMValueRef inst) {
    LLVMValueRef own = kiln_vector_of(v, LLVMGetOperand(inst, 1)), zeros = LLVMConstNull(LLVMTypeOf(own));
    LLVMValueRef sums = own = kiln_mask_blend(v, v->mask, own, zeros);
    for (unsigned distance = 1; distance < v->width; distance *= 2)
        sums = LLVMBuildAdd(v->builder, sums,
                            kiln_vector_pick(v, zeros, sums, (int)(v->width - distance), 1, v->width), "");
    LLVMValueRef before =
        kiln_vector_splat(v, update_once(v, inst, kiln_vector_get_part(v, sums, v->width - 1)));
    return LLVMBuildAdd(v->builder, before, LLVMBuildSub(v->builder, sums, own, ""), "");
}

/* One exchange for all lanes. They still add one after another, so the sum rounds as it would have. */
static void add_floats_in_turn(struct vectoriser *v, LLVMValueRef inst) {
    LLVMBuilderRef builder = v->builder;
    LLVMTypeRef bits = kiln_int_type(v->job, kiln_float_bits(LLVMTypeOf(inst)));
    LLVMValueRef address = kiln_vector_base(v, kiln_address_of(inst)),
                 values = kiln_vector_of(v, LLVMGetOperand(inst, 1));
    LLVMBasicBlockRef again = kiln_vector_add_block(v, "again"), done = kiln_vector_add_block(v, "added");
    LLVMBuildBr(builder, again);
    LLVMPositionBuilderAtEnd(builder, again);
    LLVMValueRef old = LLVMBuildLoad2(builder, bits, address, "");
    LLVMSetOrdering(old, LLVMAtomicOrderingMonotonic);
    LLVMValueRef sum =
        kiln_build_intrinsic(v->job, "llvm.vector.reduce.fadd", KILN_TYPES(LLVMTypeOf(values)),
                             KILN_VALUES(LLVMBuildBitCast(builder, old, LLVMTypeOf(inst), ""), values));
    LLVMValueRef exchange =
        LLVMBuildAtomicCmpXchg(builder, address, old, LLVMBuildBitCast(builder, sum, bits, ""),
                               LLVMGetOrdering(inst), LLVMAtomicOrderingMonotonic, false);
    kiln_vector_branch_likely(v, LLVMBuildExtractValue(builder, exchange, 1, ""), done, again);
    LLVMPositionBuilderAtEnd(builder, done);
}

static void add_floats(struct vectoriser *v, LLVMValueRef inst) {
    struct fork fork = v->mask ? kiln_fork_begin(v, kiln_mask_all(v, v->mask)) : (struct fork){0};
    add_floats_in_turn(v, inst);
    if (!v->mask)
        return;
    kiln_fork_otherwise(v, &fork, NULL);
    kiln_vector_each_lane(v, inst);
    kiln_fork_end(v, &fork, NULL);
}

LLVMValueRef kiln_vector_update(struct vectoriser *v, LLVMValueRef inst) {
    bool has_one_address =
        !LLVMGetVolatile(inst) && kiln_bits_of(inst) <= 64 && kiln_is_uniform(v->flow, kiln_address_of(inst));
    if (has_one_address && !LLVMGetFirstUse(inst) && combine(v, inst))
        return NULL;
    if (has_one_address && LLVMGetAtomicRMWBinOp(inst) == LLVMAtomicRMWBinOpAdd)
        return add_in_turn(v, inst);
    if (has_one_address && !LLVMGetFirstUse(inst) && LLVMGetAtomicRMWBinOp(inst) == LLVMAtomicRMWBinOpFAdd &&
        kiln_float_bits(LLVMTypeOf(inst)) >= 32 && kiln_float_bits(LLVMTypeOf(inst)) <= 64 &&
        !LLVMIsAtomicSingleThread(inst)) {
        add_floats(v, inst);
        return NULL;
    }
    kiln_vector_missed_lanes(v, inst);
    return update_lanes(v, inst);
}
