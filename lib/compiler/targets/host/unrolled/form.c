/* Make the step from which an unrolled group is written. It is the whole kernel, with its barriers still calls, for one
 * group size, and without the loops whose counters choose places in shared memory.
 *   for (d = 1; d < kiln_local_size(0); d *= 2) { ... s[t ^ d] ... }   ->   ... s[t ^ 1] ...  ... s[t ^ 2] ...
 */
#include <string.h>

#include "analysis/builtins.h"
#include "ir/address.h"
#include "ir/inspect.h"
#include "ir/shim.h"
#include "targets/host/kernel/queries.h"
#include "targets/host/prepare/barriers.h"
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

/* The headers of the loops from whose phis such places follow. */
static struct kiln_map find_choosing_loops(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values pending = {0};
    struct kiln_map seen = {0}, headers = {0};
    kiln_each_instruction(inst, fn) {
        LLVMValueRef address = kiln_address_of(inst);
        if (address && (kiln_is_shared_variable(kiln_origin_of(address)) || LLVMIsAPHINode(kiln_origin_of(address)) ||
                        LLVMIsAAllocaInst(kiln_origin_of(address))))
            kiln_push(job->arena, &pending, address);
    }
    kiln_each(value, pending) {
        if (!LLVMIsAInstruction(value) || LLVMIsALoadInst(value) || !kiln_set_add(job->arena, &seen, value))
            continue;
        if (LLVMIsAPHINode(value))
            kiln_set_add(job->arena, &headers, LLVMGetInstructionParent(value));
        for (int i = 0; i < LLVMGetNumOperands(value); i++)
            kiln_push(job->arena, &pending, LLVMGetOperand(value, i));
    }
    return headers;
}

static size_t length_of_loop(const struct flow *flow, const struct flow_node *header) {
    size_t length = 0;
    for (unsigned position = header->position; position < header->end; position++)
        kiln_each_in_block(inst, flow->nodes.at[position]->block)
            length += !flow->nodes.at[position]->is_loop;
    return length;
}

static void request(struct kiln_job *job, const struct flow_node *header, unsigned turns) {
    LLVMValueRef count =
        kiln_md_node(job, KILN_VALUES(kiln_md_string(job, "llvm.loop.unroll.count"), kiln_int(job, 32, turns)));
    kiln_each(pred, header->preds)
        if (pred->position >= header->position)
            kiln_set_loop_options(job, LLVMGetBasicBlockTerminator(pred->block), KILN_VALUES(count));
}

/* Only of outer loops, as an inner one's turns may depend on theirs. Items must not part in any loop that remains. */
static bool request_unrolling(struct host_kernel *form) {
    struct kiln_job *job = form->job;
    const struct flow *flow = kiln_host_analyse_kernel(form, false);
    struct kiln_map choosing = find_choosing_loops(job, form->fn);
    size_t length = kiln_instructions(job, form->fn).len;
    unsigned requested_until = 0;
    kiln_each_block(block, form->fn)
        LLVMSetMetadata(LLVMGetBasicBlockTerminator(block), kiln_md_kind(job, "llvm.loop"), NULL);
    kiln_each(node, flow->nodes) {
        if (!node->is_header || node->position < requested_until || (!node->splits && !kiln_map_get(&choosing, node->block)))
            continue;
        unsigned turns = kiln_shim_most_turns(node->block);
        if (!turns || length + (turns - 1) * length_of_loop(flow, node) > MAX_LENGTH)
            continue;
        length += (turns - 1) * length_of_loop(flow, node);
        request(job, node, turns);
        requested_until = node->end;
    }
    return requested_until;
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
    for (unsigned depth = 0;; depth++) {
        kiln_shim_run_on_function(form.fn, "sroa," KILN_TIDY_FLOW);
        if (depth == MAX_NESTING || !request_unrolling(&form))
            break;
        kiln_shim_run_on_function(form.fn, "loop-unroll<no-partial;no-peeling;no-runtime;no-upperbound;full-unroll-max=0>");
    }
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
