/* Element types, shapes and scalars: the facts about them, and the rules by which they combine. */
#ifndef KILN_TENSOR_TYPES_H
#define KILN_TENSOR_TYPES_H

#include <kiln/tensor.h>

#include "support/arena.h"

/* Sets the message for a mistake of the caller's, and gives NULL. */
#define kiln_refuse(...) (kiln_set_error(KILN_INVALID_ARGUMENT, __VA_ARGS__), NULL)

enum kiln_family { FAMILY_FLOAT, FAMILY_SIGNED, FAMILY_UNSIGNED, FAMILY_BOOL, FAMILY_COUNT };

struct kiln_type {
    const char *name;
    enum kiln_family family;
    int size;
    const char *c_name, *lowest, *highest; /* as generated code spells them */
};

enum { KILN_DTYPE_COUNT = KILN_F64 + 1 };
extern const struct kiln_type kiln_type[KILN_DTYPE_COUNT];

static inline bool kiln_is_float(kiln_dtype dtype) {
    return kiln_type[dtype].family == FAMILY_FLOAT;
}

/* False if there is no such type. */
bool kiln_find_dtype(enum kiln_family family, int size, kiln_dtype *dtype);
kiln_dtype kiln_promote(kiln_dtype a, kiln_dtype b);

/* The bytes of one element, at the start of the union. There is no half: it travels as a float. */
union kiln_bits {
    int64_t integer;
    float f32;
    double f64;
    void *pointer;
};

static inline bool kiln_is_real(kiln_operand scalar) {
    return scalar.kind == KILN_OPERAND_FLOAT || scalar.kind == KILN_OPERAND_DOUBLE;
}

double kiln_real_of(kiln_operand scalar);
/* False for an integer that an integer type cannot hold. */
bool kiln_fits(kiln_operand scalar, kiln_dtype dtype);
union kiln_bits kiln_bits_of(kiln_operand scalar, kiln_dtype dtype);
/* The element that is stored at the address. */
kiln_operand kiln_element_at(const void *address, kiln_dtype dtype);

/* Sizes in bytes, and the sum of a few, stay far from overflow. */
#define KILN_MAX_ELEMENTS ((int64_t)1 << 56)

/* These check what the caller gave to the operation `who`, and set the message if it is wrong. */
bool kiln_check_dtype(const char *who, kiln_dtype dtype);
bool kiln_check_shape(const char *who, const kiln_shape *shape);
/* Also makes a negative axis positive. */
bool kiln_check_axis(const char *who, const kiln_shape *shape, int64_t axis, int *resolved);
/* Gives a bit for each axis of the list. */
bool kiln_check_axes(const char *who, const kiln_shape *shape, const kiln_axes *axes, unsigned *bits);

/* Widens `shape` until `other` broadcasts to it. */
bool kiln_join_shapes(kiln_shape *shape, const kiln_shape *other);
bool kiln_broadcasts_to(const kiln_shape *from, const kiln_shape *to);

int64_t kiln_count_of(const kiln_shape *shape);
bool kiln_same_shape(const kiln_shape *a, const kiln_shape *b);
kiln_shape kiln_reversed_shape(const kiln_shape *shape);
void kiln_row_major(const kiln_shape *shape, int64_t *strides);

/* As Python prints a tuple: "(3, 4)", "(3,)" or "()". */
struct kiln_shape_text {
    char text[KILN_MAX_RANK * 22 + 4];
};
struct kiln_shape_text kiln_shape_text(const kiln_shape *shape);
#define SHAPE_TEXT(shape) (kiln_shape_text(&(shape)).text)

static inline int64_t kiln_least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t kiln_greatest(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* For a positive divisor. */
static inline int64_t kiln_divide_down(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

static inline int64_t kiln_divide_up(int64_t a, int64_t b) {
    return a / b + (a % b > 0);
}

#endif
