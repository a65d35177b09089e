/* The parts of an unrolled group in which items take different ways. Each piece does every block that one of its lanes
 * may come to. Where the conditions are known, so are those lanes, and most pieces of a tree's steps do nothing. */
#include <llvm-c/DebugInfo.h>

#include "analysis/builtins.h"
#include "targets/host/unrolled/writer.h"

static bool has_barrier(LLVMBasicBlockRef block) {
    kiln_each_in_block(inst, block)
        if (kiln_is_barrier(inst))
            return true;
    return false;
}

bool kiln_unrolled_find_region(const struct flow *whole, const struct flow_node *start,
                               struct region *region) {
    *region = (struct region){start, .end = start->position + 1, .owns_exit = true};
    while (region->end < start->end && whole->nodes.at[region->end]->splits)
        region->end++;
    for (unsigned position = start->position; position < region->end; position++) {
        const struct flow_node *node = whole->nodes.at[position];
        LLVMValueRef end = LLVMGetBasicBlockTerminator(node->block);
        if (node->is_loop || !LLVMIsABranchInst(end) || (node != start && has_barrier(node->block)))
            return false;
        for (unsigned edge = 0; edge < LLVMGetNumSuccessors(end); edge++) {
            const struct flow_node *to = kiln_edge_target(whole, node, edge);
            if (to->is_loop || to->is_header || to->loop != start->loop)
                return false;
            if (kiln_region_holds(region, to))
                continue;
            if (to->splits || (region->exit && to != region->exit))
                return false;
            region->exit = to;
        }
    }
    kiln_each(pred, region->exit->preds)
        region->owns_exit &= kiln_region_holds(region, pred);
    return true;
}

/* ---- Phis ---- */

static bool keeps_base_only(struct piece *piece, LLVMValueRef phi) {
    return kiln_shape_of(piece->v.flow, phi).certainty == STRIDE_EXACT;
}

LLVMValueRef kiln_unrolled_form_for(struct piece *piece, LLVMValueRef phi, LLVMValueRef value) {
    return keeps_base_only(piece, phi) ? kiln_vector_base(&piece->v, value)
                                       : kiln_vector_of(&piece->v, value);
}

static void define_phi(struct piece *piece, LLVMValueRef phi, LLVMValueRef value) {
    kiln_vector_define(&piece->v, phi,
                       keeps_base_only(piece, phi) ? (struct lanes){.base = value}
                                                   : (struct lanes){.vector = value});
}

void kiln_unrolled_write_phi(struct piece *piece, LLVMValueRef phi, LLVMValueRef value) {
    if (!kiln_map_get(&piece->homes, phi))
        kiln_map_put(piece->v.job->arena, &piece->homes, phi,
                     kiln_vector_variable(&piece->v, LLVMTypeOf(value), kiln_name(phi)));
    LLVMBuildStore(piece->v.builder, value, kiln_map_get(&piece->homes, phi));
}

void kiln_unrolled_read_phi(struct piece *piece, LLVMValueRef phi) {
    LLVMValueRef home = kiln_map_get(&piece->homes, phi);
    define_phi(piece, phi, LLVMBuildLoad2(piece->v.builder, LLVMGetAllocatedType(home), home, ""));
}

/* ---- One piece ---- */

struct passage {
    struct activity inside, edges[2];
};

static void leave(struct writer *w, struct piece *piece, const struct flow_node *node,
                  struct activity active) {
    struct vectoriser *v = &piece->v;
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(node->block);
    struct passage *passage = kiln_new(w->job->arena, struct passage, 1);
    *passage = (struct passage){active, {active}};
    kiln_map_put(w->job->arena, &piece->passages, node, passage);
    struct activity *edges = passage->edges;
    for (unsigned edge = 0; active.lanes && LLVMIsConditional(branch) && edge < 2; edge++) {
        LLVMValueRef condition = LLVMGetCondition(branch);
        edges[edge] = active;
        for (unsigned lane = 0; lane < v->width; lane++)
            edges[edge].lanes &=
                ~((uint64_t)!kiln_may_be(w->known, condition, !edge, piece->items[lane]) << lane);
        if (kiln_is_known(w->known, condition))
            continue;
        LLVMValueRef taken = kiln_vector_of(v, condition);
        taken = edge ? LLVMBuildNot(v->builder, taken, "") : taken;
        edges[edge].flags = active.flags ? LLVMBuildSelect(v->builder, active.flags, taken,
                                                           LLVMConstNull(LLVMTypeOf(taken)), "")
                                         : taken;
    }
}

struct arrival {
    const struct flow_node *from;
    struct activity active;
};
struct arrivals KILN_LIST(struct arrival);

static struct arrivals arrivals_at(struct writer *w, struct piece *piece, const struct region *region,
                                   const struct flow_node *node) {
    struct arrivals arrivals = {0};
    kiln_each(pred, node->preds) {
        const struct passage *passage =
            kiln_region_holds(region, pred) ? kiln_map_get(&piece->passages, pred) : NULL;
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(pred->block);
        for (unsigned edge = 0; passage && edge < LLVMGetNumSuccessors(branch); edge++)
            if (LLVMGetSuccessor(branch, edge) == node->block && passage->edges[edge].lanes)
                kiln_push(w->job->arena, &arrivals, {pred, passage->edges[edge]});
    }
    return arrivals;
}

static struct activity all_of(struct piece *piece, struct arrivals arrivals) {
    struct activity all = {0};
    kiln_each(arrival, arrivals) {
        if (!all.lanes)
            all.flags = arrival.active.flags;
        else if (all.flags || arrival.active.flags)
            all.flags = LLVMBuildOr(piece->v.builder, kiln_unrolled_flags(piece, all),
                                    kiln_unrolled_flags(piece, arrival.active), "");
        all.lanes |= arrival.active.lanes;
    }
    return all;
}

/* Where a phi's stride is exact, all lanes have come one way. */
static LLVMValueRef blend_phi(struct piece *piece, LLVMValueRef phi, struct arrivals arrivals) {
    struct vectoriser *v = &piece->v;
    LLVMValueRef result = NULL;
    kiln_each(arrival, arrivals) {
        LLVMValueRef value = kiln_unrolled_form_for(piece, phi, kiln_incoming(phi, arrival.from->block));
        LLVMValueRef flags = result ? kiln_unrolled_flags(piece, arrival.active) : NULL;
        if (result && keeps_base_only(piece, phi))
            result = LLVMBuildSelect(v->builder, kiln_mask_any(v, LLVMBuildFreeze(v->builder, flags, "")),
                                     value, result, "");
        else
            result = kiln_mask_blend(v, flags, value, result);
    }
    return result;
}

static void emit_block(struct writer *w, struct piece *piece, const struct region *region,
                       const struct flow_node *node) {
    struct arrivals arrivals = arrivals_at(w, piece, region, node);
    const struct passage *parent = kiln_map_get(&piece->passages, node->parent);
    struct activity active = node->total ? parent->inside : all_of(piece, arrivals);
    if (active.lanes) {
        kiln_unrolled_enter(w, piece, active);
        kiln_each_in_block(inst, node->block) {
            LLVMSetCurrentDebugLocation2(w->job->builder, LLVMInstructionGetDebugLoc(inst));
            if (LLVMIsAPHINode(inst))
                define_phi(piece, inst, blend_phi(piece, inst, arrivals));
            else if (!LLVMIsATerminatorInst(inst))
                kiln_unrolled_emit(w, piece, inst);
        }
    }
    leave(w, piece, node, active);
}

void kiln_unrolled_emit_region(struct writer *w, struct pieces pieces, const struct region *region) {
    for (struct piece *piece = pieces.at; piece < pieces.at + pieces.len; piece++) {
        struct activity before = piece->active;
        leave(w, piece, region->start, before);
        for (unsigned position = region->start->position + 1; position < region->end; position++)
            emit_block(w, piece, region, w->whole->nodes.at[position]);
        kiln_each_phi(phi, region->exit->block)
            kiln_unrolled_write_phi(piece, phi,
                                    blend_phi(piece, phi, arrivals_at(w, piece, region, region->exit)));
        kiln_unrolled_enter(w, piece, before);
    }
}
