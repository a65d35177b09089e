/* Put each function of a SPIR-V module before those that it calls. Mesa 26.1 inlines in the module's order, and a
 * function that has already taken in an ordered atomic would then be inlined into its own callers, and so on. The
 * translator places each function where it is first named, so this is done to its output. */
#include <string.h>

#include "targets/spirv/spirv.h"

/* From the SPIR-V specification, "Physical Layout of a SPIR-V Module and Instruction". */
enum {
    HEADER_WORDS = 5,
    BOUND_WORD = 3,
    OP_ENTRY_POINT = 15,
    OP_FUNCTION = 54,
    OP_FUNCTION_CALL = 57,
    OP_LABEL = 248
};

struct function {
    const uint32_t *start, *end;
    bool is_defined, is_entry, is_placed;
};

static unsigned opcode_of(const uint32_t *op) {
    return *op & 0xffff;
}

static const uint32_t *next_op(const uint32_t *op) {
    return op + (*op >> 16);
}

/* Writes the function's callees, and then the function before those. Returns the new start. */
static uint32_t *place(struct function *by_id, struct function *fn, uint32_t *start) {
    if (fn->is_placed || !fn->is_defined)
        return start;
    fn->is_placed = true;
    for (const uint32_t *op = fn->start; op < fn->end && !fn->is_entry; op = next_op(op))
        if (opcode_of(op) == OP_FUNCTION_CALL)
            start = place(by_id, &by_id[op[3]], start);
    start -= fn->end - fn->start;
    return memcpy(start, fn->start, (fn->end - fn->start) * sizeof *start);
}

void kiln_spirv_order_functions(struct kiln_job *job, struct kiln_text *image) {
    size_t count = image->len / sizeof(uint32_t);
    uint32_t *old = memcpy(kiln_new(job->arena, uint32_t, count), image->at, count * sizeof *old);
    struct function *by_id = kiln_new(job->arena, struct function, old[BOUND_WORD]), *fn = NULL;
    struct KILN_LIST(struct function *) functions = {0};
    for (const uint32_t *op = old + HEADER_WORDS; op < old + count; op = next_op(op)) {
        if (opcode_of(op) == OP_ENTRY_POINT)
            by_id[op[2]].is_entry = true;
        if (opcode_of(op) == OP_FUNCTION) {
            fn = &by_id[op[2]];
            fn->start = op;
            kiln_push(job->arena, &functions, fn);
        }
        if (fn) {
            fn->end = next_op(op);
            fn->is_defined |= opcode_of(op) == OP_LABEL;
        }
    }
    /* The definitions end the module, after all the declarations. */
    uint32_t *end = kiln_new(job->arena, uint32_t, count) + count, *start = end;
    /* An entry point only calls its kernel. If it came first, the translator would read that as recursion. */
    for (size_t i = functions.len; i-- > 0;)
        if (functions.at[i]->is_entry)
            start = place(by_id, functions.at[i], start);
    for (size_t i = functions.len; i-- > 0;)
        start = place(by_id, functions.at[i], start);
    size_t bytes = (end - start) * sizeof *start;
    memcpy(image->at + image->len - bytes, start, bytes);
}
