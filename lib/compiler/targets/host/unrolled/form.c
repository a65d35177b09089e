/* Make the step from which an unrolled group is written. It is the whole kernel, with its barriers still calls, for one
 * group size, and without the loops whose counters choose places in shared memory.
 *   for (d = 1; d < kiln_local_size(0); d *= 2) { ... s[t ^ d] ... }   ->   ... s[t ^ 1] ...  ... s[t ^ 2] ...
 */
#include "analysis/builtins.h"
#include "ir/inspect.h"
#include "ir/shim.h"
#include "targets/host/kernel/queries.h"
#include "targets/host/prepare/barriers.h"
#include "targets/host/prepare/counted_loops.h"
#include "targets/host/steps/steps.h"
#include "targets/host/unrolled/unrolled.h"

enum { MAX_LENGTH = 1500 /* instructions */, MAX_NESTING = 3, MIN_WIDTH = 4 };

static bool may_gain(const struct host_kernel *kernel) {
    bool has_barrier = false;
    size_t length = 0;
    kiln_each_instruction(inst, kernel->fn) {
        has_barrier |= kiln_is_barrier(inst);
        length++;
    }
    return has_barrier && length <= MAX_LENGTH && kernel->own_shared_bytes &&
           kernel->own_shared_bytes == kernel->shared.size && !kernel->in_lockstep && !kernel->backs;
}

static bool choose_size(const struct host_kernel *kernel, uint32_t size[3]) {
    const uint32_t *known = kernel->required_size[0] ? kernel->required_size : kernel->hinted_size;
    for (unsigned d = 0; d < 3; d++)
        size[d] = known[d] ? known[d] : 1;
    kiln_each_instruction(inst, kernel->fn)
        if (kiln_host_query(inst) == QUERY_LOCAL_ID && !known[kiln_host_query_dimension(inst)])
            return false;
    return size[0] % MIN_WIDTH == 0 && (uint64_t)size[0] * size[1] * size[2] <= KILN_MAX_GROUP_SIZE;
}

static void fix_size(struct kiln_job *job, LLVMValueRef fn, const uint32_t size[3]) {
    struct kiln_values insts = kiln_instructions(job, fn);
    kiln_each(inst, insts) {
        LLVMValueRef length = kiln_int(job, 64, size[kiln_host_query_dimension(inst)]);
        if (kiln_host_query(inst) == QUERY_LOCAL_SIZE)
            kiln_replace_and_erase(inst, length);
        else if (kiln_host_query(inst) == QUERY_LOCAL_ID)
            kiln_set_metadata(job, inst, "range", KILN_VALUES(kiln_int(job, 64, 0), length));
    }
}

static bool may_be_registers(struct kiln_job *job, LLVMValueRef array) {
    (void)job;
    return kiln_is_shared_variable(array) || LLVMIsAAllocaInst(array) || LLVMIsAPHINode(array);
}

static bool has_private_array(LLVMValueRef fn) {
    kiln_each_instruction(inst, fn)
        if (LLVMIsAAllocaInst(inst))
            return true;
    return false;
}

void kiln_host_prepare_unrolled(struct host_kernel *kernel) {
    struct kiln_job *job = kernel->job;
    if (!may_gain(kernel) || !choose_size(kernel, kernel->unrolled.size))
        return;
    struct host_kernel form = *kernel;
    form.name = kiln_format(job->arena, "%s.unrolled", kernel->name);
    form.fn = kiln_shim_clone_function(kernel->fn, form.name);
    fix_size(job, form.fn, kernel->unrolled.size);
    kiln_shim_run_on_function(form.fn, KILN_TIDY_FLOW);
    for (unsigned depth = 0; depth < MAX_NESTING; depth++)
        if (!kiln_host_unroll_counted_loops(kiln_host_analyse_kernel(&form, false), may_be_registers,
                                            MAX_LENGTH))
            break;
    kiln_drop_later_forms(job);
    kiln_each(variable, kernel->shared_variables)
        kiln_shim_expand_constant_users(variable->global); /* of the addresses that have become constants */
    if (!has_private_array(form.fn)) {
        kiln_host_cut_into_steps(&form);
        kiln_host_split_accesses(&form);
        kernel->unrolled.step = form.steps.at[0].scalar;
    }
    LLVMDeleteFunction(form.fn);
}
