/* The control flow of a vector step. The nodes of flow.h's tree are laid out in order.
 *
 * An edge that takes all of its target's parent's lanes is a real jump, so uniform code keeps its shape. On
 * any other edge the lanes are parked: they are added to the target's mask, their values are blended into
 * its phis, and control falls through to the next node where lanes may be parked.
 *
 *   if (c) A; else B;        mask.A = mask & c; mask.B = mask & ~c;
 *   C;                  ->   if (any(mask.A)) A;
 *                            if (any(mask.B)) B;
 *                            C;
 *
 * A loop goes round while any lane takes its back edge. Masks and phis are allocas, for mem2reg to promote.
 */
#include <llvm-c/DebugInfo.h>

#include "targets/host/vectorise/vector.h"

enum { MAX_UNTESTED = 4 }; /* instructions */

struct place {
    LLVMBasicBlockRef test;   /* where control falls through to a node that gathers lanes */
    LLVMBasicBlockRef start;  /* its own code */
    LLVMBasicBlockRef inside; /* where control falls through to after that code */
    LLVMBasicBlockRef after;  /* and after all its descendants */
    LLVMValueRef parked;      /* the variable that holds a split node's mask */
    LLVMValueRef mask;
    /* For a loop: an exit whose lanes need not be noted in each turn, as they are all but the others that leave. */
    const struct flow_node *main_exit;
    LLVMValueRef others;
};

struct layout {
    struct vectoriser *v;
    struct place *places;      /* by position */
    struct kiln_map phi_homes; /* a phi -> its variable */
    LLVMBasicBlockRef done;
};

static struct place *place_of(const struct layout *layout, const struct flow_node *node) {
    return &layout->places[node->position];
}

static bool is_flag(LLVMValueRef value) {
    return kiln_bits_of(value) == 1;
}

static bool keeps_base_only(struct vectoriser *v, LLVMValueRef phi) {
    return kiln_shape_of(v->flow, phi).certainty == STRIDE_EXACT;
}

static LLVMValueRef home_of(struct layout *layout, LLVMValueRef phi) {
    struct vectoriser *v = layout->v;
    LLVMValueRef home = kiln_map_get(&layout->phi_homes, phi);
    if (home)
        return home;
    LLVMTypeRef type = LLVMTypeOf(phi);
    if (!keeps_base_only(v, phi))
        type = is_flag(phi) ? v->mask_type : kiln_vector_type(v, type);
    home = kiln_vector_variable(v, type, kiln_name(phi));
    kiln_map_put(v->job->arena, &layout->phi_homes, phi, home);
    return home;
}

static LLVMValueRef load_variable(struct vectoriser *v, LLVMValueRef variable) {
    return LLVMBuildLoad2(v->builder, LLVMGetAllocatedType(variable), variable, "");
}

static void read_phi(struct layout *layout, LLVMValueRef phi) {
    struct vectoriser *v = layout->v;
    LLVMValueRef value = load_variable(v, home_of(layout, phi));
    if (keeps_base_only(v, phi))
        kiln_vector_define(v, phi, (struct lanes){.base = value});
    else
        kiln_vector_define(v, phi,
                           (struct lanes){.vector = is_flag(phi) ? kiln_mask_flags(v, value) : value});
}

/* If the value both leaves a loop at its latch and goes round, the header's phi; else NULL. The lanes that have left can
 * keep their results in that, which saves a register. But it adds a blend to each turn, unless the CPU's operations take masks. */
static LLVMValueRef find_keeper(struct vectoriser *v, const struct flow_node *latch, LLVMValueRef value) {
    if (!latch->divergent || !v->level->mask_registers || is_flag(value) ||
        shape_has_stride(kiln_shape_of(v->flow, value)))
        return NULL;
    const struct flow_node *header = kiln_edge_target(v->flow, latch, 0),
                           *exit = kiln_edge_target(v->flow, latch, 1);
    if (!header->is_header) {
        exit = header;
        header = kiln_edge_target(v->flow, latch, 1);
    }
    bool leaves = false;
    kiln_each_phi(phi, exit->block)
        leaves |= kiln_incoming(phi, latch->block) == value;
    if (!leaves || !header->is_header || header->loop != latch->loop || exit->preds.len != 1 ||
        exit->parent != header->parent)
        return NULL;
    kiln_each_phi(phi, header->block)
        if (kiln_incoming(phi, latch->block) == value)
            return phi;
    return NULL;
}

/* With a mask, the other lanes keep what they brought. */
static void write_phis(struct layout *layout, const struct flow_node *from, const struct flow_node *to,
                       LLVMValueRef mask) {
    struct vectoriser *v = layout->v;
    kiln_each_phi(phi, to->block) {
        LLVMValueRef home = home_of(layout, phi), value = kiln_incoming(phi, from->block);
        LLVMValueRef keeper = find_keeper(v, from, value);
        if (keeps_base_only(v, phi))
            value = kiln_vector_base(v, value);
        else
            value = is_flag(phi) ? kiln_mask_of(v, value) : kiln_vector_of(v, value);
        if (keeper)
            value = kiln_mask_blend(v, v->mask, value, kiln_vector_of(v, keeper));
        else if (mask)
            value = kiln_mask_blend(v, mask, value, load_variable(v, home));
        LLVMBuildStore(v->builder, value, home);
    }
}

static void set_mask(struct layout *layout, const struct flow_node *node, LLVMValueRef mask) {
    struct vectoriser *v = layout->v;
    if (node->split)
        LLVMBuildStore(v->builder, mask ? mask : LLVMConstAllOnes(v->mask_type),
                       place_of(layout, node)->parked);
}

static void jump(struct layout *layout, const struct flow_node *from, const struct flow_node *to,
                 LLVMValueRef mask) {
    write_phis(layout, from, to, NULL);
    set_mask(layout, to, mask);
    LLVMBuildBr(layout->v->builder, place_of(layout, to)->start);
}

static void add_lanes(struct vectoriser *v, LLVMValueRef variable, LLVMValueRef mask) {
    LLVMBuildStore(
        v->builder,
        LLVMBuildOr(v->builder, load_variable(v, variable), mask ? mask : LLVMConstAllOnes(v->mask_type), ""),
        variable);
}

/* All the active lanes write the phis. Those that do not take the edge write them again if they come. */
static void park(struct layout *layout, const struct flow_node *from, const struct flow_node *to,
                 LLVMValueRef mask) {
    struct vectoriser *v = layout->v;
    write_phis(layout, from, to, to->mixed ? v->mask : NULL);
    if (to == place_of(layout, to->parent)->main_exit)
        return;
    if (to->split)
        add_lanes(v, place_of(layout, to)->parked, mask);
    for (const struct flow_node *loop = from->loop; loop && loop->first_child->end <= to->position;
         loop = loop->loop)
        if (place_of(layout, loop)->main_exit)
            add_lanes(v, place_of(layout, loop)->others, mask);
}

/* Sends all the active lanes along one edge. */
static void take_edge(struct layout *layout, const struct flow_node *node, unsigned edge) {
    struct vectoriser *v = layout->v;
    const struct flow_node *to = kiln_edge_target(v->flow, node, edge);
    if (to->is_header || !kiln_edge_is_partial(node, to)) {
        jump(layout, node, to, v->mask);
        return;
    }
    park(layout, node, to, v->mask);
    LLVMBuildBr(v->builder, place_of(layout, node)->inside);
}

static void branch_if_unanimous(struct vectoriser *v, LLVMValueRef condition, LLVMBasicBlockRef edges[2]) {
    bool usual = kiln_vector_usual_outcome(v, condition);
    LLVMBasicBlockRef unusual = kiln_vector_add_block(v, "unusual");
    LLVMBuildCondBr(v->builder, kiln_vector_unanimous(v, condition, usual), edges[!usual], unusual);
    LLVMPositionBuilderAtEnd(v->builder, unusual);
    kiln_vector_give_up_unless(v, kiln_vector_unanimous(v, condition, !usual));
    LLVMBuildBr(v->builder, edges[usual]);
}

static void emit_uniform_branch(struct layout *layout, const struct flow_node *node, LLVMValueRef condition) {
    struct vectoriser *v = layout->v;
    LLVMBasicBlockRef edges[2];
    for (unsigned edge = 0; edge < 2; edge++)
        edges[edge] = kiln_vector_add_block(v, "edge");
    if (node->speculated)
        branch_if_unanimous(v, condition, edges);
    else
        LLVMBuildCondBr(v->builder, kiln_vector_base(v, condition), edges[0], edges[1]);
    for (unsigned edge = 0; edge < 2; edge++) {
        LLVMPositionBuilderAtEnd(v->builder, edges[edge]);
        take_edge(layout, node, edge);
    }
}

static void emit_divergent_branch(struct layout *layout, const struct flow_node *node,
                                  LLVMValueRef condition) {
    struct vectoriser *v = layout->v;
    LLVMValueRef taken = kiln_mask_of(v, condition), again = NULL;
    const struct flow_node *header = NULL;
    for (unsigned edge = 0; edge < 2; edge++) {
        const struct flow_node *to = kiln_edge_target(v->flow, node, edge);
        LLVMValueRef mask = kiln_vector_both(v, v->mask, edge ? LLVMBuildNot(v->builder, taken, "") : taken);
        if (to->is_header) {
            header = to;
            again = mask;
        } else {
            park(layout, node, to, mask);
        }
    }
    if (!header) {
        LLVMBuildBr(v->builder, place_of(layout, node)->inside);
        return;
    }
    LLVMBasicBlockRef back = kiln_vector_add_block(v, "again");
    LLVMBuildCondBr(v->builder, kiln_mask_any(v, again), back, place_of(layout, node)->inside);
    LLVMPositionBuilderAtEnd(v->builder, back);
    jump(layout, node, header, again);
}

static void emit_terminator(struct layout *layout, const struct flow_node *node, LLVMValueRef inst) {
    if (LLVMIsAUnreachableInst(inst))
        LLVMBuildUnreachable(layout->v->builder);
    else if (LLVMIsAReturnInst(inst))
        LLVMBuildBr(layout->v->builder, node->splits ? place_of(layout, node)->inside : layout->done);
    else if (!LLVMIsConditional(inst))
        take_edge(layout, node, 0);
    else if (node->divergent)
        emit_divergent_branch(layout, node, LLVMGetCondition(inst));
    else
        emit_uniform_branch(layout, node, LLVMGetCondition(inst));
}

/* No lane is parked at a node's children when the node starts. */
static void clear_children(struct layout *layout, const struct flow_node *node) {
    struct vectoriser *v = layout->v;
    for (const struct flow_node *child = node->first_child; child; child = child->next_sibling) {
        if (!child->gathers)
            continue;
        set_mask(layout, child, LLVMConstNull(v->mask_type));
        kiln_each_phi(phi, child->block)
            LLVMBuildStore(v->builder, LLVMGetPoison(LLVMGetAllocatedType(home_of(layout, phi))),
                           home_of(layout, phi));
    }
}

/* A few operations that are safe without any active lane cost less than a test, which may be guessed wrongly. */
static bool is_cheaper_than_test(const struct flow *flow, const struct flow_node *node) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(node->block);
    if (node->is_loop || node->first_child || !LLVMIsABranchInst(end) || LLVMIsConditional(end) ||
        !kiln_edge_target(flow, node, 0)->mixed)
        return false;
    unsigned count = 0;
    kiln_each_in_block(inst, node->block)
        if (inst != end && (++count > MAX_UNTESTED || !kiln_is_cheap(inst)))
            return false;
    return true;
}

static void emit_test(struct layout *layout, const struct flow_node *node) {
    struct vectoriser *v = layout->v;
    struct place *place = place_of(layout, node);
    kiln_build_at_end(v->job, place->test);
    const struct place *before = place_of(layout, node->parent);
    if (node == before->main_exit)
        set_mask(layout, node,
                 kiln_vector_both(v, before->mask,
                                  LLVMBuildNot(v->builder, load_variable(v, before->others), "")));
    if (node->split && !is_cheaper_than_test(v->flow, node))
        LLVMBuildCondBr(v->builder, kiln_mask_any(v, load_variable(v, place->parked)), place->start,
                        place->after);
    else
        LLVMBuildBr(v->builder, place->start);
}

static const struct flow_node *find_main_exit(const struct flow_node *loop) {
    const struct flow_node *best = NULL;
    unsigned most = 0;
    for (const struct flow_node *exit = loop->first_child->next_sibling; exit; exit = exit->next_sibling) {
        unsigned branches = 0;
        bool is_exit = exit->split && !exit->is_loop;
        kiln_each(pred, exit->preds) {
            is_exit &= pred->loop == loop;
            branches += pred->divergent;
        }
        if (is_exit && branches > most) {
            best = exit;
            most = branches;
        }
    }
    return best;
}

static void emit_node(struct layout *layout, const struct flow_node *node) {
    struct vectoriser *v = layout->v;
    struct place *place = place_of(layout, node);
    if (node->gathers)
        emit_test(layout, node);
    LLVMMoveBasicBlockAfter(place->start, LLVMGetLastBasicBlock(v->fn));
    kiln_build_at_end(v->job, place->start);
    if (node->split)
        place->mask = load_variable(v, place->parked);
    else if (node->parent)
        place->mask = place_of(layout, node->parent)->mask;
    v->mask = place->mask;
    v->may_give_up = v->flow->speculate && node->starts_clean && !node->splits;
    clear_children(layout, node);

    if (node->is_loop) {
        place->main_exit = find_main_exit(node);
        place->others = place->main_exit ? kiln_vector_variable(v, v->mask_type, "others") : NULL;
        if (place->others)
            LLVMBuildStore(v->builder, LLVMConstNull(v->mask_type), place->others);
        set_mask(layout, node->first_child, v->mask);
        LLVMBuildBr(v->builder, place_of(layout, node->first_child)->start);
        return;
    }
    kiln_each_in_block(inst, node->block) {
        LLVMSetCurrentDebugLocation2(v->builder, LLVMInstructionGetDebugLoc(inst));
        if (LLVMIsAPHINode(inst))
            read_phi(layout, inst);
        else if (LLVMIsATerminatorInst(inst))
            emit_terminator(layout, node, inst);
        else
            kiln_vector_emit(v, inst);
    }
}

static void link_children(struct layout *layout, const struct flow_node *node) {
    struct flow_nodes children = {0};
    for (struct flow_node *child = node->first_child; child; child = child->next_sibling)
        kiln_push(layout->v->job->arena, &children, child);
    LLVMBasicBlockRef next = place_of(layout, node)->after;
    for (size_t i = children.len; i-- > 0;) {
        struct place *place = place_of(layout, children.at[i]);
        place->after = next;
        if (children.at[i]->gathers)
            next = place->test = kiln_vector_add_block(layout->v, "test");
    }
    place_of(layout, node)->inside = next;
}

void kiln_vector_emit_step(struct vectoriser *v, bool narrow) {
    struct kiln_job *job = v->job;
    struct layout layout = {.v = v, .places = kiln_new(job->arena, struct place, v->flow->nodes.len)};
    kiln_build_at_end(job, kiln_vector_add_block(v, "entry"));
    for (enum step_param i = 0; i < STEP_PARAM_COUNT; i++)
        kiln_vector_define(v, LLVMGetParam(v->flow->fn, i), (struct lanes){.base = LLVMGetParam(v->fn, i)});
    if (narrow) {
        LLVMValueRef count =
            LLVMBuildTrunc(v->builder, LLVMGetParam(v->fn, STEP_COUNT), kiln_int_type(job, 32), "");
        LLVMValueRef lanes = kiln_vector_series(v, kiln_int(job, 32, 0), 1);
        layout.places[0].mask = kiln_mask_from_flags(
            v, LLVMBuildICmp(v->builder, LLVMIntSLT, lanes, kiln_vector_splat(v, count), ""));
    }

    layout.places[0].after = layout.done = kiln_vector_add_block(v, "done");
    kiln_each(node, v->flow->nodes) {
        struct place *place = place_of(&layout, node);
        place->start = kiln_vector_add_block(v, LLVMGetBasicBlockName(node->block));
        place->parked = node->split ? kiln_vector_variable(v, v->mask_type, "mask") : NULL;
        link_children(&layout, node);
    }
    LLVMBuildBr(v->builder, layout.places[0].start);
    kiln_each(node, v->flow->nodes)
        emit_node(&layout, node);
    kiln_build_at_end(job, layout.done);
    LLVMBuildRet(v->builder, kiln_int(job, 1, true));
}
