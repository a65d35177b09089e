#include "tensor/elements/types.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define INFINITE "__builtin_inff()"

const struct kiln_type kiln_type[KILN_DTYPE_COUNT] = {
    [KILN_BOOL] = {"bool", FAMILY_BOOL, 1, "_Bool", "0", "1"},
    [KILN_I8] = {"int8", FAMILY_SIGNED, 1, "signed char", "-128", "127"},
    [KILN_I16] = {"int16", FAMILY_SIGNED, 2, "short", "-32768", "32767"},
    [KILN_I32] = {"int32", FAMILY_SIGNED, 4, "int", "~__INT_MAX__", "__INT_MAX__"},
    [KILN_I64] = {"int64", FAMILY_SIGNED, 8, "long", "~__LONG_MAX__", "__LONG_MAX__"},
    [KILN_U8] = {"uint8", FAMILY_UNSIGNED, 1, "unsigned char", "0", "255"},
    [KILN_U16] = {"uint16", FAMILY_UNSIGNED, 2, "unsigned short", "0", "65535"},
    [KILN_U32] = {"uint32", FAMILY_UNSIGNED, 4, "unsigned", "0", "~0U"},
    [KILN_U64] = {"uint64", FAMILY_UNSIGNED, 8, "unsigned long", "0", "~0UL"},
    [KILN_F16] = {"float16", FAMILY_FLOAT, 2, "_Float16", "-" INFINITE, INFINITE},
    [KILN_F32] = {"float32", FAMILY_FLOAT, 4, "float", "-" INFINITE, INFINITE},
    [KILN_F64] = {"float64", FAMILY_FLOAT, 8, "double", "-" INFINITE, INFINITE},
};

const char *kiln_dtype_name(kiln_dtype dtype) {
    return (unsigned)dtype < KILN_DTYPE_COUNT ? kiln_type[dtype].name : NULL;
}

size_t kiln_dtype_size(kiln_dtype dtype) {
    return (unsigned)dtype < KILN_DTYPE_COUNT ? kiln_type[dtype].size : 0;
}

bool kiln_find_dtype(enum kiln_family family, int size, kiln_dtype *dtype) {
    for (int i = 0; i < KILN_DTYPE_COUNT; i++) {
        if (kiln_type[i].family == family && kiln_type[i].size == size) {
            *dtype = i;
            return true;
        }
    }
    return false;
}

kiln_dtype kiln_promote(kiln_dtype a, kiln_dtype b) {
    if (kiln_type[a].family > kiln_type[b].family)
        return kiln_promote(b, a);
    const struct kiln_type *first = &kiln_type[a], *second = &kiln_type[b];
    if (first->family == second->family)
        return first->size >= second->size ? a : b;
    /* NumPy would make float32 with a wide integer a float64, which is slow on most GPUs. */
    if (second->family == FAMILY_BOOL || a == KILN_F32 || first->size > second->size)
        return a;
    kiln_dtype wider;
    return kiln_find_dtype(first->family, 2 * second->size, &wider) ? wider : KILN_F64;
}

double kiln_real_of(kiln_operand scalar) {
    if (kiln_is_real(scalar))
        return scalar.as.real;
    return scalar.kind == KILN_OPERAND_UNSIGNED ? (double)(uint64_t)scalar.as.integer
                                                : (double)scalar.as.integer;
}

static uint64_t highest_of(const struct kiln_type *type) {
    return UINT64_MAX >> (64 - 8 * type->size + (type->family == FAMILY_SIGNED));
}

static int64_t lowest_of(const struct kiln_type *type) {
    return type->family == FAMILY_SIGNED ? -(int64_t)highest_of(type) - 1 : 0;
}

bool kiln_fits(kiln_operand scalar, kiln_dtype dtype) {
    if (kiln_is_real(scalar) || kiln_is_float(dtype) || dtype == KILN_BOOL)
        return true;
    if (scalar.kind == KILN_OPERAND_SIGNED && scalar.as.integer < 0)
        return scalar.as.integer >= lowest_of(&kiln_type[dtype]);
    return (uint64_t)scalar.as.integer <= highest_of(&kiln_type[dtype]);
}

static int64_t saturate(double real, const struct kiln_type *type) {
    if (isnan(real))
        return 0;
    if (real <= (double)lowest_of(type))
        return lowest_of(type);
    if (real >= (double)highest_of(type))
        return (int64_t)highest_of(type);
    return real < 0 ? (int64_t)real : (int64_t)(uint64_t)real;
}

/* Keeps the 11 bits that a half has, so that the way through float does not round twice. */
static double round_to_half(double real) {
    enum { HALF_BITS = 11, SMALLEST_EXPONENT = -24 };
    int exponent = 0;
    frexp(real, &exponent);
    int unit = kiln_greatest(exponent - HALF_BITS, SMALLEST_EXPONENT);
    return ldexp(nearbyint(ldexp(real, -unit)), unit);
}

union kiln_bits kiln_bits_of(kiln_operand scalar, kiln_dtype dtype) {
    double real = kiln_real_of(scalar);
    switch (dtype) {
    case KILN_BOOL:
        return (union kiln_bits){.integer = real != 0};
    case KILN_F16:
        return (union kiln_bits){.f32 = (float)round_to_half(real)};
    case KILN_F32:
        return (union kiln_bits){.f32 = (float)real};
    case KILN_F64:
        return (union kiln_bits){.f64 = real};
    default:
        return (union kiln_bits){kiln_is_real(scalar) ? saturate(real, &kiln_type[dtype])
                                                      : scalar.as.integer};
    }
}

static double half_value(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

kiln_operand kiln_element_at(const void *address, kiln_dtype dtype) {
    const struct kiln_type *type = &kiln_type[dtype];
    union kiln_bits bits = {0};
    memcpy(&bits, address, type->size);
    if (type->family == FAMILY_FLOAT)
        return KILN_OPERAND(dtype == KILN_F16   ? half_value(bits.integer)
                            : dtype == KILN_F32 ? bits.f32
                                                : bits.f64);
    if (type->family == FAMILY_SIGNED) {
        int unused_bits = 64 - 8 * type->size;
        return KILN_OPERAND((int64_t)((uint64_t)bits.integer << unused_bits) >> unused_bits);
    }
    return KILN_OPERAND(dtype == KILN_BOOL ? bits.integer != 0 : (uint64_t)bits.integer);
}

bool kiln_check_dtype(const char *who, kiln_dtype dtype) {
    return kiln_dtype_name(dtype) || kiln_refuse("%s: %d is not an element type", who, (int)dtype);
}

bool kiln_check_shape(const char *who, const kiln_shape *shape) {
    if (shape->rank < 0 || shape->rank > KILN_MAX_RANK)
        return kiln_refuse("%s: a tensor has 0 to %d axes, not %d", who, KILN_MAX_RANK, shape->rank);
    int64_t count = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->extent[axis] < 0)
            return kiln_refuse("%s: shape %s has a negative length", who, SHAPE_TEXT(*shape));
        if (__builtin_mul_overflow(count, kiln_greatest(shape->extent[axis], 1), &count) ||
            count > KILN_MAX_ELEMENTS) {
            kiln_set_error(KILN_OUT_OF_RANGE, "%s: shape %s has more than 2^56 elements", who,
                           SHAPE_TEXT(*shape));
            return false;
        }
    }
    return true;
}

bool kiln_check_axis(const char *who, const kiln_shape *shape, int64_t axis, int *resolved) {
    if (axis < -shape->rank || axis >= shape->rank)
        return kiln_refuse("%s: shape %s has no axis %" PRId64, who, SHAPE_TEXT(*shape), axis);
    *resolved = axis < 0 ? axis + shape->rank : axis;
    return true;
}

bool kiln_check_axes(const char *who, const kiln_shape *shape, const kiln_axes *axes, unsigned *bits) {
    if (axes->count < -1 || axes->count > KILN_MAX_RANK)
        return kiln_refuse("%s: a list of %d axes does not suit shape %s", who, axes->count,
                           SHAPE_TEXT(*shape));
    *bits = axes->count < 0 ? (1U << shape->rank) - 1 : 0;
    for (int i = 0, axis; i < axes->count; i++) {
        if (!kiln_check_axis(who, shape, axes->axis[i], &axis))
            return false;
        if (*bits & 1U << axis)
            return kiln_refuse("%s: axis %d of shape %s is named twice", who, axis, SHAPE_TEXT(*shape));
        *bits |= 1U << axis;
    }
    return true;
}

/* Counts from the last axis, as broadcasting does. An axis that is not there has length 1. */
static int64_t extent_from_end(const kiln_shape *shape, int back) {
    return back <= shape->rank ? shape->extent[shape->rank - back] : 1;
}

bool kiln_join_shapes(kiln_shape *shape, const kiln_shape *other) {
    kiln_shape joined = {.rank = kiln_greatest(shape->rank, other->rank)};
    for (int back = 1; back <= joined.rank; back++) {
        int64_t a = extent_from_end(shape, back), b = extent_from_end(other, back);
        if (a != b && a != 1 && b != 1)
            return false;
        joined.extent[joined.rank - back] = a == 1 ? b : a;
    }
    *shape = joined;
    return true;
}

bool kiln_broadcasts_to(const kiln_shape *from, const kiln_shape *to) {
    for (int back = 1; back <= from->rank; back++)
        if (extent_from_end(from, back) != 1 && extent_from_end(from, back) != extent_from_end(to, back))
            return false;
    return true;
}

int64_t kiln_count_of(const kiln_shape *shape) {
    int64_t count = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        count *= shape->extent[axis];
    return count;
}

bool kiln_same_shape(const kiln_shape *a, const kiln_shape *b) {
    bool same = a->rank == b->rank;
    for (int axis = 0; same && axis < a->rank; axis++)
        same = a->extent[axis] == b->extent[axis];
    return same;
}

kiln_shape kiln_reversed_shape(const kiln_shape *shape) {
    kiln_shape reversed = {.rank = shape->rank};
    for (int axis = 0; axis < shape->rank; axis++)
        reversed.extent[axis] = extent_from_end(shape, axis + 1);
    return reversed;
}

void kiln_row_major(const kiln_shape *shape, int64_t *strides) {
    int64_t stride = 1;
    for (int axis = shape->rank; axis--;) {
        strides[axis] = stride;
        stride *= kiln_greatest(shape->extent[axis], 1);
    }
}

struct kiln_shape_text kiln_shape_text(const kiln_shape *shape) {
    struct kiln_shape_text result = {"("};
    char *end = result.text + 1;
    for (int axis = 0; axis < shape->rank && axis < KILN_MAX_RANK; axis++)
        end += sprintf(end, "%s%" PRId64, axis ? ", " : "", shape->extent[axis]);
    sprintf(end, "%s", shape->rank == 1 ? ",)" : ")");
    return result;
}
