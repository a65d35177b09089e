/* The call of a user's function, which the kernel declares where it needs it. */
#include "tensor/lower/parts.h"

static void emit_text(struct kiln_code *code, kiln_dtype dtype, const char *snippet,
                      struct kiln_value *operand) {
    kiln_emit(code, VALUE_TEXT, dtype, snippet, (kiln_operands){operand});
}

/* Snippets are known by their address, which a library that is loaded later may take over. The comment with the
 * checksum keeps such a library's kernels apart. */
static void declare_function(struct kiln_code *code, const kiln_tensor *node) {
    uint64_t checksum = node->function->code->checksum;
    kiln_emit(code, VALUE_TEXT, node->dtype, "/* $0 $1 */ $T ",
              (kiln_operands){kiln_literal(code, checksum & KILN_NAME_NUMBER),
                              kiln_literal(code, checksum >> 32 & KILN_NAME_NUMBER)});
    emit_text(code, node->dtype, node->function->symbol, NULL);
    for (int i = 0; i < node->input_count; i++)
        emit_text(code, node->inputs[i]->dtype, i ? ", $T" : "($T", NULL);
    emit_text(code, node->dtype, ");\n", NULL);
}

struct kiln_value *kiln_emit_call(struct kiln_code *code, const kiln_tensor *node,
                                  struct kiln_value *const *arguments) {
    declare_function(code, node);
    struct kiln_value *result =
        kiln_emit(code, VALUE_TEXT, node->dtype, "const $T $v = ", (kiln_operands){0});
    emit_text(code, node->dtype, node->function->symbol, NULL);
    for (int i = 0; i < node->input_count; i++)
        emit_text(code, node->dtype, i ? ", $0" : "($0", arguments[i]);
    emit_text(code, node->dtype, ");\n", NULL);
    return result;
}
