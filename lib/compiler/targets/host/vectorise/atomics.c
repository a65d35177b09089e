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

/* Does one update for all lanes, if they share an address and nobody reads the result. False if it cannot. */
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
    if (LLVMGetFirstUse(inst) || LLVMGetVolatile(inst) || kiln_bits_of(inst) > 64 ||
        !kiln_is_uniform(v->flow, kiln_address_of(inst)))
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

LLVMValueRef kiln_vector_update(struct vectoriser *v, LLVMValueRef inst) {
    if (combine(v, inst))
        return NULL;
    kiln_vector_missed_lanes(v, inst);
    return update_lanes(v, inst);
}
