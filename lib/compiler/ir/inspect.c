#include "ir/inspect.h"

#include "ir/kernel.h"

struct gep_terms kiln_gep_terms(struct kiln_job *job, LLVMValueRef gep) {
    struct gep_terms terms = {0};
    LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
    for (int i = 1; i < LLVMGetNumOperands(gep); i++) {
        LLVMValueRef index = LLVMGetOperand(gep, i);
        int64_t value = 0;
        bool is_constant = kiln_read_constant(index, &value);
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            terms.constant += LLVMOffsetOfElement(LLVMGetModuleDataLayout(job->module), type, value);
            type = LLVMStructGetTypeAtIndex(type, value);
            continue;
        }
        if (i > 1)
            type = LLVMGetElementType(type);
        if (is_constant)
            terms.constant += value * kiln_size_of(job, type);
        else
            kiln_push(job->arena, &terms.variable, {index, kiln_size_of(job, type)});
    }
    return terms;
}

LLVMValueRef kiln_origin_of(LLVMValueRef pointer) {
    while (kiln_opcode(pointer) == LLVMGetElementPtr)
        pointer = LLVMGetOperand(pointer, 0);
    return pointer;
}

unsigned kiln_bits_of(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind)
        return LLVMGetIntTypeWidth(type);
    return LLVMGetTypeKind(type) == LLVMPointerTypeKind ? 64 : 0;
}

bool kiln_read_constant(LLVMValueRef value, int64_t *result) {
    if (!LLVMIsAConstantInt(value) || kiln_bits_of(value) > 64)
        return false;
    *result = LLVMConstIntGetSExtValue(value);
    return true;
}

LLVMValueRef kiln_address_of(LLVMValueRef inst) {
    switch (kiln_opcode(inst)) {
    case LLVMLoad:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return LLVMGetOperand(inst, 0);
    case LLVMStore:
        return LLVMGetOperand(inst, 1);
    default:
        return NULL;
    }
}

LLVMTypeRef kiln_access_type(LLVMValueRef inst) {
    if (LLVMIsALoadInst(inst))
        return LLVMTypeOf(inst);
    return LLVMTypeOf(LLVMGetOperand(inst, LLVMIsAStoreInst(inst) ? 0 : 1));
}

bool kiln_is_plain_access(LLVMValueRef inst) {
    return (LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst)) && !LLVMGetVolatile(inst) &&
           LLVMGetOrdering(inst) == LLVMAtomicOrderingNotAtomic;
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

bool kiln_is_annotation(LLVMValueRef inst) {
    static const char *const prefixes[] = {"llvm.assume", "llvm.lifetime.", "llvm.dbg.", "llvm.donothing",
                                           "llvm.experimental.noalias.scope.decl"};
    for (size_t i = 0; i < KILN_COUNT(prefixes); i++)
        if (kiln_starts_with(kiln_callee_name(inst), prefixes[i]))
            return true;
    return false;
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

bool kiln_may_listen(struct kiln_job *job, LLVMValueRef inst) {
    LLVMValueRef callee = kiln_callee(inst);
    if (!callee || LLVMIsDeclaration(callee))
        return kiln_listens(inst);
    struct kiln_values reached = kiln_reached_from(job, callee);
    kiln_each(fn, reached)
        if (LLVMIsAFunction(fn))
            kiln_each_instruction(inner, fn)
                if (kiln_listens(inner))
                    return true;
    return false;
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
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind)
        return false;
    uint64_t bits = LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(job->module), type);
    return bits <= 64 && bits == 8 * kiln_size_of(job, type);
}
