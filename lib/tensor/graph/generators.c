/* Tensors whose elements follow from their position. */
#include "tensor/graph/graph.h"

#include <math.h>

/* Row-major if there are no strides. */
static kiln_tensor *positions(kiln_scope *scope, const kiln_shape *shape, const int64_t *strides) {
    struct kiln_layout layout = {0};
    kiln_row_major(shape, layout.stride);
    for (int axis = 0; strides && axis < shape->rank; axis++)
        layout.stride[axis] = strides[axis];
    kiln_tensor draft = kiln_layout_draft(KILN_I64, shape, &layout);
    return kiln_add_leaf(scope->per_stream->newest, &draft);
}

/* The nodes on the way went to the newest scope, but the result belongs to the one that was named. */
static kiln_tensor *finish(kiln_scope *scope, kiln_tensor *tensor, kiln_dtype dtype) {
    return kiln_keep(scope, kiln_cast(tensor, dtype));
}

static kiln_dtype widest_float(const kiln_scope *scope) {
    return scope->per_stream->per_device->info.features & KILN_FEATURE_DOUBLE ? KILN_F64 : KILN_F32;
}

kiln_tensor *kiln_full_operand(kiln_scope *scope, kiln_dtype dtype, kiln_shape shape, kiln_operand value) {
    const char *who = "kiln_full";
    if (!kiln_check_request(who, scope, dtype, &shape))
        return NULL;
    if (value.kind == KILN_OPERAND_TENSOR)
        return kiln_refuse("%s: the value must be a scalar; kiln_broadcast repeats a tensor", who);
    return kiln_keep(scope,
                     kiln_broadcast(kiln_convert(who, scope->per_stream->newest, value, dtype), shape));
}

kiln_tensor *kiln_constant_like(const kiln_tensor *like, kiln_dtype dtype, const kiln_shape *shape,
                                int value) {
    return kiln_full(like->per_stream->newest, dtype, *shape, value);
}

static __int128 wide_integer(kiln_operand scalar) {
    return scalar.kind == KILN_OPERAND_UNSIGNED ? (__int128)(uint64_t)scalar.as.integer : scalar.as.integer;
}

static kiln_tensor *integer_range(kiln_scope *scope, kiln_operand start, kiln_operand stop,
                                  kiln_operand step) {
    __int128 stride = wide_integer(step), span = wide_integer(stop) - wide_integer(start);
    __int128 length = (span + stride + (stride > 0 ? -1 : 1)) / stride;
    kiln_shape shape = {1, {length < 0 ? 0 : length > INT64_MAX ? INT64_MAX : (int64_t)length}};
    if (!kiln_check_shape("kiln_arange", &shape))
        return NULL;
    kiln_tensor *range =
        kiln_add(kiln_mul(positions(scope, &shape, NULL), step.as.integer), start.as.integer);
    return kiln_fits(start, KILN_I64) && kiln_fits(stop, KILN_I64) ? range : kiln_cast(range, KILN_U64);
}

static kiln_tensor *real_range(kiln_scope *scope, double start, double stop, double step) {
    double length = ceil((stop - start) / step);
    if (!(length <= (double)KILN_MAX_ELEMENTS))
        return kiln_refuse("kiln_arange: there is no end to the steps of %g from %g to %g", step, start,
                           stop);
    kiln_shape shape = {1, {length < 0 ? 0 : (int64_t)length}};
    return kiln_add(kiln_mul(kiln_cast(positions(scope, &shape, NULL), widest_float(scope)), step), start);
}

kiln_tensor *kiln_arange_operands(kiln_scope *scope, kiln_dtype dtype, kiln_operand start, kiln_operand stop,
                                  kiln_operand step) {
    const char *who = "kiln_arange";
    if (!kiln_usable_scope(who, scope) || !kiln_check_dtype(who, dtype))
        return NULL;
    if (start.kind == KILN_OPERAND_TENSOR || stop.kind == KILN_OPERAND_TENSOR ||
        step.kind == KILN_OPERAND_TENSOR)
        return kiln_refuse("%s: the start, stop and step must be scalars, not tensors", who);
    if (kiln_real_of(step) == 0)
        return kiln_refuse("%s: the step is 0", who);
    if (kiln_is_real(start) || kiln_is_real(stop) || kiln_is_real(step))
        return finish(scope, real_range(scope, kiln_real_of(start), kiln_real_of(stop), kiln_real_of(step)),
                      dtype);
    return finish(scope, integer_range(scope, start, stop, step), dtype);
}

kiln_tensor *kiln_linspace(kiln_scope *scope, kiln_dtype dtype, double first, double last, int64_t count) {
    kiln_shape shape = {1, {count}};
    if (!kiln_check_request(__func__, scope, dtype, &shape))
        return NULL;
    int64_t steps = kiln_greatest(count - 1, 1);
    kiln_tensor *index = positions(scope, &shape, NULL);
    kiln_tensor *spaced =
        kiln_add(kiln_mul(kiln_cast(index, widest_float(scope)), (last - first) / steps), first);
    kiln_tensor *exact_end = kiln_where(kiln_eq(index, steps), last, spaced);
    return finish(scope, kiln_is_float(dtype) || dtype == KILN_BOOL ? exact_end : kiln_floor(exact_end),
                  dtype);
}

kiln_tensor *kiln_eye(kiln_scope *scope, kiln_dtype dtype, int64_t rows, int64_t columns) {
    kiln_shape shape = {2, {rows, columns}};
    if (!kiln_check_request(__func__, scope, dtype, &shape))
        return NULL;
    return finish(scope, kiln_not(positions(scope, &shape, (int64_t[]){-1, 1})), dtype);
}

kiln_tensor *kiln_coordinates(kiln_scope *scope, kiln_dtype dtype, kiln_shape shape, int axis) {
    if (!kiln_check_request(__func__, scope, dtype, &shape) ||
        !kiln_check_axis(__func__, &shape, axis, &axis))
        return NULL;
    int64_t strides[KILN_MAX_RANK] = {0};
    strides[axis] = 1;
    return finish(scope, positions(scope, &shape, strides), dtype);
}

static kiln_tensor *random_bits(kiln_tensor *position, kiln_tensor *key) {
    const struct kiln_operation *operation = &kiln_random_bits;
    return kiln_apply_snippet("kiln_random", operation->snippet[FAMILY_UNSIGNED], operation->cost, KILN_U64,
                              (kiln_tensor *[]){position, key}, 2);
}

/* Seeds are hashed, or the numbers of two seeds a constant apart would be one sequence, shifted. */
static uint64_t key_of(uint64_t seed) {
    seed = (seed ^ seed >> 32) * 0xd6e8feb86659fd93;
    seed = (seed ^ seed >> 32) * 0xd6e8feb86659fd93;
    return seed ^ seed >> 32;
}

kiln_tensor *kiln_random(kiln_scope *scope, kiln_dtype dtype, kiln_shape shape, uint64_t seed) {
    if (!kiln_check_request(__func__, scope, dtype, &shape))
        return NULL;
    kiln_tensor *key =
        kiln_convert(__func__, scope->per_stream->newest, KILN_OPERAND(key_of(seed)), KILN_U64);
    kiln_tensor *bits = random_bits(kiln_cast(positions(scope, &shape, NULL), KILN_U64), key);
    if (!kiln_is_float(dtype))
        return finish(scope, dtype == KILN_BOOL ? kiln_shift_right(bits, 63) : bits, dtype);
    /* As many bits as the type holds exactly, so that no device rounds. */
    int digits = dtype == KILN_F16 ? 11 : dtype == KILN_F32 ? 24 : 53;
    kiln_tensor *whole =
        kiln_cast(kiln_shift_right(bits, 64 - digits), dtype == KILN_F64 ? KILN_I64 : KILN_I32);
    return finish(scope, kiln_mul(kiln_cast(whole, dtype), ldexp(1, -digits)), dtype);
}
