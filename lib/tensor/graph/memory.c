/* Tensors over memory, and what can be asked about any tensor. */
#include "tensor/graph/graph.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

kiln_tensor kiln_layout_draft(kiln_dtype dtype, const kiln_shape *shape, const struct kiln_layout *layout) {
    kiln_tensor draft = {.kind = layout->buffer ? NODE_MEMORY : NODE_POSITION,
                         .dtype = dtype,
                         .shape = *shape,
                         .fast_axis = -1,
                         .own_cost = COST_SIMPLE,
                         .layout = *layout};
    for (int axis = 0; layout->buffer && axis < shape->rank; axis++) {
        int64_t stride = llabs(layout->stride[axis]);
        if (shape->extent[axis] > 1 && stride != 0 &&
            (draft.fast_axis < 0 || stride < llabs(layout->stride[draft.fast_axis])))
            draft.fast_axis = axis;
    }
    return draft;
}

bool kiln_is_row_major(const kiln_tensor *tensor) {
    int64_t strides[KILN_MAX_RANK];
    kiln_row_major(&tensor->shape, strides);
    bool row_major = tensor->kind == NODE_MEMORY;
    for (int axis = 0; row_major && tensor->count > 0 && axis < tensor->shape.rank; axis++)
        row_major = tensor->shape.extent[axis] == 1 || tensor->layout.stride[axis] == strides[axis];
    return row_major;
}

struct kiln_span kiln_span_of(const kiln_tensor *memory) {
    int64_t first = memory->layout.offset, last = first, size = kiln_type[memory->dtype].size;
    for (int axis = 0; axis < memory->shape.rank; axis++) {
        int64_t reach = memory->layout.stride[axis] * (memory->shape.extent[axis] - 1);
        *(reach < 0 ? &first : &last) += reach;
    }
    return (struct kiln_span){first * size, (last + 1) * size};
}

static bool check_strides(const char *who, const kiln_shape *shape, const int64_t *strides) {
    double reach = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        reach += __builtin_fabs((double)strides[axis]) * (double)kiln_greatest(shape->extent[axis] - 1, 1);
    if (reach <= 2.0 * KILN_MAX_ELEMENTS)
        return true;
    kiln_set_error(KILN_OUT_OF_RANGE, "%s: the strides of shape %s span more than 2^57 elements", who,
                   SHAPE_TEXT(*shape));
    return false;
}

static bool check_data(const char *who, kiln_device *device, const kiln_tensor *draft, char *data) {
    const struct kiln_type *type = &kiln_type[draft->dtype];
    if (kiln_count_of(&draft->shape) == 0)
        return true;
    if (!data && kiln_last_status() == KILN_OUT_OF_MEMORY)
        return false; /* the allocation's own message says more */
    if (!data)
        return kiln_refuse("%s: the data of shape %s is NULL", who, SHAPE_TEXT(draft->shape));
    if ((uintptr_t)data % type->size != 0)
        return kiln_refuse("%s: %p is not aligned for %s", who, (void *)data, type->name);
    struct kiln_span span = kiln_span_of(draft);
    kiln_status status = kiln_check_memory(device, data + span.begin, span.end - span.begin);
    if (status != KILN_OK)
        kiln_set_error(status, "%s: %s of shape %s: %s", who, type->name, SHAPE_TEXT(draft->shape),
                       kiln_last_error());
    return status == KILN_OK;
}

bool kiln_check_request(const char *who, kiln_scope *scope, kiln_dtype dtype, const kiln_shape *shape) {
    return kiln_usable_scope(who, scope) && kiln_check_dtype(who, dtype) && kiln_check_shape(who, shape);
}

kiln_tensor *kiln_add_memory(kiln_scope *scope, kiln_dtype dtype, const kiln_shape *shape,
                             const int64_t *strides, void *data) {
    struct kiln_layout layout = {.buffer = kiln_buffer_create(scope->per_stream->per_device, data)};
    if (!layout.buffer)
        return NULL;
    if (strides)
        memcpy(layout.stride, strides, shape->rank * sizeof *strides);
    else
        kiln_row_major(shape, layout.stride);
    kiln_tensor draft = kiln_layout_draft(dtype, shape, &layout);
    kiln_tensor *tensor = kiln_add_leaf(scope, &draft);
    kiln_buffer_release(layout.buffer, NULL);
    return tensor;
}

kiln_tensor *kiln_wrap_as(const char *who, kiln_scope *scope, kiln_dtype dtype, const kiln_shape *shape,
                          const int64_t *strides, void *data) {
    if (!kiln_check_request(who, scope, dtype, shape) || (strides && !check_strides(who, shape, strides)))
        return NULL;
    kiln_tensor *tensor = kiln_add_memory(scope, dtype, shape, strides, data);
    if (!tensor || check_data(who, scope->per_stream->per_device->device, tensor, data))
        return tensor;
    kiln_rewind(scope, scope->count - 1);
    return NULL;
}

kiln_tensor *kiln_tensor_wrap(kiln_scope *scope, kiln_dtype dtype, kiln_shape shape, void *data) {
    return kiln_wrap_as(__func__, scope, dtype, &shape, NULL, data);
}

kiln_tensor *kiln_tensor_wrap_column_major(kiln_scope *scope, kiln_dtype dtype, kiln_shape shape,
                                           void *data) {
    if (!kiln_check_request(__func__, scope, dtype, &shape))
        return NULL;
    int64_t strides[KILN_MAX_RANK];
    for (int axis = 0; axis < shape.rank; axis++)
        strides[axis] = axis ? strides[axis - 1] * kiln_greatest(shape.extent[axis - 1], 1) : 1;
    return kiln_wrap_as(__func__, scope, dtype, &shape, strides, data);
}

kiln_tensor *kiln_tensor_wrap_strided(kiln_scope *scope, kiln_dtype dtype, kiln_shape shape,
                                      const int64_t *strides, void *data) {
    if (scope && !strides && shape.rank > 0)
        return kiln_refuse("%s: the strides are NULL", __func__);
    return kiln_wrap_as(__func__, scope, dtype, &shape, strides, data);
}

static kiln_tensor *create(const char *who, kiln_scope *scope, kiln_dtype dtype, const kiln_shape *shape) {
    kiln_tensor *tensor = kiln_check_request(who, scope, dtype, shape)
                              ? kiln_add_memory(scope, dtype, shape, NULL, NULL)
                              : NULL;
    if (!tensor)
        return NULL;
    struct kiln_buffer *buffer = tensor->layout.buffer;
    buffer->data = kiln_alloc_async(scope->per_stream->stream, tensor->count * kiln_type[dtype].size);
    buffer->owned = buffer->data != NULL;
    if (buffer->owned)
        return tensor;
    kiln_rewind(scope, scope->count - 1);
    return NULL;
}

kiln_tensor *kiln_tensor_create(kiln_scope *scope, kiln_dtype dtype, kiln_shape shape) {
    return create(__func__, scope, dtype, &shape);
}

kiln_tensor *kiln_tensor_from_host(kiln_scope *scope, kiln_dtype dtype, kiln_shape shape,
                                   const void *elements) {
    if (!kiln_check_request(__func__, scope, dtype, &shape))
        return NULL;
    size_t bytes = kiln_count_of(&shape) * kiln_type[dtype].size;
    if (!elements && bytes > 0)
        return kiln_refuse("%s: the elements of shape %s are NULL", __func__, SHAPE_TEXT(shape));
    kiln_tensor *tensor = create(__func__, scope, dtype, &shape);
    if (tensor && bytes > 0 &&
        kiln_copy(scope->per_stream->stream, tensor->layout.buffer->data, elements, bytes))
        return NULL;
    return tensor;
}

kiln_dtype kiln_tensor_dtype(const kiln_tensor *tensor) {
    return tensor ? tensor->dtype : KILN_BOOL;
}

kiln_shape kiln_tensor_shape(const kiln_tensor *tensor) {
    kiln_shape shape = {.rank = tensor ? tensor->shape.rank : 0};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.extent[axis] = tensor->shape.extent[axis];
    return shape;
}

int64_t kiln_tensor_count(const kiln_tensor *tensor) {
    return tensor ? tensor->count : 0;
}

void *kiln_tensor_data(const kiln_tensor *tensor, int64_t *strides) {
    if (!kiln_usable(__func__, tensor))
        return NULL;
    if (tensor->kind != NODE_MEMORY)
        return kiln_refuse("%s: the tensor of shape %s is an expression; kiln_eval gives it memory", __func__,
                           SHAPE_TEXT(tensor->shape));
    if (strides)
        memcpy(strides, tensor->layout.stride, tensor->shape.rank * sizeof *strides);
    char *data = tensor->layout.buffer->data;
    return tensor->count > 0 ? data + tensor->layout.offset * kiln_type[tensor->dtype].size : data;
}
