/* Keep the orderings of atomic operations, which LLVM 19's NVPTX back end drops, and spell out fences, which
 * it lacks. The patterns are those of the PTX memory model: a release is a fence before a relaxed write, and
 * an acquire is a fence after a relaxed read.
 * Needs: address spaces lowered.  Leaves: only relaxed operations, none of them on private memory.
 *   atomicrmw add ptr %p, i32 1 acq_rel  ->  "fence.acq_rel.gpu;"  atomicrmw monotonic  "fence.acq_rel.gpu;"
 */
#include <string.h>

#include "ptx/ptx.h"
#include "shim/flow.h"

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

static void lower_access(struct kiln_job *job, LLVMValueRef inst) {
    bool is_store = LLVMIsAStoreInst(inst);
    LLVMValueRef pointer = LLVMGetOperand(inst, is_store);
    LLVMValueRef object = kiln_shim_underlying_object(pointer);
    /* PTX has no atomics on local memory, which nobody else can see. */
    if (LLVMIsAAllocaInst(object)) {
        if (is_store || LLVMIsALoadInst(inst))
            LLVMSetOrdering(inst, LLVMAtomicOrderingNotAtomic);
        else
            kiln_shim_lower_atomic(inst);
        return;
    }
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

bool kiln_ptx_lower_atomics(struct kiln_job *job) {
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
