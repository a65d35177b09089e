/* The nodes that a plan adds to the graph for its own time: outputs and temporaries. */
#include "tensor/plan/plan.h"

struct kiln_visit *kiln_add_visit(struct kiln_plan *plan, kiln_tensor *node) {
    node->plan = plan->per_stream->plans;
    node->visit = kiln_take(plan->scratch, struct kiln_visit, 1);
    *node->visit = (struct kiln_visit){.node = node};
    return node->visit;
}

kiln_tensor *kiln_plan_node(struct kiln_plan *plan, const kiln_tensor *draft) {
    kiln_tensor *node = kiln_take(plan->scratch, kiln_tensor, 1);
    *node = *draft;
    node->count = kiln_count_of(&node->shape);
    kiln_add_visit(plan, node);
    return node;
}

kiln_tensor *kiln_add_temporary(struct kiln_plan *plan, kiln_dtype dtype, const kiln_shape *shape,
                                int fast_axis) {
    struct kiln_temporary *temporary = kiln_take(plan->scratch, struct kiln_temporary, 1);
    struct kiln_layout layout = {.buffer = &temporary->buffer};
    int64_t stride = fast_axis >= 0 ? shape->extent[fast_axis] : 1;
    for (int axis = shape->rank; axis--;) {
        layout.stride[axis] = axis == fast_axis ? 1 : stride;
        stride *= axis == fast_axis ? 1 : shape->extent[axis];
    }
    *temporary = (struct kiln_temporary){.next = plan->temporaries,
                                         .buffer.temporary = temporary,
                                         .memory = kiln_layout_draft(dtype, shape, &layout)};
    plan->temporaries = temporary;
    kiln_add_visit(plan, &temporary->memory);
    return &temporary->memory;
}

kiln_tensor *kiln_temporary_for(struct kiln_plan *plan, const kiln_tensor *node) {
    return kiln_add_temporary(plan, node->dtype, &node->shape, node->fast_axis);
}

kiln_tensor *kiln_output_node(struct kiln_plan *plan, const kiln_tensor *target, kiln_tensor *value,
                              kiln_tensor *mask) {
    return kiln_plan_node(plan, &(kiln_tensor){.kind = NODE_OUTPUT,
                                               .dtype = value->dtype,
                                               .shape = target->shape,
                                               .inputs = {value, mask},
                                               .input_count = mask ? 2 : 1,
                                               .fast_axis = target->fast_axis});
}
