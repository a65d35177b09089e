/* Indices that may leave their axis: those of a pad, and those that a gather is given. */
#include "tensor/lower/parts.h"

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
    const char *snippet = boundary == KILN_PAD_EDGE ? "$0 < 0 ? 0 : $0 > $1 ? $1 : $0" : "mirror_$N($0, $1)";
    return kiln_expression(code, KILN_I64, snippet, index, kiln_length_argument(code, extent - 1));
}

struct kiln_value *kiln_is_inside(struct kiln_code *code, struct kiln_value *index, int64_t extent) {
    return kiln_expression(code, KILN_BOOL, "(unsigned long)$0 < (unsigned long)$1", index,
                           kiln_length_argument(code, extent));
}

static struct kiln_value *both(struct kiln_code *code, struct kiln_value *perhaps, struct kiln_value *test) {
    return perhaps ? kiln_expression(code, KILN_BOOL, "$0 & $1", perhaps, test) : test;
}

struct kiln_value *kiln_pass_boundary(struct kiln_code *code, const kiln_tensor *node,
                                      struct kiln_point *point) {
    struct kiln_value *inside = NULL;
    for (int axis = 0; axis < node->shape.rank; axis++) {
        if (!kiln_has_axis(node->pad.axes, axis))
            continue;
        int64_t extent = node->inputs[0]->shape.extent[axis];
        point->at[axis] = kiln_offset_index(code, point->at[axis], -node->pad.before[axis]);
        if (assume_inside(code->around.interior, point->at[axis], extent))
            continue;
        struct kiln_value *index = kiln_compute_index(code, point->at[axis]);
        if (node->pad.boundary == KILN_PAD_CONSTANT)
            inside = both(code, inside, kiln_is_inside(code, index, extent));
        else
            point->at[axis] = kiln_index_of(code, bring_inside(code, node->pad.boundary, index, extent));
    }
    return inside;
}

struct kiln_value *kiln_test_interior(struct kiln_code *code, const struct kiln_interior *interior) {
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

struct kiln_point kiln_gathered_point(struct kiln_code *code, const kiln_tensor *node,
                                      const struct kiln_point *point, struct kiln_value *given) {
    const kiln_tensor *source = node->inputs[0];
    int64_t extent = source->shape.extent[node->axis];
    struct kiln_value *index =
        kiln_expression(code, KILN_I64, "$0 < 0 ? $0 + $1 : $0", given, kiln_length_argument(code, extent));
    struct kiln_value *valid = kiln_is_inside(code, index, extent);
    kiln_begin_block(code, "if (!$0)", valid);
    struct kiln_point slot = {{kiln_offset_index(code, &kiln_index_zero, node->visit->fault_slot)}};
    kiln_store(code, code->plan->faults, &slot, given);
    kiln_end_block(code);

    struct kiln_point inner = *point;
    inner.at[node->axis] = kiln_index_of(code, kiln_expression(code, KILN_I64, "$0 ? $1 : 0", valid, index));
    for (int axis = node->axis + 1; axis < source->shape.rank; axis++)
        inner.at[axis] = point->at[axis + node->shape.rank - source->shape.rank];
    return inner;
}
