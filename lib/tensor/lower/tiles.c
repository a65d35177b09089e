/* The matrix product. A group makes a square tile of the result, and steps through the depth with a slab of
 * each operand in shared memory. A work-item keeps REACH * REACH sums, a group's side apart, in registers.
 * What feeds the operands is fused into the loading of the slabs. */
#include "tensor/lower/parts.h"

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

/* Opens a block for an element of the matrix, if there is one at this row and column. */
static struct kiln_point begin_element(const struct kiln_product *product, const kiln_tensor *matrix,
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

struct kiln_product kiln_begin_product(struct kiln_plan *plan, const kiln_tensor *node) {
    struct kiln_code *code = kiln_code_create(plan, plan->scratch);
    code->spread = SPREAD_TILES;
    code->no_phases = true;
    kiln_shape batch = node->shape;
    batch.rank -= 2;
    struct kiln_product product = {.code = code, .node = node};
    product.tile_column =
        kiln_add_axis(code, &code->grid, kiln_divide_up(batch.extent[batch.rank + 1], TILE));
    product.tile_row = kiln_add_axis(code, &code->grid, kiln_divide_up(batch.extent[batch.rank], TILE));
    product.batch = kiln_add_grid(code, &batch);

    kiln_emit(code, VALUE_TEXT, node->dtype, declarations,
              (kiln_operands){kiln_literal(code, SIDE), kiln_literal(code, REACH)});
    const kiln_shape *left = &node->inputs[0]->shape;
    product.slab = kiln_begin_loop(code, kiln_divide_up(left->extent[left->rank - 1], SIDE));
    product.part = kiln_begin_fixed_loop(code, REACH, true);
    return product;
}

struct kiln_point kiln_begin_operand(struct kiln_product *product, int input) {
    struct kiln_code *code = product->code;
    const kiln_tensor *matrix = product->node->inputs[input];
    struct kiln_value *row, *column;
    if (input == 0) {
        row = kiln_expression(code, KILN_I64, ROW, product->tile_row, product->part);
        column = kiln_expression(code, KILN_I64, "$0 * SIDE + x", product->slab);
    } else {
        column = kiln_expression(code, KILN_I64, COLUMN, product->tile_column, product->part);
        row = kiln_expression(code, KILN_I64, "$0 * SIDE + y", product->slab);
    }
    product->element = kiln_variable(code, matrix->dtype, "0", NULL);
    return begin_element(product, matrix, row, column);
}

void kiln_end_operand(const struct kiln_product *product, int input, struct kiln_value *value) {
    struct kiln_code *code = product->code;
    kiln_statement(code, "$0 = $1", product->element, value);
    kiln_end_block(code);
    kiln_statement(code, input == 0 ? "left[y + SIDE * $0][x] = $1" : "right[y][x + SIDE * $0] = $1",
                   product->part, product->element);
}

static void store_sums(const struct kiln_product *product, const kiln_tensor *target) {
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

void kiln_end_product(const struct kiln_product *product, const kiln_tensor *target) {
    struct kiln_code *code = product->code;
    kiln_end_block(code);
    kiln_emit(code, VALUE_TEXT, product->node->dtype, multiply_slabs, (kiln_operands){0});
    kiln_end_block(code);
    store_sums(product, target);
}
