#include "targets/host/unrolled/known.h"

#include "ir/address.h"
#include "ir/inspect.h"
#include "ir/shim_legalise.h"
#include "targets/host/kernel/step.h"

enum { MAX_OPERANDS = 4, MAX_CONDITION_DEPTH = 4 };

bool kiln_is_known(const struct known *known, LLVMValueRef value) {
    return LLVMIsAConstant(value) || kiln_map_get(&known->values, value);
}

LLVMValueRef kiln_known_in(const struct known *known, LLVMValueRef value, unsigned item) {
    const LLVMValueRef *constants = kiln_map_get(&known->values, value);
    return constants ? constants[item] : value;
}

static bool is_number(LLVMValueRef constant) {
    return LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant) || LLVMIsUndef(constant);
}

/* A load is known if it is from a constant. An address is kept only for the sake of such a load. */
static void fold(struct known *known, LLVMValueRef inst) {
    int count = LLVMGetNumOperands(inst);
    bool is_pure = kiln_is_harmless(inst) || kiln_is_division(inst) || kiln_is_pure_call(inst) ||
                   (LLVMIsALoadInst(inst) && kiln_is_plain_access(inst));
    if (!is_pure || count > MAX_OPERANDS || kiln_member_count(LLVMTypeOf(inst)))
        return;
    for (int i = 0; i < count; i++)
        if (!kiln_is_known(known, LLVMGetOperand(inst, i)))
            return;
    LLVMValueRef *constants = kiln_new(known->job->arena, LLVMValueRef, known->items), operands[MAX_OPERANDS];
    for (unsigned item = 0; item < known->items; item++) {
        for (int i = 0; i < count; i++)
            operands[i] = kiln_known_in(known, LLVMGetOperand(inst, i), item);
        constants[item] = kiln_shim_fold_with(inst, operands);
        if (!constants[item] || (!is_number(constants[item]) && !LLVMIsAGetElementPtrInst(inst)))
            return;
    }
    kiln_map_put(known->job->arena, &known->values, inst, constants);
}

struct known kiln_find_known(struct kiln_job *job, LLVMValueRef step, const uint32_t size[3]) {
    struct known known = {job, size, size[0] * size[1] * size[2], {0}};
    for (unsigned d = 0, period = 1; d < 3; period *= size[d++]) {
        LLVMValueRef *ids = kiln_new(job->arena, LLVMValueRef, known.items);
        for (unsigned item = 0; item < known.items; item++)
            ids[item] = kiln_int(job, 64, item / period % size[d]);
        kiln_map_put(job->arena, &known.values, LLVMGetParam(step, STEP_X + d), ids);
    }
    struct kiln_places blocks = kiln_describe_flow(job, step);
    kiln_each(place, blocks)
        kiln_each_in_block(inst, place.block)
            fold(&known, inst);
    return known;
}

static bool may_be(const struct known *known, LLVMValueRef condition, bool outcome, unsigned item,
                   unsigned depth) {
    if (kiln_is_known(known, condition))
        return kiln_known_in(known, condition, item) != kiln_int(known->job, 1, !outcome);
    struct logic logic = kiln_logic_of(condition);
    if (logic.opcode != (outcome ? LLVMAnd : LLVMOr) || depth == MAX_CONDITION_DEPTH)
        return true;
    return may_be(known, logic.operands[0], outcome, item, depth + 1) &&
           may_be(known, logic.operands[1], outcome, item, depth + 1);
}

bool kiln_may_be(const struct known *known, LLVMValueRef condition, bool outcome, unsigned item) {
    return may_be(known, condition, outcome, item, 0);
}

static bool add_terms(const struct known *known, LLVMValueRef gep, int64_t *offsets) {
    struct gep_terms terms = kiln_gep_terms(known->job, gep);
    kiln_each(term, terms.variable)
        if (!kiln_is_known(known, term.index) || kiln_bits_of(term.index) > 64)
            return false;
    for (unsigned item = 0; item < known->items; item++) {
        uint64_t sum = (uint64_t)offsets[item] + terms.constant;
        kiln_each(term, terms.variable) {
            int64_t index = 0;
            kiln_read_constant(kiln_known_in(known, term.index, item), &index);
            sum += (uint64_t)index * term.scale;
        }
        offsets[item] = (int64_t)sum;
    }
    return true;
}

struct known_address kiln_known_address(const struct known *known, LLVMValueRef pointer) {
    struct known_address address = {pointer, kiln_new(known->job->arena, int64_t, known->items)};
    while (LLVMIsAGetElementPtrInst(address.start) && add_terms(known, address.start, address.offsets))
        address.start = LLVMGetOperand(address.start, 0);
    return address;
}
