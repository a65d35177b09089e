/* Element-wise nodes: the types that an operation works in, and the conversions that lead to them. */
#include "tensor/graph/graph.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_ARITY = 3 };

kiln_tensor *kiln_apply_snippet(const char *who, const char *snippet, int cost, kiln_dtype dtype,
                                kiln_tensor *const *inputs, int count) {
    kiln_tensor draft = {.kind = NODE_APPLY,
                         .dtype = dtype,
                         .input_count = count,
                         .fast_axis = -1,
                         .own_cost = cost,
                         .snippet = snippet};
    for (int i = 0; i < count; i++) {
        if (!(draft.inputs[i] = inputs[i]))
            return NULL;
        if (!kiln_join_shapes(&draft.shape, &inputs[i]->shape))
            return kiln_refuse("%s: shapes %s and %s do not broadcast together", who, SHAPE_TEXT(draft.shape),
                               SHAPE_TEXT(inputs[i]->shape));
    }
    int64_t largest = 0;
    for (int i = 0; i < count; i++) {
        int added_axes = draft.shape.rank - inputs[i]->shape.rank;
        draft.window_axes |= inputs[i]->window_axes << added_axes;
        if (inputs[i]->fast_axis >= 0 && inputs[i]->count > largest) {
            largest = inputs[i]->count;
            draft.fast_axis = inputs[i]->fast_axis + added_axes;
        }
    }
    return kiln_add_node(who, &draft);
}

static kiln_tensor *cast(const char *who, kiln_tensor *tensor, kiln_dtype dtype) {
    if (!tensor || tensor->dtype == dtype)
        return tensor;
    /* Halves meet integers through float, which holds every half and every integer that rounds to one. */
    if ((tensor->dtype == KILN_F16 && !kiln_is_float(dtype)) ||
        (dtype == KILN_F16 && !kiln_is_float(tensor->dtype)))
        return cast(who, cast(who, tensor, KILN_F32), dtype);
    return kiln_apply_snippet(who, kiln_cast_snippet(tensor->dtype, dtype), COST_SIMPLE, dtype, &tensor, 1);
}

kiln_tensor *kiln_cast(kiln_tensor *tensor, kiln_dtype dtype) {
    if (!kiln_usable(__func__, tensor) || !kiln_check_dtype(__func__, dtype))
        return NULL;
    return tensor->dtype == dtype ? kiln_keep(tensor->per_stream->newest, tensor)
                                  : cast(__func__, tensor, dtype);
}

kiln_tensor *kiln_convert(const char *who, kiln_scope *scope, kiln_operand operand, kiln_dtype dtype) {
    if (operand.kind == KILN_OPERAND_TENSOR)
        return cast(who, operand.as.tensor, dtype);
    if (!kiln_fits(operand, dtype)) {
        bool negative = operand.kind == KILN_OPERAND_SIGNED && operand.as.integer < 0;
        uint64_t bits = operand.as.integer;
        kiln_set_error(KILN_OUT_OF_RANGE, "%s: the scalar %s%" PRIu64 " does not fit in %s", who,
                       negative ? "-" : "", negative ? -bits : bits, kiln_type[dtype].name);
        return NULL;
    }
    kiln_tensor draft = {.kind = NODE_SCALAR,
                         .dtype = dtype == KILN_F16 ? KILN_F32 : dtype,
                         .fast_axis = -1,
                         .scalar = kiln_bits_of(operand, dtype)};
    return cast(who, kiln_add_leaf(scope, &draft), dtype);
}

/* Scalars are weak: only their kind counts, and only where the tensors are of a lower kind. */
static kiln_dtype common_type(const kiln_operand *operands, int count) {
    kiln_dtype common = KILN_BOOL;
    unsigned kinds = 0;
    for (int i = 0; i < count; i++) {
        kinds |= 1U << operands[i].kind;
        if (operands[i].kind == KILN_OPERAND_TENSOR)
            common = kiln_promote(common, operands[i].as.tensor->dtype);
    }
    bool has_tensor = kinds & 1U << KILN_OPERAND_TENSOR, has_double = kinds & 1U << KILN_OPERAND_DOUBLE;
    if (!kiln_is_float(common) && (has_double || kinds & 1U << KILN_OPERAND_FLOAT))
        return has_double && !has_tensor ? KILN_F64 : KILN_F32;
    if (common == KILN_BOOL && kinds & (1U << KILN_OPERAND_SIGNED | 1U << KILN_OPERAND_UNSIGNED))
        return KILN_I64;
    return common;
}

/* Each tensor counts by itself: int8 and uint8 both fit in a half, though their common type does not. */
static kiln_dtype smallest_float(const kiln_operand *operands, int count, kiln_dtype common) {
    kiln_dtype smallest = common == KILN_I64 ? KILN_F64 : KILN_F16;
    for (int i = 0; i < count; i++) {
        if (operands[i].kind == KILN_OPERAND_TENSOR)
            smallest = kiln_promote(smallest, kiln_promote(operands[i].as.tensor->dtype, KILN_F16));
    }
    return smallest;
}

static kiln_dtype working_type(const struct kiln_operation *operation, const kiln_operand *operands) {
    int skipped = operation->typing == TYPING_SELECT;
    kiln_dtype common = common_type(operands + skipped, operation->arity - skipped);
    switch (operation->typing) {
    case TYPING_NUMBER:
        return common == KILN_BOOL ? KILN_I8 : common;
    case TYPING_FLOAT:
        return kiln_is_float(common) ? common : smallest_float(operands, operation->arity, common);
    case TYPING_DIVIDE:
        return kiln_is_float(common) ? common : KILN_F64;
    case TYPING_LOGIC:
        return KILN_BOOL;
    default:
        return common;
    }
}

static bool is_integer(kiln_operand operand) {
    return operand.kind == KILN_OPERAND_TENSOR ? !kiln_is_float(operand.as.tensor->dtype)
                                               : !kiln_is_real(operand);
}

static kiln_dtype widest_integer(kiln_operand operand) {
    if (operand.kind == KILN_OPERAND_TENSOR)
        return operand.as.tensor->dtype == KILN_U64 ? KILN_U64 : KILN_I64;
    return kiln_fits(operand, KILN_I64) ? KILN_I64 : KILN_U64;
}

static bool needs_wide_comparison(const kiln_operand *operands, kiln_dtype common) {
    bool fits = !kiln_is_float(common);
    for (int i = 0; i < 2; i++)
        fits &= operands[i].kind == KILN_OPERAND_TENSOR || kiln_fits(operands[i], common);
    return !fits && is_integer(operands[0]) && is_integer(operands[1]);
}

/* Compares integers for which the usual promotion has no type that holds both. */
static kiln_tensor *compare_wide(const char *who, kiln_scope *scope, const char *snippet,
                                 const kiln_operand *operands) {
    kiln_tensor *sides[2];
    for (int i = 0; i < 2; i++)
        if (!(sides[i] = kiln_convert(who, scope, operands[i], widest_integer(operands[i]))))
            return NULL;
    if (sides[0]->dtype != sides[1]->dtype) {
        int with_sign = sides[1]->dtype == KILN_I64;
        kiln_tensor *pair[] = {sides[with_sign], sides[!with_sign]};
        sides[with_sign] = kiln_apply_snippet(who, "$0 < 0 ? 0 : $0", COST_SIMPLE, KILN_U64, pair, 1);
        sides[!with_sign] = kiln_apply_snippet(who, "$0 < 0 ? 1 : $1", COST_SIMPLE, KILN_U64, pair, 2);
    }
    return kiln_apply_snippet(who, snippet, COST_SIMPLE, KILN_BOOL, sides, 2);
}

kiln_scope *kiln_scope_for(const char *who, const kiln_operand *operands, size_t count) {
    const kiln_tensor *first = NULL;
    for (size_t i = 0; i < count; i++) {
        if ((unsigned)operands[i].kind > KILN_OPERAND_DOUBLE)
            return kiln_refuse("%s: %d is not a kind of operand", who, (int)operands[i].kind);
        if (operands[i].kind != KILN_OPERAND_TENSOR)
            continue;
        first = first ? first : operands[i].as.tensor;
        if (!kiln_usable_together(who, first, operands[i].as.tensor))
            return NULL;
    }
    return first ? first->per_stream->newest : kiln_refuse("%s: at least one operand must be a tensor", who);
}

static const char *type_name(kiln_operand operand) {
    if (operand.kind == KILN_OPERAND_TENSOR)
        return kiln_type[operand.as.tensor->dtype].name;
    return kiln_is_real(operand) ? "a floating scalar" : "an integer scalar";
}

static kiln_tensor *apply(const char *who, const struct kiln_operation *operation,
                          const kiln_operand *operands) {
    kiln_scope *scope = kiln_scope_for(who, operands, operation->arity);
    if (!scope)
        return NULL;
    kiln_dtype dtype = working_type(operation, operands);
    const char *snippet = operation->snippet[kiln_type[dtype].family];
    if (!snippet && operation->arity == 1)
        return kiln_refuse("%s: not defined for %s", who, type_name(operands[0]));
    if (!snippet)
        return kiln_refuse("%s: not defined for %s and %s", who, type_name(operands[0]),
                           type_name(operands[1]));
    if (operation->typing == TYPING_COMPARE && needs_wide_comparison(operands, dtype))
        return compare_wide(who, scope, snippet, operands);

    kiln_tensor *inputs[MAX_ARITY];
    for (int i = 0; i < operation->arity; i++) {
        bool is_test = operation->typing == TYPING_SELECT && i == 0;
        if (!(inputs[i] = kiln_convert(who, scope, operands[i], is_test ? KILN_BOOL : dtype)))
            return NULL;
    }
    bool gives_bool = operation->typing == TYPING_TEST || operation->typing == TYPING_COMPARE;
    return kiln_apply_snippet(who, snippet, operation->cost, gives_bool ? KILN_BOOL : dtype, inputs,
                              operation->arity);
}

kiln_tensor *kiln_apply(const char *name, const kiln_operand *operands, size_t count) {
    const struct kiln_operation *operation = name ? kiln_find_operation(name) : NULL;
    if (!operation)
        return kiln_refuse("%s: there is no operation '%s'", __func__, name ? name : "");
    char who[32] = "kiln_";
    strncat(who, operation->name, sizeof who - sizeof "kiln_");
    if (!operands || count != (size_t)operation->arity)
        return kiln_refuse("%s: takes %d operands, not %zu", who, operation->arity, operands ? count : 0);
    return apply(who, operation, operands);
}
