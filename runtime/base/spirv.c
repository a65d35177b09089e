/* Reads a SPIR-V module, and recovers the signatures of the kernels in a bare one. OpenCL cannot be asked for
 * them, and it needs to be told which arguments are pointers. */
#include "runtime/base/spirv.h"

#include "runtime/base/spirv_vulkan.h"

#include <stdlib.h>

enum { MODEL_KERNEL = 6, MODE_LOCAL_SIZE = 17, MODE_LOCAL_SIZE_HINT = 18, MAX_ID_BOUND = 4194303 };

/* Sizes saturate here, which is far more than any argument or work-item may have. */
enum { TOO_LARGE = 1 << 30 };

/* ---- Facts ---- */

static void set_type(struct fact *type, kiln_arg_kind kind, size_t size, size_t align) {
    type->kind = kind;
    type->size = smaller(size, TOO_LARGE);
    type->align = smaller(align, TOO_LARGE);
}

static void read_struct(struct spirv *module, const struct instruction *op, struct fact *type) {
    size_t size = 0, align = 1;
    for (size_t i = 2; i < op->length; i++) {
        const struct fact *member = fact_at(module, op, i);
        if (!member->align)
            return;
        size_t member_align = type->packed ? 1 : member->align;
        size = round_up(size, member_align) + member->size;
        align = larger(align, member_align);
    }
    set_type(type, KILN_ARG_STRUCT, round_up(size, align), align);
}

static void read_type(struct spirv *module, const struct instruction *op) {
    struct fact *type = fact_at(module, op, 1);
    const struct fact *second = fact_at(module, op, 2), *third = fact_at(module, op, 3);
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
        read_struct(module, op, type);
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

static void read_decoration(struct spirv *module, const struct instruction *op) {
    struct fact *first = fact_at(module, op, 1);
    if (op->opcode == OP_GROUP_DECORATE) {
        for (size_t i = 2; i < op->length; i++) {
            struct fact *target = fact_at(module, op, i);
            target->packed |= first->packed;
            target->asked_align = larger(target->asked_align, first->asked_align);
        }
    } else if (word(op, 2) == DECORATION_PACKED) {
        first->packed = true;
    } else if (word(op, 2) == DECORATION_ALIGNMENT) {
        first->asked_align = word(op, 3);
    }
}

uint32_t spirv_result(const struct spirv *module, const struct instruction *op) {
    if (declares_type(op) || op->opcode == OP_LABEL)
        return id_at(module, op, 1);
    /* Names and decorations of a type come before it. */
    const struct fact *first = fact_at(module, op, 1);
    return first->is_type && first->at < place_of(module, op) ? id_at(module, op, 2) : 0;
}

static void read_facts(struct spirv *module, const struct instruction *op) {
    struct fact *result = &module->facts[spirv_result(module, op)];
    if (result != module->facts) {
        result->at = place_of(module, op);
        result->is_type = declares_type(op);
    }
    switch (op->opcode) {
    case OP_NAME:
        fact_at(module, op, 1)->name = string(op, 2);
        break;
    case OP_ENTRY_POINT:
        fact_at(module, op, 2)->kernel = ++module->kernel_count;
        break;
    case OP_DECORATE:
    case OP_GROUP_DECORATE:
        read_decoration(module, op);
        break;
    case OP_CONSTANT:
        fact_at(module, op, 2)->size = word(op, 4) ? TOO_LARGE : smaller(word(op, 3), TOO_LARGE);
        break;
    default:
        read_type(module, op);
    }
}

/* Checks that the instructions fill the module exactly. */
static kiln_status check_lengths(const struct spirv *module) {
    struct instruction op = {0};
    for (size_t at = HEADER_WORDS; at < module->all.length; at += op.length) {
        op = instruction_at(module, at);
        if (op.length == 0 || op.length > module->all.length - at)
            return kiln_set_error(KILN_BAD_IMAGE, "the SPIR-V is truncated or damaged at word %zu", at);
    }
    if (op.opcode != OP_FUNCTION_END)
        return kiln_set_error(KILN_BAD_IMAGE, "the SPIR-V is truncated: it does not end with a function");
    return KILN_OK;
}

kiln_status spirv_open(struct spirv *module, const void *bytes, size_t size) {
    *module = (struct spirv){.all = {.words = bytes, .length = size / sizeof(uint32_t)}};
    module->bound = word(&module->all, BOUND_WORD);
    if (size % sizeof(uint32_t) || module->bound > MAX_ID_BOUND)
        return kiln_set_error(KILN_BAD_IMAGE,
                              "the SPIR-V is truncated or damaged: it has %zu bytes and %zu ids", size,
                              module->bound);
    return check_lengths(module);
}

kiln_status spirv_read(struct spirv *module, const void *bytes, size_t size) {
    TRY(spirv_open(module, bytes, size));
    module->facts = new_object((module->bound + 1) * sizeof *module->facts, "reading SPIR-V");
    if (!module->facts)
        return KILN_OUT_OF_MEMORY;
    EACH_INSTRUCTION(op, module)
        read_facts(module, &op);
    return KILN_OK;
}

/* ---- Signatures ---- */

struct reader {
    struct spirv module;
    struct bundle *bundle;
    struct signature *kernel; /* whose parameters come next, if any */
    size_t args_align;
};

static struct signature *entry_point_at(struct reader *reader, const struct instruction *op, size_t index) {
    uint32_t number = fact_at(&reader->module, op, index)->kernel;
    return number && number <= reader->bundle->kernel_count ? &reader->bundle->kernels[number - 1] : NULL;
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
    const struct fact *type = fact_at(&reader->module, op, 1), *param = fact_at(&reader->module, op, 2);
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
    case OP_ENTRY_POINT:
        if (word(op, 1) != MODEL_KERNEL)
            return kiln_set_error(KILN_UNSUPPORTED, "'%s' is a graphics shader, not an OpenCL kernel",
                                  string(op, 3));
        bundle->kernels[bundle->kernel_count++] =
            (struct signature){.name = string(op, 3), .id = string(op, 3), .vec_type = ""};
        break;
    case OP_EXECUTION_MODE:
        read_mode(reader, op);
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
    }
    return KILN_OK;
}

static kiln_status read_signatures(struct reader *reader) {
    struct bundle *bundle = reader->bundle;
    bundle->kernels =
        new_object((reader->module.kernel_count + 1) * sizeof *bundle->kernels, "a module's kernels");
    if (!bundle->kernels)
        return KILN_OUT_OF_MEMORY;
    if (spirv_is_for_vulkan(&reader->module))
        return spirv_read_vulkan_kernels(&reader->module, bundle);
    EACH_INSTRUCTION(op, &reader->module)
        TRY(read_instruction(reader, &op));
    return KILN_OK;
}

kiln_status spirv_read_kernels(struct bundle *bundle) {
    struct reader reader = {.bundle = bundle};
    kiln_status status = spirv_read(&reader.module, bundle->images->bytes, bundle->images->size);
    if (status == KILN_OK)
        status = read_signatures(&reader);
    free(reader.module.facts);
    return status;
}
