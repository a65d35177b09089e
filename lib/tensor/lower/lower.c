/* Writes the code for one element of a node. Views only change the point that is asked of their input. */
#include "tensor/plan/plan.h"

/* An element that a kernel has computed already. */
struct kiln_memo {
    struct kiln_memo *next;
    const struct kiln_code *code;
    struct kiln_point point;
    struct kiln_value *value;
};

/* The range of each axis within which no index crosses a boundary. */
struct kiln_interior {
    int count;
    struct {
        struct kiln_value *axis;
        int64_t lowest, highest;
    } ranges[2 * KILN_MAX_RANK];
};

/* ---- Points ---- */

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

static struct kiln_point point_of_input(struct kiln_code *code, const kiln_tensor *node,
                                        const struct kiln_point *point) {
    return node->kind == NODE_VIEW ? point_through_view(code, node, point)
                                   : point_through_reshape(code, node, point);
}

void kiln_store_element(struct kiln_code *code, const kiln_tensor *target, const struct kiln_point *point,
                        struct kiln_value *value) {
    struct kiln_point inner = *point;
    for (; target->kind != NODE_MEMORY; target = target->inputs[0])
        inner = point_of_input(code, target, &inner);
    kiln_store(code, target, &inner, value);
}

/* ---- Boundaries ---- */

static void narrow(struct kiln_interior *interior, struct kiln_value *axis, int64_t lowest, int64_t highest) {
    for (int i = 0; i < interior->count; i++) {
        if (interior->ranges[i].axis == axis) {
            interior->ranges[i].lowest = kiln_greatest(interior->ranges[i].lowest, lowest);
            interior->ranges[i].highest = kiln_least(interior->ranges[i].highest, highest);
            return;
        }
    }
    interior->ranges[interior->count].axis = axis;
    interior->ranges[interior->count].lowest = lowest;
    interior->ranges[interior->count++].highest = highest;
}

/* Narrows the interior so that the index lies in [0, extent) there. That works for an index that follows
 * one axis of the kernel, and otherwise only loops of fixed length. */
static bool assume_inside(struct kiln_interior *interior, const struct kiln_index *index, int64_t extent) {
    const struct kiln_term *moving = NULL;
    int64_t least = -index->constant, most = extent - 1 - index->constant; /* that the moving term may be */
    for (const struct kiln_term *term = index->terms; term < index->terms + index->count; term++) {
        if (term->atom->kind == VALUE_AXIS && !moving)
            moving = term;
        else if (term->atom->kind == VALUE_BLOCK && term->atom->body.turns > 0)
            *(term->factor < 0 ? &least : &most) -= term->factor * (term->atom->body.turns - 1);
        else
            return false;
    }
    if (!interior || !moving)
        return false;
    if (moving->factor > 0)
        narrow(interior, moving->atom, kiln_divide_up(least, moving->factor),
               kiln_divide_down(most, moving->factor));
    else
        narrow(interior, moving->atom, kiln_divide_up(-most, -moving->factor),
               kiln_divide_down(-least, -moving->factor));
    return true;
}

static struct kiln_value *bring_inside(struct kiln_code *code, kiln_boundary boundary,
                                       struct kiln_value *index, int64_t extent) {
    if (boundary == KILN_PAD_WRAP)
        return kiln_expression(code, KILN_I64, "wrap_$N($0, $1)", index, kiln_length_argument(code, extent));
    const char *form = boundary == KILN_PAD_EDGE ? "$0 < 0 ? 0 : $0 > $1 ? $1 : $0" : "mirror_$N($0, $1)";
    return kiln_expression(code, KILN_I64, form, index, kiln_length_argument(code, extent - 1));
}

static struct kiln_value *is_inside(struct kiln_code *code, struct kiln_value *index, int64_t extent) {
    return kiln_expression(code, KILN_BOOL, "(unsigned long)$0 < (unsigned long)$1", index,
                           kiln_length_argument(code, extent));
}

static struct kiln_value *both(struct kiln_code *code, struct kiln_value *perhaps, struct kiln_value *test) {
    return perhaps ? kiln_expression(code, KILN_BOOL, "$0 & $1", perhaps, test) : test;
}

static struct kiln_value *lower_guarded(struct kiln_code *code, kiln_tensor *node,
                                        const struct kiln_point *point) {
    code->around.guards++;
    struct kiln_value *value = kiln_lower(code, node, point);
    code->around.guards--;
    return value;
}

static void lower_branch(struct kiln_code *code, const char *form, struct kiln_value *test,
                         struct kiln_value *result, kiln_tensor *node, const struct kiln_point *point) {
    kiln_begin_block(code, form, test);
    kiln_statement(code, "$0 = $1", result, lower_guarded(code, node, point));
    kiln_end_block(code);
}

static struct kiln_value *lower_pad(struct kiln_code *code, const kiln_tensor *node,
                                    const struct kiln_point *point) {
    kiln_tensor *input = node->inputs[0];
    struct kiln_point inner = *point;
    struct kiln_value *inside = NULL;
    for (int axis = 0; axis < node->shape.rank; axis++) {
        if (!kiln_has_axis(node->pad.axes, axis))
            continue;
        int64_t extent = input->shape.extent[axis];
        inner.at[axis] = kiln_offset_index(code, point->at[axis], -node->pad.before[axis]);
        if (assume_inside(code->around.interior, inner.at[axis], extent))
            continue;
        struct kiln_value *index = kiln_compute_index(code, inner.at[axis]);
        if (node->pad.boundary == KILN_PAD_CONSTANT)
            inside = both(code, inside, is_inside(code, index, extent));
        else
            inner.at[axis] = kiln_index_of(code, bring_inside(code, node->pad.boundary, index, extent));
    }
    if (!inside)
        return lower_guarded(code, input, &inner);
    struct kiln_value *result =
        kiln_variable(code, node->dtype, "$0", kiln_lower(code, node->inputs[1], point));
    lower_branch(code, "if ($0)", inside, result, input, &inner);
    return result;
}

static struct kiln_value *test_interior(struct kiln_code *code, const struct kiln_interior *interior) {
    struct kiln_value *test = NULL;
    for (int i = 0; i < interior->count; i++) {
        struct kiln_value *index = kiln_compute_index(code, kiln_index_of(code, interior->ranges[i].axis));
        test = both(code, test,
                    kiln_expression(code, KILN_BOOL, "($0 >= $1) & ($0 <= $2)", index,
                                    kiln_length_argument(code, interior->ranges[i].lowest),
                                    kiln_length_argument(code, interior->ranges[i].highest)));
    }
    return test;
}

/* The fast path comes first, and collects the conditions under which it is right. */
void kiln_lower_elements(struct kiln_code *code, kiln_tensor *const *nodes, int count,
                         const struct kiln_point *point, struct kiln_value **values) {
    struct kiln_interior interior;
    interior.count = 0;
    struct kiln_value *outside = code->block, *fast = kiln_begin_block(code, NULL, NULL);
    code->around.interior = &interior;
    for (int i = 0; i < count; i++)
        values[i] = kiln_lower(code, nodes[i], point);
    code->around.interior = NULL;
    if (interior.count == 0) {
        kiln_end_block(code);
        return;
    }

    code->block = outside;
    fast->form = "if ($0)";
    fast->operands[0] = test_interior(code, &interior);
    for (int i = 0; i < count; i++) {
        code->block = outside;
        struct kiln_value *result = kiln_variable(code, nodes[i]->dtype, "0", NULL);
        code->block = fast;
        kiln_statement(code, "$0 = $1", result, values[i]);
        values[i] = result;
    }
    kiln_end_block(code);

    kiln_begin_block(code, "else", NULL);
    code->around.at_border = true;
    for (int i = 0; i < count; i++)
        kiln_statement(code, "$0 = $1", values[i], kiln_lower(code, nodes[i], point));
    code->around.at_border = false;
    kiln_end_block(code);
}

/* ---- The other nodes ---- */

static struct kiln_value *lower_join(struct kiln_code *code, const kiln_tensor *node,
                                     const struct kiln_point *point) {
    int64_t split = node->inputs[0]->shape.extent[node->axis];
    struct kiln_point second = *point;
    second.at[node->axis] = kiln_offset_index(code, point->at[node->axis], -split);
    struct kiln_value *in_first = is_inside(code, kiln_compute_index(code, point->at[node->axis]), split);
    struct kiln_value *result = kiln_variable(code, node->dtype, "0", NULL);
    lower_branch(code, "if ($0)", in_first, result, node->inputs[0], point);
    lower_branch(code, "else", NULL, result, node->inputs[1], &second);
    return result;
}

static struct kiln_value *lower_broadcast(struct kiln_code *code, const kiln_tensor *node, int input,
                                          const struct kiln_point *point) {
    struct kiln_point inner = kiln_broadcast_point(node->inputs[input], &node->shape, point);
    return kiln_lower(code, node->inputs[input], &inner);
}

/* An index that is out of range is reported, and element 0 is read in its place. */
static struct kiln_value *lower_gather(struct kiln_code *code, const kiln_tensor *node,
                                       const struct kiln_point *point) {
    kiln_tensor *source = node->inputs[0];
    int64_t extent = source->shape.extent[node->axis];
    struct kiln_value *given = lower_broadcast(code, node, 1, point);
    struct kiln_value *index =
        kiln_expression(code, KILN_I64, "$0 < 0 ? $0 + $1 : $0", given, kiln_length_argument(code, extent));
    struct kiln_value *valid = is_inside(code, index, extent);
    kiln_begin_block(code, "if (!$0)", valid);
    struct kiln_point slot = {{kiln_offset_index(code, &kiln_index_zero, node->visit->fault_slot)}};
    kiln_store(code, code->plan->faults, &slot, given);
    kiln_end_block(code);

    struct kiln_point inner = *point;
    inner.at[node->axis] = kiln_index_of(code, kiln_expression(code, KILN_I64, "$0 ? $1 : 0", valid, index));
    for (int axis = node->axis + 1; axis < source->shape.rank; axis++)
        inner.at[axis] = point->at[axis + node->shape.rank - source->shape.rank];
    return kiln_lower(code, source, &inner);
}

static void emit_text(struct kiln_code *code, kiln_dtype dtype, const char *form,
                      struct kiln_value *operand) {
    kiln_emit(code, VALUE_TEXT, dtype, form, (kiln_operands){operand});
}

/* Forms are known by their address, which a library that is loaded later may take over. The comment with the
 * checksum keeps such a library's kernels apart. */
static void declare_function(struct kiln_code *code, const kiln_tensor *node) {
    uint64_t checksum = node->function->code->checksum;
    kiln_emit(code, VALUE_TEXT, node->dtype, "/* $0 $1 */ $T ",
              (kiln_operands){kiln_literal(code, checksum & KILN_NAME_NUMBER),
                              kiln_literal(code, checksum >> 32 & KILN_NAME_NUMBER)});
    emit_text(code, node->dtype, node->function->symbol, NULL);
    for (int i = 0; i < node->input_count; i++)
        emit_text(code, node->inputs[i]->dtype, i ? ", $T" : "($T", NULL);
    emit_text(code, node->dtype, ");\n", NULL);
}

static struct kiln_value *lower_call(struct kiln_code *code, const kiln_tensor *node,
                                     const struct kiln_point *point) {
    struct kiln_value *arguments[KILN_MAX_INPUTS];
    for (int i = 0; i < node->input_count; i++)
        arguments[i] = lower_broadcast(code, node, i, point);
    declare_function(code, node);
    struct kiln_value *result =
        kiln_emit(code, VALUE_TEXT, node->dtype, "const $T $v = ", (kiln_operands){0});
    emit_text(code, node->dtype, node->function->symbol, NULL);
    for (int i = 0; i < node->input_count; i++)
        emit_text(code, node->dtype, i ? ", $0" : "($0", arguments[i]);
    emit_text(code, node->dtype, ");\n", NULL);
    return result;
}

static struct kiln_value *lower_apply(struct kiln_code *code, const kiln_tensor *node,
                                      const struct kiln_point *point) {
    kiln_operands operands = {0};
    /* Broadcast operands first: a reduction among them may leave elements that the others can pick up. */
    for (int whole = 0; whole < 2; whole++)
        for (int i = 0; i < node->input_count; i++)
            if ((node->inputs[i]->count == node->count || node->inputs[i]->kind == NODE_SCALAR) == whole)
                operands[i] = lower_broadcast(code, node, i, point);
    return kiln_emit(code, VALUE_EXPRESSION, node->dtype, node->form, operands);
}

/* NULL if the node needs a kernel of its own. */
static struct kiln_value *lower_afresh(struct kiln_code *code, kiln_tensor *node,
                                       const struct kiln_point *point) {
    switch (node->kind) {
    case NODE_MEMORY:
        return kiln_load(code, node, point);
    case NODE_POSITION:
        return kiln_compute_index(
            code, kiln_combine(code, node->layout.offset, node->layout.stride, point->at, node->shape.rank));
    case NODE_SCALAR:
        return kiln_scalar_argument(code, node->dtype, node->scalar);
    case NODE_APPLY:
        return node->function ? lower_call(code, node, point) : lower_apply(code, node, point);
    case NODE_VIEW:
    case NODE_RESHAPE: {
        struct kiln_point inner = point_of_input(code, node, point);
        return kiln_lower(code, node->inputs[0], &inner);
    }
    case NODE_PAD:
        return lower_pad(code, node, point);
    case NODE_JOIN:
        return lower_join(code, node, point);
    case NODE_GATHER:
        return lower_gather(code, node, point);
    case NODE_REDUCE:
        return kiln_lower_reduction(code, node, point);
    case NODE_OUTPUT:
        return lower_broadcast(code, node, 0, point);
    case NODE_SCAN:
    case NODE_MATMUL:
        break;
    }
    return NULL;
}

/* A kernel that is begun inside another also ends there, so the memos of finished ones are in front. */
static struct kiln_memo *live_memos(struct kiln_visit *visit) {
    while (visit->memos && visit->memos->code->finished)
        visit->memos = visit->memos->next;
    return visit->memos;
}

struct kiln_value *kiln_lower(struct kiln_code *code, kiln_tensor *node, const struct kiln_point *point) {
    struct kiln_visit *visit = node->visit;
    for (const struct kiln_memo *memo = live_memos(visit); memo && memo->code == code; memo = memo->next)
        if (kiln_same_point(&memo->point, point, node->shape.rank) && kiln_in_reach(code, memo->value))
            return memo->value;

    if (node == code->parking.node && kiln_same_point(point, &code->parking.point, node->shape.rank))
        return kiln_load(code, code->parking.target, point);

    struct kiln_value *value = visit->stored ? NULL : lower_afresh(code, node, point);
    if (!value)
        value = kiln_load(code, kiln_store_node(code->plan, node, PURPOSE_RESULT), point);
    struct kiln_memo *memo = kiln_take(code->scratch, struct kiln_memo, 1);
    *memo = (struct kiln_memo){live_memos(visit), code, *point, value};
    visit->memos = memo;
    return value;
}
