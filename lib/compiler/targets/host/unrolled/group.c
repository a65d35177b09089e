/* Write a kernel's unrolled group for each level. Its branches and loops are those on which the whole group agrees.
 * Between two of those, or two barriers, each piece's code follows that of the piece before.
 *
 *   s[t] = a;                     (nothing)
 *   kiln_barrier();         ->
 *   b = s[t ^ 1];                 b0 = shuffle(a0), b1 = shuffle(a1), ...
 */
#include <llvm-c/DebugInfo.h>

#include "analysis/builtins.h"
#include "ir/report.h"
#include "ir/shim.h"
#include "targets/host/unrolled/unrolled.h"
#include "targets/host/unrolled/writer.h"
#include "targets/host/vectorise/vectorise.h"

enum {
    TOGETHER = 8,       /* pieces that take each instruction in turn, so that their latencies overlap */
    MAX_VISITS = 30000, /* instructions that are not known, times pieces */
    MAX_LENGTH = 6000,  /* of the result; the back end takes about a second for ten thousand */
    CACHED_FOR_EACH_OTHER = 4, /* accesses, as each other one empties the cache */
};

struct layout {
    struct writer w;
    struct kiln_map blocks;   /* a node that a real branch leads to -> its block */
    struct pieces *regrouped; /* by the position of a region's start */
};

static void emit_for(struct writer *w, struct pieces pieces, LLVMValueRef inst) {
    bool is_shared = !kiln_is_void(LLVMTypeOf(inst)) && kiln_is_uniform(w->whole, inst);
    for (struct piece *piece = pieces.at; piece < pieces.at + pieces.len; piece++) {
        if (is_shared && piece != w->pieces.at)
            kiln_vector_define(&piece->v, inst, kiln_vector_forms(&w->pieces.at[0].v, inst));
        else if (LLVMIsAPHINode(inst))
            kiln_unrolled_read_phi(piece, inst);
        else
            kiln_unrolled_emit(w, piece, inst);
    }
}

static void write_phis(struct pieces pieces, LLVMBasicBlockRef from, LLVMBasicBlockRef to) {
    kiln_each_phi(phi, to)
        for (struct piece *piece = pieces.at; piece < pieces.at + pieces.len; piece++)
            kiln_unrolled_write_phi(piece, phi, kiln_unrolled_form_for(piece, phi, kiln_incoming(phi, from)));
}

static bool has_effect(const struct writer *w, const struct region *region) {
    for (unsigned position = region->start->position + 1; position < region->end; position++)
        kiln_each_in_block(inst, w->whole->nodes.at[position]->block)
            if (kiln_has_effect(inst))
                return true;
    return false;
}

/* The first piece does it for all. It may be for the sake of one item that has stored there: t == 255 ? s[255] : 0. */
static bool is_common_load(const struct writer *w, LLVMValueRef inst) {
    return LLVMIsALoadInst(inst) && kiln_is_uniform(w->whole, inst) &&
           !kiln_host_is_constant_input(w->job, kiln_address_of(inst));
}

/* Returns the instruction that needs all pieces to have come so far. */
static LLVMValueRef emit_stretch(struct layout *layout, struct pieces pieces, LLVMValueRef inst) {
    struct writer *w = &layout->w;
    for (bool has_written = false;;) {
        for (; !kiln_is_barrier(inst) && !LLVMIsATerminatorInst(inst); inst = LLVMGetNextInstruction(inst)) {
            if (has_written && is_common_load(w, inst))
                return inst;
            has_written |= kiln_has_effect(inst);
            LLVMSetCurrentDebugLocation2(w->job->builder, LLVMInstructionGetDebugLoc(inst));
            emit_for(w, pieces, inst);
        }
        const struct flow_node *node = kiln_flow_node(w->whole, LLVMGetInstructionParent(inst));
        struct region region;
        if (kiln_is_barrier(inst) || !node->divergent || layout->regrouped[node->position].len)
            return inst;
        kiln_unrolled_find_region(w->whole, node, &region);
        if (!region.owns_exit)
            return inst;
        kiln_unrolled_emit_region(w, pieces, &region);
        has_written |= has_effect(w, &region);
        inst = LLVMGetFirstInstruction(region.exit->block);
    }
}

static LLVMBasicBlockRef block_for(struct layout *layout, LLVMBasicBlockRef original) {
    struct writer *w = &layout->w;
    if (!kiln_map_get(&layout->blocks, original))
        kiln_map_put(w->job->arena, &layout->blocks, original,
                     kiln_vector_add_block(&w->pieces.at[0].v, LLVMGetBasicBlockName(original)));
    return kiln_map_get(&layout->blocks, original);
}

static void emit_branch(struct layout *layout, LLVMValueRef branch) {
    struct writer *w = &layout->w;
    struct vectoriser *v = &w->pieces.at[0].v;
    kiln_cache_leave_block(&w->cache);
    LLVMBasicBlockRef edges[2] = {LLVMGetInsertBlock(v->builder)};
    if (LLVMIsConditional(branch)) {
        for (unsigned edge = 0; edge < 2; edge++)
            edges[edge] = kiln_vector_add_block(v, "edge");
        LLVMBuildCondBr(v->builder, kiln_vector_base(v, LLVMGetCondition(branch)), edges[0], edges[1]);
    }
    for (unsigned edge = 0; edge < LLVMGetNumSuccessors(branch); edge++) {
        LLVMPositionBuilderAtEnd(v->builder, edges[edge]);
        write_phis(w->pieces, LLVMGetInstructionParent(branch), LLVMGetSuccessor(branch, edge));
        LLVMBuildBr(v->builder, block_for(layout, LLVMGetSuccessor(branch, edge)));
    }
}

/* Returns the instruction to go on with, or NULL after a real branch. */
static LLVMValueRef emit_meeting(struct layout *layout, LLVMValueRef inst) {
    struct writer *w = &layout->w;
    const struct flow_node *node = kiln_flow_node(w->whole, LLVMGetInstructionParent(inst));
    if (!LLVMIsATerminatorInst(inst))
        return kiln_is_barrier(inst) ? LLVMGetNextInstruction(inst) : inst;
    if (node->divergent) {
        struct region region;
        struct pieces regrouped = layout->regrouped[node->position];
        kiln_unrolled_find_region(w->whole, node, &region);
        kiln_unrolled_start_regrouped(w, regrouped, &region);
        kiln_unrolled_emit_region(w, regrouped.len ? regrouped : w->pieces, &region);
        if (region.owns_exit)
            return LLVMGetFirstInstruction(region.exit->block);
        kiln_cache_leave_block(&w->cache);
        LLVMBuildBr(w->job->builder, block_for(layout, region.exit->block));
    } else if (LLVMIsABranchInst(inst)) {
        emit_branch(layout, inst);
    } else {
        LLVMInsertIntoBuilder(w->job->builder, LLVMInstructionClone(inst));
    }
    return NULL;
}

static void emit_from(struct layout *layout, LLVMBasicBlockRef block) {
    struct writer *w = &layout->w;
    kiln_build_at_end(w->job, block_for(layout, block));
    kiln_cache_enter_block(&w->cache);
    for (LLVMValueRef inst = LLVMGetFirstInstruction(block), stop = NULL; inst;
         inst = emit_meeting(layout, stop)) {
        for (size_t first = 0, left = w->pieces.len; first < w->pieces.len;
             first += TOGETHER, left -= TOGETHER)
            stop = emit_stretch(
                layout, (struct pieces){w->pieces.at + first, left < TOGETHER ? left : TOGETHER}, inst);
    }
}

static void start_pieces(struct writer *w, struct vectoriser model) {
    struct kiln_job *job = w->job;
    w->pieces = (struct pieces){kiln_new(job->arena, struct piece, w->known->items / model.width),
                                w->known->items / model.width};
    for (unsigned index = 0; index < w->pieces.len; index++) {
        struct piece *piece = &w->pieces.at[index];
        piece->v = model;
        for (unsigned lane = 0; lane < model.width; lane++)
            piece->items[lane] = index * model.width + lane;
        kiln_unrolled_enter(w, piece, (struct activity){kiln_all_lanes(piece), NULL});
        LLVMValueRef x = kiln_known_in(w->known, LLVMGetParam(model.flow->fn, STEP_X), piece->items[0]);
        for (enum step_param i = 0; i < STEP_PARAM_COUNT; i++) {
            LLVMValueRef param = LLVMGetParam(model.flow->fn, i), base = LLVMGetParam(model.fn, i);
            if (kiln_is_known(w->known, param))
                base = kiln_known_in(w->known, param, piece->items[0]);
            kiln_vector_define(
                &piece->v, param,
                (struct lanes){.base = i == STEP_GLOBAL_X ? LLVMBuildAdd(job->builder, base, x, "") : base});
        }
    }
}

/* `model` has what the levels share. NULL if the code is not worth having. */
static LLVMValueRef write_group(struct host_kernel *kernel, struct writer model, struct vectoriser v) {
    struct kiln_job *job = kernel->job;
    struct layout layout = {model, .regrouped = kiln_new(job->arena, struct pieces, model.whole->nodes.len)};
    struct writer *w = &layout.w;
    v.fn = kiln_host_add_step(job, kiln_format(job->arena, "%s.%s", kiln_name(v.flow->fn), v.level->name), 1);
    v.mask_type = kiln_vector_type(&v, kiln_int_type(job, 1));
    kiln_build_at_end(job, kiln_vector_add_block(&v, "entry"));
    start_pieces(w, v);
    w->cache = kiln_cache_new(&v, kernel->shared.size);
    w->packs = kiln_unrolled_find_packs(w, v.flow);
    struct region region;
    kiln_each(node, w->whole->nodes)
        if (node->divergent && !node->splits && kiln_unrolled_find_region(w->whole, node, &region))
            layout.regrouped[node->position] = kiln_unrolled_regroup(w, &region);

    LLVMBuildBr(job->builder, block_for(&layout, LLVMGetEntryBasicBlock(v.flow->fn)));
    kiln_each(node, w->whole->nodes)
        if (!node->is_loop && kiln_map_get(&layout.blocks, node->block))
            emit_from(&layout, node->block);
    kiln_cache_finish(&w->cache);
    bool pays = w->cached > CACHED_FOR_EACH_OTHER * w->uncached || kiln_host_is_under_test();
    if (pays)
        kiln_shim_run_on_function(v.fn,
                                  "mem2reg,adce,instsimplify,simplifycfg,reassociate,early-cse<memssa>,adce");
    if (pays && kiln_instructions(job, v.fn).len <= MAX_LENGTH)
        return v.fn;
    LLVMDeleteFunction(v.fn);
    return NULL;
}

static const struct flow *analyse_whole(struct kiln_job *job, LLVMValueRef step) {
    struct flow *flow = kiln_build_flow(job, step);
    for (enum step_param i = STEP_STATE; i <= STEP_LANE; i++)
        kiln_seed_shape(flow, LLVMGetParam(step, i), (struct shape){.certainty = STRIDE_NONE});
    kiln_each_instruction(inst, step)
        flow->distrust_loads |= kiln_listens(inst);
    kiln_analyse_flow(flow);
    return flow;
}

static bool parts_only_in_regions(const struct flow *whole) {
    struct region region;
    kiln_each(node, whole->nodes)
        if (node->divergent &&
            (node->is_loop || (!node->splits && !kiln_unrolled_find_region(whole, node, &region))))
            return false;
    return true;
}

static size_t count_unknown(const struct known *known, LLVMValueRef step) {
    size_t count = 0;
    kiln_each_instruction(inst, step)
        count += !kiln_is_known(known, inst);
    return count;
}

/* Whether each piece has values to carry round a loop, or would run turns that the steps leave out. Many pieces are then
 * slower than the steps. */
static bool has_costly_loop(const struct host_kernel *kernel, const struct flow *whole) {
    bool has_trip_count = false;
    kiln_each(step, kernel->steps)
        has_trip_count |= step.trip_count != NULL;
    kiln_each(node, whole->nodes) {
        if (node->is_loop && has_trip_count)
            return true;
        kiln_each_phi(phi, node->block)
            if (node->is_loop && !kiln_is_uniform(whole, phi))
                return true;
    }
    return false;
}

static void write_levels(struct host_kernel *kernel, const struct flow *whole) {
    struct kiln_job *job = kernel->job;
    struct unrolled *unrolled = &kernel->unrolled;
    struct known known = kiln_find_known(job, unrolled->step, unrolled->size);
    struct kiln_map addresses = {0};
    struct vectoriser v = {.job = job,
                           .builder = job->builder,
                           .flow = kiln_host_analyse_step(job, unrolled->step, false),
                           .groups_ahead = 2};
    for (enum kiln_host_level level = KILN_HOST_BASELINE + 1; level < KILN_HOST_LEVELS; level++) {
        if (!kernel->gang[level])
            continue;
        v.level = kiln_host_level(job, level);
        for (v.width = v.level->vector_bytes / sizeof(float); unrolled->size[0] % v.width;)
            v.width /= 2;
        if (count_unknown(&known, unrolled->step) * (known.items / v.width) > MAX_VISITS ||
            (has_costly_loop(kernel, whole) && known.items / v.width > v.level->registers &&
             !kiln_host_is_under_test()))
            continue;
        unrolled->code[level] =
            write_group(kernel, (struct writer){job, whole, &known, .addresses = &addresses}, v);
        if (!unrolled->code[level])
            continue;
        kiln_remark(job, kernel->fn,
                    "kernel '%s' keeps shared memory in registers with %s, for groups of %u by %u by %u",
                    kernel->name, v.level->title, unrolled->size[0], unrolled->size[1], unrolled->size[2]);
        kernel->assumes_int_ids |= kiln_host_truncates_global_id(unrolled->step);
        if (kernel->required_size[0] && !unrolled->leaves_edges)
            kernel->gang[level] = 0;
    }
}

static bool is_vectorised_throughout(const struct host_kernel *kernel) {
    kiln_each(step, kernel->steps)
        if (!step.flow)
            return false;
    return !kernel->narrow_only;
}

void kiln_host_unroll_group(struct host_kernel *kernel) {
    LLVMValueRef step = kernel->unrolled.step;
    if (!step)
        return;
    const uint32_t *size = kernel->unrolled.size;
    if (is_vectorised_throughout(kernel) && (!kernel->is_one_row || size[1] * size[2] == 1)) {
        kernel->unrolled.leaves_edges = kiln_unrolled_move_edge_tests(analyse_whole(kernel->job, step));
        const struct flow *whole = analyse_whole(kernel->job, step);
        if (parts_only_in_regions(whole))
            write_levels(kernel, whole);
    }
    LLVMDeleteFunction(step);
}
