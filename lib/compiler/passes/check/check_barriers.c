/* Warn where the work-items of a group may wait at different barriers, or in different turns of a loop. Items
 * that can reach no more barriers drop out, and do not count.
 * Needs: helpers inlined.  Leaves: the module as it was.
 *   if (kiln_local_id(0) < n) kiln_barrier(); kiln_barrier();  ->  warning, with a note at the condition
 */
#include "analysis/builtins.h"
#include "ir/inspect.h"
#include "passes/barriers/barriers.h"
#include "passes/barriers/meetings.h"
#include "passes/check/check.h"

/* A group that reads a counter between two barriers sees one value, also when the read is atomic. */
static void trust_loads(struct kiln_job *job) {
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all)
        if (LLVMIsALoadInst(inst)) {
            LLVMSetOrdering(inst, LLVMAtomicOrderingNotAtomic);
            LLVMSetVolatile(inst, false);
        }
}

static struct kiln_map blocks_that_reach_barriers(struct kiln_job *job, LLVMValueRef kernel) {
    struct kiln_values barriers = {0};
    kiln_each_instruction(inst, kernel)
        if (kiln_is_barrier(inst))
            kiln_push(job->arena, &barriers, inst);
    return kiln_blocks_leading_to(job, barriers.at, barriers.len);
}

/* A branch with only one side that leads to a barrier always takes that side. */
static void forget_dropouts(struct kiln_job *job, LLVMValueRef kernel) {
    struct kiln_map reaching = blocks_that_reach_barriers(job, kernel);
    kiln_each_block(block, kernel) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
        if (!kiln_is_conditional_branch(branch))
            continue;
        bool stays_if_true = kiln_map_get(&reaching, LLVMGetSuccessor(branch, 0));
        if (stays_if_true != (bool)kiln_map_get(&reaching, LLVMGetSuccessor(branch, 1)))
            LLVMSetCondition(branch, kiln_int(job, 1, stays_if_true));
    }
}

/* The nearest branch before the node, or in a loop around it, that parts the work-items. */
static LLVMValueRef parting_branch(const struct flow *flow, const struct flow_node *node) {
    while (!node->split)
        node = node->parent;
    const struct flow_node *scope = node->parent;
    for (unsigned i = scope->position; i < scope->end; i++)
        if (!flow->nodes.at[i]->is_loop && flow->nodes.at[i]->divergent)
            return LLVMGetBasicBlockTerminator(flow->nodes.at[i]->block);
    return NULL;
}

static void check_kernel(struct kiln_job *job, LLVMValueRef kernel) {
    struct flow *flow = kiln_analyse_meetings(job, kernel);
    struct kiln_map blamed = {0};
    kiln_each_instruction(inst, kernel) {
        const struct flow_node *node =
            kiln_is_barrier(inst) ? kiln_flow_node(flow, LLVMGetInstructionParent(inst)) : NULL;
        LLVMValueRef branch = node && node->splits ? parting_branch(flow, node) : NULL;
        if (!branch || !kiln_set_add(job->arena, &blamed, branch))
            continue;
        kiln_warning(
            job, inst,
            "this barrier may be reached by only some work-items of a group, while others wait elsewhere");
        kiln_note_call_chain(job, inst);
        kiln_note(job, branch, "this condition can differ between them");
        kiln_note(job, NULL,
                  "move the barrier out of the condition, and guard only the work before and after it");
    }
}

bool kiln_check_barriers(struct kiln_job *job) {
    if (job->session->options.no_warnings || !kiln_calls_to(job, "kiln_barrier").len)
        return false;
    struct kiln_job copy = kiln_begin_meetings(job, false);
    trust_loads(&copy);
    kiln_run_llvm(&copy, "function(lower-switch)");
    struct kiln_values kernels = kiln_kernels(&copy);
    kiln_each(kernel, kernels)
        forget_dropouts(&copy, kernel);
    kiln_run_llvm(&copy, "function(simplifycfg)");
    kiln_normalise_flow(&copy);
    kiln_each(kernel, kernels)
        if (!kiln_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_MERGED) &&
            !kiln_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_ANY_BARRIER))
            check_kernel(&copy, kernel);
    kiln_end_meetings(job, &copy);
    return false;
}
