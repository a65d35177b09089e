/* The matrix product. A group makes a square tile of the result, and steps through the depth with a slab of
 * each operand in shared memory. A work-item keeps REACH * REACH sums, a group's side apart, in registers.
 * What feeds the operands is fused into the loading of the slabs. */
#include "tensor/plan/plan.h"

enum { SIDE = KILN_TILE_SIDE, REACH = 4, TILE = SIDE * REACH };

static const char declarations[] = "enum { SIDE = $0, REACH = $1, TILE = SIDE * REACH };\n"
                                   "KILN_SHARED $S left[TILE][SIDE], right[SIDE][TILE];\n"
                                   "const long x = kiln_local_id(0), y = kiln_local_id(1);\n"
                                   "$T sums[REACH][REACH] = {0};\n";

static const char multiply_slabs[] = "kiln_barrier();\n"
                                     "for (long k = 0; k < SIDE; k++) {\n"
                                     "#pragma clang fp contract(on)\n"
                                     "#pragma unroll\n"
                                     "for (long r = 0; r < REACH; r++) {\n"
                                     "#pragma unroll\n"
                                     "for (long c = 0; c < REACH; c++)\n"
                                     "    sums[r][c] += left[y + SIDE * r][k] * right[k][x + SIDE * c];\n"
                                     "}\n"
                                     "}\n"
                                     "kiln_barrier();\n";

#define ROW "$0 * TILE + y + SIDE * $1"
#define COLUMN "$0 * TILE + x + SIDE * $1"

struct product {
    struct kiln_code *code;
    const kiln_tensor *node;
    struct kiln_point batch;
    struct kiln_value *tile_row, *tile_column;
};

/* Opens a block for an element of the matrix, if there is one at this row and column. */
static struct kiln_point begin_element(const struct product *product, const kiln_tensor *matrix,
                                       struct kiln_value *row, struct kiln_value *column) {
    struct kiln_code *code = product->code;
    int last = matrix->shape.rank - 1;
    struct kiln_point point = kiln_broadcast_point(matrix, &product->node->shape, &product->batch);
    point.at[last - 1] = kiln_index_of(code, row);
    point.at[last] = kiln_index_of(code, column);
    kiln_begin_block(code, "if ($0)",
                     kiln_expression(code, KILN_BOOL, "($0 < $1) & ($2 < $3)", row,
                                     kiln_length_argument(code, matrix->shape.extent[last - 1]), column,
                                     kiln_length_argument(code, matrix->shape.extent[last])));
    return point;
}

static struct kiln_value *element_or_zero(const struct product *product, kiln_tensor *matrix,
                                          struct kiln_value *row, struct kiln_value *column) {
    struct kiln_code *code = product->code;
    struct kiln_value *element = kiln_variable(code, matrix->dtype, "0", NULL);
    struct kiln_point point = begin_element(product, matrix, row, column);
    kiln_statement(code, "$0 = $1", element, kiln_lower(code, matrix, &point));
    kiln_end_block(code);
    return element;
}

static void load_slabs(const struct product *product, struct kiln_value *slab) {
    struct kiln_code *code = product->code;
    struct kiln_value *part = kiln_begin_fixed_loop(code, REACH, true);
    struct kiln_value *row = kiln_expression(code, KILN_I64, ROW, product->tile_row, part);
    struct kiln_value *depth = kiln_expression(code, KILN_I64, "$0 * SIDE + x", slab);
    kiln_statement(code, "left[y + SIDE * $0][x] = $1", part,
                   element_or_zero(product, product->node->inputs[0], row, depth));
    struct kiln_value *column = kiln_expression(code, KILN_I64, COLUMN, product->tile_column, part);
    depth = kiln_expression(code, KILN_I64, "$0 * SIDE + y", slab);
    kiln_statement(code, "right[y][x + SIDE * $0] = $1", part,
                   element_or_zero(product, product->node->inputs[1], depth, column));
    kiln_end_block(code);
}

static void store_sums(const struct product *product, const kiln_tensor *target) {
    struct kiln_code *code = product->code;
    struct kiln_value *r = kiln_begin_fixed_loop(code, REACH, true),
                      *c = kiln_begin_fixed_loop(code, REACH, true);
    struct kiln_value *row = kiln_expression(code, KILN_I64, ROW, product->tile_row, r);
    struct kiln_value *column = kiln_expression(code, KILN_I64, COLUMN, product->tile_column, c);
    struct kiln_point point = begin_element(product, target, row, column);
    kiln_store_element(code, target, &point, kiln_expression(code, target->dtype, "sums[$0][$1]", r, c));
    while (code->block != code->top)
        kiln_end_block(code);
}

void kiln_plan_matmul(struct kiln_plan *plan, kiln_tensor *node, const kiln_tensor *target,
                      enum kiln_purpose purpose) {
    struct kiln_code *code = kiln_code_create(plan, plan->scratch);
    code->frame = FRAME_TILES;
    code->no_phases = true;
    kiln_shape batch = node->shape;
    batch.rank -= 2;
    struct product product = {.code = code, .node = node};
    product.tile_column =
        kiln_add_axis(code, &code->grid, kiln_divide_up(batch.extent[batch.rank + 1], TILE));
    product.tile_row = kiln_add_axis(code, &code->grid, kiln_divide_up(batch.extent[batch.rank], TILE));
    product.batch = kiln_add_grid(code, &batch);

    kiln_emit(code, VALUE_TEXT, node->dtype, declarations,
              (kiln_operands){kiln_literal(code, SIDE), kiln_literal(code, REACH)});
    const kiln_shape *left = &node->inputs[0]->shape;
    load_slabs(&product, kiln_begin_loop(code, kiln_divide_up(left->extent[left->rank - 1], SIDE)));
    kiln_emit(code, VALUE_TEXT, node->dtype, multiply_slabs, (kiln_operands){0});
    kiln_end_block(code);
    store_sums(&product, target);
    kiln_add_step(code, purpose);
}
