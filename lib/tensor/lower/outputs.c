/* Groups the stored nodes and the targets into kernels, and keeps targets clear of what is still to be read.
 */
#include "tensor/plan/plan.h"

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

static kiln_tensor *temporary_for(struct kiln_plan *plan, const kiln_tensor *node) {
    return kiln_add_temporary(plan, node->dtype, &node->shape, node->fast_axis);
}

static kiln_tensor *output_node(struct kiln_plan *plan, const kiln_tensor *target, kiln_tensor *value,
                                kiln_tensor *mask) {
    return kiln_plan_node(plan, &(kiln_tensor){.kind = NODE_OUTPUT,
                                               .dtype = value->dtype,
                                               .shape = target->shape,
                                               .inputs = {value, mask},
                                               .input_count = mask ? 2 : 1,
                                               .fast_axis = target->fast_axis});
}

/* One kernel for outputs of one shape. All values are computed before the first is stored. */
static void plan_kernel(struct kiln_plan *plan, const struct kiln_output *outputs, int count,
                        enum kiln_purpose purpose) {
    struct kiln_code *code = kiln_code_create(plan, plan->scratch);
    const kiln_shape *shape = &outputs[0].target->shape;
    struct kiln_point point = kiln_add_grid(code, shape);
    /* A vector of length 1 gets the kernel of every other vector. */
    if (code->grid.count == 0 && shape->rank > 0)
        kiln_add_axes(code, &code->grid, shape, 1U << (shape->rank - 1), &point);
    int64_t elements = kiln_points_in(&code->grid);
    kiln_tensor *mask = outputs[0].mask;
    if (count == 1 && !mask)
        code->parking = (struct kiln_parking){.target = outputs[0].target, .point = point};

    kiln_tensor **nodes = kiln_take(plan->scratch, kiln_tensor *, count + 1);
    struct kiln_value **values = kiln_take(plan->scratch, struct kiln_value *, count + 1);
    for (int i = 0; i < count; i++)
        nodes[i] = outputs[i].value;
    nodes[count] = mask ? output_node(plan, outputs[0].target, mask, NULL) : NULL;
    struct kiln_value *body = kiln_begin_block(code, NULL, NULL);
    kiln_lower_elements(code, nodes, count + (mask != NULL), &point, values);
    if (mask)
        kiln_begin_block(code, "if ($0)", values[count]);
    for (int i = 0; i < count; i++)
        kiln_store_element(code, outputs[i].target, &point, values[i]);
    if (mask)
        kiln_end_block(code);
    kiln_end_block(code);

    /* A reduction may have made each group a row, and taken the axes along the row from the grid. */
    if (kiln_points_in(&code->grid) < elements)
        body->kind = VALUE_SWEEP;
    else if (code->frame == FRAME_ROWS)
        body->form = "if (lane == 0)";
    kiln_add_step(code, purpose);
}

static bool has_own_kernel(const kiln_tensor *node) {
    return node->kind == NODE_SCAN || node->kind == NODE_MATMUL;
}

static void plan_alone(struct kiln_plan *plan, kiln_tensor *target, kiln_tensor *node,
                       enum kiln_purpose purpose) {
    if (node->kind == NODE_SCAN)
        kiln_plan_scan(plan, node, target, purpose);
    else if (node->kind == NODE_MATMUL)
        kiln_plan_matmul(plan, node, target, purpose);
    else
        plan_kernel(plan, &(struct kiln_output){.target = target, .value = node}, 1, purpose);
}

const kiln_tensor *kiln_store_node(struct kiln_plan *plan, kiln_tensor *node, enum kiln_purpose purpose) {
    if (!node->visit->stored) {
        kiln_tensor *temporary = temporary_for(plan, node);
        plan_alone(plan, temporary, node, purpose);
        node->visit->stored = temporary;
    }
    return node->visit->stored;
}

static bool can_share_kernel(const kiln_tensor *a, const kiln_tensor *b) {
    return a->visit->band == b->visit->band && kiln_same_shape(&a->shape, &b->shape);
}

static struct kiln_visit *next_to_store(struct kiln_visit *visit) {
    while (visit && !visit->purpose)
        visit = visit->later;
    return visit;
}

static bool is_plain_cut(const struct kiln_visit *visit) {
    return visit && visit->purpose == PURPOSE_CUT && kiln_is_fused(visit->node);
}

/* The values that cross one cut have mostly the same history, so neighbours among them share a kernel. */
static struct kiln_visit *plan_cut(struct kiln_plan *plan, struct kiln_visit *first) {
    int count = 0;
    struct kiln_visit *end = first;
    for (; is_plain_cut(end) && can_share_kernel(first->node, end->node); end = next_to_store(end->later))
        count++;
    struct kiln_output *outputs = kiln_take(plan->scratch, struct kiln_output, count);
    for (int i = 0; i < count; i++, first = next_to_store(first->later))
        outputs[i] = (struct kiln_output){.target = temporary_for(plan, first->node), .value = first->node};
    plan_kernel(plan, outputs, count, PURPOSE_CUT);
    for (int i = 0; i < count; i++)
        outputs[i].value->visit->stored = outputs[i].target;
    return end;
}

static void plan_stored_nodes(struct kiln_plan *plan) {
    for (struct kiln_visit *visit = next_to_store(plan->first_visit); visit;) {
        if (is_plain_cut(visit)) {
            visit = plan_cut(plan, visit);
        } else {
            kiln_store_node(plan, visit->node, visit->purpose);
            visit = next_to_store(visit->later);
        }
    }
}

/* A scan or product that nothing else reads needs no temporary. */
static bool goes_straight_to_target(const kiln_tensor *output) {
    const kiln_tensor *value = output->inputs[0];
    return output->input_count == 1 && has_own_kernel(value) && !value->visit->stored &&
           value->visit->readers == 1 && kiln_same_shape(&value->shape, &output->shape);
}

static void plan_outputs(struct kiln_plan *plan, const struct kiln_output *outputs, size_t count,
                         enum kiln_purpose purpose) {
    struct kiln_output *left = kiln_take(plan->scratch, struct kiln_output, count);
    for (size_t i = 0; i < count; i++)
        left[i] = outputs[i];
    struct kiln_output *group = kiln_take(plan->scratch, struct kiln_output, count);
    for (size_t i = 0; i < count; i++) {
        const kiln_tensor *first = left[i].value;
        if (!left[i].target)
            continue;
        if (goes_straight_to_target(first)) {
            plan_alone(plan, left[i].target, first->inputs[0], purpose);
            continue;
        }
        int members = 0;
        for (size_t j = i; j < count && left[j].value->visit->band == first->visit->band; j++) {
            if (left[j].target && can_share_kernel(first, left[j].value) &&
                !goes_straight_to_target(left[j].value)) {
                group[members++] = left[j];
                left[j].target = NULL;
            }
        }
        plan_kernel(plan, group, members, purpose);
    }
}

/* With `detour`, all values and the mask go to temporaries first, and from there to the targets. */
static void plan_everything(struct kiln_plan *plan, const struct kiln_output *assignments, size_t count,
                            bool detour) {
    *plan = (struct kiln_plan){.queue = plan->queue, .scratch = plan->scratch};
    plan->queue->plans++;
    size_t total = count + (detour && assignments[0].mask);
    struct kiln_output *outputs = kiln_take(plan->scratch, struct kiln_output, total);
    for (size_t i = 0; i < total; i++) {
        struct kiln_output given =
            i < count ? assignments[i]
                      : (struct kiln_output){.target = assignments[0].target, .value = assignments[0].mask};
        kiln_tensor *mask = detour ? NULL : given.mask;
        kiln_tensor *value = output_node(plan, given.target, given.value, mask);
        outputs[i] = (struct kiln_output){detour ? temporary_for(plan, value) : given.target, value, mask};
    }
    kiln_survey(plan, outputs, total);
    if (plan->gather_count > 0)
        plan->faults = kiln_add_temporary(plan, KILN_I64, &KILN_SHAPE(plan->gather_count), -1);
    plan_stored_nodes(plan);
    plan_outputs(plan, outputs, total, detour ? PURPOSE_DETOUR : PURPOSE_TARGET);
    if (!detour)
        return;
    kiln_tensor *mask = total > count ? outputs[count].target : NULL;
    for (size_t i = 0; i < count; i++) {
        kiln_tensor *copy = output_node(plan, assignments[i].target, outputs[i].target, mask);
        copy->visit->band = outputs[i].value->visit->band;
        outputs[i] = (struct kiln_output){assignments[i].target, copy, mask};
    }
    plan_outputs(plan, outputs, count, PURPOSE_TARGET);
}

/* A work-item may overwrite the very element that it has read, and nothing else that is yet to be read. */
static bool spoils_a_read(const struct kiln_step *writer, const struct kiln_access *write) {
    for (const struct kiln_step *step = writer; step; step = step->next)
        for (const struct kiln_access *read = step->accesses; read; read = read->next)
            if (!read->writes && kiln_may_overlap(write->memory, read->memory) &&
                !(step == writer && kiln_accesses_coincide(write, read)))
                return true;
    return false;
}

static bool has_hazard(const struct kiln_plan *plan) {
    for (const struct kiln_step *step = plan->first_step; step; step = step->next)
        for (const struct kiln_access *access = step->accesses; access; access = access->next)
            if (access->writes && step->purpose == PURPOSE_TARGET && spoils_a_read(step, access))
                return true;
    return false;
}

void kiln_make_plan(struct kiln_plan *plan, const struct kiln_output *outputs, size_t count) {
    plan_everything(plan, outputs, count, false);
    if (has_hazard(plan))
        plan_everything(plan, outputs, count, true);
}
