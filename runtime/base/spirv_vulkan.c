#include "runtime/base/spirv_vulkan.h"

#include <ctype.h>
#include <spirv/unified1/spirv.h>
#include <stdlib.h>

enum { LISTS_ALL_VARIABLES = 0x10400 /* from this version on, an entry point does */ };

static kiln_status fail_note(void) {
    return kiln_set_error(KILN_BAD_IMAGE, "the SPIR-V is damaged: one of Kiln's notes in it is malformed");
}

/* ---- Kiln's notes ---- */

/* What follows the name, if the instruction is such a note. */
static const char *note_text(const struct instruction *op, const char *name) {
    const char *text = op->opcode == SpvOpString ? string(op, 2) : "";
    size_t length = strlen(name);
    return strncmp(text, name, length) == 0 && text[length] == ' ' ? text + length : NULL;
}

static bool read_numbers(const char **text, uint32_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (**text != ' ' || !isdigit((unsigned char)(*text)[1]))
            return false;
        numbers[i] = (uint32_t)smaller(strtoul(*text, (char **)text, 10), UINT32_MAX);
    }
    return true;
}

/* What follows the function's id, or NULL. */
static const char *find_note(const struct spirv *module, const char *name, uint32_t function) {
    EACH_INSTRUCTION(op, module) {
        const char *text = note_text(&op, name);
        uint32_t id;
        if (text && read_numbers(&text, &id, 1) && id == function)
            return text;
        if (declares_type(&op))
            break;
    }
    return NULL;
}

kiln_status spirv_read_kernel_note(const struct spirv *module, uint32_t function, struct kernel_note *note) {
    const char *text = find_note(module, KILN_VULKAN_KERNEL_NOTE, function);
    uint32_t head[3] = {0};
    if (text && !read_numbers(&text, head, COUNT(head)))
        return fail_note();
    *note = (struct kernel_note){text != NULL, head[0], head[1], .is_indirect = head[2] != 0};
    size_t room = KILN_VULKAN_PUSH_WORDS - note->is_indirect * sizeof(uint64_t) / sizeof(uint32_t);
    for (; text && *text; note->word_count++)
        if (note->word_count == room || !read_numbers(&text, &note->words[note->word_count], 1))
            return fail_note();
    text = find_note(module, KILN_VULKAN_SCRATCH_NOTE, function);
    return !text || read_numbers(&text, &note->scratch_bytes, 1) ? KILN_OK : fail_note();
}

/* Writes the record that the note stands for. All its strings are the NUL after the parameters. */
static bool write_record(const char *text, struct kiln_kernel_record *record) {
    struct kiln_param_record *params = (struct kiln_param_record *)(record + 1);
    if (!read_numbers(&text, &record->flags, 1) || !read_numbers(&text, record->required_size, 3) ||
        !read_numbers(&text, record->size_hint, 3))
        return false;
    for (uint32_t numbers[4]; *text; record->param_count++) {
        if (!read_numbers(&text, numbers, COUNT(numbers)))
            return false;
        params[record->param_count] =
            (struct kiln_param_record){0, numbers[0], numbers[1], numbers[2], numbers[3]};
        record->args_size = numbers[3] + numbers[1];
    }
    record->name = record->id = record->vec_type = sizeof *record + record->param_count * sizeof *params;
    for (size_t i = 0; i < record->param_count; i++)
        params[i].name = record->name;
    return true;
}

static kiln_status read_own(const char *text, struct signature *kernel) {
    /* A parameter takes at least eight characters. */
    size_t size =
        sizeof(struct kiln_kernel_record) + (strlen(text) / 8 + 1) * sizeof(struct kiln_param_record);
    struct kiln_kernel_record *record = new_object(size, "a kernel's signature");
    if (!record)
        return KILN_OUT_OF_MEMORY;
    kiln_status status = write_record(text, record)
                             ? signature_read(kernel, &(struct image){.bytes = record, .size = size})
                             : fail_note();
    free(record);
    for (size_t i = 0; status == KILN_OK && i < passed_count(kernel); i++)
        kernel->params[i].name = "";
    return status;
}

static kiln_status read_data(const struct spirv *module, struct bundle *bundle) {
    size_t size = 0;
    EACH_INSTRUCTION(op, module) {
        const char *text = note_text(&op, KILN_VULKAN_DATA_NOTE);
        if (text && !bundle->own_bytes &&
            !(bundle->own_bytes = new_object(bundle->images->size / 2, "a module's variables")))
            return KILN_OUT_OF_MEMORY;
        for (size_t at = 1; text && text[at]; at += 2) {
            if (!isxdigit((unsigned char)text[at]) || !isxdigit((unsigned char)text[at + 1]))
                return fail_note();
            bundle->own_bytes[size++] = (char)strtoul((char[]){text[at], text[at + 1], 0}, NULL, 16);
        }
    }
    if (bundle->own_bytes)
        bundle->images[bundle->image_count++] =
            (struct image){KILN_RECORD_DATA, KILN_RECORD_VULKAN, bundle->own_bytes, size};
    return KILN_OK;
}

/* ---- Modules of other compilers ---- */

static struct instruction defined_at(const struct spirv *module, const struct instruction *op, size_t index) {
    return definition_of(module, id_at(module, op, index));
}

/* The first instruction with the opcode whose operands start so. An empty one if there is none. */
static struct instruction find_op(const struct spirv *module, unsigned opcode, const uint32_t *start,
                                  size_t count) {
    EACH_INSTRUCTION(op, module)
        if (op.opcode == opcode && op.length > count &&
            !memcmp(op.words + sizeof *start, start, count * sizeof *start))
            return op;
    return (struct instruction){0};
}
#define FIND_OP(module, opcode, ...) \
    find_op(module, opcode, (const uint32_t[]){__VA_ARGS__}, COUNT(((const uint32_t[]){__VA_ARGS__})))

/* Of a number, a vector or a pointer; otherwise 0. A vector of three has no padding. */
static size_t plain_size(const struct spirv *module, const struct instruction *type) {
    if (type->opcode == OP_TYPE_VECTOR)
        return (size_t)fact_at(module, type, 2)->size * smaller(word(type, 3), 16);
    bool is_plain =
        type->opcode == OP_TYPE_INT || type->opcode == OP_TYPE_FLOAT || type->opcode == OP_TYPE_POINTER;
    return is_plain ? fact_at(module, type, 1)->size : 0;
}

/* Pointers inside a struct or an array would not be turned into device addresses. */
static size_t member_size(const struct spirv *module, const struct instruction *type) {
    if (type->opcode != OP_TYPE_ARRAY)
        return plain_size(module, type);
    struct instruction element = defined_at(module, type, 2);
    struct instruction stride = FIND_OP(module, OP_DECORATE, word(type, 1), SpvDecorationArrayStride);
    bool is_plain = element.opcode != OP_TYPE_POINTER && plain_size(module, &element);
    return is_plain ? (size_t)word(&stride, 3) * fact_at(module, type, 3)->size : 0;
}

static kiln_status read_block(const struct spirv *module, const struct instruction *block,
                              struct signature *kernel) {
    size_t count = block->opcode == OP_TYPE_STRUCT && block->length > 2 ? block->length - 2 : 0, end = 0,
           align = 1;
    if (!(kernel->params = new_object((count + 1) * sizeof *kernel->params, "a kernel's signature")))
        return KILN_OUT_OF_MEMORY;
    for (uint32_t i = 0; i < count; i++) {
        struct instruction type = defined_at(module, block, 2 + i);
        struct instruction name = FIND_OP(module, OP_MEMBER_NAME, word(block, 1), i);
        struct instruction offset =
            FIND_OP(module, OP_MEMBER_DECORATE, word(block, 1), i, SpvDecorationOffset);
        const struct fact *fact = fact_at(module, block, 2 + i);
        kiln_param_info param = {string(&name, 3), fact->kind, member_size(module, &type), word(&offset, 4)};
        if (!param.size || param.size > KILN_MAX_ARGS_SIZE || param.offset < end ||
            param.offset > KILN_MAX_ARGS_SIZE - param.size || param.kind == KILN_ARG_LOCAL ||
            (param.kind == KILN_ARG_POINTER && param.size != sizeof(void *)))
            return kiln_set_error(
                KILN_UNSUPPORTED,
                "push constant %u of '%s' is out of order, or is not a number, a vector, an array of "
                "those or a buffer reference",
                i + 1, kernel->name);
        kernel->params[kernel->param_count++] = param;
        end = param.offset + param.size;
        align = larger(align, fact->align);
    }
    kernel->args_size = round_up(end, smaller(align, KILN_MAX_ALIGN));
    return KILN_OK;
}

static bool may_use(const struct spirv *module, const struct instruction *entry, uint32_t variable) {
    for (size_t i = 3 + strlen(string(entry, 3)) / sizeof(uint32_t) + 1; i < entry->length; i++)
        if (word(entry, i) == variable)
            return true;
    return word(&module->all, VERSION_WORD) < LISTS_ALL_VARIABLES;
}

static kiln_status read_variable(const struct spirv *module, const struct instruction *op,
                                 struct signature *kernel) {
    struct instruction pointer = defined_at(module, op, 1), type = defined_at(module, &pointer, 3);
    switch (word(op, 3)) {
    case SpvStorageClassUniformConstant:
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer:
        return kiln_set_error(
            KILN_UNSUPPORTED,
            "'%s' needs descriptors, and Kiln binds none; pass buffer references in push constants",
            kernel->name);
    case SpvStorageClassWorkgroup:
        kernel->shared_bytes += fact_at(module, &pointer, 3)->size;
        return KILN_OK;
    case SpvStorageClassPushConstant:
        if (kernel->params)
            return kiln_set_error(KILN_UNSUPPORTED, "'%s' has two blocks of push constants", kernel->name);
        return read_block(module, &type, kernel);
    default:
        return KILN_OK;
    }
}

/* The operands from the fourth word on are numbers, or the ids of constants. Those keep their default values. */
static void read_size(const struct spirv *module, const struct instruction *op, struct signature *kernel) {
    for (size_t d = 0; d < 3; d++) {
        struct instruction constant = defined_at(module, op, 3 + d);
        bool is_given = constant.opcode == OP_CONSTANT || constant.opcode == OP_SPEC_CONSTANT;
        kernel->required_size[d] = op->opcode == OP_EXECUTION_MODE ? word(op, 3 + d)
                                   : is_given                      ? word(&constant, 3)
                                                                   : 0;
    }
}

static kiln_status read_foreign(const struct spirv *module, const struct instruction *entry,
                                struct signature *kernel) {
    EACH_INSTRUCTION(op, module) {
        bool is_mode = word(&op, 1) == word(entry, 2) &&
                       ((op.opcode == OP_EXECUTION_MODE && word(&op, 2) == SpvExecutionModeLocalSize) ||
                        (op.opcode == SpvOpExecutionModeId && word(&op, 2) == SpvExecutionModeLocalSizeId));
        if (is_mode) {
            read_size(module, &op, kernel);
        } else if (op.opcode == OP_DECORATE && word(&op, 2) == DECORATION_BUILT_IN &&
                   word(&op, 3) == SpvBuiltInWorkgroupSize) {
            struct instruction size = defined_at(module, &op, 1);
            read_size(module, &size, kernel);
        } else if (op.opcode == OP_VARIABLE && may_use(module, entry, word(&op, 2))) {
            TRY(read_variable(module, &op, kernel));
        }
    }
    if (!kernel->required_size[0] || !kernel->required_size[1] || !kernel->required_size[2])
        return kiln_set_error(KILN_UNSUPPORTED, "the group size of '%s' is not three constants",
                              kernel->name);
    return KILN_OK;
}

/* ---- Either kind ---- */

bool spirv_is_for_vulkan(const struct spirv *module) {
    EACH_INSTRUCTION(op, module)
        if (op.opcode == SpvOpMemoryModel)
            return word(&op, 2) == SpvMemoryModelGLSL450 || word(&op, 2) == SpvMemoryModelVulkan;
    return false;
}

static kiln_status read_entry(const struct spirv *module, const struct instruction *entry,
                              struct signature *kernel) {
    const char *name = string(entry, 3),
               *text = find_note(module, KILN_VULKAN_SIGNATURE_NOTE, word(entry, 2));
    struct kernel_note note;
    if (word(entry, 1) != SpvExecutionModelGLCompute)
        return kiln_set_error(KILN_UNSUPPORTED, "'%s' is a graphics shader, not a compute shader", name);
    TRY(spirv_read_kernel_note(module, word(entry, 2), &note));
    if (note.is_present)
        TRY(text ? read_own(text, kernel) : fail_note());
    kernel->name = kernel->id = name;
    kernel->vec_type = "";
    kernel->shared_bytes = note.shared_bytes;
    return note.is_present ? KILN_OK : read_foreign(module, entry, kernel);
}

kiln_status spirv_read_vulkan_kernels(const struct spirv *module, struct bundle *bundle) {
    bundle->images->kind = KILN_RECORD_VULKAN;
    EACH_INSTRUCTION(op, module)
        if (op.opcode == OP_ENTRY_POINT)
            TRY(read_entry(module, &op, &bundle->kernels[bundle->kernel_count++]));
    return read_data(module, bundle);
}
