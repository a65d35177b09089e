#include "targets/vulkan/structure.h"

static unsigned edge_count(const struct flow_node *node) {
    return node->is_loop ? 0 : LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(node->block));
}

static void extend(unsigned *reach, unsigned position) {
    *reach = position > *reach ? position : *reach;
}

/* An exit is a break, so items fall towards its target only from the outermost loop that it leaves. */
static void place_edges(struct structure *structure, struct flow_node *node, unsigned *reach) {
    struct flow_node *arm = NULL, *last_left = NULL;
    bool goes_back = false;
    for (unsigned edge = 0; edge < edge_count(node); edge++) {
        struct flow_node *to = kiln_edge_target(structure->flow, node, edge);
        if (is_loop_exit(node, to)) {
            for (last_left = node->loop; last_left->loop != to->loop; last_left = last_left->loop) {
                placement_of(structure, last_left)->leaves_outer = true;
                placement_of(structure, last_left->loop)->exits_early = true;
            }
            extend(&reach[last_left->position], to->position);
        } else if (to->is_header) {
            goes_back = true;
        } else if (to->parent == node && (to->is_loop || to->preds.len == 1)) {
            placement_of(structure, arm = to)->is_arm = true;
            placement_of(structure, to)->is_nested = edge_count(node) > 1;
        } else {
            extend(&reach[node->position], to->position);
        }
    }
    if (last_left && arm)
        placement_of(structure, arm)->is_nested = false;
    if (last_left && !goes_back)
        placement_of(structure, node->loop)->exits_early = true;
}

/* A node's reach is the farthest position that items may be heading for as they fall out of it. */
static void place_children(struct structure *structure, const struct flow_node *node, unsigned *reach) {
    unsigned *own = &reach[node->position];
    for (struct flow_node *child = node->first_child; child; child = child->next_sibling)
        if (placement_of(structure, child)->is_arm)
            extend(own, reach[child->position]);
    for (struct flow_node *child = node->first_child; child; child = child->next_sibling) {
        struct placement *placement = placement_of(structure, child);
        if (placement->is_arm || child->is_header)
            continue;
        placement->is_nested = placement->is_guarded = *own > child->position;
        extend(own, reach[child->position]);
    }
}

struct structure kiln_find_structure(struct kiln_job *job, LLVMValueRef fn) {
    struct flow *flow = kiln_build_flow(job, fn);
    struct structure structure = {flow, kiln_new(job->arena, struct placement, flow->nodes.len)};
    unsigned *reach = kiln_new(job->arena, unsigned, flow->nodes.len);
    kiln_each(node, flow->nodes)
        place_edges(&structure, node, reach);
    for (size_t i = flow->nodes.len; i-- > 0;)
        place_children(&structure, flow->nodes.at[i], reach);
    return structure;
}
