/* From a point of a node to that of its input. Views need no code but this. */
#include "tensor/lower/parts.h"

struct kiln_point kiln_broadcast_point(const kiln_tensor *input, const kiln_shape *shape,
                                       const struct kiln_point *point) {
    struct kiln_point result;
    for (int axis = 0; axis < input->shape.rank; axis++) {
        int outer = axis + shape->rank - input->shape.rank;
        bool follows = outer >= 0 && input->shape.extent[axis] == shape->extent[outer];
        result.at[axis] = follows ? point->at[outer] : &kiln_index_zero;
    }
    return result;
}

static struct kiln_point point_through_view(struct kiln_code *code, const kiln_tensor *node,
                                            const struct kiln_point *point) {
    struct kiln_point result;
    for (int source = 0; source < node->inputs[0]->shape.rank; source++) {
        const struct kiln_index *indexes[KILN_MAX_RANK];
        int64_t steps[KILN_MAX_RANK];
        int count = 0;
        for (int axis = 0; axis < node->shape.rank; axis++) {
            if (node->view.source[axis] == source && node->view.step[axis] != 0) {
                indexes[count] = point->at[axis];
                steps[count++] = node->view.step[axis];
            }
        }
        result.at[source] = kiln_combine(code, node->view.start[source], steps, indexes, count);
    }
    return result;
}

/* Works on the shortest runs of axes that hold equally many elements in both shapes. A remainder is written
 * as position - extent * quotient, so the quotient cancels wherever memory turns out to be contiguous. */
static struct kiln_point point_through_reshape(struct kiln_code *code, const kiln_tensor *node,
                                               const struct kiln_point *point) {
    const kiln_shape *outer = &node->shape, *inner = &node->inputs[0]->shape;
    struct kiln_point result;
    for (int from = outer->rank, to = inner->rank; to > 0;) {
        int64_t strides[KILN_MAX_RANK], outer_count = 1, inner_count = inner->extent[to - 1];
        int from_end = from, to_end = to--;
        while (outer_count != inner_count) {
            if (outer_count < inner_count) {
                strides[--from] = outer_count;
                outer_count *= outer->extent[from];
            } else {
                inner_count *= inner->extent[--to];
            }
        }
        const struct kiln_index *position =
            kiln_combine(code, 0, strides + from, point->at + from, from_end - from);
        for (int axis = to_end - 1; axis > to; axis--) {
            int64_t extent = inner->extent[axis];
            const struct kiln_index *parts[] = {position, extent > 1 ? kiln_quotient(code, position, extent)
                                                                     : position};
            result.at[axis] = kiln_combine(code, 0, (int64_t[]){1, -extent}, parts, 2);
            position = parts[1];
        }
        result.at[to] = position;
    }
    return result;
}

struct kiln_point kiln_point_of_input(struct kiln_code *code, const kiln_tensor *node,
                                      const struct kiln_point *point) {
    return node->kind == NODE_VIEW ? point_through_view(code, node, point)
                                   : point_through_reshape(code, node, point);
}

void kiln_store_element(struct kiln_code *code, const kiln_tensor *target, const struct kiln_point *point,
                        struct kiln_value *value) {
    struct kiln_point inner = *point;
    for (; target->kind != NODE_MEMORY; target = target->inputs[0])
        inner = kiln_point_of_input(code, target, &inner);
    kiln_store(code, target, &inner, value);
}
