/* What can be done to elements, each with the C that does it. code.h explains the $ signs. */
#ifndef KILN_TENSOR_OPERATIONS_H
#define KILN_TENSOR_OPERATIONS_H

#include "tensor/elements/types.h"

/* How the operands' common type becomes the type that the operation works in, and that of its result. */
enum kiln_typing {
    TYPING_COMMON,  /* both are the common type */
    TYPING_NUMBER,  /* the same, but bool becomes int8 */
    TYPING_FLOAT,   /* integers become the smallest float that holds them */
    TYPING_DIVIDE,  /* integers become float64 */
    TYPING_TEST,    /* the result is bool */
    TYPING_COMPARE, /* the same, and integers are compared exactly whatever their types */
    TYPING_LOGIC,   /* both are bool */
    TYPING_SELECT,  /* the first operand is a bool, and takes no part in the common type */
};

/* What an operation costs the planner, in additions. */
enum { COST_SIMPLE = 1, COST_DIVISION = 4, COST_FUNCTION = 12 };

struct kiln_operation {
    const char *name;
    int arity;
    enum kiln_typing typing;
    int cost;
    const char *snippet[FAMILY_COUNT]; /* NULL where it is not defined */
};

const struct kiln_operation *kiln_find_operation(const char *name);
/* 64 random bits, from a position and a key. */
extern const struct kiln_operation kiln_random_bits;
const char *kiln_cast_snippet(kiln_dtype from, kiln_dtype to);

/* Functions that snippets call, as name_<type>. Each is written into the source once for each type. */
struct kiln_helper {
    const char *name, *definition;
};
extern const struct kiln_helper kiln_helpers[]; /* a row without a name ends it */

enum kiln_fold { FOLD_SUM, FOLD_PRODUCT, FOLD_MIN, FOLD_MAX, FOLD_ARGMIN, FOLD_ARGMAX };

struct kiln_folding {
    const char *identity;
    /* Of the total $0 and an element $1. With positions $2 and $3, it says whether the element wins. */
    const char *combine;
    bool has_position;
};
extern const struct kiln_folding kiln_folding[];

#endif
