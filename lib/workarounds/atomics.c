/* Keep the orderings of atomic operations, which LLVM 19's NVPTX back end drops, and spell out fences, which
 * it lacks. The patterns are those of the PTX memory model: a release is a fence before a relaxed write, and
 * an acquire is a fence after a relaxed read. PTX has no atomics on local memory, which the back end ignores.
 * Needs: address spaces lowered.  Leaves: only relaxed operations, none of them on private memory.
 *   atomicrmw add ptr %p, i32 1 acq_rel  ->  "fence.acq_rel.gpu;"  atomicrmw monotonic  "fence.acq_rel.gpu;"
 */
#include <string.h>

#include "shim/flow.h"
#include "workarounds/workarounds.h"

enum { FIRST_ARCH_WITH_FENCE = 70 };

static void build_assembly(struct kiln_job *job, const char *text) {
    static const char clobbers[] = "~{memory}";
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(job->context), NULL, 0, false);
    LLVMValueRef assembly = LLVMGetInlineAsm(type, text, strlen(text), clobbers, strlen(clobbers), true,
                                             false, LLVMInlineAsmDialectATT, false);
    LLVMBuildCall2(job->builder, type, assembly, NULL, 0, "");
}

static void build_fence(struct kiln_job *job, LLVMAtomicOrdering ordering, bool group_only) {
    const char *kind = ordering == LLVMAtomicOrderingSequentiallyConsistent ? "sc" : "acq_rel";
    if (job->session->options.ptx_arch < FIRST_ARCH_WITH_FENCE)
        build_assembly(job, group_only ? "membar.cta;" : "membar.gl;");
    else
        build_assembly(job, kiln_format(job->arena, "fence.%s.%s;", kind, group_only ? "cta" : "gpu"));
}

static bool acquires(LLVMAtomicOrdering ordering) {
    return ordering >= LLVMAtomicOrderingAcquire && ordering != LLVMAtomicOrderingRelease;
}

/* Makes the operation relaxed, and returns the ordering that it had. */
static LLVMAtomicOrdering relax(LLVMValueRef inst) {
    if (!LLVMIsAAtomicCmpXchgInst(inst)) {
        LLVMAtomicOrdering ordering = LLVMGetOrdering(inst);
        LLVMSetOrdering(inst, LLVMAtomicOrderingMonotonic);
        return ordering;
    }
    LLVMAtomicOrdering success = LLVMGetCmpXchgSuccessOrdering(inst),
                       failure = LLVMGetCmpXchgFailureOrdering(inst);
    LLVMSetCmpXchgSuccessOrdering(inst, LLVMAtomicOrderingMonotonic);
    LLVMSetCmpXchgFailureOrdering(inst, LLVMAtomicOrderingMonotonic);
    if (success == LLVMAtomicOrderingRelease && failure == LLVMAtomicOrderingAcquire)
        return LLVMAtomicOrderingAcquireRelease;
    return success > failure ? success : failure;
}

/* Every pointer into a named space has been cast from it. */
static bool may_be_private(struct kiln_job *job, LLVMValueRef pointer, struct kiln_map *seen) {
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)) != job->target->space[SPACE_PRIVATE] ||
        LLVMIsNull(pointer) || !kiln_set_add(job->arena, seen, pointer))
        return false;
    LLVMOpcode opcode = kiln_opcode(pointer);
    if (opcode != LLVMGetElementPtr && opcode != LLVMPHI && opcode != LLVMSelect &&
        opcode != LLVMAddrSpaceCast)
        return true;
    for (int i = 0; i < LLVMGetNumOperands(pointer); i++)
        if (kiln_is_pointer(LLVMGetOperand(pointer, i)) &&
            may_be_private(job, LLVMGetOperand(pointer, i), seen))
            return true;
    return false;
}

/* Adds a plain form of the update, which runs instead if the address turns out to be private. */
static void add_private_path(struct kiln_job *job, LLVMValueRef update) {
    LLVMBuilderRef b = job->builder;
    LLVMBasicBlockRef before = LLVMGetInstructionParent(update),
                      atomic = kiln_shim_split_block(update, "atomic");
    LLVMBasicBlockRef after = kiln_shim_split_block(LLVMGetNextInstruction(update), "after");
    LLVMBasicBlockRef plain = LLVMInsertBasicBlockInContext(job->context, after, "private");
    LLVMValueRef onward = LLVMGetBasicBlockTerminator(before), copy = LLVMInstructionClone(update);
    kiln_build_before(job, onward);
    LLVMValueRef is_private = kiln_build_intrinsic(job, "llvm.nvvm.isspacep.local", NULL, 0,
                                                   KILN_VALUES(LLVMGetOperand(update, 0)));
    LLVMBuildCondBr(b, is_private, plain, atomic);
    LLVMInstructionEraseFromParent(onward);

    LLVMPositionBuilderAtEnd(b, plain);
    LLVMInsertIntoBuilder(b, copy);
    LLVMBuildBr(b, after);
    kiln_build_before(job, LLVMGetFirstInstruction(after));
    LLVMValueRef result = LLVMBuildPhi(b, LLVMTypeOf(update), "");
    LLVMReplaceAllUsesWith(update, result);
    LLVMAddIncoming(result, (LLVMValueRef[]){update, copy}, (LLVMBasicBlockRef[]){atomic, plain}, 2);
    kiln_shim_lower_atomic(copy);
}

static void lower_access(struct kiln_job *job, LLVMValueRef inst) {
    bool is_store = LLVMIsAStoreInst(inst), is_update = !is_store && !LLVMIsALoadInst(inst);
    LLVMValueRef pointer = LLVMGetOperand(inst, is_store);
    /* Nobody else can see private memory. */
    if (LLVMIsAAllocaInst(kiln_shim_underlying_object(pointer))) {
        if (is_update)
            kiln_shim_lower_atomic(inst);
        else
            LLVMSetOrdering(inst, LLVMAtomicOrderingNotAtomic);
        return;
    }
    if (is_update && may_be_private(job, pointer, &(struct kiln_map){0}))
        add_private_path(job, inst);
    bool group_only = LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)) == job->target->space[SPACE_SHARED];
    LLVMAtomicOrdering ordering = relax(inst);
    kiln_build_before(job, inst);
    if (ordering >= LLVMAtomicOrderingRelease)
        build_fence(job, ordering, group_only);
    kiln_build_after(job, inst);
    if (acquires(ordering) && !is_store)
        build_fence(job, LLVMAtomicOrderingAcquire, group_only);
}

static bool is_atomic_access(LLVMValueRef inst) {
    if (LLVMIsALoadInst(inst) || LLVMIsAStoreInst(inst))
        return LLVMGetOrdering(inst) != LLVMAtomicOrderingNotAtomic;
    return LLVMIsAAtomicRMWInst(inst) || LLVMIsAAtomicCmpXchgInst(inst);
}

bool kiln_avoid_atomics(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values instructions = kiln_all_instructions(job);
    kiln_each(inst, instructions) {
        if (is_atomic_access(inst)) {
            lower_access(job, inst);
            changed = true;
        } else if (LLVMIsAFenceInst(inst)) {
            kiln_build_before(job, inst);
            if (LLVMIsAtomicSingleThread(inst))
                build_assembly(job, ""); /* it binds only the compiler */
            else
                build_fence(job, LLVMGetOrdering(inst), false);
            LLVMInstructionEraseFromParent(inst);
            changed = true;
        }
    }
    return changed;
}
