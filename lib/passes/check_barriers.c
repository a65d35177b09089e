/* Warn about a barrier that only some work-items of a group may reach.
 * Needs: helpers inlined.  Leaves: the module as it was; the host target's analysis runs on a copy.
 *   if (kiln_local_id(0) < n) kiln_barrier();  ->  warning, with a note at the condition
 */
#include <string.h>

#include "host/flow.h"
#include "passes/internal.h"

static bool is_barrier(LLVMValueRef inst) {
    return strcmp(kiln_callee_name(inst), "kiln_barrier") == 0;
}

/* A work-item that fails an assertion ends the launch's results anyway, so such paths do not count. */
static void forget_failures(struct kiln_job *job) {
    struct kiln_values calls = kiln_calls_to(job, "kiln_log_failure");
    kiln_each(call, calls) {
        kiln_build_before(job, call);
        LLVMBuildStore(job->builder, kiln_int(job, 1, true), LLVMGetPoison(kiln_pointer_type(job)));
    }
}

/* A group that reads a counter between two barriers sees one value, also when the read is atomic. */
static void trust_loads(struct kiln_job *job) {
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all)
        if (LLVMIsALoadInst(inst)) {
            LLVMSetOrdering(inst, LLVMAtomicOrderingNotAtomic);
            LLVMSetVolatile(inst, false);
        }
}

/* Each dimension has a stride of its own, so that a global id less its local id counts as uniform. */
static struct shape shape_of_id(LLVMValueRef argument, const uint32_t size[3]) {
    static const int64_t strides[] = {1, 1031, 1048583};
    if (!LLVMIsAConstantInt(argument))
        return (struct shape){.certainty = STRIDE_NONE};
    uint64_t dimension = LLVMConstIntGetZExtValue(argument);
    bool differs = dimension < 3 && size[dimension] != 1;
    return (struct shape){.certainty = STRIDE_EXACT, .stride = differs ? strides[dimension] : 0};
}

static void seed_ids(struct flow *flow) {
    uint32_t size[3];
    kiln_group_size(flow->fn, KILN_TAG_REQD, size);
    kiln_each_instruction(inst, flow->fn) {
        const char *name = kiln_callee_name(inst);
        if (!kiln_is_target_function(name) || is_barrier(inst))
            continue;
        struct shape shape = {.certainty = STRIDE_EXACT};
        if (strcmp(name, "kiln_global_id") == 0 || strcmp(name, "kiln_local_id") == 0)
            shape = shape_of_id(LLVMGetOperand(inst, 0), size);
        kiln_host_seed(flow, inst, shape);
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
    struct flow *flow = kiln_host_flow(job, kernel);
    seed_ids(flow);
    kiln_host_analyse(flow);
    struct kiln_map blamed = {0};
    kiln_each_instruction(inst, kernel) {
        const struct flow_node *node =
            is_barrier(inst) ? kiln_host_node(flow, LLVMGetInstructionParent(inst)) : NULL;
        LLVMValueRef branch = node && node->splits ? parting_branch(flow, node) : NULL;
        if (!branch || !kiln_set_add(job->arena, &blamed, branch))
            continue;
        kiln_warning(job, inst, "this barrier may be reached by only some work-items of a group");
        kiln_note_call_chain(job, inst);
        kiln_note(job, branch, "this condition can differ between them");
        kiln_note(job, NULL,
                  "move the barrier out of the condition, and guard only the work before and after it");
    }
}

bool kiln_check_barriers(struct kiln_job *job) {
    if (job->session->options.no_warnings || !kiln_calls_to(job, "kiln_barrier").len)
        return false;
    struct kiln_job copy = kiln_job_begin(job->session, LLVMCloneModule(job->module), job->target);
    forget_failures(&copy);
    trust_loads(&copy);
    kiln_run_llvm(&copy, "function(sroa,simplifycfg,lower-switch,fix-irreducible,loop-simplify,lcssa)");
    struct kiln_values kernels = kiln_kernels(&copy);
    kiln_each(kernel, kernels)
        check_kernel(&copy, kernel);
    job->failed |= copy.failed;
    kiln_job_end(&copy);
    LLVMDisposeModule(copy.module);
    return false;
}
