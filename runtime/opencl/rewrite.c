/* Changes a SPIR-V module so that a driver compiles it correctly. This is done at run time, so
 * that it costs other drivers nothing, and also serves modules that are stored or are not Kiln's.
 *
 * PoCL 7.1 has two ways to make one function of a group's work-items. Its usual one miscompiles barriers under
 * conditions and loads whose values cross a barrier, and it adds barriers of its own to loops that not every
 * item runs. It takes the other, "cbs", for a kernel with a barrier in a loop that has two exits. So each
 * kernel starts with such a loop, which no work-item enters:
 *
 *   if (get_local_id(0) == NEVER) {
 *       do { barrier(); read each private variable; if (get_local_id(1) == NEVER) break; barrier(); }
 *       while (get_local_id(2) != NEVER);
 *       return;
 *   }
 *
 * cbs gives each item a copy of a variable only if it sees it used on both sides of a barrier, and it misses
 * uses through a pointer that crosses one. The reads show it those uses. Without a barrier the items may share
 * one copy, as they run one after another. But PoCL then tells its vectoriser that they are independent, unless
 * the kernel has a volatile access, so the reads are volatile, and one is of a variable of no other use.
 *
 * The vectoriser of Intel's CPU runtime 2026.2 drops the stores that zero some private arrays, unless they
 * have a volatile access. There each function just starts with the reads.
 *
 * Mesa 26.1 takes it that a store to a private variable leaves alone what it has read or written through a
 * pointer that it cannot trace to one, such as a phi. There the accesses through such pointers are volatile. */
#include "runtime/opencl/image.h"

#include <stdlib.h>

enum { CAPABILITY_INT64 = 11, CAPABILITY_INT8 = 39, BUILT_IN_LOCAL_ID = 27 };
enum { SCOPE_GROUP = 2, ORDERED_LOCAL_MEMORY = 0x110, ACCESS_VOLATILE = 1, NEVER = 1 << 30 };

struct patch {
    struct survey *survey;
    const struct spirv *module;
    struct words *out;
    enum rewrite rewrite;
    uint32_t next_id;
    bool *is_kernel; /* for each function */
    uint32_t local_id, size_type, vector_type, bool_type, byte_type, byte_pointer_type;
    uint32_t never, scope, semantics;
};

static uint32_t new_id(struct patch *patch) {
    return patch->next_id++;
}

static void copy(struct patch *patch, const struct instruction *op) {
    words_append(patch->out, op->words, op->length);
}

/* The translator gives each kernel an entry point that only calls it, and PoCL ignores that one. */
static uint32_t body_of(const struct spirv *module, uint32_t entry_point) {
    struct instruction op = definition_of(module, entry_point);
    while (op.opcode == OP_FUNCTION || op.opcode == OP_FUNCTION_PARAMETER || op.opcode == OP_LABEL)
        op = next_instruction(module, &op);
    bool only_calls = op.opcode == OP_FUNCTION_CALL && next_instruction(module, &op).opcode == OP_RETURN;
    return only_calls ? id_at(module, &op, 3) : entry_point;
}

/* ---- Declarations ---- */

/* A module may declare a scalar or vector type only once. */
static uint32_t declare_type(struct patch *patch, unsigned opcode, uint32_t first, uint32_t second) {
    EACH_INSTRUCTION(op, patch->module)
        if (op.opcode == opcode && word(&op, 2) == first && word(&op, 3) == second)
            return word(&op, 1);
    uint32_t id = new_id(patch);
    words_put(patch->out, opcode, (uint32_t[]){id, first, second}, opcode == OP_TYPE_BOOL ? 1 : 3);
    return id;
}

static void declare(struct patch *patch) {
    uint32_t int_type = declare_type(patch, OP_TYPE_INT, 32, 0);
    patch->size_type = declare_type(patch, OP_TYPE_INT, 64, 0);
    patch->vector_type = declare_type(patch, OP_TYPE_VECTOR, patch->size_type, 3);
    patch->bool_type = declare_type(patch, OP_TYPE_BOOL, 0, 0);
    patch->byte_type = declare_type(patch, OP_TYPE_INT, 8, 0);
    patch->byte_pointer_type = declare_type(patch, OP_TYPE_POINTER, STORAGE_FUNCTION, patch->byte_type);
    WORDS_PUT(patch->out, OP_CONSTANT, patch->size_type, patch->never = new_id(patch), NEVER, 0);
    WORDS_PUT(patch->out, OP_CONSTANT, int_type, patch->scope = new_id(patch), SCOPE_GROUP);
    WORDS_PUT(patch->out, OP_CONSTANT, int_type, patch->semantics = new_id(patch), ORDERED_LOCAL_MEMORY);
    if (patch->local_id >= patch->module->bound) {
        uint32_t type = declare_type(patch, OP_TYPE_POINTER, STORAGE_INPUT, patch->vector_type);
        WORDS_PUT(patch->out, OP_VARIABLE, type, patch->local_id, STORAGE_INPUT);
    }
}

static void write_entry_point(struct patch *patch, const struct instruction *op) {
    bool is_listed = false;
    for (size_t i = 4 + strlen(string(op, 3)) / sizeof(uint32_t); i < op->length; i++)
        is_listed |= word(op, i) == patch->local_id;
    words_append(patch->out, &(uint32_t){(op->length + !is_listed) << 16 | OP_ENTRY_POINT}, 1);
    words_append(patch->out, op->words + sizeof(uint32_t), op->length - 1);
    words_append(patch->out, &patch->local_id, !is_listed);
}

/* Returns the first function. */
static struct instruction write_declarations(struct patch *patch) {
    words_append(patch->out, patch->module->all.words, HEADER_WORDS);
    WORDS_PUT(patch->out, OP_CAPABILITY, CAPABILITY_INT8);
    WORDS_PUT(patch->out, OP_CAPABILITY, CAPABILITY_INT64);
    bool is_decorated = patch->local_id < patch->module->bound;
    struct instruction op = instruction_at(patch->module, HEADER_WORDS);
    for (; op.length && op.opcode != OP_FUNCTION; op = next_instruction(patch->module, &op)) {
        if (declares_type(&op) && !is_decorated) {
            WORDS_PUT(patch->out, OP_DECORATE, patch->local_id, DECORATION_BUILT_IN, BUILT_IN_LOCAL_ID);
            is_decorated = true;
        }
        if (op.opcode == OP_ENTRY_POINT)
            write_entry_point(patch, &op);
        else
            copy(patch, &op);
    }
    declare(patch);
    return op;
}

/* ---- Functions ---- */

static void branch_if_never(struct patch *patch, uint32_t dimension, uint32_t then, uint32_t otherwise) {
    uint32_t ids = new_id(patch), id = new_id(patch), is_never = new_id(patch);
    WORDS_PUT(patch->out, OP_LOAD, patch->vector_type, ids, patch->local_id);
    WORDS_PUT(patch->out, OP_COMPOSITE_EXTRACT, patch->size_type, id, ids, dimension);
    WORDS_PUT(patch->out, OP_I_EQUAL, patch->bool_type, is_never, id, patch->never);
    WORDS_PUT(patch->out, OP_BRANCH_CONDITIONAL, is_never, then, otherwise);
}

static void start_with_barrier(struct patch *patch, uint32_t label) {
    WORDS_PUT(patch->out, OP_LABEL, label);
    WORDS_PUT(patch->out, OP_CONTROL_BARRIER, patch->scope, patch->scope, patch->semantics);
}

static void read_variable(struct patch *patch, uint32_t variable) {
    uint32_t byte = new_id(patch);
    WORDS_PUT(patch->out, OP_BITCAST, patch->byte_pointer_type, byte, variable);
    WORDS_PUT(patch->out, OP_LOAD, patch->byte_type, new_id(patch), byte, ACCESS_VOLATILE);
}

static void write_return(struct patch *patch, uint32_t type) {
    if (definition_of(patch->module, type).opcode == OP_TYPE_VOID) {
        words_put(patch->out, OP_RETURN, NULL, 0);
        return;
    }
    uint32_t result = new_id(patch);
    WORDS_PUT(patch->out, OP_UNDEF, type, result);
    WORDS_PUT(patch->out, OP_RETURN_VALUE, result);
}

static bool precedes_code(const struct instruction *op) {
    return op->opcode == OP_VARIABLE || op->opcode == OP_LINE || op->opcode == OP_NO_LINE;
}

/* Returns the first instruction after a function's variables. */
static struct instruction each_variable(struct patch *patch, const struct instruction *label,
                                        void (*write)(struct patch *, const struct instruction *)) {
    struct instruction op = next_instruction(patch->module, label);
    for (; precedes_code(&op); op = next_instruction(patch->module, &op))
        if (op.opcode == OP_VARIABLE)
            write(patch, &op);
    return op;
}

static void read_defined(struct patch *patch, const struct instruction *definition) {
    read_variable(patch, word(definition, 2));
}

static struct instruction write_reads(struct patch *patch, const struct instruction *label) {
    copy(patch, label);
    each_variable(patch, label, copy);
    return each_variable(patch, label, read_defined);
}

/* The variables move to a new first block. The old one keeps its label, which phis name. */
static struct instruction write_loop(struct patch *patch, const struct instruction *label, uint32_t type,
                                     struct demands demands) {
    uint32_t spare = new_id(patch), head = new_id(patch), tail = new_id(patch), end = new_id(patch);
    WORDS_PUT(patch->out, OP_LABEL, new_id(patch));
    WORDS_PUT(patch->out, OP_VARIABLE, patch->byte_pointer_type, spare, STORAGE_FUNCTION);
    struct instruction rest = each_variable(patch, label, copy);
    branch_if_never(patch, 0, head, word(label, 1));

    start_with_barrier(patch, head);
    if (demands.has_variables)
        read_variable(patch, spare);
    if (demands.has_barrier)
        each_variable(patch, label, read_defined);
    branch_if_never(patch, 1, end, tail);
    start_with_barrier(patch, tail);
    branch_if_never(patch, 2, end, head);
    WORDS_PUT(patch->out, OP_LABEL, end);
    write_return(patch, type);
    copy(patch, label);
    return rest;
}

static bool is_derived_pointer(const struct instruction *op) {
    return op->opcode == OP_BITCAST || op->opcode == OP_IN_BOUNDS_PTR_ACCESS_CHAIN ||
           (op->opcode >= OP_ACCESS_CHAIN && op->opcode <= OP_PTR_ACCESS_CHAIN);
}

static bool is_untraced_private(const struct patch *patch, uint32_t pointer) {
    const struct spirv *module = patch->module;
    struct instruction op = definition_of(module, pointer),
                       type = definition_of(module, id_at(module, &op, 1));
    if (type.opcode != OP_TYPE_POINTER || word(&type, 2) != STORAGE_FUNCTION)
        return false;
    while (is_derived_pointer(&op) && fact_at(module, &op, 3)->at < place_of(module, &op))
        op = definition_of(module, id_at(module, &op, 3));
    if (op.opcode == OP_FUNCTION_PARAMETER)
        return !patch->is_kernel[survey_home(patch->survey, id_at(module, &op, 2))];
    return op.opcode != OP_VARIABLE;
}

static void write_access(struct patch *patch, const struct instruction *op) {
    size_t pointer_at = op->opcode == OP_LOAD ? 3 : 1, mask_at = op->opcode == OP_LOAD ? 4 : 3;
    uint32_t operands[] = {word(op, 1), word(op, 2), word(op, 3), word(op, 4), word(op, 5)};
    if (op->length > COUNT(operands) + 1 ||
        !is_untraced_private(patch, id_at(patch->module, op, pointer_at))) {
        copy(patch, op);
        return;
    }
    operands[mask_at - 1] |= ACCESS_VOLATILE;
    words_put(patch->out, op->opcode, operands, larger(op->length - 1, mask_at));
}

/* Returns what follows the function's head, and what is added there. */
static struct instruction start_function(struct patch *patch, struct instruction op) {
    const struct spirv *module = patch->module;
    uint32_t type = id_at(module, &op, 1), function = id_at(module, &op, 2);
    for (; op.opcode != OP_LABEL && op.opcode != OP_FUNCTION_END; op = next_instruction(module, &op))
        copy(patch, &op);
    if (op.opcode != OP_LABEL || patch->rewrite == REWRITE_FOR_MESA)
        return op;
    if (patch->rewrite == REWRITE_FOR_INTEL_CPU)
        return write_reads(patch, &op);
    struct demands demands = survey_demands(patch->survey, function);
    struct instruction first = next_instruction(module, &op);
    bool needs_loop = patch->is_kernel[function] || (demands.has_barrier && precedes_code(&first));
    return needs_loop ? write_loop(patch, &op, type, demands) : op;
}

kiln_status write_rewritten(struct survey *survey, enum rewrite rewrite, struct words *out) {
    const struct spirv *module = &survey->module;
    struct patch patch = {survey,
                          module,
                          out,
                          rewrite,
                          .next_id = module->bound,
                          .is_kernel = new_object(module->bound + 1, "a module's SPIR-V")};
    if (!patch.is_kernel)
        return KILN_OUT_OF_MEMORY;
    patch.local_id = new_id(&patch);
    EACH_INSTRUCTION(op, module) {
        if (op.opcode == OP_ENTRY_POINT)
            patch.is_kernel[body_of(module, id_at(module, &op, 2))] = true;
        if (op.opcode == OP_DECORATE && word(&op, 2) == DECORATION_BUILT_IN &&
            word(&op, 3) == BUILT_IN_LOCAL_ID)
            patch.local_id = id_at(module, &op, 1);
    }
    for (struct instruction op = write_declarations(&patch); op.length; op = next_instruction(module, &op)) {
        if (op.opcode == OP_FUNCTION)
            op = start_function(&patch, op);
        if (rewrite == REWRITE_FOR_MESA && (op.opcode == OP_LOAD || op.opcode == OP_STORE))
            write_access(&patch, &op);
        else
            copy(&patch, &op);
    }
    free(patch.is_kernel);
    TRY(out->status);
    out->at[BOUND_WORD] = patch.next_id;
    return KILN_OK;
}
