/* Kernels in which a group reduces a row ahead of the rest, and then goes over that row again. */
#include "tensor/lower/parts.h"

enum { MAX_PHASES = 8 }; /* each takes up to 4 KB of shared memory */

/* A bit for each axis of the grid that the result depends on; false if it depends on anything else. */
static bool find_row_axes(const struct kiln_code *code, const kiln_tensor *node,
                          const struct kiln_point *point, unsigned *row_axes) {
    *row_axes = 0;
    for (int axis = 0; axis < node->shape.rank; axis++) {
        int found = 0;
        for (int i = 0; i < code->grid.count; i++) {
            bool used = kiln_factor_of(point->at[axis], code->grid.axes[i]) != 0;
            *row_axes |= (unsigned)used << i;
            found += used;
        }
        if (found != point->at[axis]->count)
            return false;
    }
    return true;
}

/* Puts the nest's axes in the point, if they have the lengths of the reduced axes. */
static bool match_axes(struct kiln_code *code, const struct kiln_nest *nest, const kiln_tensor *node,
                       struct kiln_point *point) {
    if (nest->count != __builtin_popcount(node->reduce.axes))
        return false;
    for (int axis = node->shape.rank, i = 0; axis--;) {
        if (!kiln_has_axis(node->reduce.axes, axis))
            continue;
        if (nest->axes[i]->axis.extent != node->inputs[0]->shape.extent[axis])
            return false;
        point->at[axis] = kiln_index_of(code, nest->axes[i++]);
    }
    return true;
}

bool kiln_claim_rows(struct kiln_code *code, const kiln_tensor *node, struct kiln_point *point) {
    unsigned row_axes;
    if (code->no_phases || code->around.guards > 0 || code->phases == MAX_PHASES ||
        !find_row_axes(code, node, point, &row_axes))
        return false;
    if (code->spread == SPREAD_ROWS)
        return kiln_points_in(&code->grid) <= node->count && match_axes(code, &code->inner, node, point);

    struct kiln_nest rows = {0}, along = {0};
    for (int i = 0; i < code->grid.count; i++) {
        struct kiln_value *axis = code->grid.axes[i];
        struct kiln_nest *nest = kiln_has_axis(row_axes, i) || axis->axis.extent == 1 ? &rows : &along;
        nest->axes[nest->count++] = axis;
    }
    if (kiln_points_in(&rows) > node->count)
        return false;
    if (along.count == 0)
        kiln_add_axes(code, &along, &node->inputs[0]->shape, node->reduce.axes, point);
    else if (node->visit->merges_chunks || !match_axes(code, &along, node, point))
        return false;
    code->spread = SPREAD_ROWS;
    code->grid = rows;
    code->inner = along;
    return true;
}

/* A GPU would rather compute an element again than write it twice. */
static bool allows_parking(const struct kiln_plan *plan, const kiln_tensor *target) {
    bool allows = !kiln_on_gpu(plan) && target->kind == NODE_MEMORY && !target->layout.buffer->temporary;
    for (const struct kiln_visit *visit = plan->first_visit; allows && visit; visit = visit->later)
        allows = visit->node->kind != NODE_MEMORY || !kiln_may_overlap(target, visit->node);
    return allows;
}

void kiln_park_element(struct kiln_code *code, const kiln_tensor *node, const struct kiln_point *point,
                       struct kiln_value *element) {
    struct kiln_parking *parking = &code->parking;
    const kiln_tensor *target = parking->target;
    bool pays = node->visit->readers > 1 && node->cost >= COST_FUNCTION && !node->visit->stored;
    if (!pays || !target || parking->node)
        return;
    bool fits = node->dtype == target->dtype && kiln_same_shape(&node->shape, &target->shape) &&
                kiln_same_point(point, &parking->point, node->shape.rank);
    if (!fits || !allows_parking(code->plan, target))
        return;
    kiln_store(code, target, point, element);
    parking->node = node;
}
