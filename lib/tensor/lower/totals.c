/* The variables and lines that fold elements into a total. The order in which elements combine follows from
 * the shapes and the device alone, so a result is the same from run to run. */
#include "tensor/lower/parts.h"

enum { BATCH_TERMS = 8 };

struct kiln_total kiln_begin_total(struct kiln_code *code, enum kiln_fold fold, kiln_dtype dtype,
                                   bool is_long) {
    struct kiln_total total = {fold, kiln_variable(code, dtype, kiln_folding[fold].identity, NULL), NULL,
                               NULL};
    if (is_long && fold == FOLD_SUM && kiln_is_float(dtype))
        total.error = kiln_variable(code, dtype, "0", NULL);
    if (kiln_folding[fold].has_position)
        total.position = kiln_variable(code, KILN_I64, "$H", NULL);
    return total;
}

void kiln_add_to_total(struct kiln_code *code, const struct kiln_total *total,
                       struct kiln_value *const element[2]) {
    const char *combine = kiln_folding[total->fold].combine;
    kiln_dtype dtype = total->value->dtype;
    if (total->position) {
        struct kiln_value *wins =
            kiln_expression(code, KILN_BOOL, combine, total->value, element[0], total->position, element[1]);
        kiln_statement(code, "$0 = $1 ? $2 : $0", total->value, wins, element[0]);
        kiln_statement(code, "$0 = $1 ? $2 : $0", total->position, wins, element[1]);
        return;
    }
    struct kiln_value *next = kiln_expression(code, dtype, combine, total->value, element[0]);
    /* Knuth's two-sum. Unlike Kahan's way, the next turn does not wait for the error. */
    if (total->error) {
        struct kiln_value *taken = kiln_expression(code, dtype, "$0 - $1", next, total->value);
        struct kiln_value *lost = kiln_expression(code, dtype, "($0 - ($1 - $2)) + ($3 - $2)", total->value,
                                                  next, taken, element[0]);
        kiln_statement(code, "$0 += $1", total->error, lost);
    }
    kiln_statement(code, "$0 = $1", total->value, next);
}

/* Once a sum is infinite, its error is NaN. */
struct kiln_value *kiln_value_of_total(struct kiln_code *code, const struct kiln_total *total) {
    if (!total->error)
        return total->value;
    return kiln_expression(code, total->value->dtype, "$1 == $1 ? $0 + $1 : $0", total->value, total->error);
}

struct kiln_value *kiln_result_of_total(struct kiln_code *code, const struct kiln_total *total) {
    return total->position ? total->position : kiln_value_of_total(code, total);
}

static int parts_of(const struct kiln_total *total) {
    return total->position ? 2 : 1;
}

/* Half of the lanes take in the other half, until one is left. */
static void combine_in_tree(struct kiln_code *code, struct kiln_total *total,
                            struct kiln_value *const shared[2]) {
    struct kiln_value *parts[] = {total->value, total->position}, *other[2] = {0};
    struct kiln_value *half = kiln_begin_block(code, "for (long $v = lanes >> 1; $v > 0; $v >>= 1)", NULL);
    kiln_begin_block(code, "if (lane < $0)", half);
    for (int i = 0; i < parts_of(total); i++)
        other[i] = kiln_expression(code, parts[i]->dtype, "$0[lane + $1]", shared[i], half);
    kiln_add_to_total(code, total, other);
    for (int i = 0; i < parts_of(total); i++)
        kiln_statement(code, "$0[lane] = $1", shared[i], parts[i]);
    kiln_end_block(code);
    kiln_statement(code, "kiln_barrier()", NULL);
    kiln_end_block(code);

    total->value = kiln_expression(code, parts[0]->dtype, "$0[0]", shared[0]);
    if (total->position)
        total->position = kiln_expression(code, KILN_I64, "$0[0]", shared[1]);
}

/* All lanes do the same, which a CPU then does once for each vector of them, and without more barriers. */
static void combine_in_turn(struct kiln_code *code, struct kiln_total *total,
                            struct kiln_value *const shared[2]) {
    *total = kiln_begin_total(code, total->fold, total->value->dtype, true);
    struct kiln_value *other[2] = {0};
    struct kiln_value *lane =
        kiln_begin_block(code, "#pragma nounroll\nfor (long $v = 0; $v < busy_lanes; $v++)", NULL);
    for (int i = 0; i < parts_of(total); i++)
        other[i] = kiln_expression(code, shared[i]->dtype, "$0[$1]", shared[i], lane);
    kiln_add_to_total(code, total, other);
    kiln_end_block(code);
}

void kiln_combine_lanes(struct kiln_code *code, struct kiln_total *total) {
    if (total->error)
        kiln_statement(code, "$0 = $1", total->value, kiln_value_of_total(code, total));
    total->error = NULL;
    struct kiln_value *parts[] = {total->value, total->position}, *shared[2] = {0};
    for (int i = 0; i < parts_of(total); i++) {
        shared[i] = kiln_emit(code, VALUE_STATEMENT, parts[i]->dtype, "KILN_SHARED $S $v[$0]",
                              (kiln_operands){kiln_literal(code, KILN_MAX_LANES)});
        kiln_statement(code, "$0[lane] = $1", shared[i], parts[i]);
    }
    kiln_statement(code, "kiln_barrier()", NULL);
    if (kiln_on_gpu(code->plan))
        combine_in_tree(code, total, shared);
    else
        combine_in_turn(code, total, shared);
}

void kiln_flush_batch(struct kiln_code *code, const struct kiln_total *total,
                      const struct kiln_batch *batch) {
    kiln_add_to_total(code, total, (struct kiln_value *[]){batch->total.value, NULL});
    kiln_statement(code, "$0 = 0, $1 = 0", batch->total.value, batch->terms);
}

void kiln_add_to_batch(struct kiln_code *code, const struct kiln_total *total, const struct kiln_batch *batch,
                       struct kiln_value *const element[2]) {
    kiln_add_to_total(code, &batch->total, element);
    kiln_begin_block(
        code, "if (__builtin_expect($0, 0))",
        kiln_expression(code, KILN_BOOL, "++$0 == $1", batch->terms, kiln_literal(code, BATCH_TERMS)));
    kiln_flush_batch(code, total, batch);
    kiln_end_block(code);
}
