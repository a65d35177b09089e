/* Drop the stores to shared memory at the end of a group that nothing reads. They are left over from a tree
 * whose values the optimiser has kept in registers, and would fill the processor's queue of stores. LLVM's own
 * pass gives up at the first load from the same area. */
#include "analysis/footprint.h"
#include "ir/address.h"
#include "ir/inspect.h"
#include "targets/host/kernel/step.h"
#include "targets/host/loops/item_loops.h"
#include "targets/host/loops/loops.h"

enum { MAX_LOADS = 64 };

struct loads {
    struct footprint at[MAX_LOADS];
    size_t len;
};

static bool is_fixed_in_shared(struct kiln_job *job, const struct footprint *access) {
    return access->origin && !access->terms.len && KILN_READS_MEMBER(job, access->origin, shared);
}

/* The item loop's parameters, and the kernel's, point elsewhere. */
static bool is_outside_shared(const struct footprint *access) {
    LLVMValueRef args = LLVMGetParam(kiln_function_of(access->inst), STEP_ARGS);
    return access->origin &&
           (LLVMIsAArgument(access->origin) ||
            (LLVMIsALoadInst(access->origin) && kiln_origin_of(kiln_address_of(access->origin)) == args));
}

/* Also forgets the loads that get all their bytes from this store. */
static bool is_read(struct loads *later, const struct footprint *store) {
    bool read = false;
    for (size_t i = later->len; i-- > 0;) {
        int64_t start = later->at[i].offset - store->offset, end = start + later->at[i].size;
        read |= end > 0 && start < store->size;
        if (start >= 0 && end <= store->size)
            later->at[i] = later->at[--later->len];
    }
    return read;
}

static void drop_before(struct kiln_job *job, LLVMValueRef end) {
    struct loads later = {0};
    for (LLVMValueRef inst = LLVMGetPreviousInstruction(end), earlier; inst; inst = earlier) {
        earlier = LLVMGetPreviousInstruction(inst);
        struct footprint access = kiln_footprint_of(job, inst);
        bool is_fixed = is_fixed_in_shared(job, &access);
        if (access.origin && LLVMIsAStoreInst(inst)) {
            if (is_fixed && !is_read(&later, &access))
                LLVMInstructionEraseFromParent(inst);
        } else if (is_fixed && later.len < MAX_LOADS) {
            later.at[later.len++] = access;
        } else if ((kiln_address_of(inst) && !is_outside_shared(&access)) ||
                   (LLVMIsACallInst(inst) && !kiln_is_pure_call(inst))) {
            return;
        }
    }
}

void kiln_host_drop_last_stores(struct kiln_job *job) {
    kiln_each_function(fn, job->module)
        if (kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_LAST_LOOP))
            kiln_each_block(block, fn)
                if (LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block)))
                    drop_before(job, LLVMGetBasicBlockTerminator(block));
}
