/* OpenCL's SPIR-V has atomic operations on 32-bit and 64-bit integers in global and shared memory.
 *
 * kiln_spirv_lower_atomic_types, before address spaces are known, reduces all others to those: floats and
 * pointers by casts, and short integers and missing operations by compare-exchange loops.
 *   atomicrmw fadd ptr %p, float %v   ->   loop: cmpxchg ptr %p, i32 %old, i32 bitcast(fadd(%old, %v))
 *
 * kiln_spirv_lower_atomics then names the instruction, with the scope and the kinds of memory that the
 * translator would leave out.
 *   atomicrmw add ptr addrspace(3) %p, i32 1 monotonic   ->   __spirv_AtomicIAdd(%p, Workgroup, Relaxed, 1)
 */
#include <string.h>

#include "ir/address.h"
#include "ir/inspect.h"
#include "ir/shim.h"
#include "ir/shim_legalise.h"
#include "targets/spirv/spirv.h"

/* From the SPIR-V specification, "Scope <id>" and "Memory Semantics <id>". */
enum { SCOPE_DEVICE = 1, SCOPE_WORKGROUP = 2 };
enum { ACQUIRE = 0x2, RELEASE = 0x4, ACQUIRE_RELEASE = 0x8, SEQUENTIAL = 0x10, SHARED_AND_GLOBAL = 0x300 };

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

/* The value to store or to combine with. NULL for a load. */
static LLVMValueRef value_of(LLVMValueRef inst) {
    if (LLVMIsALoadInst(inst))
        return NULL;
    return LLVMGetOperand(inst, LLVMIsAStoreInst(inst) ? 0 : LLVMGetNumOperands(inst) - 1);
}

static LLVMAtomicOrdering ordering_of(LLVMValueRef inst) {
    return LLVMIsAAtomicCmpXchgInst(inst) ? LLVMGetCmpXchgSuccessOrdering(inst) : LLVMGetOrdering(inst);
}

/* Only loads and stores can be unordered. */
static LLVMAtomicOrdering update_ordering(LLVMValueRef inst) {
    return ordering_of(inst) == LLVMAtomicOrderingUnordered ? LLVMAtomicOrderingMonotonic : ordering_of(inst);
}

static LLVMValueRef equals(struct kiln_job *job, LLVMValueRef x, LLVMValueRef y) {
    return LLVMBuildICmp(job->builder, LLVMIntEQ, x, y, "");
}

/* What memory holds after inst, if it held old before. */
static LLVMValueRef build_update(struct kiln_job *job, LLVMValueRef inst, LLVMValueRef old) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef value = value_of(inst);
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

/* Replaces inst, given the value that memory held. */
static void finish(struct kiln_job *job, LLVMValueRef inst, LLVMValueRef old) {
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

static struct word word_of(struct kiln_job *job, LLVMValueRef inst) {
    LLVMBuilderRef b = job->builder;
    struct word word = {.address = kiln_address_of(inst),
                        .value_bits = 8 * kiln_size_of(job, kiln_access_type(inst))};
    word.bits = word.value_bits < 32 ? 32 : word.value_bits;
    word.shift = kiln_int(job, word.bits, 0);
    if (word.value_bits < 32) {
        LLVMValueRef address = kiln_build_address_bits(job, word.address);
        LLVMValueRef bytes = LLVMBuildAnd(b, address, kiln_int(job, 64, 3), "");
        word.address = kiln_build_byte_gep(job, word.address, LLVMBuildNeg(b, bytes, ""));
        word.shift = LLVMBuildShl(b, kiln_build_resize(job, bytes, 32), kiln_int(job, 32, 3), "");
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
        return extract(job, word, load_word(job, word, ordering_of(inst)), kiln_access_type(inst));
    if (!replaces_word(inst, word))
        return build_exchange_loop(job, inst, word);
    LLVMValueRef old = LLVMBuildAtomicRMW(job->builder, LLVMAtomicRMWBinOpXchg, word.address,
                                          deposit(job, word, value_of(inst)), update_ordering(inst), false);
    return extract(job, word, old, kiln_access_type(inst));
}

static bool has_instruction(LLVMValueRef inst) {
    unsigned bits = kiln_int_bits(kiln_access_type(inst));
    return (bits == 32 || bits == 64) &&
           (!LLVMIsAAtomicRMWInst(inst) || operations[LLVMGetAtomicRMWBinOp(inst)].instruction);
}

bool kiln_spirv_lower_atomic_types(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all) {
        if (!kiln_is_atomic_access(inst) || has_instruction(inst))
            continue;
        kiln_build_before(job, inst);
        finish(job, inst, build_in_word(job, inst, word_of(job, inst)));
        changed = true;
    }
    return changed;
}

static LLVMValueRef semantics(struct kiln_job *job, LLVMAtomicOrdering ordering) {
    static const unsigned bits[] = {
        [LLVMAtomicOrderingAcquire] = ACQUIRE | SHARED_AND_GLOBAL,
        [LLVMAtomicOrderingRelease] = RELEASE | SHARED_AND_GLOBAL,
        [LLVMAtomicOrderingAcquireRelease] = ACQUIRE_RELEASE | SHARED_AND_GLOBAL,
        [LLVMAtomicOrderingSequentiallyConsistent] = SEQUENTIAL | SHARED_AND_GLOBAL,
    };
    return kiln_int(job, 32, bits[ordering]);
}

static bool is_in(struct kiln_job *job, LLVMValueRef inst, enum kiln_space space) {
    return kiln_is_in_space(job, kiln_address_of(inst), space);
}

static LLVMValueRef scope(struct kiln_job *job, LLVMValueRef inst) {
    bool within_group = !strcmp(kiln_shim_sync_scope(inst), "workgroup") ||
                        (!LLVMIsAFenceInst(inst) && is_in(job, inst, SPACE_SHARED));
    return kiln_int(job, 32, within_group ? SCOPE_WORKGROUP : SCOPE_DEVICE);
}

static LLVMValueRef build_instruction(struct kiln_job *job, LLVMValueRef inst) {
    LLVMValueRef address = kiln_address_of(inst), within = scope(job, inst),
                 order = semantics(job, ordering_of(inst));
    if (LLVMIsALoadInst(inst))
        return kiln_spirv_build(job, "AtomicLoad", kiln_access_type(inst),
                                KILN_VALUES(address, within, order));
    if (LLVMIsAAtomicCmpXchgInst(inst))
        return kiln_spirv_build(job, "AtomicCompareExchange", kiln_access_type(inst),
                                KILN_VALUES(address, within, order,
                                            semantics(job, LLVMGetCmpXchgFailureOrdering(inst)),
                                            value_of(inst), LLVMGetOperand(inst, 1)));
    bool store = LLVMIsAStoreInst(inst);
    return kiln_spirv_build(job, store ? "AtomicStore" : operations[LLVMGetAtomicRMWBinOp(inst)].instruction,
                            LLVMTypeOf(inst), KILN_VALUES(address, within, order, value_of(inst)));
}

/* No other work-item can write private or constant memory. The load is volatile because an exchange loop may
 * start on a word that was never written, and need not end if the driver sees that. */
static LLVMValueRef build_plain(struct kiln_job *job, LLVMValueRef inst) {
    LLVMValueRef old = LLVMBuildLoad2(job->builder, kiln_access_type(inst), kiln_address_of(inst), "");
    LLVMSetVolatile(old, true);
    if (!LLVMIsALoadInst(inst))
        LLVMBuildStore(job->builder, build_update(job, inst, old), kiln_address_of(inst));
    return old;
}

bool kiln_spirv_lower_atomics(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all) {
        if (!LLVMIsAFenceInst(inst) && !(kiln_is_atomic_access(inst) && has_instruction(inst)))
            continue;
        kiln_build_before(job, inst);
        if (LLVMIsAFenceInst(inst)) {
            kiln_spirv_build(job, "MemoryBarrier", LLVMTypeOf(inst),
                             KILN_VALUES(scope(job, inst), semantics(job, ordering_of(inst))));
            LLVMInstructionEraseFromParent(inst);
        } else {
            bool alone = is_in(job, inst, SPACE_PRIVATE) || is_in(job, inst, SPACE_CONSTANT);
            finish(job, inst, alone ? build_plain(job, inst) : build_instruction(job, inst));
        }
        changed = true;
    }
    return changed;
}
