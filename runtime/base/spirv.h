/* Reads SPIR-V: its instructions, and what it says of each id. No input is trusted. */
#ifndef KILN_RUNTIME_SPIRV_H
#define KILN_RUNTIME_SPIRV_H

#include "runtime/base/error.h"
#include "runtime/base/util.h"

#include <stdbool.h>

/* From the SPIR-V specification, section 3. */
enum {
    OP_UNDEF = 1,
    OP_NAME = 5,
    OP_MEMBER_NAME = 6,
    OP_LINE = 8,
    OP_EXT_INST = 12,
    OP_ENTRY_POINT = 15,
    OP_EXECUTION_MODE = 16,
    OP_CAPABILITY = 17,
    OP_TYPE_VOID = 19,
    OP_TYPE_BOOL = 20,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_TYPE_VECTOR = 23,
    OP_TYPE_ARRAY = 28,
    OP_TYPE_STRUCT = 30,
    OP_TYPE_POINTER = 32,
    OP_TYPE_FUNCTION = 33,
    OP_TYPE_FORWARD_POINTER = 39,
    OP_CONSTANT = 43,
    OP_CONSTANT_COMPOSITE = 44,
    OP_SPEC_CONSTANT = 50,
    OP_SPEC_CONSTANT_COMPOSITE = 51,
    OP_SPEC_CONSTANT_OP = 52,
    OP_FUNCTION = 54,
    OP_FUNCTION_PARAMETER = 55,
    OP_FUNCTION_END = 56,
    OP_FUNCTION_CALL = 57,
    OP_VARIABLE = 59,
    OP_LOAD = 61,
    OP_STORE = 62,
    OP_COPY_MEMORY = 63,
    OP_COPY_MEMORY_SIZED = 64,
    OP_ACCESS_CHAIN = 65,
    OP_PTR_ACCESS_CHAIN = 67,
    OP_IN_BOUNDS_PTR_ACCESS_CHAIN = 70,
    OP_DECORATE = 71,
    OP_MEMBER_DECORATE = 72,
    OP_GROUP_DECORATE = 74,
    OP_COMPOSITE_EXTRACT = 81,
    OP_BITCAST = 124,
    OP_SELECT = 169,
    OP_I_EQUAL = 170,
    OP_CONTROL_BARRIER = 224,
    OP_ATOMIC_LOAD = 227,
    OP_ATOMIC_STORE = 228,
    OP_ATOMIC_XOR = 242,
    OP_PHI = 245,
    OP_LABEL = 248,
    OP_BRANCH_CONDITIONAL = 250,
    OP_RETURN = 253,
    OP_RETURN_VALUE = 254,
    OP_GROUP_ASYNC_COPY = 259,
    OP_GROUP_S_MAX = 271,
    OP_NO_LINE = 317,
    OP_GROUP_NON_UNIFORM_ELECT = 333,
    OP_GROUP_NON_UNIFORM_QUAD_SWAP = 366,
};
enum { STORAGE_INPUT = 1, STORAGE_WORKGROUP = 4, STORAGE_CROSS_WORKGROUP = 5, STORAGE_FUNCTION = 7 };
enum { DECORATION_PACKED = 10, DECORATION_BUILT_IN = 11, DECORATION_ALIGNMENT = 44 };
enum { VERSION_WORD = 1, BOUND_WORD = 3, HEADER_WORDS = 5 };

struct instruction {
    const char *words;
    size_t length;
    unsigned opcode;
};

/* What is known of one id. Types are laid out as in OpenCL C. */
struct fact {
    const char *name;
    uint32_t size;  /* of a type, or of what a private pointer leads to; the value of a constant */
    uint32_t align; /* 0 unless it is a type that can be an argument */
    uint32_t asked_align;
    uint32_t kernel; /* for an entry point, its number from 1 */
    uint32_t at;     /* the place of the instruction that defines it */
    uint8_t kind;
    bool packed, is_type;
};

struct spirv {
    struct instruction all; /* the module's words */
    struct fact *facts;     /* facts[0] takes every id that is out of bounds */
    size_t bound, kernel_count;
};

/* Checks that the bytes are whole instructions, so that they can be walked. The module has no facts. */
kiln_status spirv_open(struct spirv *module, const void *bytes, size_t size);
/* The module points into the bytes. The caller frees its facts, even after a failure. */
kiln_status spirv_read(struct spirv *module, const void *bytes, size_t size);

/* 0 beyond the end. */
static inline uint32_t word(const struct instruction *op, size_t index) {
    uint32_t value = 0;
    if (index < op->length)
        memcpy(&value, op->words + index * sizeof value, sizeof value);
    return value;
}

static inline const char *string(const struct instruction *op, size_t index) {
    if (index >= op->length)
        return "";
    const char *text = op->words + index * sizeof(uint32_t);
    return memchr(text, 0, (op->length - index) * sizeof(uint32_t)) ? text : "";
}

/* An empty one at the module's end. */
static inline struct instruction instruction_at(const struct spirv *module, size_t at) {
    uint32_t first = word(&module->all, at);
    return (struct instruction){module->all.words + at * sizeof first, first >> 16, first & 0xffff};
}

static inline size_t place_of(const struct spirv *module, const struct instruction *op) {
    return (size_t)(op->words - module->all.words) / sizeof(uint32_t);
}

static inline struct instruction next_instruction(const struct spirv *module, const struct instruction *op) {
    return instruction_at(module, place_of(module, op) + op->length);
}

#define EACH_INSTRUCTION(op, module)                                              \
    for (struct instruction op = instruction_at(module, HEADER_WORDS); op.length; \
         op = next_instruction(module, &op))

static inline uint32_t id_at(const struct spirv *module, const struct instruction *op, size_t index) {
    return word(op, index) < module->bound ? word(op, index) : 0;
}

static inline struct fact *fact_at(const struct spirv *module, const struct instruction *op, size_t index) {
    return &module->facts[id_at(module, op, index)];
}

/* An empty one if nothing defines the id. */
static inline struct instruction definition_of(const struct spirv *module, uint32_t id) {
    return instruction_at(module, id && module->facts[id].at ? module->facts[id].at : module->all.length);
}

static inline bool declares_type(const struct instruction *op) {
    return op->opcode >= OP_TYPE_VOID && op->opcode < OP_TYPE_FORWARD_POINTER;
}

/* The id that an instruction defines, or 0. A value's comes after its type. */
uint32_t spirv_result(const struct spirv *module, const struct instruction *op);

#endif
