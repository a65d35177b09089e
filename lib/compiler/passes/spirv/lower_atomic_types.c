/* SPIR-V has atomic operations on 32-bit and 64-bit integers. Reduce all others to those: floats and pointers by
 * casts, and short integers and missing operations by compare-exchange loops.
 *   atomicrmw fadd ptr %p, float %v   ->   loop: cmpxchg ptr %p, i32 %old, i32 bitcast(fadd(%old, %v))
 */
#include "ir/address.h"
#include "ir/inspect.h"
#include "ir/shim.h"
#include "passes/spirv/spirv.h"

static const struct {
    const char *instruction;
    LLVMOpcode opcode;     /* computes the new value, */
    const char *intrinsic; /* or this does */
} operations[] = {
    [LLVMAtomicRMWBinOpXchg] = {"AtomicExchange", 0, NULL},
    [LLVMAtomicRMWBinOpAdd] = {"AtomicIAdd", LLVMAdd, NULL},
    [LLVMAtomicRMWBinOpSub] = {"AtomicISub", LLVMSub, NULL},
    [LLVMAtomicRMWBinOpAnd] = {"AtomicAnd", LLVMAnd, NULL},
    [LLVMAtomicRMWBinOpNand] = {NULL, 0, NULL},
    [LLVMAtomicRMWBinOpOr] = {"AtomicOr", LLVMOr, NULL},
    [LLVMAtomicRMWBinOpXor] = {"AtomicXor", LLVMXor, NULL},
    [LLVMAtomicRMWBinOpMax] = {"AtomicSMax", 0, "llvm.smax"},
    [LLVMAtomicRMWBinOpMin] = {"AtomicSMin", 0, "llvm.smin"},
    [LLVMAtomicRMWBinOpUMax] = {"AtomicUMax", 0, "llvm.umax"},
    [LLVMAtomicRMWBinOpUMin] = {"AtomicUMin", 0, "llvm.umin"},
    [LLVMAtomicRMWBinOpFAdd] = {NULL, LLVMFAdd, NULL},
    [LLVMAtomicRMWBinOpFSub] = {NULL, LLVMFSub, NULL},
    [LLVMAtomicRMWBinOpFMax] = {NULL, 0, "llvm.maxnum"},
    [LLVMAtomicRMWBinOpFMin] = {NULL, 0, "llvm.minnum"},
    [LLVMAtomicRMWBinOpUIncWrap] = {NULL, 0, NULL},
    [LLVMAtomicRMWBinOpUDecWrap] = {NULL, 0, NULL},
};

const char *kiln_atomic_instruction(LLVMValueRef inst) {
    return operations[LLVMGetAtomicRMWBinOp(inst)].instruction;
}

LLVMValueRef kiln_atomic_value(LLVMValueRef inst) {
    if (LLVMIsALoadInst(inst))
        return NULL;
    return LLVMGetOperand(inst, LLVMIsAStoreInst(inst) ? 0 : LLVMGetNumOperands(inst) - 1);
}

LLVMAtomicOrdering kiln_atomic_ordering(LLVMValueRef inst) {
    return LLVMIsAAtomicCmpXchgInst(inst) ? LLVMGetCmpXchgSuccessOrdering(inst) : LLVMGetOrdering(inst);
}

/* Only loads and stores can be unordered. */
static LLVMAtomicOrdering update_ordering(LLVMValueRef inst) {
    return kiln_atomic_ordering(inst) == LLVMAtomicOrderingUnordered ? LLVMAtomicOrderingMonotonic
                                                                     : kiln_atomic_ordering(inst);
}

static LLVMValueRef equals(struct kiln_job *job, LLVMValueRef x, LLVMValueRef y) {
    return LLVMBuildICmp(job->builder, LLVMIntEQ, x, y, "");
}

/* What memory holds after inst, if it held old before. */
static LLVMValueRef build_update(struct kiln_job *job, LLVMValueRef inst, LLVMValueRef old) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef value = kiln_atomic_value(inst);
    if (LLVMIsAAtomicCmpXchgInst(inst))
        return LLVMBuildSelect(b, equals(job, old, LLVMGetOperand(inst, 1)), value, old, "");
    LLVMAtomicRMWBinOp op = LLVMIsAStoreInst(inst) ? LLVMAtomicRMWBinOpXchg : LLVMGetAtomicRMWBinOp(inst);
    if (operations[op].opcode)
        return LLVMBuildBinOp(b, operations[op].opcode, old, value, "");
    if (operations[op].intrinsic)
        return kiln_build_intrinsic(job, operations[op].intrinsic, KILN_TYPES(LLVMTypeOf(old)),
                                    KILN_VALUES(old, value));
    if (op == LLVMAtomicRMWBinOpXchg)
        return value;
    if (op == LLVMAtomicRMWBinOpNand)
        return LLVMBuildNot(b, LLVMBuildAnd(b, old, value, ""), "");
    LLVMValueRef one = LLVMConstInt(LLVMTypeOf(old), 1, false);
    bool up = op == LLVMAtomicRMWBinOpUIncWrap;
    LLVMValueRef next = LLVMBuildBinOp(b, up ? LLVMAdd : LLVMSub, old, one, "");
    LLVMValueRef in_range = LLVMBuildICmp(b, LLVMIntULT, up ? old : next, value, "");
    return LLVMBuildSelect(b, in_range, next, up ? LLVMConstNull(LLVMTypeOf(old)) : value, "");
}

void kiln_finish_atomic(struct kiln_job *job, LLVMValueRef inst, LLVMValueRef old) {
    LLVMBuilderRef b = job->builder;
    if (LLVMIsAAtomicCmpXchgInst(inst)) {
        LLVMValueRef pair = LLVMBuildInsertValue(b, LLVMGetUndef(LLVMTypeOf(inst)), old, 0, "");
        old = LLVMBuildInsertValue(b, pair, equals(job, old, LLVMGetOperand(inst, 1)), 1, "");
    }
    if (LLVMIsAStoreInst(inst))
        LLVMInstructionEraseFromParent(inst);
    else
        kiln_replace_and_erase(inst, old);
}

/* The aligned word that holds an atomic value, and the value's place in it. */
struct word {
    LLVMValueRef address, shift;
    unsigned bits, value_bits;
};

static struct word word_of(struct kiln_job *job, LLVMValueRef inst, unsigned least_bits) {
    LLVMBuilderRef b = job->builder;
    struct word word = {.address = kiln_address_of(inst),
                        .value_bits = 8 * kiln_size_of(job, kiln_access_type(inst))};
    word.bits = word.value_bits < least_bits ? least_bits : word.value_bits;
    word.shift = kiln_int(job, word.bits, 0);
    if (word.value_bits < word.bits) {
        LLVMValueRef address = kiln_build_address_bits(job, word.address);
        LLVMValueRef bytes = LLVMBuildAnd(b, address, kiln_int(job, 64, word.bits / 8 - 1), "");
        word.address = kiln_build_byte_gep(job, word.address, LLVMBuildNeg(b, bytes, ""));
        word.shift =
            LLVMBuildShl(b, kiln_build_resize(job, bytes, word.bits), kiln_int(job, word.bits, 3), "");
    }
    return word;
}

static LLVMValueRef extract(struct kiln_job *job, struct word word, LLVMValueRef whole, LLVMTypeRef type) {
    LLVMValueRef bits =
        kiln_build_resize(job, LLVMBuildLShr(job->builder, whole, word.shift, ""), word.value_bits);
    bool pointer = LLVMGetTypeKind(type) == LLVMPointerTypeKind;
    return LLVMBuildCast(job->builder, pointer ? LLVMIntToPtr : LLVMBitCast, bits, type, "");
}

static LLVMValueRef deposit(struct kiln_job *job, struct word word, LLVMValueRef value) {
    LLVMValueRef bits = LLVMBuildCast(job->builder, kiln_is_pointer(value) ? LLVMPtrToInt : LLVMBitCast,
                                      value, kiln_int_type(job, word.value_bits), "");
    return LLVMBuildShl(job->builder, kiln_build_resize(job, bits, word.bits), word.shift, "");
}

static LLVMValueRef load_word(struct kiln_job *job, struct word word, LLVMAtomicOrdering ordering) {
    LLVMValueRef load = LLVMBuildLoad2(job->builder, kiln_int_type(job, word.bits), word.address, "");
    LLVMSetOrdering(load, ordering);
    LLVMSetAlignment(load, word.bits / 8);
    return load;
}

static LLVMValueRef build_exchange_loop(struct kiln_job *job, LLVMValueRef inst, struct word word) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef first = load_word(job, word, LLVMAtomicOrderingMonotonic);
    LLVMBasicBlockRef before = LLVMGetInstructionParent(inst), loop = kiln_shim_split_block(inst, "retry");
    LLVMBasicBlockRef after = kiln_shim_split_block(inst, "exchanged");
    LLVMValueRef placeholder = LLVMGetBasicBlockTerminator(loop);
    kiln_build_before(job, placeholder);
    LLVMValueRef expected = LLVMBuildPhi(b, LLVMTypeOf(first), "");
    LLVMValueRef old = extract(job, word, expected, kiln_access_type(inst));
    LLVMValueRef neighbours = LLVMBuildXor(b, expected, deposit(job, word, old), "");
    LLVMValueRef wanted = LLVMBuildOr(b, neighbours, deposit(job, word, build_update(job, inst, old)), "");
    LLVMValueRef exchange = LLVMBuildAtomicCmpXchg(b, word.address, expected, wanted, update_ordering(inst),
                                                   LLVMAtomicOrderingMonotonic, false);
    LLVMValueRef found = LLVMBuildExtractValue(b, exchange, 0, "");
    LLVMBuildCondBr(b, LLVMBuildExtractValue(b, exchange, 1, ""), after, loop);
    LLVMInstructionEraseFromParent(placeholder);
    LLVMAddIncoming(expected, (LLVMValueRef[]){first, found}, (LLVMBasicBlockRef[]){before, loop}, 2);
    kiln_build_before(job, inst);
    return old;
}

/* A whole word needs no loop to be replaced. */
static bool replaces_word(LLVMValueRef inst, struct word word) {
    return word.bits == word.value_bits &&
           (LLVMIsAStoreInst(inst) ||
            (LLVMIsAAtomicRMWInst(inst) && LLVMGetAtomicRMWBinOp(inst) == LLVMAtomicRMWBinOpXchg));
}

static LLVMValueRef build_in_word(struct kiln_job *job, LLVMValueRef inst, struct word word) {
    if (LLVMIsALoadInst(inst))
        return extract(job, word, load_word(job, word, kiln_atomic_ordering(inst)), kiln_access_type(inst));
    if (!replaces_word(inst, word))
        return build_exchange_loop(job, inst, word);
    LLVMValueRef old =
        LLVMBuildAtomicRMW(job->builder, LLVMAtomicRMWBinOpXchg, word.address,
                           deposit(job, word, kiln_atomic_value(inst)), update_ordering(inst), false);
    return extract(job, word, old, kiln_access_type(inst));
}

void kiln_widen_atomic(struct kiln_job *job, LLVMValueRef inst, unsigned bits) {
    kiln_build_before(job, inst);
    kiln_finish_atomic(job, inst, build_in_word(job, inst, word_of(job, inst, bits)));
}

static bool has_instruction(LLVMValueRef inst) {
    unsigned bits = kiln_int_bits(kiln_access_type(inst));
    return (bits == 32 || bits == 64) && (!LLVMIsAAtomicRMWInst(inst) || kiln_atomic_instruction(inst));
}

bool kiln_spirv_lower_atomic_types(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all) {
        if (!kiln_is_atomic_access(inst) || has_instruction(inst))
            continue;
        kiln_widen_atomic(job, inst, 32);
        changed = true;
    }
    return changed;
}

/* No other work-item can write private or constant memory. The load is volatile because an exchange loop may
 * start on a word that was never written, and need not end if the driver sees that. */
bool kiln_lower_lone_atomic(struct kiln_job *job, LLVMValueRef inst) {
    if (!kiln_is_in_space(job, kiln_address_of(inst), SPACE_PRIVATE) &&
        !kiln_is_in_space(job, kiln_address_of(inst), SPACE_CONSTANT))
        return false;
    kiln_build_before(job, inst);
    LLVMValueRef old = LLVMBuildLoad2(job->builder, kiln_access_type(inst), kiln_address_of(inst), "");
    LLVMSetVolatile(old, true);
    if (!LLVMIsALoadInst(inst))
        LLVMBuildStore(job->builder, build_update(job, inst, old), kiln_address_of(inst));
    kiln_finish_atomic(job, inst, old);
    return true;
}
