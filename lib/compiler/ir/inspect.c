#include "ir/inspect.h"

#include <string.h>

#include "ir/kernel.h"

unsigned kiln_bits_of(LLVMValueRef value) {
    return kiln_is_pointer(value) ? 64 : kiln_int_bits(LLVMTypeOf(value));
}

bool kiln_read_constant(LLVMValueRef value, int64_t *result) {
    if (!LLVMIsAConstantInt(value) || kiln_bits_of(value) > 64)
        return false;
    *result = LLVMConstIntGetSExtValue(value);
    return true;
}

LLVMValueRef kiln_untruncated(LLVMValueRef value) {
    return kiln_opcode(value) == LLVMTrunc ? LLVMGetOperand(value, 0) : value;
}

bool kiln_is_extension(LLVMValueRef value) {
    return LLVMIsASExtInst(value) || LLVMIsAZExtInst(value);
}

bool kiln_is_addition(LLVMValueRef value) {
    return kiln_opcode(value) == LLVMAdd || (kiln_opcode(value) == LLVMOr && LLVMGetIsDisjoint(value));
}

bool kiln_is_pointer_difference(LLVMValueRef inst) {
    return kiln_opcode(inst) == LLVMSub && LLVMIsAPtrToIntInst(LLVMGetOperand(inst, 0)) &&
           LLVMIsAPtrToIntInst(LLVMGetOperand(inst, 1));
}

bool kiln_is_conditional_branch(LLVMValueRef inst) {
    return LLVMIsABranchInst(inst) && LLVMIsConditional(inst);
}

int kiln_address_operand(LLVMValueRef inst) {
    return LLVMIsAStoreInst(inst) ? 1 : LLVMIsALoadInst(inst) || kiln_is_atomic_update(inst) ? 0 : -1;
}

LLVMValueRef kiln_address_of(LLVMValueRef inst) {
    int operand = kiln_address_operand(inst);
    return operand < 0 ? NULL : LLVMGetOperand(inst, operand);
}

LLVMValueRef kiln_written_address(LLVMValueRef inst) {
    if (LLVMIsAMemIntrinsic(inst))
        return LLVMGetOperand(inst, 0);
    return LLVMIsALoadInst(inst) ? NULL : kiln_address_of(inst);
}

bool kiln_stores_other_than(LLVMValueRef inst, LLVMValueRef pointer) {
    return LLVMIsAStoreInst(inst) && LLVMGetOperand(inst, 0) != pointer;
}

bool kiln_is_atomic_update(LLVMValueRef inst) {
    return LLVMIsAAtomicRMWInst(inst) || LLVMIsAAtomicCmpXchgInst(inst);
}

bool kiln_is_atomic_access(LLVMValueRef inst) {
    if (LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst))
        return LLVMGetOrdering(inst) != LLVMAtomicOrderingNotAtomic;
    return kiln_is_atomic_update(inst);
}

LLVMTypeRef kiln_access_type(LLVMValueRef inst) {
    if (LLVMIsALoadInst(inst))
        return LLVMTypeOf(inst);
    return LLVMTypeOf(LLVMGetOperand(inst, LLVMIsAStoreInst(inst) ? 0 : 1));
}

bool kiln_is_plain_access(LLVMValueRef inst) {
    return kiln_address_of(inst) && !kiln_is_atomic_access(inst) && !LLVMGetVolatile(inst);
}

/* The memory attribute has two bits for each kind of place: the lower for reads, the upper for writes. */
enum { MEMORY_WRITES = 0xaaaa, MEMORY_ANY = 0xffff };

static uint64_t memory_effects(LLVMValueRef call) {
    uint64_t effects = MEMORY_ANY;
    LLVMValueRef holders[] = {call, kiln_callee(call)};
    for (size_t i = 0; i < KILN_COUNT(holders); i++) {
        LLVMAttributeRef memory =
            holders[i] ? kiln_attribute(holders[i], KILN_FUNCTION_INDEX, "memory") : NULL;
        if (memory)
            effects &= LLVMGetEnumAttributeValue(memory);
    }
    return effects;
}

bool kiln_is_pure_call(LLVMValueRef inst) {
    return LLVMIsACallInst(inst) && memory_effects(inst) == 0;
}

bool kiln_is_call_to(LLVMValueRef inst, const char *name) {
    return strcmp(kiln_callee_name(inst), name) == 0;
}

bool kiln_is_intrinsic(LLVMValueRef inst, const char *name) {
    LLVMValueRef callee = kiln_callee(inst);
    return callee && LLVMGetIntrinsicID(callee) &&
           LLVMGetIntrinsicID(callee) == LLVMLookupIntrinsicID(name, strlen(name));
}

const char *kiln_intrinsic_name(struct kiln_job *job, LLVMValueRef inst) {
    LLVMValueRef callee = kiln_callee(inst);
    unsigned id = callee ? LLVMGetIntrinsicID(callee) : 0;
    if (!id)
        return "";
    /* Drop the types from the end of the name, for as long as it means the same intrinsic. */
    const char *name = kiln_name(callee);
    while (strrchr(name, '.') != name + strlen("llvm")) {
        const char *shorter = kiln_format(job->arena, "%.*s", (int)(strrchr(name, '.') - name), name);
        if (LLVMLookupIntrinsicID(shorter, strlen(shorter)) != id)
            break;
        name = shorter;
    }
    return name + strlen("llvm.");
}

LLVMValueRef kiln_inline_asm_of(LLVMValueRef inst) {
    return LLVMIsACallInst(inst) ? LLVMIsAInlineAsm(LLVMGetCalledValue(inst)) : NULL;
}

bool kiln_is_indirect_call(LLVMValueRef inst) {
    return LLVMIsACallInst(inst) && !kiln_callee(inst) && !kiln_inline_asm_of(inst);
}

bool kiln_is_lifetime_marker(LLVMValueRef inst) {
    return kiln_starts_with(kiln_callee_name(inst), "llvm.lifetime.");
}

bool kiln_is_annotation(LLVMValueRef inst) {
    static const char *const prefixes[] = {"llvm.assume", "llvm.lifetime.", "llvm.dbg.", "llvm.donothing",
                                           "llvm.experimental.noalias.scope.decl"};
    return kiln_starts_with_any(kiln_callee_name(inst), prefixes, KILN_COUNT(prefixes));
}

bool kiln_is_division(LLVMValueRef inst) {
    LLVMOpcode opcode = kiln_opcode(inst);
    return opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMURem || opcode == LLVMSRem;
}

bool kiln_is_harmless(LLVMValueRef inst) {
    if (LLVMIsABinaryOperator(inst))
        return !kiln_is_division(inst);
    return LLVMIsACastInst(inst) || LLVMIsACmpInst(inst) || LLVMIsASelectInst(inst) ||
           LLVMIsAGetElementPtrInst(inst) || LLVMIsAFreezeInst(inst) || kiln_opcode(inst) == LLVMFNeg;
}

bool kiln_is_cheap(LLVMValueRef inst) {
    static const char *const intrinsics[] = {"llvm.fmuladd.", "llvm.fabs.", "llvm.minnum.", "llvm.maxnum.",
                                             "llvm.smin.",    "llvm.smax.", "llvm.umin.",   "llvm.umax."};
    if (LLVMIsACallInst(inst))
        return kiln_starts_with_any(kiln_callee_name(inst), intrinsics, KILN_COUNT(intrinsics));
    return kiln_is_harmless(inst) && kiln_opcode(inst) != LLVMFDiv && kiln_opcode(inst) != LLVMFRem;
}

bool kiln_has_effect(LLVMValueRef inst) {
    if (LLVMIsACallInst(inst))
        return !kiln_is_annotation(inst) && (memory_effects(inst) & MEMORY_WRITES);
    if (LLVMIsALoadInst(inst))
        return !kiln_is_plain_access(inst);
    return kiln_address_of(inst) || LLVMIsAFenceInst(inst) || LLVMIsAVAArgInst(inst);
}

bool kiln_listens(LLVMValueRef inst) {
    return kiln_address_of(inst) && !kiln_is_plain_access(inst) && LLVMGetFirstUse(inst);
}

static bool is_truth(LLVMValueRef value, bool truth) {
    return LLVMIsAConstantInt(value) && LLVMIsNull(value) != truth;
}

struct logic kiln_logic_of(LLVMValueRef condition) {
    LLVMOpcode opcode = kiln_opcode(condition);
    if (opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor)
        return (struct logic){opcode, {LLVMGetOperand(condition, 0), LLVMGetOperand(condition, 1)}};
    if (opcode == LLVMSelect && is_truth(LLVMGetOperand(condition, 2), false))
        return (struct logic){LLVMAnd, {LLVMGetOperand(condition, 0), LLVMGetOperand(condition, 1)}};
    if (opcode == LLVMSelect && is_truth(LLVMGetOperand(condition, 1), true))
        return (struct logic){LLVMOr, {LLVMGetOperand(condition, 0), LLVMGetOperand(condition, 2)}};
    return (struct logic){0};
}

LLVMValueRef kiln_incoming(LLVMValueRef phi, LLVMBasicBlockRef from) {
    unsigned index = 0;
    while (LLVMGetIncomingBlock(phi, index) != from)
        index++;
    return LLVMGetIncomingValue(phi, index);
}

LLVMValueRef kiln_first_non_phi(LLVMBasicBlockRef block) {
    LLVMValueRef inst = LLVMGetFirstInstruction(block);
    while (LLVMIsAPHINode(inst))
        inst = LLVMGetNextInstruction(inst);
    return inst;
}

bool kiln_packs_into_vectors(struct kiln_job *job, LLVMTypeRef type) {
    if (kiln_is_aggregate(type) || kiln_is_vector(type))
        return false;
    uint64_t bits = LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(job->module), type);
    return bits <= 64 && bits == 8 * kiln_size_of(job, type);
}

struct kiln_map kiln_blocks_leading_to(struct kiln_job *job, const LLVMValueRef *insts, size_t count) {
    struct kiln_map set = {0};
    struct kiln_blocks pending = {0};
    for (size_t i = 0; i < count; i++)
        if (kiln_set_add(job->arena, &set, LLVMGetInstructionParent(insts[i])))
            kiln_push(job->arena, &pending, LLVMGetInstructionParent(insts[i]));
    kiln_each(block, pending)
        kiln_each_use(use, LLVMBasicBlockAsValue(block)) {
            LLVMValueRef branch = LLVMIsAInstruction(LLVMGetUser(use));
            if (branch && kiln_set_add(job->arena, &set, LLVMGetInstructionParent(branch)))
                kiln_push(job->arena, &pending, LLVMGetInstructionParent(branch));
        }
    return set;
}

struct kiln_blocks kiln_blocks_from(struct kiln_job *job, LLVMBasicBlockRef start, LLVMBasicBlockRef stop) {
    struct kiln_blocks found = {0};
    struct kiln_map seen = {0};
    if (start != stop && kiln_set_add(job->arena, &seen, start))
        kiln_push(job->arena, &found, start);
    kiln_each(block, found) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
            if (LLVMGetSuccessor(end, i) != stop && kiln_set_add(job->arena, &seen, LLVMGetSuccessor(end, i)))
                kiln_push(job->arena, &found, LLVMGetSuccessor(end, i));
    }
    return found;
}

bool kiln_is_in_loop(struct kiln_job *job, LLVMValueRef inst) {
    LLVMBasicBlockRef own = LLVMGetInstructionParent(inst);
    struct kiln_blocks later = kiln_blocks_from(job, own, NULL);
    kiln_each(block, later) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
            if (LLVMGetSuccessor(end, i) == own)
                return true;
    }
    return false;
}

struct kiln_places kiln_describe_flow(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_shim_block *blocks = kiln_new(job->arena, struct kiln_shim_block, LLVMCountBasicBlocks(fn));
    size_t count = kiln_shim_describe_flow(fn, blocks);
    return (struct kiln_places){blocks, count, count};
}
