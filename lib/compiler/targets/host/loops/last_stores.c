/* Drop the stores to shared memory at the end of a group that nothing reads. They are left over from a tree
 * whose values the optimiser has kept in registers, and would fill the processor's queue of stores. LLVM's own
 * pass gives up at the first load from the same area. */
#include "ir/inspect.h"
#include "targets/host/kernel/step.h"
#include "targets/host/loops/item_loops.h"
#include "targets/host/loops/loops.h"
#include "targets/host/plan/site.h"

enum { MAX_LOADS = 64 };

struct loads {
    struct site at[MAX_LOADS];
    size_t len;
};

static bool is_fixed_in_shared(struct kiln_job *job, const struct site *site) {
    return site->origin && !site->terms.len && KILN_READS_MEMBER(job, site->origin, shared);
}

/* The item loop's parameters, and the kernel's, point elsewhere. */
static bool is_outside_shared(const struct site *site) {
    LLVMValueRef args = LLVMGetParam(kiln_function_of(site->inst), STEP_ARGS);
    return site->origin &&
           (LLVMIsAArgument(site->origin) ||
            (LLVMIsALoadInst(site->origin) && kiln_origin_of(kiln_address_of(site->origin)) == args));
}

/* Also forgets the loads that get all their bytes from this store. */
static bool is_read(struct loads *later, const struct site *store) {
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
        struct site site = kiln_host_site(job, inst);
        bool is_fixed = is_fixed_in_shared(job, &site);
        if (site.origin && LLVMIsAStoreInst(inst)) {
            if (is_fixed && !is_read(&later, &site))
                LLVMInstructionEraseFromParent(inst);
        } else if (is_fixed && later.len < MAX_LOADS) {
            later.at[later.len++] = site;
        } else if ((kiln_address_of(inst) && !is_outside_shared(&site)) ||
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
