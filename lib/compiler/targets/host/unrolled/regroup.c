/* Put the items that have work in a region side by side. Their values come from shared memory and go back there, so
 * any lane will do, and the shuffles are needed anyway.
 *   if (t % 4 == 0) s[t] += s[t + 2];   ->   one piece for every four
 */
#include "targets/host/unrolled/writer.h"

static bool is_from_before(const struct writer *w, const struct region *region, LLVMValueRef value) {
    if (!LLVMIsAInstruction(value))
        return LLVMIsAArgument(value);
    const struct flow_node *node = kiln_flow_node(w->whole, LLVMGetInstructionParent(value));
    return node == region->start || !kiln_region_holds(region, node);
}

/* The values that its instructions take, but for the addresses. False if one needs more than arithmetic or the cache. */
static bool find_operands(struct writer *w, const struct region *region, struct kiln_values *operands) {
    kiln_push(w->job->arena, operands, LLVMGetCondition(LLVMGetBasicBlockTerminator(region->start->block)));
    for (unsigned position = region->start->position + 1; position < region->end; position++) {
        kiln_each_in_block(inst, w->whole->nodes.at[position]->block) {
            bool is_cached = kiln_unrolled_is_cached(w, inst);
            if (kiln_is_annotation(inst) || LLVMIsAGetElementPtrInst(inst))
                continue;
            if (kiln_is_pointer(inst) || (!is_cached && !LLVMIsAPHINode(inst) && !LLVMIsABranchInst(inst) &&
                                          !kiln_unrolled_is_arithmetic(inst)))
                return false;
            int count = is_cached ? kiln_address_operand(inst)
                                  : LLVMGetNumOperands(inst) - (LLVMIsACallInst(inst) != NULL);
            for (int i = 0; i < count; i++)
                kiln_push(w->job->arena, operands, LLVMGetOperand(inst, i));
        }
    }
    return true;
}

static bool takes_any_items(struct writer *w, const struct region *region) {
    struct kiln_values operands = {0};
    if (LLVMIsAPHINode(LLVMGetFirstInstruction(region->exit->block)) || !find_operands(w, region, &operands))
        return false;
    kiln_each(operand, operands)
        if (kiln_is_pointer(operand) ||
            (is_from_before(w, region, operand) && !kiln_is_uniform(w->whole, operand) &&
             !kiln_is_known(w->known, operand)))
            return false;
    return true;
}

static bool has_store(LLVMBasicBlockRef block) {
    kiln_each_in_block(inst, block)
        if (LLVMIsAStoreInst(inst))
            return true;
    return false;
}

/* `reached` has room for each node of the region. */
static bool may_store(const struct writer *w, const struct region *region, unsigned item, bool *reached) {
    unsigned first = region->start->position;
    for (unsigned position = first; position < region->end; position++)
        reached[position - first] = position == first;
    for (unsigned position = first; position < region->end; position++) {
        const struct flow_node *node = w->whole->nodes.at[position];
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(node->block);
        if (!reached[position - first])
            continue;
        if (position > first && has_store(node->block))
            return true;
        for (unsigned edge = 0; edge < LLVMGetNumSuccessors(branch); edge++) {
            const struct flow_node *to = kiln_edge_target(w->whole, node, edge);
            if (to != region->exit &&
                (!LLVMIsConditional(branch) || kiln_may_be(w->known, LLVMGetCondition(branch), !edge, item)))
                reached[to->position - first] = true;
        }
    }
    return false;
}

struct pieces kiln_unrolled_regroup(struct writer *w, const struct region *region) {
    if (!takes_any_items(w, region))
        return (struct pieces){0};
    const struct vectoriser *model = &w->pieces.at[0].v;
    struct pieces pieces = {kiln_new(w->job->arena, struct piece, w->pieces.len), 0};
    bool *reached = kiln_new(w->job->arena, bool, region->end - region->start->position);
    size_t count = 0, usual = 0;
    for (unsigned item = 0, counted_until = 0; item < w->known->items; item++) {
        if (!may_store(w, region, item, reached))
            continue;
        usual += item >= counted_until;
        counted_until = kiln_round_up(item + 1, model->width);
        struct piece *piece = &pieces.at[count / model->width];
        piece->items[count % model->width] = item;
        piece->active.lanes |= (uint64_t)1 << count++ % model->width;
    }
    pieces.len = (count + model->width - 1) / model->width;
    return pieces.len < usual ? pieces : (struct pieces){0};
}

/* The vectoriser looks through the logic of a condition. */
static void define_input(struct writer *w, struct piece *piece, LLVMValueRef value) {
    if (LLVMIsAConstant(value) || kiln_map_get(&piece->v.values, value))
        return;
    if (kiln_is_uniform(w->whole, value)) {
        kiln_vector_define(&piece->v, value, kiln_vector_forms(&w->pieces.at[0].v, value));
        return;
    }
    kiln_unrolled_define_known(w, piece, value);
    struct logic logic = kiln_bits_of(value) == 1 ? kiln_logic_of(value) : (struct logic){0};
    for (unsigned i = 0; logic.opcode && i < KILN_COUNT(logic.operands); i++)
        define_input(w, piece, logic.operands[i]);
}

void kiln_unrolled_start_regrouped(struct writer *w, struct pieces pieces, const struct region *region) {
    struct kiln_values operands = {0};
    find_operands(w, region, &operands);
    for (struct piece *piece = pieces.at; piece < pieces.at + pieces.len; piece++) {
        piece->v = w->pieces.at[0].v;
        piece->v.flow = w->whole;
        piece->v.values = piece->v.loaded = (struct kiln_map){0};
        kiln_each(operand, operands)
            if (is_from_before(w, region, operand))
                define_input(w, piece, operand);
    }
}
