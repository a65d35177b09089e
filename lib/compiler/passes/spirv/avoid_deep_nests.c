/* Mesa rebuilds nested ifs from the dominator tree, with a level for each case of a switch and for each early exit.
 * llvmpipe 26.1 ignores the conditions of those past the 80th, and Mesa's time grows with the square of the depth.
 * So in a deep function each switch becomes a balanced tree, and blocks are hoisted to the top of their loop by an edge
 * that is never taken. Drivers delete those edges, but Mesa only after it has chosen the nesting.
 * Needs: no irreducible loops.  Leaves: undefined operands.
 *   header: br %first   ->   header: br (never), %deep, %first
 */
#include "analysis/flow.h"
#include "analysis/liveness.h"
#include "ir/shim.h"
#include "ir/shim_flow.h"
#include "ir/shim_legalise.h"
#include "passes/spirv/spirv.h"

enum {
    DEEPEST = 40, /* the rest is left for Mesa's own choices among blocks, and for its math library */
    LEAST_ROOM = 4,
    HOISTED = 2, /* the levels between a hoisted block and its loop */
};

static size_t count_targets(struct kiln_job *job, LLVMValueRef branch) {
    struct kiln_map targets = {0};
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
        kiln_set_add(job->arena, &targets, LLVMGetSuccessor(branch, i));
    return targets.len;
}

/* The depth of each node, by position. Unless `hoisted` is NULL, it gets the nodes that lie too deep, and the depths
 * are those after hoisting. A loop's contents may take half of the levels that are left. */
static size_t *measure(struct flow *flow, struct flow_nodes *hoisted) {
    size_t *depths = kiln_new(flow->job->arena, size_t, flow->nodes.len);
    kiln_each(node, flow->nodes) {
        size_t *depth = &depths[node->position], base = node->loop ? depths[node->loop->position] : 0;
        size_t room = base + 2 * LEAST_ROOM < DEEPEST ? (DEEPEST - base) / 2 : LEAST_ROOM;
        if (hoisted && *depth > base + room && node->first_child) {
            kiln_push(flow->job->arena, hoisted, node);
            *depth = base + HOISTED;
        }
        size_t targets =
            node->is_loop ? 0 : count_targets(flow->job, LLVMGetBasicBlockTerminator(node->block));
        for (struct flow_node *child = node->first_child; child; child = child->next_sibling)
            depths[child->position] = *depth + (child->total ? 0 : targets > 2 ? targets - 1 : 1);
    }
    return depths;
}

/* Branches to one of the blocks through a balanced tree, from the end of the builder's block. */
static void build_choice(struct kiln_job *job, LLVMValueRef never, const LLVMBasicBlockRef *blocks,
                         size_t count) {
    LLVMBasicBlockRef from = LLVMGetInsertBlock(job->builder), sides[2];
    if (count == 1) {
        LLVMBuildBr(job->builder, blocks[0]);
        kiln_each_phi(phi, blocks[0])
            LLVMAddIncoming(phi, (LLVMValueRef[]){LLVMGetPoison(LLVMTypeOf(phi))}, &from, 1);
        return;
    }
    for (size_t i = 0; i < 2; i++)
        sides[i] = LLVMAppendBasicBlockInContext(job->context, LLVMGetBasicBlockParent(from), "never");
    LLVMBuildCondBr(job->builder, never, sides[0], sides[1]);
    kiln_build_at_end(job, sides[0]);
    build_choice(job, never, blocks, count / 2);
    kiln_build_at_end(job, sides[1]);
    build_choice(job, never, blocks + count / 2, count - count / 2);
}

static void add_edges(struct kiln_job *job, LLVMBasicBlockRef top, struct kiln_blocks blocks) {
    LLVMBasicBlockRef rest = kiln_shim_split_block(LLVMGetBasicBlockTerminator(top), "");
    LLVMBasicBlockRef aside = LLVMInsertBasicBlockInContext(job->context, rest, "never");
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(top));
    kiln_build_at_end(job, top);
    /* LLVM's own tidying would take a plain false for an answer. */
    LLVMValueRef never = kiln_spirv_has_fault(job, 0);
    LLVMBuildCondBr(job->builder, never, aside, rest);
    kiln_build_at_end(job, aside);
    build_choice(job, never, blocks.at, blocks.len);
}

static void flatten(struct kiln_job *job, LLVMValueRef fn) {
    kiln_shim_run_on_function(fn, "lower-switch");
    kiln_shim_remove_unreachable_blocks(fn);
    struct flow *flow = kiln_build_flow(job, fn);
    struct flow_nodes hoisted = {0};
    measure(flow, &hoisted);
    /* By the position of their loop, plus one. */
    struct kiln_blocks *by_loop = kiln_new(job->arena, struct kiln_blocks, flow->nodes.len + 1), all = {0};
    kiln_each(node, hoisted) {
        kiln_push(job->arena, &by_loop[node->loop ? node->loop->position + 1 : 0], node->block);
        kiln_push(job->arena, &all, node->block);
    }

    /* The new edges do not pass where these values are made. */
    struct kiln_values *live = kiln_live_into(job, fn, all), variables = {0};
    struct kiln_map demoted = {0};
    for (size_t i = 0; i < all.len; i++)
        kiln_each(value, live[i])
            if (kiln_set_add(job->arena, &demoted, value))
                kiln_push(job->arena, &variables, kiln_shim_demote(value));
    for (size_t i = 0; i <= flow->nodes.len; i++)
        if (by_loop[i].len)
            add_edges(job, i ? flow->nodes.at[i - 1]->block : LLVMGetEntryBasicBlock(fn), by_loop[i]);
    kiln_shim_promote(fn, variables.at, variables.len);
}

struct survey {
    struct kiln_job *job;
    struct kiln_map depths; /* of each function with what Mesa may inline into it, plus one */
    struct kiln_values deep;
};

static size_t survey_function(struct survey *survey, LLVMValueRef fn) {
    struct kiln_job *job = survey->job;
    if (kiln_map_get(&survey->depths, fn))
        return (size_t)kiln_map_get(&survey->depths, fn) - 1;
    struct flow *flow = kiln_build_flow(job, fn);
    size_t *depths = measure(flow, NULL), deepest = 0;
    struct kiln_values too_deep = {0};
    kiln_each(node, flow->nodes) {
        size_t depth = depths[node->position];
        deepest = depth > deepest ? depth : deepest;
        for (LLVMValueRef inst = node->is_loop ? NULL : LLVMGetFirstInstruction(node->block); inst;
             inst = LLVMGetNextInstruction(inst)) {
            LLVMValueRef callee = kiln_callee(inst);
            if (!callee || LLVMIsDeclaration(callee) ||
                (!job->target->inlines_calls && kiln_tag(callee, KILN_FUNCTION_INDEX, KILN_TAG_APART)))
                continue;
            size_t inner = survey_function(survey, callee);
            if (depth + inner <= DEEPEST)
                deepest = depth + inner > deepest ? depth + inner : deepest;
            else if (inner > LEAST_ROOM && job->target->inlines_calls)
                kiln_push(job->arena, &too_deep, inst);
            else if (inner > LEAST_ROOM)
                kiln_set_tag(callee, KILN_FUNCTION_INDEX, KILN_TAG_APART, "");
        }
    }
    /* The driver would inline these anyway, and here their blocks can be hoisted. */
    kiln_each(call, too_deep)
        if (!kiln_shim_inline_call(call))
            deepest = DEEPEST + 1;
    if (deepest > DEEPEST)
        kiln_push(job->arena, &survey->deep, fn);
    kiln_map_put(job->arena, &survey->depths, fn, (void *)(deepest + 1));
    return deepest;
}

void kiln_spirv_avoid_deep_nests(struct kiln_job *job) {
    struct survey survey = {.job = job};
    kiln_each_function(fn, job->module)
        if (!LLVMIsDeclaration(fn))
            survey_function(&survey, fn);
    kiln_each(fn, survey.deep)
        flatten(job, fn);
}
