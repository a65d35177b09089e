/* The user's own function as an element-wise node. The compiler has kept its IR in the program. */
#include "tensor/graph/graph.h"

#include <string.h>

/* It is not known, so enough that a result which is needed at several places is stored. */
enum { COST_OF_CALL = 3 * COST_FUNCTION };

static bool check_function(const char *who, const kiln_function *function, kiln_dtype result, size_t count) {
    if (!function)
        return kiln_refuse("%s: the function is NULL", who);
    if (!function->code) {
        kiln_set_error(KILN_UNAVAILABLE,
                       "%s: the program lacks the function's IR; compile and link it with kilncc", who);
        return false;
    }
    if (function->code->version != KILN_FUNCTION_CODE_VERSION_) {
        kiln_set_error(KILN_BAD_IMAGE, "%s: the function's IR has format %lu, and this Kiln reads format %d",
                       who, function->code->version, KILN_FUNCTION_CODE_VERSION_);
        return false;
    }
    if (count != strlen(function->parameters) || count > KILN_MAX_INPUTS)
        return kiln_refuse("%s: the function takes %zu operands, not %zu", who, strlen(function->parameters),
                           count);
    return kiln_check_dtype(who, result);
}

/* As in a call. The parameter's sign is not known, so numbers go through a wide integer, and wrap. */
static kiln_tensor *argument(const char *who, kiln_scope *scope, kiln_operand operand, kiln_dtype dtype) {
    bool is_tensor = operand.kind == KILN_OPERAND_TENSOR;
    if (kiln_is_float(dtype) || dtype == KILN_BOOL || (is_tensor && !kiln_is_float(operand.as.tensor->dtype)))
        return kiln_convert(who, scope, operand, dtype);
    kiln_dtype wide = operand.kind == KILN_OPERAND_UNSIGNED ? KILN_U64 : KILN_I64;
    return kiln_cast(kiln_convert(who, scope, operand, wide), dtype);
}

static kiln_tensor *map(const char *who, const kiln_function *function, kiln_dtype result,
                        const kiln_operand *operands, size_t count) {
    kiln_scope *scope = kiln_scope_for(who, operands, operands ? count : 0);
    if (!scope || !check_function(who, function, result, count))
        return NULL;
    kiln_tensor *inputs[KILN_MAX_INPUTS];
    for (size_t i = 0; i < count; i++)
        inputs[i] = argument(who, scope, operands[i], function->parameters[i] - KILN_FIRST_PARAMETER_LETTER_);
    kiln_tensor *node = kiln_apply_snippet(who, NULL, COST_OF_CALL, result, inputs, (int)count);
    if (node)
        node->function = function;
    return node;
}

kiln_tensor *kiln_map_operands(const kiln_function *function, kiln_dtype result, const kiln_operand *operands,
                               size_t count) {
    return map("kiln_map", function, result, operands, count);
}

kiln_tensor *kiln_map_shape(kiln_scope *scope, const kiln_function *function, kiln_dtype result,
                            kiln_shape shape) {
    const char *who = "kiln_map_indices";
    if (!kiln_check_request(who, scope, result, &shape))
        return NULL;
    kiln_operand indices[KILN_MAX_RANK];
    for (int axis = 0; axis < shape.rank; axis++)
        indices[axis] = KILN_OPERAND(kiln_coordinates(scope, KILN_I64, shape, axis));
    return kiln_keep(scope, map(who, function, result, indices, shape.rank));
}
