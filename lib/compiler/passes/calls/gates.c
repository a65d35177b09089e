#include "passes/calls/gates.h"

#include "ir/inspect.h"
#include "ir/shim.h"
#include "ir/shim_flow.h"
#include "passes/calls/calls.h"

struct kiln_gate {
    struct kiln_gate *outer;
    LLVMBasicBlockRef header, way_in; /* the second is NULL until the gate is built */
    LLVMValueRef choice;
    struct kiln_map cleared;
};

void kiln_add_detours(struct kiln_job *job, LLVMValueRef fn) {
    if (!job->target->largest_loop || kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_GROWS))
        return;
    struct kiln_places blocks = kiln_describe_flow(job, fn);
    struct kiln_map sizes = {0};
    /* Backwards, so that a loop's size is complete at its header. */
    for (size_t i = blocks.len; i-- > 0;) {
        const struct kiln_shim_block *at = &blocks.at[i];
        size_t size = 0;
        kiln_each_in_block(inst, at->block)
            size++;
        LLVMBasicBlockRef around = at->loop == at->block ? at->outer_loop : at->loop;
        size += (size_t)kiln_map_get(&sizes, at->block);
        if (around)
            kiln_map_put(job->arena, &sizes, around, (void *)((size_t)kiln_map_get(&sizes, around) + size));
        if (at->loop != at->block || size <= job->target->largest_loop)
            continue;
        kiln_build_before(job, kiln_first_non_phi(at->block));
        LLVMValueRef top =
            LLVMBuildSub(job->builder, LLVMGetLastParam(fn), kiln_int(job, 64, kiln_frame_bytes(fn)), "");
        kiln_build_call(job, KILN_DETOUR, LLVMVoidTypeInContext(job->context), &top, 1);
    }
}

static bool has_detour(LLVMBasicBlockRef block) {
    kiln_each_in_block(inst, block)
        if (kiln_is_call_to(inst, KILN_DETOUR))
            return true;
    return false;
}

struct kiln_map kiln_plan_gates(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_places blocks = kiln_describe_flow(job, fn);
    struct kiln_map gates = {0};
    /* A header comes before the rest of its loop. */
    for (const struct kiln_shim_block *at = blocks.at; at < blocks.at + blocks.len; at++) {
        struct kiln_gate *gate = at->loop ? kiln_map_get(&gates, at->loop) : NULL;
        if (at->loop == at->block && !has_detour(at->block)) {
            gate = kiln_new(job->arena, struct kiln_gate, 1);
            gate->outer = at->outer_loop ? kiln_map_get(&gates, at->outer_loop) : NULL;
            gate->header = at->block;
        }
        kiln_map_put(job->arena, &gates, at->block, gate);
    }
    return gates;
}

static void build_gate(struct kiln_job *job, struct kiln_gate *gate, LLVMValueRef next) {
    LLVMBasicBlockRef body = kiln_shim_split_block(kiln_first_non_phi(gate->header), "");
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(gate->header));
    kiln_build_at_end(job, gate->header);
    gate->choice = LLVMBuildSwitch(
        job->builder, LLVMBuildLoad2(job->builder, LLVMGetAllocatedType(next), next, ""), body, 0);
    gate->way_in = LLVMInsertBasicBlockInContext(job->context, gate->header, "gate");
    kiln_build_at_end(job, gate->way_in);
    LLVMBuildBr(job->builder, gate->header);
    kiln_each_phi(phi, gate->header)
        LLVMAddIncoming(phi, (LLVMValueRef[]){LLVMGetPoison(LLVMTypeOf(phi))}, &gate->way_in, 1);
}

LLVMBasicBlockRef kiln_lead_through_gates(struct kiln_job *job, struct kiln_gate *gate, LLVMValueRef next,
                                          LLVMValueRef number, LLVMBasicBlockRef target,
                                          struct kiln_values restored) {
    for (; gate; target = gate->way_in, gate = gate->outer) {
        if (!gate->way_in)
            build_gate(job, gate, next);
        LLVMAddCase(gate->choice, number, target);
        /* Otherwise they would seem to be live on the way here. */
        kiln_build_before(job, LLVMGetBasicBlockTerminator(gate->way_in));
        kiln_each(variable, restored)
            if (kiln_set_add(job->arena, &gate->cleared, variable))
                LLVMBuildStore(job->builder, LLVMGetPoison(LLVMGetAllocatedType(variable)), variable);
    }
    return target;
}
