/* Views whose indices are linear in those of their input, and reshape. */
#include "tensor/graph/graph.h"

#include <inttypes.h>

struct outline {
    kiln_shape shape;
    struct kiln_view view;
    unsigned window_axes; /* new ones */
};

static void add_axis(struct outline *outline, int64_t extent, int source, int64_t step) {
    int axis = outline->shape.rank++;
    outline->shape.extent[axis] = extent;
    outline->view.source[axis] = source;
    outline->view.step[axis] = step;
}

static struct outline whole(const kiln_tensor *tensor) {
    struct outline outline = {0};
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        add_axis(&outline, tensor->shape.extent[axis], axis, 1);
    return outline;
}

static kiln_tensor view_of_layout(const kiln_tensor *input, const struct outline *outline) {
    const struct kiln_view *view = &outline->view;
    struct kiln_layout layout = {input->layout.buffer, input->layout.offset, {0}};
    for (int axis = 0; axis < input->shape.rank; axis++)
        layout.offset += view->start[axis] * input->layout.stride[axis];
    for (int axis = 0; axis < outline->shape.rank; axis++)
        layout.stride[axis] = view->step[axis] * input->layout.stride[view->source[axis]];
    return kiln_layout_draft(input->dtype, &outline->shape, &layout);
}

static struct kiln_view compose(const kiln_tensor *inner, const struct outline *outer) {
    struct kiln_view view = inner->view;
    for (int axis = 0; axis < inner->shape.rank; axis++)
        view.start[inner->view.source[axis]] += outer->view.start[axis] * inner->view.step[axis];
    for (int axis = 0; axis < outer->shape.rank; axis++) {
        view.source[axis] = inner->view.source[outer->view.source[axis]];
        view.step[axis] = outer->view.step[axis] * inner->view.step[outer->view.source[axis]];
    }
    return view;
}

static kiln_tensor view_of_expression(kiln_tensor *input, const struct outline *outline) {
    bool nested = input->kind == NODE_VIEW;
    kiln_tensor draft = {.kind = NODE_VIEW,
                         .dtype = input->dtype,
                         .shape = outline->shape,
                         .inputs = {nested ? input->inputs[0] : input},
                         .input_count = 1,
                         .fast_axis = -1,
                         .view = nested ? compose(input, outline) : outline->view};
    for (int axis = outline->shape.rank; axis--;)
        if (outline->view.step[axis] != 0 && outline->view.source[axis] == input->fast_axis)
            draft.fast_axis = axis;
    return draft;
}

static kiln_tensor *add_view(const char *who, kiln_tensor *input, const struct outline *outline) {
    if (!kiln_check_shape(who, &outline->shape))
        return NULL;
    bool has_layout = input->kind == NODE_MEMORY || input->kind == NODE_POSITION;
    kiln_tensor draft = has_layout ? view_of_layout(input, outline) : view_of_expression(input, outline);
    draft.window_axes = outline->window_axes;
    for (int axis = 0; axis < outline->shape.rank; axis++)
        if (outline->view.step[axis] != 0 && kiln_has_axis(input->window_axes, outline->view.source[axis]))
            draft.window_axes |= 1U << axis;
    return kiln_add_leaf(input->per_stream->newest, &draft);
}

/* Python's rule: a negative bound counts from the end, and one that is still outside moves to the edge. */
static int64_t resolve_bound(int64_t bound, int64_t extent, int64_t step, bool is_start) {
    int64_t lowest = step > 0 ? 0 : -1, highest = lowest + extent;
    if (bound == KILN_END)
        return (step > 0) == is_start ? lowest : highest;
    return kiln_least(kiln_greatest(bound < 0 ? bound + extent : bound, lowest), highest);
}

static kiln_tensor *slice(const char *who, kiln_tensor *tensor, int axis, int64_t start, int64_t stop,
                          int64_t step) {
    if (!kiln_usable(who, tensor) || !kiln_check_axis(who, &tensor->shape, axis, &axis))
        return NULL;
    if (step == 0)
        return kiln_refuse("%s: the step along axis %d of shape %s is 0", who, axis,
                           SHAPE_TEXT(tensor->shape));
    step = kiln_greatest(step, -INT64_MAX);
    start = resolve_bound(start, tensor->shape.extent[axis], step, true);
    stop = resolve_bound(stop, tensor->shape.extent[axis], step, false);
    int64_t length = step > 0 ? kiln_divide_up(stop - start, step) : kiln_divide_up(start - stop, -step);

    struct outline outline = whole(tensor);
    outline.shape.extent[axis] = kiln_greatest(length, 0);
    outline.view.start[axis] = length > 0 ? start : 0;
    outline.view.step[axis] = length > 1 ? step : 1;
    return add_view(who, tensor, &outline);
}

kiln_tensor *kiln_slice(kiln_tensor *tensor, int axis, int64_t start, int64_t stop, int64_t step) {
    return slice(__func__, tensor, axis, start, stop, step);
}

kiln_tensor *kiln_flip(kiln_tensor *tensor, int axis) {
    return slice(__func__, tensor, axis, KILN_END, KILN_END, -1);
}

static struct outline without_axes(const kiln_tensor *tensor, unsigned axes) {
    struct outline outline = {0};
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        if (!kiln_has_axis(axes, axis))
            add_axis(&outline, tensor->shape.extent[axis], axis, 1);
    return outline;
}

kiln_tensor *kiln_squeeze(kiln_tensor *tensor, unsigned axes) {
    if (!tensor || !axes)
        return tensor;
    struct outline outline = without_axes(tensor, axes);
    return add_view(__func__, tensor, &outline);
}

kiln_tensor *kiln_index(kiln_tensor *tensor, int axis, int64_t index) {
    if (!kiln_usable(__func__, tensor) || !kiln_check_axis(__func__, &tensor->shape, axis, &axis))
        return NULL;
    int64_t extent = tensor->shape.extent[axis];
    if (index < -extent || index >= extent) {
        kiln_set_error(KILN_OUT_OF_RANGE, "%s: index %" PRId64 " is out of range for axis %d of shape %s",
                       __func__, index, axis, SHAPE_TEXT(tensor->shape));
        return NULL;
    }
    struct outline outline = without_axes(tensor, 1U << axis);
    outline.view.start[axis] = index < 0 ? index + extent : index;
    return add_view(__func__, tensor, &outline);
}

kiln_tensor *kiln_permute(kiln_tensor *tensor, kiln_axes order) {
    if (!kiln_usable(__func__, tensor))
        return NULL;
    if (order.count != tensor->shape.rank)
        return kiln_refuse("%s: shape %s needs a list of %d axes, not %d", __func__,
                           SHAPE_TEXT(tensor->shape), tensor->shape.rank, order.count);
    unsigned named;
    if (!kiln_check_axes(__func__, &tensor->shape, &order, &named))
        return NULL;
    struct outline outline = {0};
    for (int i = 0; i < order.count; i++) {
        int source = (order.axis[i] + order.count) % order.count;
        add_axis(&outline, tensor->shape.extent[source], source, 1);
    }
    return add_view(__func__, tensor, &outline);
}

kiln_tensor *kiln_transpose(kiln_tensor *tensor) {
    if (!kiln_usable(__func__, tensor))
        return NULL;
    struct outline outline = {0};
    for (int axis = tensor->shape.rank; axis--;)
        add_axis(&outline, tensor->shape.extent[axis], axis, 1);
    return add_view(__func__, tensor, &outline);
}

kiln_tensor *kiln_expand_dims(kiln_tensor *tensor, int axis) {
    if (!kiln_usable(__func__, tensor))
        return NULL;
    int rank = tensor->shape.rank + 1;
    if (rank > KILN_MAX_RANK || axis < -rank || axis >= rank)
        return kiln_refuse("%s: shape %s cannot take a new axis %d", __func__, SHAPE_TEXT(tensor->shape),
                           axis);
    axis = (axis + rank) % rank;
    struct outline outline = {0};
    for (int i = 0; i < rank; i++) {
        if (i == axis)
            add_axis(&outline, 1, 0, 0);
        else
            add_axis(&outline, tensor->shape.extent[i - (i > axis)], i - (i > axis), 1);
    }
    return add_view(__func__, tensor, &outline);
}

kiln_tensor *kiln_broadcast(kiln_tensor *tensor, kiln_shape shape) {
    if (!kiln_usable(__func__, tensor) || !kiln_check_shape(__func__, &shape))
        return NULL;
    if (tensor->shape.rank > shape.rank || !kiln_broadcasts_to(&tensor->shape, &shape))
        return kiln_refuse("%s: shape %s does not broadcast to %s", __func__, SHAPE_TEXT(tensor->shape),
                           SHAPE_TEXT(shape));
    struct outline outline = {0};
    for (int axis = 0; axis < shape.rank; axis++) {
        int source = axis - (shape.rank - tensor->shape.rank);
        bool repeats = source < 0 || tensor->shape.extent[source] != shape.extent[axis];
        add_axis(&outline, shape.extent[axis], repeats ? 0 : source, !repeats);
    }
    return add_view(__func__, tensor, &outline);
}

kiln_tensor *kiln_windows_along(const char *who, kiln_tensor *tensor, const kiln_shape *window,
                                unsigned axes) {
    if (!tensor)
        return NULL;
    if (tensor->shape.rank + __builtin_popcount(axes) > KILN_MAX_RANK)
        return kiln_refuse("%s: shape %s and window %s have more than %d axes between them", who,
                           SHAPE_TEXT(tensor->shape), SHAPE_TEXT(*window), KILN_MAX_RANK);
    struct outline outline = whole(tensor);
    for (int i = 0; i < window->rank; i++) {
        if (!kiln_has_axis(axes, i))
            continue;
        int axis = tensor->shape.rank - window->rank + i;
        outline.shape.extent[axis] -= window->extent[i] - 1;
        outline.window_axes |= 1U << outline.shape.rank;
        add_axis(&outline, window->extent[i], axis, 1);
    }
    return add_view(who, tensor, &outline);
}

kiln_tensor *kiln_windows(kiln_tensor *tensor, kiln_shape window) {
    if (!kiln_usable(__func__, tensor) || !kiln_check_shape(__func__, &window))
        return NULL;
    int first = tensor->shape.rank - window.rank;
    bool fits = first >= 0;
    for (int i = 0; fits && i < window.rank; i++)
        fits = window.extent[i] > 0 && window.extent[i] <= tensor->shape.extent[first + i];
    if (!fits)
        return kiln_refuse("%s: window %s does not fit in shape %s", __func__, SHAPE_TEXT(window),
                           SHAPE_TEXT(tensor->shape));
    return kiln_windows_along(__func__, tensor, &window, (1U << window.rank) - 1);
}

/* It works if each axis of the new shape lies within a run of evenly spaced
 * elements, and both shapes are walked from their last axis to see whether it does. */
bool kiln_restride(const kiln_tensor *input, const kiln_shape *shape, int64_t *strides) {
    int64_t run = 1, step = 1;
    int from = input->shape.rank - 1;
    for (int axis = shape->rank; axis--;) {
        for (; run % shape->extent[axis] != 0; from--) {
            if (input->shape.extent[from] == 1)
                continue;
            if (run == 1)
                step = input->layout.stride[from];
            else if (input->layout.stride[from] != step * run)
                return false;
            run *= input->shape.extent[from];
        }
        strides[axis] = step;
        step *= shape->extent[axis];
        run /= shape->extent[axis];
    }
    return true;
}

/* Works out a length of -1, and checks the others. */
static bool complete_shape(const char *who, const kiln_tensor *tensor, kiln_shape *shape) {
    kiln_shape asked = *shape;
    int64_t *unknown = NULL;
    for (int axis = 0; axis < shape->rank && axis < KILN_MAX_RANK && !unknown; axis++)
        if (shape->extent[axis] == -1)
            *(unknown = &shape->extent[axis]) = 1;
    if (!kiln_check_shape(who, shape))
        return false;
    int64_t known = kiln_count_of(shape);
    if (unknown && known > 0)
        *unknown = tensor->count / known;
    if (kiln_count_of(shape) != tensor->count || (unknown && known == 0))
        return kiln_refuse("%s: the elements of shape %s do not fill shape %s", who,
                           SHAPE_TEXT(tensor->shape), SHAPE_TEXT(asked));
    return true;
}

kiln_tensor *kiln_reshape(kiln_tensor *tensor, kiln_shape shape) {
    if (!kiln_usable(__func__, tensor) || !complete_shape(__func__, tensor, &shape))
        return NULL;
    if (tensor->kind == NODE_RESHAPE)
        tensor = tensor->inputs[0];
    if (tensor->kind == NODE_MEMORY || tensor->kind == NODE_POSITION) {
        struct kiln_layout layout = tensor->layout;
        kiln_row_major(&shape, layout.stride);
        if (tensor->count == 0 || kiln_restride(tensor, &shape, layout.stride)) {
            kiln_tensor draft = kiln_layout_draft(tensor->dtype, &shape, &layout);
            return kiln_add_leaf(tensor->per_stream->newest, &draft);
        }
    }
    return kiln_add_node(__func__, &(kiln_tensor){.kind = NODE_RESHAPE,
                                                  .dtype = tensor->dtype,
                                                  .shape = shape,
                                                  .inputs = {tensor},
                                                  .input_count = 1,
                                                  .fast_axis = shape.rank - 1});
}
