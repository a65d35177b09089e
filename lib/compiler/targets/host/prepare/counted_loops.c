#include "targets/host/prepare/counted_loops.h"

#include "ir/address.h"
#include "ir/inspect.h"
#include "ir/shim.h"

/* The blocks of the phis from which places in those arrays follow. */
static struct kiln_map find_choosing(const struct flow *flow,
                                     bool (*is_wanted)(struct kiln_job *, LLVMValueRef)) {
    struct kiln_job *job = flow->job;
    struct kiln_values pending = {0};
    struct kiln_map seen = {0}, blocks = {0};
    kiln_each_instruction(inst, flow->fn)
        if (kiln_address_of(inst) && is_wanted(job, kiln_origin_of(kiln_address_of(inst))))
            kiln_push(job->arena, &pending, kiln_address_of(inst));
    kiln_each(value, pending) {
        bool is_from_table = LLVMIsALoadInst(value) &&
                             LLVMIsAGlobalVariable(kiln_origin_of(kiln_address_of(value))) &&
                             LLVMIsGlobalConstant(kiln_origin_of(kiln_address_of(value)));
        if (!LLVMIsAInstruction(value) || (LLVMIsALoadInst(value) && !is_from_table) ||
            !kiln_set_add(job->arena, &seen, value))
            continue;
        if (LLVMIsAPHINode(value))
            kiln_set_add(job->arena, &blocks, LLVMGetInstructionParent(value));
        for (int i = 0; i < LLVMGetNumOperands(value); i++)
            kiln_push(job->arena, &pending, LLVMGetOperand(value, i));
    }
    return blocks;
}

static size_t length_of_loop(const struct flow *flow, const struct flow_node *header) {
    size_t length = 0;
    for (unsigned position = header->position; position < header->end; position++)
        kiln_each_in_block(inst, flow->nodes.at[position]->block)
            length += !flow->nodes.at[position]->is_loop;
    return length;
}

static void request(struct kiln_job *job, const struct flow_node *header, unsigned turns) {
    LLVMValueRef count = kiln_md_node(
        job, KILN_VALUES(kiln_md_string(job, "llvm.loop.unroll.count"), kiln_int(job, 32, turns)));
    kiln_each(pred, header->preds)
        if (pred->position >= header->position)
            kiln_set_loop_options(job, LLVMGetBasicBlockTerminator(pred->block), KILN_VALUES(count));
}

bool kiln_host_unroll_counted_loops(const struct flow *flow,
                                    bool (*is_wanted)(struct kiln_job *job, LLVMValueRef array),
                                    size_t max_length) {
    struct kiln_job *job = flow->job;
    size_t length = kiln_instructions(job, flow->fn).len;
    if (length > max_length)
        return false;
    struct kiln_map choosing = find_choosing(flow, is_wanted);
    unsigned requested_until = 0;
    kiln_each(node, flow->nodes) {
        if (!node->is_header || node->position < requested_until ||
            (!node->splits && !kiln_map_get(&choosing, node->block)))
            continue;
        unsigned turns = kiln_shim_most_turns(node->block);
        if (!turns || length + (turns - 1) * length_of_loop(flow, node) > max_length)
            continue;
        length += (turns - 1) * length_of_loop(flow, node);
        if (!requested_until)
            kiln_each_block(block, flow->fn)
                LLVMSetMetadata(LLVMGetBasicBlockTerminator(block), kiln_md_kind(job, "llvm.loop"), NULL);
        request(job, node, turns);
        requested_until = node->end;
    }
    if (requested_until)
        kiln_shim_run_on_function(flow->fn, "loop-unroll<no-partial;no-peeling;no-runtime;no-upperbound;full-"
                                            "unroll-max=0>,instsimplify,sroa," KILN_TIDY_FLOW);
    return requested_until;
}
