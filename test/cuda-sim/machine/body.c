/* Loads a function's body: registers, labels, and instructions with every operand turned into a row. */
#include "parser.h"
#include "warp.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ROWS = 1 << 22, MAX_NESTING = 256 };

static uint32_t add_rows(struct parser *p, uint64_t count) {
    if (count > MAX_ROWS - p->function->row_count)
        invalid(p, "'%s' has too many registers", p->function->name);
    p->function->row_count += count;
    return p->function->row_count - count;
}

static uint32_t constant_row(struct parser *p, uint64_t value) {
    /* The map takes no null key, so the one value that would give it gets a new row each time. */
    const void *key = (const void *)(value ^ 0x5bd1e9955bd1e995);
    uint32_t row = key ? (uintptr_t)kiln_map_get(&p->constant_rows, key) : NO_ROW;
    if (row)
        return row;
    row = add_rows(p, 1);
    kiln_push(&p->module->arena, &p->function->constants, (struct preset){row, value});
    if (key)
        kiln_map_put(&p->scratch, &p->constant_rows, key, (void *)(uintptr_t)row);
    return row;
}

/* What the name means, which for %r12 may come from a declaration of %r<20>. */
static struct binding resolve(struct parser *p, struct name *name) {
    if (name->binding.kind != UNBOUND && name->binding.kind != REGISTER_RANGE)
        return name->binding;
    size_t length = strlen(name->text);
    while (length && name->text[length - 1] >= '0' && name->text[length - 1] <= '9')
        length--;
    struct binding range = intern(p, name->text, length)->binding;
    uint64_t number = strtoull(name->text + length, NULL, 10);
    if (range.kind == REGISTER_RANGE && name->text[length] && number < range.count)
        return (struct binding){REGISTER, range.type, .first = range.first + number};

    int special = special_register_named(name->text);
    if (special >= 0) {
        bind(p, name, (struct binding){REGISTER, U32, .first = add_rows(p, 1)});
        kiln_push(&p->module->arena, &p->function->specials, (struct preset){name->binding.first, special});
    }
    return name->binding;
}

/* Returns the row, and the type if it is a register. */
static struct binding parse_value(struct parser *p, enum type literal_type) {
    if (p->token.kind != WORD)
        return (struct binding){.first = constant_row(p, parse_literal(p, literal_type))};
    if (accept_word(p, "_"))
        return (struct binding){.first = NO_ROW};
    struct name *name = expect(p, WORD).name;
    struct binding binding = resolve(p, name);
    if (binding.kind == REGISTER)
        return binding;
    uint64_t address = address_of(p, name);
    return (struct binding){.first = constant_row(p, address + parse_offset(p))};
}

static void parse_address(struct parser *p, struct instruction *in) {
    /* A variable's name in a generic access stands for its generic address. */
    if (p->token.kind == WORD && p->token.name->binding.kind == VARIABLE && in->space == GENERIC)
        in->offset = window_of(p->token.name->binding.variable->space);
    struct binding base = parse_value(p, U64);
    in->base = base.first;
    in->address_mask = type_bits[base.type] == 32 ? UINT32_MAX : UINT64_MAX;
    in->offset += parse_offset(p);
    expect(p, ']');
}

/* The labels may lie ahead, so they are looked up when their scope closes. */
static void parse_targets(struct parser *p, struct instruction *in) {
    struct name *name = expect(p, WORD).name;
    bool is_list = name->binding.kind == LABEL_LIST;
    in->target_count = is_list ? name->binding.count : 1;
    in->targets = kiln_new(&p->module->arena, uint32_t, in->target_count);
    for (size_t i = 0; i < in->target_count; i++)
        kiln_push(&p->scratch, &p->label_uses,
                  (struct label_use){is_list ? name->binding.labels[i] : name, &in->targets[i]});
}

static void add_operand(struct parser *p, struct instruction *in, unsigned *count) {
    if (*count == MAX_OPERANDS)
        invalid(p, "too many operands for '%s'", in->text);
    in->operands[(*count)++] = parse_value(p, in->source_type).first;
}

/* Returns the operand's letter in an opcode's shape. */
static char parse_operand(struct parser *p, struct instruction *in, unsigned *count) {
    if (kiln_starts_with(in->text, "bra") || (kiln_starts_with(in->text, "brx") && *count == 1)) {
        parse_targets(p, in);
        return 'l';
    }
    if (accept(p, '[')) {
        parse_address(p, in);
        return 'm';
    }
    if (accept(p, '{')) {
        in->width = 0;
        do {
            add_operand(p, in, count);
            in->width++;
        } while (accept(p, ','));
        expect(p, '}');
        return in->width > 1 ? 'v' : 'r';
    }
    in->operand_negated |= accept(p, '!');
    add_operand(p, in, count);
    if (accept(p, '|'))
        in->second_result = parse_value(p, PRED).first;
    return 'r';
}

static struct regions parse_call_params(struct parser *p) {
    struct regions params = {0};
    while (!accept(p, ')')) {
        struct name *name = expect(p, WORD).name;
        if (name->binding.kind != VARIABLE || !name->binding.variable->owner)
            stop_unsupported("line %u: a call that passes '%s' outside .param space", p->token.line,
                             name->text);
        kiln_push(&p->module->arena, &params, name->binding.variable);
        accept(p, ',');
    }
    return params;
}

/* call (result), function, (arguments), prototype; */
static void parse_call(struct parser *p, struct instruction *in) {
    in->call = kiln_new(&p->module->arena, struct call, 1);
    if (accept(p, '(')) {
        struct regions results = parse_call_params(p);
        in->call->result = results.len ? results.at[0] : NULL;
        expect(p, ',');
    }
    in->operands[0] = parse_value(p, U64).first;
    if (accept(p, ',') && accept(p, '('))
        in->call->arguments = parse_call_params(p);
    skip_past(p, ';');
}

static void emit(struct parser *p, struct name *mnemonic, struct instruction in, const char *shape) {
    in.function = p->function;
    in.opcode = find_opcode(mnemonic, shape);
    if (!in.opcode || (in.operand_negated && !kiln_starts_with(in.text, "vote")) ||
        (in.second_result && !kiln_starts_with(in.text, "shfl") && !(ONLY(in.type) & PAIRS)))
        stop_unsupported("line %u: the instruction '%s' with operands '%s'", in.line, in.text, shape);
    if (in.base && (in.space == SHARED || in.space == GENERIC) && type_bits[in.type] * in.width < 32)
        p->function->has_narrow_access = true;
    if (in.modifiers & NONCOHERENT)
        p->function->has_noncoherent_load = true;
    kiln_push(&p->module->arena, &p->module->code, in);
}

static void parse_instruction(struct parser *p, struct token mnemonic, uint32_t guard, bool guard_negated) {
    struct instruction in = decode_mnemonic(p, mnemonic.name);
    in.line = mnemonic.line;
    in.guard = guard;
    in.guard_negated = guard_negated;

    char shape[MAX_OPERANDS + 1] = "";
    if (kiln_starts_with(in.text, "call")) {
        parse_call(p, &in);
    } else {
        unsigned count = 0;
        for (size_t i = 0; i < MAX_OPERANDS && (i ? accept(p, ',') : p->token.kind != ';'); i++)
            shape[i] = parse_operand(p, &in, &count);
        expect(p, ';');
    }
    emit(p, mnemonic.name, in, shape);
}

static void parse_label(struct parser *p, struct name *name) {
    if (accept_word(p, ".callprototype")) {
        skip_past(p, ';');
    } else if (accept_word(p, ".branchtargets")) {
        struct KILN_LIST(struct name *) labels = {0};
        do
            kiln_push(&p->scratch, &labels, expect(p, WORD).name);
        while (accept(p, ','));
        expect(p, ';');
        bind(p, name, (struct binding){LABEL_LIST, .count = labels.len, .labels = labels.at});
    } else {
        bind(p, name, (struct binding){LABEL, .first = p->module->code.len});
    }
}

static void parse_registers(struct parser *p) {
    const char *type = expect(p, WORD).name->text;
    struct binding binding = {.type = type_named(type + 1)};
    if (!binding.type)
        stop_unsupported("line %u: registers of type '%s'", p->token.line, type);
    do {
        struct name *name = expect(p, WORD).name;
        binding.kind = accept(p, '<') ? REGISTER_RANGE : REGISTER;
        binding.count = binding.kind == REGISTER ? 1 : expect(p, INTEGER).value;
        if (binding.kind == REGISTER_RANGE)
            expect(p, '>');
        binding.first = add_rows(p, binding.count);
        bind(p, name, binding);
    } while (accept(p, ','));
    expect(p, ';');
}

static void parse_statement(struct parser *p) {
    if (accept(p, '@')) {
        bool negated = accept(p, '!');
        uint32_t guard = parse_value(p, PRED).first;
        parse_instruction(p, expect(p, WORD), guard, negated);
    } else if (p->token.kind == WORD && p->token.name->text[0] == '.') {
        if (accept_word(p, ".reg"))
            parse_registers(p);
        else if (accept_word(p, ".pragma"))
            skip_past(p, ';');
        else if (strcmp(p->token.name->text, ".loc") == 0)
            skip_line(p);
        else if (!parse_variables(p, false))
            expect(p, ';');
    } else if (!accept(p, ';')) {
        struct token word = expect(p, WORD);
        if (accept(p, ':'))
            parse_label(p, word.name);
        else
            parse_instruction(p, word, NO_ROW, false);
    }
}

static void parse_block(struct parser *p, unsigned depth) {
    size_t scope = p->shadowed.len, unresolved = p->label_uses.len;
    if (depth > MAX_NESTING)
        invalid(p, "blocks are nested too deeply");
    expect(p, '{');
    while (!accept(p, '}')) {
        if (p->token.kind == '{')
            parse_block(p, depth + 1);
        else
            parse_statement(p);
    }
    for (size_t i = unresolved; i < p->label_uses.len; i++) {
        struct label_use use = p->label_uses.at[i];
        if (use.label->binding.kind == LABEL)
            *use.target = use.label->binding.first;
        else
            p->label_uses.at[unresolved++] = use;
    }
    p->label_uses.len = unresolved;
    close_scope(p, scope);
}

static struct name *name_of(struct parser *p, const char *text) {
    return intern(p, text, strlen(text));
}

void parse_body(struct parser *p) {
    p->function->is_defined = true;
    p->function->start = p->module->code.len;
    p->constant_rows = (struct kiln_map){0};
    bind(p, name_of(p, "WARP_SZ"), (struct binding){REGISTER, U32, .first = constant_row(p, WARP_SIZE)});
    parse_block(p, 0);
    if (p->label_uses.len)
        invalid(p, "Unknown label '%s'", p->label_uses.at[0].label->text);
    /* Control that reaches the closing brace returns. */
    emit(p, name_of(p, "ret"), decode_mnemonic(p, name_of(p, "ret")), "");
}
