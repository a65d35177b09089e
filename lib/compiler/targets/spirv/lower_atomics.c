/* Name the instruction of each atomic access, with the scope and the kinds of memory that the translator would
 * leave out.
 * Needs: atomic types and address spaces lowered.
 *   atomicrmw add ptr addrspace(3) %p, i32 1 monotonic   ->   __spirv_AtomicIAdd(%p, Workgroup, Relaxed, 1)
 */
#include <string.h>

#include "ir/address.h"
#include "ir/inspect.h"
#include "ir/shim_legalise.h"
#include "targets/spirv/spirv.h"

/* From the SPIR-V specification, "Scope <id>" and "Memory Semantics <id>". */
enum { SCOPE_DEVICE = 1, SCOPE_WORKGROUP = 2 };
enum { ACQUIRE = 0x2, RELEASE = 0x4, ACQUIRE_RELEASE = 0x8, SEQUENTIAL = 0x10, SHARED_AND_GLOBAL = 0x300 };

static LLVMValueRef semantics(struct kiln_job *job, LLVMAtomicOrdering ordering) {
    static const unsigned bits[] = {
        [LLVMAtomicOrderingAcquire] = ACQUIRE | SHARED_AND_GLOBAL,
        [LLVMAtomicOrderingRelease] = RELEASE | SHARED_AND_GLOBAL,
        [LLVMAtomicOrderingAcquireRelease] = ACQUIRE_RELEASE | SHARED_AND_GLOBAL,
        [LLVMAtomicOrderingSequentiallyConsistent] = SEQUENTIAL | SHARED_AND_GLOBAL,
    };
    return kiln_int(job, 32, bits[ordering]);
}

static LLVMValueRef scope(struct kiln_job *job, LLVMValueRef inst) {
    bool within_group =
        !strcmp(kiln_shim_sync_scope(inst), "workgroup") ||
        (!LLVMIsAFenceInst(inst) && kiln_is_in_space(job, kiln_address_of(inst), SPACE_SHARED));
    return kiln_int(job, 32, within_group ? SCOPE_WORKGROUP : SCOPE_DEVICE);
}

static LLVMValueRef build_instruction(struct kiln_job *job, LLVMValueRef inst) {
    LLVMValueRef address = kiln_address_of(inst), within = scope(job, inst),
                 order = semantics(job, kiln_atomic_ordering(inst));
    if (LLVMIsALoadInst(inst))
        return kiln_spirv_build(job, "AtomicLoad", kiln_access_type(inst),
                                KILN_VALUES(address, within, order));
    if (LLVMIsAAtomicCmpXchgInst(inst))
        return kiln_spirv_build(job, "AtomicCompareExchange", kiln_access_type(inst),
                                KILN_VALUES(address, within, order,
                                            semantics(job, LLVMGetCmpXchgFailureOrdering(inst)),
                                            kiln_atomic_value(inst), LLVMGetOperand(inst, 1)));
    bool store = LLVMIsAStoreInst(inst);
    return kiln_spirv_build(job, store ? "AtomicStore" : kiln_atomic_instruction(inst), LLVMTypeOf(inst),
                            KILN_VALUES(address, within, order, kiln_atomic_value(inst)));
}

bool kiln_spirv_lower_atomics(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all) {
        if (!LLVMIsAFenceInst(inst) && !kiln_is_atomic_access(inst))
            continue;
        kiln_build_before(job, inst);
        if (LLVMIsAFenceInst(inst)) {
            kiln_spirv_build(job, "MemoryBarrier", LLVMTypeOf(inst),
                             KILN_VALUES(scope(job, inst), semantics(job, kiln_atomic_ordering(inst))));
            LLVMInstructionEraseFromParent(inst);
        } else if (!kiln_lower_lone_atomic(job, inst)) {
            kiln_finish_atomic(job, inst, build_instruction(job, inst));
        }
        changed = true;
    }
    return changed;
}
