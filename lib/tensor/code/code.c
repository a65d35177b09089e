#include "tensor/code/code.h"

static struct kiln_value *new_value(struct kiln_code *code, enum kiln_value_kind kind, kiln_dtype dtype,
                                    char letter) {
    struct kiln_value *value = kiln_take(code->scratch, struct kiln_value, 1);
    *value = (struct kiln_value){.kind = kind, .dtype = dtype, .name = kiln_name_of(letter, 0)};
    return value;
}

static void append(struct kiln_value *block, struct kiln_value *value) {
    *(block->body.last ? &block->body.last->next : &block->body.first) = value;
    block->body.last = value;
}

struct kiln_code *kiln_code_create(struct kiln_plan *plan, struct kiln_arena *scratch) {
    struct kiln_code *code = kiln_take(scratch, struct kiln_code, 1);
    *code = (struct kiln_code){.plan = plan, .scratch = scratch};
    code->top = kiln_begin_block(code, NULL, NULL);
    return code;
}

struct kiln_value *kiln_emit(struct kiln_code *code, enum kiln_value_kind kind, kiln_dtype dtype,
                             const char *snippet, const kiln_operands operands) {
    struct kiln_value *value = new_value(code, kind, dtype, kind == VALUE_INDEX ? 'j' : 'v');
    value->snippet = snippet;
    value->block = code->block;
    for (int i = 0; i < KILN_MAX_OPERANDS; i++)
        value->operands[i] = operands[i];
    append(code->block, value);
    return value;
}

struct kiln_value *kiln_begin_block(struct kiln_code *code, const char *snippet, struct kiln_value *operand) {
    struct kiln_value *block = new_value(code, VALUE_BLOCK, KILN_I64, 'k');
    block->snippet = snippet;
    block->operands[0] = operand;
    block->block = code->block;
    return code->block = block;
}

struct kiln_value *kiln_begin_inner_loops(struct kiln_code *code) {
    struct kiln_value *body = kiln_begin_block(code, NULL, NULL);
    body->kind = VALUE_INNER_LOOPS;
    return body;
}

#define COUNTED_LOOP "for (long $v = 0; $v < $0; $v++)"

struct kiln_value *kiln_begin_fixed_loop(struct kiln_code *code, int64_t turns, bool unrolled) {
    const char *snippet = unrolled ? "#pragma unroll\n" COUNTED_LOOP : "#pragma nounroll\n" COUNTED_LOOP;
    struct kiln_value *loop = kiln_begin_block(code, snippet, kiln_literal(code, turns));
    loop->body.turns = turns;
    return loop;
}

struct kiln_value *kiln_begin_loop(struct kiln_code *code, int64_t turns) {
    return kiln_begin_block(code, COUNTED_LOOP, kiln_length_argument(code, turns));
}

void kiln_end_block(struct kiln_code *code) {
    struct kiln_value *block = code->block;
    code->block = block->block;
    append(code->block, block);
}

bool kiln_in_reach(const struct kiln_code *code, const struct kiln_value *value) {
    const struct kiln_value *block = code->block;
    while (block && block != value->block)
        block = block->block;
    return block == value->block;
}

static struct kiln_value *argument(struct kiln_code *code, kiln_dtype dtype, char letter,
                                   union kiln_bits bits) {
    struct kiln_value *value = new_value(code, VALUE_ARGUMENT, dtype, letter);
    value->snippet = "$S $v";
    value->argument.bits = bits;
    return value;
}

struct kiln_value *kiln_scalar_argument(struct kiln_code *code, kiln_dtype dtype, union kiln_bits bits) {
    return argument(code, dtype, 'c', bits);
}

struct kiln_value *kiln_length_argument(struct kiln_code *code, int64_t length) {
    return argument(code, KILN_I64, 'n', (union kiln_bits){length});
}

struct kiln_value *kiln_pointer_argument(struct kiln_code *code, const kiln_tensor *memory, bool writes) {
    struct kiln_value *pointer = argument(code, memory->dtype, 'p', (union kiln_bits){0});
    pointer->snippet = writes ? "$S *$R$v" : "const $S *$R$v";
    pointer->argument.memory = memory;
    pointer->argument.writes = writes;
    return pointer;
}

struct kiln_value *kiln_literal(struct kiln_code *code, int64_t number) {
    if (number > KILN_NAME_NUMBER)
        return kiln_length_argument(code, number);
    struct kiln_value *literal = new_value(code, VALUE_LITERAL, KILN_I64, 0);
    literal->name = kiln_name_of('#', number);
    return literal;
}

struct kiln_value *kiln_add_axis(struct kiln_code *code, struct kiln_nest *nest, int64_t extent) {
    struct kiln_value *axis = new_value(code, VALUE_AXIS, KILN_I64, 'i');
    axis->axis.extent = extent;
    return nest->axes[nest->count++] = axis;
}

int64_t kiln_points_in(const struct kiln_nest *nest) {
    int64_t points = 1;
    for (int i = 0; i < nest->count; i++)
        points *= nest->axes[i]->axis.extent;
    return points;
}
