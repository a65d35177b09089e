/* Recovers the signatures of the kernels in a bare SPIR-V module. OpenCL cannot be asked for them, and it
 * needs to be told which arguments are pointers. Types are laid out as in OpenCL C. */
#include "runtime/bundle.h"
#include "runtime/error.h"
#include "runtime/util.h"

#include <stdlib.h>

/* From the SPIR-V specification, section 3. */
enum {
    OP_NAME = 5,
    OP_ENTRY_POINT = 15,
    OP_EXECUTION_MODE = 16,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_TYPE_VECTOR = 23,
    OP_TYPE_ARRAY = 28,
    OP_TYPE_STRUCT = 30,
    OP_TYPE_POINTER = 32,
    OP_TYPE_FORWARD_POINTER = 39,
    OP_CONSTANT = 43,
    OP_FUNCTION = 54,
    OP_FUNCTION_PARAMETER = 55,
    OP_FUNCTION_END = 56,
    OP_DECORATE = 71,
    OP_GROUP_DECORATE = 74,
};
enum { MODEL_KERNEL = 6, MODE_LOCAL_SIZE = 17, MODE_LOCAL_SIZE_HINT = 18 };
enum { STORAGE_WORKGROUP = 4, STORAGE_FUNCTION = 7 };
enum { DECORATION_PACKED = 10, DECORATION_ALIGNMENT = 44 };
enum { HEADER_WORDS = 5, MAX_ID_BOUND = 4194303 };

/* Sizes saturate here, which is far more than any argument may have. */
enum { TOO_LARGE = 1 << 20 };

/* What is known of one id. */
struct fact {
    const char *name;
    uint32_t size;  /* of a type; the value of a constant */
    uint32_t align; /* 0 unless it is a type that can be an argument */
    uint32_t asked_align;
    uint32_t kernel; /* for an entry point, its index plus one */
    uint8_t kind;
    bool packed;
};

struct instruction {
    const char *words;
    size_t length;
    unsigned opcode;
};

struct reader {
    struct bundle *bundle;
    struct fact *facts; /* facts[0] takes every id that is out of bounds */
    size_t bound;
    struct signature *kernel; /* whose parameters come next, if any */
    size_t args_align;
};

static uint32_t word(const struct instruction *op, size_t index) {
    uint32_t value = 0;
    if (index < op->length)
        memcpy(&value, op->words + index * sizeof value, sizeof value);
    return value;
}

static const char *string(const struct instruction *op, size_t index) {
    if (index >= op->length)
        return "";
    const char *text = op->words + index * sizeof(uint32_t);
    return memchr(text, 0, (op->length - index) * sizeof(uint32_t)) ? text : "";
}

static struct fact *fact_at(struct reader *reader, const struct instruction *op, size_t index) {
    return &reader->facts[word(op, index) < reader->bound ? word(op, index) : 0];
}

static void set_type(struct fact *type, kiln_arg_kind kind, size_t size, size_t align) {
    type->kind = kind;
    type->size = smaller(size, TOO_LARGE);
    type->align = smaller(align, TOO_LARGE);
}

static void read_struct(struct reader *reader, const struct instruction *op, struct fact *type) {
    size_t size = 0, align = 1;
    for (size_t i = 2; i < op->length; i++) {
        const struct fact *member = fact_at(reader, op, i);
        if (!member->align)
            return;
        size_t member_align = type->packed ? 1 : member->align;
        size = round_up(size, member_align) + member->size;
        align = larger(align, member_align);
    }
    set_type(type, KILN_ARG_STRUCT, round_up(size, align), align);
}

static void read_type(struct reader *reader, const struct instruction *op) {
    struct fact *type = fact_at(reader, op, 1);
    const struct fact *second = fact_at(reader, op, 2), *third = fact_at(reader, op, 3);
    size_t scalar = word(op, 2) / 8, vector = (size_t)second->size * (word(op, 3) == 3 ? 4 : word(op, 3));
    switch (op->opcode) {
    case OP_TYPE_INT:
        set_type(type, KILN_ARG_INTEGER, scalar, scalar);
        break;
    case OP_TYPE_FLOAT:
        set_type(type, KILN_ARG_FLOAT, scalar, scalar);
        break;
    case OP_TYPE_VECTOR:
        set_type(type, KILN_ARG_VECTOR, vector, vector);
        break;
    case OP_TYPE_ARRAY:
        set_type(type, KILN_ARG_STRUCT, (size_t)second->size * third->size, second->align);
        break;
    case OP_TYPE_STRUCT:
        read_struct(reader, op, type);
        break;
    case OP_TYPE_POINTER:
    case OP_TYPE_FORWARD_POINTER:
        /* A kernel takes a struct by value as a pointer to a private copy. */
        if (word(op, 2) == STORAGE_FUNCTION)
            set_type(type, third->kind, third->size, third->align);
        else
            set_type(type, word(op, 2) == STORAGE_WORKGROUP ? KILN_ARG_LOCAL : KILN_ARG_POINTER,
                     sizeof(void *), sizeof(void *));
        break;
    }
}

static void read_decoration(struct reader *reader, const struct instruction *op) {
    struct fact *first = fact_at(reader, op, 1);
    if (op->opcode == OP_GROUP_DECORATE) {
        for (size_t i = 2; i < op->length; i++) {
            struct fact *target = fact_at(reader, op, i);
            target->packed |= first->packed;
            target->asked_align = larger(target->asked_align, first->asked_align);
        }
    } else if (word(op, 2) == DECORATION_PACKED) {
        first->packed = true;
    } else if (word(op, 2) == DECORATION_ALIGNMENT) {
        first->asked_align = word(op, 3);
    }
}

static struct signature *entry_point_at(struct reader *reader, const struct instruction *op, size_t index) {
    uint32_t number = fact_at(reader, op, index)->kernel;
    return number ? &reader->bundle->kernels[number - 1] : NULL;
}

static void read_mode(struct reader *reader, const struct instruction *op) {
    struct signature *kernel = entry_point_at(reader, op, 1);
    uint32_t mode = word(op, 2);
    if (!kernel || (mode != MODE_LOCAL_SIZE && mode != MODE_LOCAL_SIZE_HINT))
        return;
    for (size_t d = 0; d < 3; d++)
        (mode == MODE_LOCAL_SIZE ? kernel->required_size : kernel->size_hint)[d] = larger(word(op, 3 + d), 1);
}

static kiln_status read_param(struct reader *reader, const struct instruction *op) {
    struct signature *kernel = reader->kernel;
    const struct fact *type = fact_at(reader, op, 1), *param = fact_at(reader, op, 2);
    size_t count = kernel->param_count;
    if (!type->align)
        return kiln_set_error(KILN_UNSUPPORTED,
                              "parameter %zu of '%s' is an image, a sampler or another opaque type",
                              count + 1, kernel->name);
    size_t align = type->kind == KILN_ARG_STRUCT ? larger(type->align, param->asked_align) : type->align;
    size_t offset = round_up(kernel->args_size, align);
    if (offset + type->size > KILN_MAX_ARGS_SIZE || count == KILN_MAX_ARGS_SIZE)
        return kiln_set_error(KILN_UNSUPPORTED, "the parameters of '%s' take more than %d bytes",
                              kernel->name, KILN_MAX_ARGS_SIZE);
    kiln_param_info *params = realloc(kernel->params, (count + 1) * sizeof *params);
    if (!params)
        return fail_no_memory("a kernel's signature");
    params[count] = (kiln_param_info){param->name ? param->name : "", type->kind, type->size, offset};
    kernel->params = params;
    kernel->param_count++;
    kernel->args_size = offset + type->size;
    reader->args_align = larger(reader->args_align, align);
    return KILN_OK;
}

static kiln_status read_instruction(struct reader *reader, const struct instruction *op) {
    struct bundle *bundle = reader->bundle;
    switch (op->opcode) {
    case OP_NAME:
        fact_at(reader, op, 1)->name = string(op, 2);
        break;
    case OP_ENTRY_POINT:
        if (word(op, 1) != MODEL_KERNEL)
            return kiln_set_error(KILN_UNSUPPORTED, "'%s' is a graphics shader, not an OpenCL kernel",
                                  string(op, 3));
        bundle->kernels[bundle->kernel_count++] =
            (struct signature){.name = string(op, 3), .id = string(op, 3), .vec_type = ""};
        fact_at(reader, op, 2)->kernel = bundle->kernel_count;
        break;
    case OP_EXECUTION_MODE:
        read_mode(reader, op);
        break;
    case OP_DECORATE:
    case OP_GROUP_DECORATE:
        read_decoration(reader, op);
        break;
    case OP_CONSTANT:
        fact_at(reader, op, 2)->size = word(op, 4) ? TOO_LARGE : smaller(word(op, 3), TOO_LARGE);
        break;
    case OP_FUNCTION:
        reader->kernel = entry_point_at(reader, op, 2);
        reader->args_align = 1;
        break;
    case OP_FUNCTION_PARAMETER:
        return reader->kernel ? read_param(reader, op) : KILN_OK;
    case OP_FUNCTION_END:
        if (reader->kernel)
            reader->kernel->args_size = round_up(reader->kernel->args_size, reader->args_align);
        reader->kernel = NULL;
        break;
    default:
        read_type(reader, op);
    }
    return KILN_OK;
}

static struct instruction instruction_at(const struct instruction *module, size_t index) {
    uint32_t first = word(module, index);
    return (struct instruction){module->words + index * sizeof first, first >> 16, first & 0xffff};
}

/* Also checks that the instructions fill the module exactly. */
static kiln_status count_entry_points(const struct instruction *module, size_t *count) {
    struct instruction op = {0};
    for (size_t at = HEADER_WORDS; at < module->length; at += op.length) {
        op = instruction_at(module, at);
        if (op.length == 0 || op.length > module->length - at)
            return kiln_set_error(KILN_BAD_IMAGE, "the SPIR-V is truncated or damaged at word %zu", at);
        *count += op.opcode == OP_ENTRY_POINT;
    }
    if (op.opcode != OP_FUNCTION_END)
        return kiln_set_error(KILN_BAD_IMAGE, "the SPIR-V is truncated: it does not end with a function");
    return KILN_OK;
}

kiln_status spirv_read_kernels(struct bundle *bundle, const void *bytes, size_t size) {
    struct instruction module = {.words = bytes, .length = size / sizeof(uint32_t)};
    struct reader reader = {.bundle = bundle, .bound = word(&module, 3)};
    if (size % sizeof(uint32_t) || reader.bound > MAX_ID_BOUND)
        return kiln_set_error(KILN_BAD_IMAGE,
                              "the SPIR-V is truncated or damaged: it has %zu bytes and %zu ids", size,
                              reader.bound);
    size_t count = 0;
    TRY(count_entry_points(&module, &count));
    bundle->kernels = new_object((count + 1) * sizeof *bundle->kernels, "a module's kernels");
    reader.facts = new_object((reader.bound + 1) * sizeof *reader.facts, "reading SPIR-V");
    kiln_status status = bundle->kernels && reader.facts ? KILN_OK : KILN_OUT_OF_MEMORY;
    for (size_t at = HEADER_WORDS; at < module.length && status == KILN_OK;) {
        struct instruction op = instruction_at(&module, at);
        status = read_instruction(&reader, &op);
        at += op.length;
    }
    free(reader.facts);
    return status;
}
