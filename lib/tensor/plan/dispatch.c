/* Flattens a kernel to pieces, names its values in the order in which they appear, and packs its arguments.
 */
#include "tensor/plan/plan.h"

#include <string.h>

struct writer {
    struct kiln_code *code;
    struct kiln_spreading spreading;
    struct kiln_dispatch *dispatch;
    size_t piece_capacity, argument_capacity;
    uint32_t names;
    bool may_alias;
};

/* Doubles the capacity, which counts items, if it is below `wanted`. */
static void *reserve(struct writer *writer, void *items, size_t *capacity, size_t wanted, size_t item_size) {
    if (wanted <= *capacity)
        return items;
    void *larger = kiln_arena_take(writer->code->scratch, 2 * *capacity * item_size);
    memcpy(larger, items, *capacity * item_size);
    *capacity *= 2;
    return larger;
}

static struct kiln_piece *add_piece(struct writer *writer, enum kiln_value_kind kind, const char *snippet) {
    struct kiln_dispatch *dispatch = writer->dispatch;
    dispatch->pieces = reserve(writer, dispatch->pieces, &writer->piece_capacity, dispatch->piece_count + 1,
                               sizeof *dispatch->pieces);
    struct kiln_piece *piece = &dispatch->pieces[dispatch->piece_count++];
    *piece = (struct kiln_piece){.snippet = snippet, .kind = kind};
    return piece;
}

/* As the next member of a C struct. */
static size_t pack(struct writer *writer, const void *bytes, size_t size) {
    struct kiln_dispatch *dispatch = writer->dispatch;
    size_t offset = (dispatch->argument_bytes + size - 1) & ~(size - 1);
    dispatch->arguments = reserve(writer, dispatch->arguments, &writer->argument_capacity, offset + size, 1);
    memset(dispatch->arguments + dispatch->argument_bytes, 0, offset - dispatch->argument_bytes);
    memcpy(dispatch->arguments + offset, bytes, size);
    dispatch->argument_bytes = offset + size;
    return offset;
}

static void add_argument(struct writer *writer, const struct kiln_value *value) {
    struct kiln_dispatch *dispatch = writer->dispatch;
    const kiln_tensor *memory = value->argument.memory;
    size_t offset =
        pack(writer, &value->argument.bits, memory ? sizeof(void *) : (size_t)kiln_type[value->dtype].size);
    struct kiln_piece *piece = add_piece(writer, VALUE_ARGUMENT, value->snippet);
    piece->name = value->name;
    piece->dtype = value->dtype;
    piece->may_alias = writer->may_alias;
    for (int i = 0; i < 3; i++)
        if (value == writer->spreading.origin[i])
            dispatch->origin_offset[i] = offset;
    if (!memory)
        return;
    struct kiln_pointer_slot *slot = kiln_take(writer->code->scratch, struct kiln_pointer_slot, 1);
    *slot = (struct kiln_pointer_slot){dispatch->pointers, value, offset};
    dispatch->pointers = slot;
    if (memory->layout.buffer->temporary)
        memory->layout.buffer->temporary->last_use = dispatch;
}

static inline uint32_t name_of(struct writer *writer, struct kiln_value *value) {
    if (value->kind == VALUE_LITERAL || value->name & KILN_NAME_NUMBER)
        return value->name;
    value->name |= ++writer->names;
    if (value->kind == VALUE_ARGUMENT)
        add_argument(writer, value);
    return value->name;
}

static void write_snippet(struct writer *writer, enum kiln_value_kind kind, const char *snippet,
                          struct kiln_value *self, struct kiln_value *const *operands) {
    int count = 0;
    while (count < KILN_MAX_OPERANDS && operands[count])
        name_of(writer, operands[count++]); /* may add pieces, so it comes first */
    struct kiln_piece *piece = add_piece(writer, kind, snippet);
    for (int i = 0; i < count; i++)
        piece->operands[i] = operands[i]->name;
    piece->operand_dtype = count ? operands[0]->dtype : 0;
    if (self) {
        piece->name = name_of(writer, self);
        piece->dtype = self->dtype;
    }
}

#define write_text(writer, snippet, ...) \
    write_snippet(writer, VALUE_TEXT, snippet, NULL, (kiln_operands){__VA_ARGS__})

static bool is_merged(const struct kiln_term *term) {
    return term->atom->kind == VALUE_AXIS && term->atom->axis.merged;
}

/* The atom that the index is equal to, if there is one. */
static struct kiln_value *sole_atom(const struct kiln_index *sum) {
    struct kiln_value *atom = NULL;
    for (const struct kiln_term *term = sum->terms; term < sum->terms + sum->count; term++) {
        if (!is_merged(term) && (atom || term->factor != 1))
            return NULL;
        atom = is_merged(term) ? atom : term->atom;
    }
    return sum->constant == 0 ? atom : NULL;
}

/* Factors of 1 and -1 are in the text, so that the compiler sees which addresses are consecutive. */
static void write_index(struct writer *writer, struct kiln_value *value) {
    const struct kiln_index *sum = value->index.sum;
    struct kiln_value *divisor = value->operands[0], *atom = sole_atom(sum);
    if (atom && !divisor) {
        value->name = name_of(writer, atom);
        return;
    }
    write_text(writer, divisor ? "const long $0 = (unsigned long)(" : "const long $0 = ", value);
    bool first = true;
    for (const struct kiln_term *term = sum->terms; term < sum->terms + sum->count; term++) {
        if (is_merged(term))
            continue;
        if (term->factor == 1)
            write_text(writer, first ? "$0" : " + $0", term->atom);
        else if (term->factor == -1)
            write_text(writer, first ? "-$0" : " - $0", term->atom);
        else
            write_text(writer, first ? "$0 * $1" : " + $0 * $1", term->atom,
                       kiln_length_argument(writer->code, term->factor));
        first = false;
    }
    if (first || sum->constant != 0)
        write_text(writer, first ? "$0" : " + $0",
                   sum->constant ? kiln_length_argument(writer->code, sum->constant)
                                 : kiln_literal(writer->code, 0));
    write_text(writer, divisor ? ") / $0;\n" : ";\n", divisor);
}

static void write_block(struct writer *writer, const struct kiln_value *block);

/* Lanes take consecutive elements. A CPU gets the last turn apart, so that the others need no mask. */
static void write_lane_loop(struct writer *writer, const struct kiln_value *loops) {
    struct kiln_value *axis = writer->code->inner.axes[0], *first = writer->spreading.first[0],
                      *end = writer->spreading.end[0];
    bool on_gpu = kiln_on_gpu(writer->code->plan);
    write_text(writer,
               on_gpu ? "for (long $0 = $1 + lane; $0 < $2; $0 += lanes) {\n"
                      : "#pragma nounroll\n"
                        "for (long turn = $1; turn <= $2 - lanes; turn += lanes) {\n"
                        "const long $0 = turn + lane;\n",
               axis, first, end);
    size_t body = writer->dispatch->piece_count;
    write_block(writer, loops);
    write_text(writer, "}\n", NULL);
    if (on_gpu)
        return;
    size_t body_end = writer->dispatch->piece_count;
    write_text(writer,
               "if (lane < (($2 - $1) & (lanes - 1))) {\n"
               "const long $0 = $2 - (($2 - $1) & (lanes - 1)) + lane;\n",
               axis, first, end);
    struct kiln_piece *echo = add_piece(writer, VALUE_ECHO, "");
    echo->operands[0] = body;
    echo->operands[1] = body_end;
}

static void write_inner_loops(struct writer *writer, const struct kiln_value *loops) {
    const struct kiln_nest *inner = &writer->code->inner;
    int by_lanes = writer->code->spread == SPREAD_ROWS;
    for (int i = inner->count - 1; i >= by_lanes; i--)
        write_text(writer, "for (long $0 = $1; $0 < $2; $0++) {\n", inner->axes[i],
                   writer->spreading.first[i], writer->spreading.end[i]);
    if (by_lanes)
        write_lane_loop(writer, loops);
    else
        write_block(writer, loops);
    for (int i = by_lanes; i < inner->count; i++)
        write_text(writer, "}\n", NULL);
}

static void write_block(struct writer *writer, const struct kiln_value *block) {
    for (struct kiln_value *value = block->body.first; value; value = value->next) {
        if (value->kind == VALUE_INDEX) {
            if (!value->unused)
                write_index(writer, value);
        } else if (value->kind == VALUE_INNER_LOOPS) {
            write_inner_loops(writer, value);
        } else if (value->snippet) {
            write_snippet(writer, value->kind, value->snippet, value, value->operands);
        }
        if (value->kind == VALUE_BLOCK) {
            write_block(writer, value);
            if (value->snippet)
                write_text(writer, "}\n", NULL);
        }
    }
}

static bool may_alias(const struct kiln_access *accesses) {
    for (const struct kiln_access *write = accesses; write; write = write->next)
        for (const struct kiln_access *other = accesses; write->writes && other; other = other->next)
            if (other->pointer != write->pointer && kiln_may_overlap(write->memory, other->memory))
                return true;
    return false;
}

static uint64_t hash_pieces(const struct kiln_piece *pieces, size_t count) {
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t words[sizeof *pieces / sizeof(uint64_t)];
        memcpy(words, &pieces[i], sizeof words);
        hash =
            (hash ^ hash >> 32) * 0x9e3779b97f4a7c15 + words[0] + 3 * words[1] + 5 * words[2] + 7 * words[3];
    }
    return hash ^ hash >> 32;
}

void kiln_add_dispatch(struct kiln_code *code, enum kiln_purpose purpose) {
    struct kiln_dispatch *dispatch = kiln_take(code->scratch, struct kiln_dispatch, 1);
    struct writer writer = {.code = code,
                            .spreading = kiln_spread_over_items(code),
                            .dispatch = dispatch,
                            .piece_capacity = 128,
                            .argument_capacity = 256,
                            .may_alias = may_alias(code->accesses)};
    *dispatch =
        (struct kiln_dispatch){.purpose = purpose,
                               .accesses = code->accesses,
                               .pieces = kiln_take(code->scratch, struct kiln_piece, writer.piece_capacity),
                               .arguments = kiln_take(code->scratch, char, writer.argument_capacity),
                               .range = writer.spreading.range,
                               .counts_groups = code->spread != SPREAD_ITEMS};
    /* The first piece holds the kernel's attributes. */
    write_text(&writer, writer.spreading.fixed_group ? "KILN_REQD_WORK_GROUP_SIZE($0, $1, 1) " : "",
               writer.spreading.fixed_group ? kiln_literal(code, dispatch->range.local[0]) : NULL,
               kiln_literal(code, dispatch->range.local[1]));
    write_block(&writer, writer.spreading.prologue);
    write_block(&writer, code->top);
    while (dispatch->argument_bytes % sizeof(void *) != 0)
        pack(&writer, "", 1);
    dispatch->hash = hash_pieces(dispatch->pieces, dispatch->piece_count);

    struct kiln_plan *plan = code->plan;
    *(plan->last_dispatch ? &plan->last_dispatch->next : &plan->first_dispatch) = dispatch;
    plan->last_dispatch = dispatch;
    code->finished = true;
}
