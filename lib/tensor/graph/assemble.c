/* Views that decide for each element where it comes from: pad, shift, concatenate and gather. */
#include "tensor/graph/graph.h"

enum { COST_BOUNDARY = 4 };

static bool check_boundary(const char *who, kiln_boundary boundary) {
    return (unsigned)boundary <= KILN_PAD_MIRROR ||
           kiln_refuse("%s: %d is not a boundary mode", who, (int)boundary);
}

/* The draft has its shape and padding. */
static kiln_tensor *add_pad(const char *who, kiln_tensor *tensor, kiln_tensor *draft, kiln_operand constant) {
    if (!check_boundary(who, draft->pad.boundary) || !kiln_check_shape(who, &draft->shape))
        return NULL;
    bool is_constant = draft->pad.boundary == KILN_PAD_CONSTANT;
    kiln_tensor *fill =
        is_constant ? kiln_convert(who, tensor->per_stream->newest, constant, tensor->dtype) : NULL;
    if (is_constant && !fill)
        return NULL;
    if (tensor->count == 0 && kiln_count_of(&draft->shape) > 0) {
        if (!is_constant)
            return kiln_refuse("%s: shape %s has no elements to repeat", who, SHAPE_TEXT(tensor->shape));
        return kiln_broadcast(fill, draft->shape);
    }
    draft->kind = NODE_PAD;
    draft->dtype = tensor->dtype;
    draft->inputs[0] = tensor;
    draft->inputs[1] = fill;
    draft->input_count = 1 + is_constant;
    draft->fast_axis = tensor->fast_axis;
    draft->own_cost = COST_BOUNDARY;
    return kiln_add_node(who, draft);
}

kiln_tensor *kiln_pad_as(const char *who, kiln_tensor *tensor, const kiln_shape *before,
                         const kiln_shape *after, kiln_boundary boundary, kiln_operand constant) {
    if (!kiln_usable(who, tensor))
        return NULL;
    bool suits = before->rank == after->rank && before->rank >= 0 && before->rank <= tensor->shape.rank;
    for (int i = 0; suits && i < before->rank; i++)
        suits = (uint64_t)before->extent[i] <= KILN_MAX_ELEMENTS &&
                (uint64_t)after->extent[i] <= KILN_MAX_ELEMENTS;
    if (!suits)
        return kiln_refuse("%s: widths %s and %s do not suit shape %s", who, SHAPE_TEXT(*before),
                           SHAPE_TEXT(*after), SHAPE_TEXT(tensor->shape));

    kiln_tensor draft = {.shape = tensor->shape, .pad.boundary = boundary};
    for (int i = 0; i < before->rank; i++) {
        int axis = tensor->shape.rank - before->rank + i;
        int64_t added = before->extent[i] + after->extent[i];
        draft.shape.extent[axis] += added;
        draft.pad.before[axis] = before->extent[i];
        draft.pad.axes |= (unsigned)(added > 0) << axis;
    }
    return add_pad(who, tensor, &draft, constant);
}

kiln_tensor *kiln_pad(kiln_tensor *tensor, kiln_shape before, kiln_shape after, kiln_boundary boundary) {
    return kiln_pad_as(__func__, tensor, &before, &after, boundary, KILN_OPERAND(0));
}

kiln_tensor *kiln_pad_with_operand(kiln_tensor *tensor, kiln_shape before, kiln_shape after,
                                   kiln_operand value) {
    if (tensor && value.kind == KILN_OPERAND_TENSOR)
        return kiln_refuse("kiln_pad_with: the value must be a scalar, not a tensor");
    return kiln_pad_as("kiln_pad_with", tensor, &before, &after, KILN_PAD_CONSTANT, value);
}

/* The shortest shift with the same result, which leaves the most elements clear of the boundary. */
static int64_t shortest_shift(int64_t offset, int64_t extent, kiln_boundary boundary) {
    if (boundary == KILN_PAD_CONSTANT || boundary == KILN_PAD_EDGE)
        return kiln_least(kiln_greatest(offset, -extent), extent);
    int64_t period = kiln_greatest(boundary == KILN_PAD_WRAP ? extent : 2 * extent - 2, 1);
    offset %= period;
    return offset > period / 2 ? offset - period : offset < -period / 2 ? offset + period : offset;
}

kiln_tensor *kiln_shift(kiln_tensor *tensor, int axis, int64_t offset, kiln_boundary boundary) {
    if (!kiln_usable(__func__, tensor) || !kiln_check_axis(__func__, &tensor->shape, axis, &axis))
        return NULL;
    kiln_tensor draft = {.shape = tensor->shape, .pad = {.axes = 1U << axis, .boundary = boundary}};
    draft.pad.before[axis] = shortest_shift(offset, tensor->shape.extent[axis], boundary);
    return add_pad(__func__, tensor, &draft, KILN_OPERAND(0));
}

/* A balanced tree, so that an element finds its part in a logarithmic number of tests. */
static kiln_tensor *join(const char *who, kiln_tensor *const *parts, size_t count, int axis,
                         kiln_dtype dtype) {
    if (count == 1)
        return kiln_cast(parts[0], dtype);
    kiln_tensor *first = join(who, parts, count / 2, axis, dtype);
    kiln_tensor *second = first ? join(who, parts + count / 2, count - count / 2, axis, dtype) : NULL;
    if (!second || first->shape.extent[axis] == 0)
        return second;
    if (second->shape.extent[axis] == 0)
        return first;
    kiln_tensor draft = {.kind = NODE_JOIN,
                         .dtype = dtype,
                         .shape = first->shape,
                         .inputs = {first, second},
                         .input_count = 2,
                         .fast_axis = first->fast_axis,
                         .own_cost = COST_SIMPLE,
                         .axis = axis};
    draft.shape.extent[axis] += second->shape.extent[axis];
    return kiln_add_node(who, &draft);
}

static bool differ_only_along(const kiln_shape *a, kiln_shape b, int axis) {
    b.extent[axis] = a->extent[axis];
    return kiln_same_shape(a, &b);
}

kiln_tensor *kiln_concatenate_array(int axis, kiln_tensor *const *tensors, size_t count) {
    const char *who = "kiln_concatenate";
    if (!tensors || count == 0)
        return kiln_refuse("%s: there are no tensors to join", who);
    for (size_t i = 0; i < count; i++)
        if (!kiln_usable_together(who, tensors[0], tensors[i]))
            return NULL;
    if (!kiln_check_axis(who, &tensors[0]->shape, axis, &axis))
        return NULL;
    kiln_dtype dtype = KILN_BOOL;
    for (size_t i = 0; i < count; i++) {
        if (!differ_only_along(&tensors[0]->shape, tensors[i]->shape, axis))
            return kiln_refuse("%s: shapes %s and %s may differ only along axis %d", who,
                               SHAPE_TEXT(tensors[0]->shape), SHAPE_TEXT(tensors[i]->shape), axis);
        dtype = kiln_promote(dtype, tensors[i]->dtype);
    }
    return join(who, tensors, count, axis, dtype);
}

static bool check_gather(const char *who, kiln_tensor *tensor, int *axis, kiln_tensor *indices) {
    if (!kiln_usable_together(who, tensor, indices) || !kiln_check_axis(who, &tensor->shape, *axis, axis))
        return false;
    if (kiln_is_float(indices->dtype) || indices->dtype == KILN_BOOL)
        return kiln_refuse("%s: the indices into a %s tensor must be integers, not %s", who,
                           kiln_type[tensor->dtype].name, kiln_type[indices->dtype].name);
    if (tensor->shape.extent[*axis] > 0 || indices->count == 0)
        return true;
    kiln_set_error(KILN_OUT_OF_RANGE, "%s: every index is out of range for axis %d of shape %s", who, *axis,
                   SHAPE_TEXT(tensor->shape));
    return false;
}

static kiln_tensor *add_gather(const char *who, kiln_tensor *tensor, int axis, kiln_tensor *indices,
                               const kiln_shape *shape) {
    /* A huge unsigned index must not turn into a negative one, which might be valid. */
    if (indices && indices->dtype == KILN_U64)
        indices = kiln_min(indices, INT64_MAX);
    return kiln_add_node(who, &(kiln_tensor){.kind = NODE_GATHER,
                                             .dtype = tensor->dtype,
                                             .shape = *shape,
                                             .inputs = {tensor, kiln_cast(indices, KILN_I64)},
                                             .input_count = 2,
                                             .fast_axis = shape->rank - 1,
                                             .own_cost = COST_BOUNDARY,
                                             .axis = axis});
}

kiln_tensor *kiln_gather(kiln_tensor *tensor, int axis, kiln_tensor *indices) {
    if (!check_gather(__func__, tensor, &axis, indices))
        return NULL;
    if (tensor->shape.rank - 1 + indices->shape.rank > KILN_MAX_RANK)
        return kiln_refuse("%s: shape %s and indices of shape %s give more than %d axes", __func__,
                           SHAPE_TEXT(tensor->shape), SHAPE_TEXT(indices->shape), KILN_MAX_RANK);
    kiln_shape shape = tensor->shape;
    shape.rank = axis;
    for (int i = 0; i < indices->shape.rank; i++)
        shape.extent[shape.rank++] = indices->shape.extent[i];
    for (int i = axis + 1; i < tensor->shape.rank; i++) {
        shape.extent[shape.rank++] = tensor->shape.extent[i];
        indices = kiln_expand_dims(indices, -1);
    }
    return add_gather(__func__, tensor, axis, indices, &shape);
}

kiln_tensor *kiln_gather_along(kiln_tensor *tensor, int axis, kiln_tensor *indices) {
    if (!check_gather(__func__, tensor, &axis, indices))
        return NULL;
    kiln_shape shape = tensor->shape;
    shape.extent[axis] = 1;
    if (indices->shape.rank != shape.rank || !kiln_join_shapes(&shape, &indices->shape))
        return kiln_refuse("%s: shape %s and indices of shape %s do not match beside axis %d", __func__,
                           SHAPE_TEXT(tensor->shape), SHAPE_TEXT(indices->shape), axis);
    kiln_shape source_shape = shape;
    source_shape.extent[axis] = tensor->shape.extent[axis];
    kiln_tensor *source = kiln_broadcast(tensor, source_shape);
    return source ? add_gather(__func__, source, axis, indices, &shape) : NULL;
}
