/* Types, constants and variables. Each is declared once, when it is first used. */
#include <stdlib.h>
#include <string.h>

#include "ir/address.h"
#include "ir/shim_legalise.h"
#include "targets/vulkan/writer.h"

void write_instruction(struct writer *w, struct words *to, SpvOp op, const uint32_t *operands, size_t count) {
    kiln_push(w->job->arena, to, (uint32_t)(count + 1) << SpvWordCountShift | op);
    for (size_t i = 0; i < count; i++)
        kiln_push(w->job->arena, to, operands[i]);
}

void add_text(struct writer *w, struct words *operands, const char *text) {
    for (size_t at = 0, length = strlen(text); at <= length; at += sizeof(uint32_t)) {
        uint32_t word = 0;
        memcpy(&word, text + at, length - at < sizeof word ? length - at : sizeof word);
        kiln_push(w->job->arena, operands, word);
    }
}

static bool holds(const struct words *list, uint32_t word) {
    kiln_each(each, *list)
        if (each == word)
            return true;
    return false;
}

bool has_capability(const struct writer *w, SpvCapability capability) {
    return holds(&w->capabilities, capability);
}

void add_capability(struct writer *w, SpvCapability capability) {
    if (!has_capability(w, capability))
        kiln_push(w->job->arena, &w->capabilities, capability);
}

void decorate(struct writer *w, const uint32_t *operands, size_t count) {
    write_instruction(w, &w->decorations, SpvOpDecorate, operands, count);
}

struct declaration {
    uint32_t id;
    bool is_new; /* so it has yet to be decorated */
};

/* A type has no `type`. Declarations that differ only in their decorations have different variants. */
static struct declaration declare_variant(struct writer *w, uint32_t variant, SpvOp op, uint32_t type,
                                          const uint32_t *operands, size_t count) {
    struct kiln_job *job = w->job;
    uint32_t *words = kiln_take(job->arena, uint32_t, count + 3);
    words[0] = op, words[1] = type, words[2] = variant;
    for (size_t i = 0; i < count; i++)
        words[3 + i] = operands[i];
    /* LLVM keeps one copy of each string. */
    const void *key = LLVMMDStringInContext2(job->context, (const char *)words, (count + 3) * sizeof *words);
    uint32_t id = (uintptr_t)kiln_map_get(&w->declared, key);
    if (id)
        return (struct declaration){id, false};
    words[2] = id = w->bound++;
    kiln_map_put(job->arena, &w->declared, key, (void *)(uintptr_t)id);
    write_instruction(w, &w->globals, op, words + (type ? 1 : 2), count + (type ? 2 : 1));
    return (struct declaration){id, true};
}

static uint32_t declare(struct writer *w, SpvOp op, uint32_t type, const uint32_t *operands, size_t count) {
    return declare_variant(w, 0, op, type, operands, count).id;
}

/* ---- Types ---- */

uint32_t integer_type_id(struct writer *w, unsigned bits) {
    if (bits == 8 || bits == 16)
        add_capability(w, bits == 8 ? SpvCapabilityInt8 : SpvCapabilityInt16);
    return bits == 1 ? declare(w, SpvOpTypeBool, 0, NULL, 0)
                     : declare(w, SpvOpTypeInt, 0, WORDS(bits, false));
}

static unsigned pointer_bits(struct writer *w, LLVMTypeRef type) {
    return type == kiln_pointer_type_in(w->job, SPACE_GLOBAL) ? 64 : 32;
}

static uint32_t compound_type_id(struct writer *w, LLVMTypeRef type) {
    struct words members = {0};
    bool is_function = LLVMGetTypeKind(type) == LLVMFunctionTypeKind;
    unsigned count = is_function ? 1 + LLVMCountParamTypes(type) : kiln_member_count(type);
    LLVMTypeRef *types = kiln_new(w->job->arena, LLVMTypeRef, count + 1);
    if (is_function) {
        types[0] = LLVMGetReturnType(type);
        LLVMGetParamTypes(type, types + 1);
    } else {
        LLVMGetStructElementTypes(type, types);
    }
    for (unsigned i = 0; i < count; i++)
        kiln_push(w->job->arena, &members, type_id(w, types[i]));
    return declare(w, is_function ? SpvOpTypeFunction : SpvOpTypeStruct, 0, members.at, members.len);
}

static uint32_t declare_type(struct writer *w, LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMVoidTypeKind:
        return declare(w, SpvOpTypeVoid, 0, NULL, 0);
    case LLVMIntegerTypeKind:
        return integer_type_id(w, kiln_int_bits(type));
    case LLVMPointerTypeKind:
        return integer_type_id(w, pointer_bits(w, type));
    case LLVMFloatTypeKind:
        w->has_float = true;
        return declare(w, SpvOpTypeFloat, 0, WORDS(32));
    case LLVMDoubleTypeKind:
        add_capability(w, SpvCapabilityFloat64);
        return declare(w, SpvOpTypeFloat, 0, WORDS(64));
    case LLVMVectorTypeKind:
        return declare(w, SpvOpTypeVector, 0,
                       WORDS(type_id(w, LLVMGetElementType(type)), LLVMGetVectorSize(type)));
    case LLVMArrayTypeKind: {
        uint32_t element = type_id(w, LLVMGetElementType(type));
        return declare(w, SpvOpTypeArray, 0, WORDS(element, number_id(w, 32, LLVMGetArrayLength2(type))));
    }
    default:
        return compound_type_id(w, type);
    }
}

uint32_t type_id(struct writer *w, LLVMTypeRef type) {
    if (!kiln_map_get(&w->ids, type))
        kiln_map_put(w->job->arena, &w->ids, type, (void *)(uintptr_t)declare_type(w, type));
    return (uintptr_t)kiln_map_get(&w->ids, type);
}

uint32_t pointer_type_id(struct writer *w, SpvStorageClass storage, uint32_t pointee) {
    return declare(w, SpvOpTypePointer, 0, WORDS(storage, pointee));
}

static uint32_t block_type_id(struct writer *w, uint32_t member, bool is_read_only) {
    struct declaration block = declare_variant(w, 1 + is_read_only, SpvOpTypeStruct, 0, &member, 1);
    if (!block.is_new)
        return block.id;
    decorate(w, WORDS(block.id, SpvDecorationBlock));
    write_instruction(w, &w->decorations, SpvOpMemberDecorate, WORDS(block.id, 0, SpvDecorationOffset, 0));
    if (is_read_only)
        write_instruction(w, &w->decorations, SpvOpMemberDecorate,
                          WORDS(block.id, 0, SpvDecorationNonWritable));
    return block.id;
}

uint32_t buffer_type_id(struct writer *w, LLVMTypeRef type, bool is_read_only) {
    unsigned bits = kiln_int_bits(kiln_scalar_type(type));
    if (bits == 8 || bits == 16)
        add_capability(w, bits == 8 ? SpvCapabilityStorageBuffer8BitAccess
                                    : SpvCapabilityStorageBuffer16BitAccess);
    return pointer_type_id(w, SpvStorageClassPhysicalStorageBuffer,
                           block_type_id(w, type_id(w, type), is_read_only));
}

/* ---- Constants ---- */

static uint32_t scalar_id(struct writer *w, uint32_t type, unsigned bits, uint64_t value) {
    if (bits == 1)
        return declare(w, value & 1 ? SpvOpConstantTrue : SpvOpConstantFalse, type, NULL, 0);
    value &= UINT64_MAX >> (64 - bits);
    return declare(w, SpvOpConstant, type, (const uint32_t[]){(uint32_t)value, value >> 32},
                   bits > 32 ? 2 : 1);
}

uint32_t number_id(struct writer *w, unsigned bits, uint64_t value) {
    return scalar_id(w, integer_type_id(w, bits), bits, value);
}

uint32_t undefined_id(struct writer *w, uint32_t type) {
    return declare(w, SpvOpUndef, type, NULL, 0);
}

/* Addresses are numbers by now, so LLVM's own folding gives the bits of any constant. */
static uint64_t bits_of(struct writer *w, LLVMValueRef constant) {
    uint64_t bits = 0;
    if (!kiln_shim_fold_to_bits(w->job->module, constant, &bits))
        kiln_internal_error(w->job, "a constant of the SPIR-V for Vulkan is no number");
    return bits;
}

static uint32_t constant_id(struct writer *w, LLVMValueRef constant) {
    LLVMTypeRef type = LLVMTypeOf(constant);
    uint32_t id = type_id(w, type);
    if (!kiln_member_count(type)) {
        unsigned bits =
            kiln_is_pointer(constant) ? pointer_bits(w, type) : kiln_int_bits(type) | kiln_float_bits(type);
        return scalar_id(w, id, bits, LLVMIsUndef(constant) ? 0 : bits_of(w, constant));
    }
    if (LLVMIsUndef(constant) || LLVMIsNull(constant))
        return declare(w, SpvOpConstantNull, id, NULL, 0);
    struct words members = {0};
    for (unsigned i = 0; i < kiln_member_count(type); i++)
        kiln_push(w->job->arena, &members, value_id(w, LLVMGetAggregateElement(constant, i)));
    return declare(w, SpvOpConstantComposite, id, members.at, members.len);
}

uint32_t spec_constant_id(struct writer *w, uint32_t id, uint32_t otherwise) {
    struct declaration constant =
        declare_variant(w, id, SpvOpSpecConstant, integer_type_id(w, 32), &otherwise, 1);
    if (constant.is_new)
        decorate(w, WORDS(constant.id, SpvDecorationSpecId, id));
    return constant.id;
}

/* ---- Group sizes ---- */

static const uint32_t default_group_size[3] = {64, 1, 1};

void usual_group_size(LLVMValueRef kernel, uint32_t size[3]) {
    if (!kiln_group_size(kernel, KILN_TAG_REQD, size) && !kiln_group_size(kernel, KILN_TAG_HINT, size))
        memcpy(size, default_group_size, sizeof default_group_size);
}

uint32_t group_size_id(struct writer *w, unsigned dimension) {
    uint32_t size[3];
    if (kiln_group_size(w->fn, KILN_TAG_REQD, size))
        return number_id(w, 32, size[dimension]);
    usual_group_size(w->leader ? w->leader : w->fn, size);
    return spec_constant_id(w, KILN_VULKAN_GROUP_SIZE + dimension, size[dimension]);
}

void declare_group_size(struct writer *w) {
    uint32_t size[3], type = type_id(w, LLVMVectorType(kiln_int_type(w->job, 32), 3));
    usual_group_size(w->leader, size);
    for (unsigned d = 0; d < 3; d++)
        size[d] = spec_constant_id(w, KILN_VULKAN_GROUP_SIZE + d, size[d]);
    decorate(w, WORDS(declare(w, SpvOpSpecConstantComposite, type, size, 3), SpvDecorationBuiltIn,
                      SpvBuiltInWorkgroupSize));
}

/* ---- Variables ---- */

static uint32_t note_use(struct writer *w, uint32_t variable) {
    struct words *interface = kiln_map_get(&w->interfaces, w->fn);
    if (!holds(interface, variable))
        kiln_push(w->job->arena, interface, variable);
    return variable;
}

SpvStorageClass storage_of(struct writer *w, LLVMValueRef array) {
    return LLVMIsAAllocaInst(array)                        ? SpvStorageClassFunction
           : kiln_is_in_space(w->job, array, SPACE_SHARED) ? SpvStorageClassWorkgroup
                                                           : SpvStorageClassPrivate;
}

static uint32_t growing_type_id(struct writer *w, LLVMTypeRef array) {
    LLVMTypeRef element = LLVMGetElementType(array);
    uint32_t word = integer_type_id(w, 32),
             bytes = spec_constant_id(w, KILN_VULKAN_SHARED_BYTES, sizeof(uint64_t));
    uint32_t more = declare(w, SpvOpSpecConstantOp, word,
                            WORDS(SpvOpUDiv, bytes, number_id(w, 32, kiln_size_of(w->job, element))));
    uint32_t length = declare(w, SpvOpSpecConstantOp, word,
                              WORDS(SpvOpIAdd, more, number_id(w, 32, LLVMGetArrayLength2(array))));
    return declare(w, SpvOpTypeArray, 0, WORDS(type_id(w, element), length));
}

static uint32_t declare_array(struct writer *w, LLVMValueRef array) {
    LLVMTypeRef type = LLVMGlobalGetValueType(array);
    LLVMValueRef value = LLVMGetInitializer(array);
    uint32_t operands[] = {storage_of(w, array), LLVMIsUndef(value) ? 0 : value_id(w, value)};
    uint32_t pointee =
        kiln_variable_tag(w->job, array, KILN_TAG_GROWING) ? growing_type_id(w, type) : type_id(w, type);
    uint32_t pointer = pointer_type_id(w, operands[0], pointee);
    return declare_variant(w, w->bound, SpvOpVariable, pointer, operands, operands[1] ? 2 : 1).id;
}

uint32_t builtin_id(struct writer *w, SpvBuiltIn builtin, uint32_t type) {
    struct declaration variable =
        declare_variant(w, builtin, SpvOpVariable, pointer_type_id(w, SpvStorageClassInput, type),
                        WORDS(SpvStorageClassInput));
    if (variable.is_new)
        decorate(w, WORDS(variable.id, SpvDecorationBuiltIn, builtin));
    return note_use(w, variable.id);
}

uint32_t push_block_id(struct writer *w) {
    uint32_t count = strtoul(kiln_tag(w->fn, KILN_FUNCTION_INDEX, KILN_TAG_PUSHED_COUNT), NULL, 10);
    uint32_t word = integer_type_id(w, 32);
    struct declaration array = declare_variant(w, 1, SpvOpTypeArray, 0, WORDS(word, number_id(w, 32, count)));
    if (array.is_new)
        decorate(w, WORDS(array.id, SpvDecorationArrayStride, sizeof(uint32_t)));
    uint32_t pointer = pointer_type_id(w, SpvStorageClassPushConstant, block_type_id(w, array.id, false));
    return note_use(w, declare(w, SpvOpVariable, pointer, WORDS(SpvStorageClassPushConstant)));
}

uint32_t add_local(struct writer *w, uint32_t type) {
    uint32_t pointer = pointer_type_id(w, SpvStorageClassFunction, type), id = w->bound++;
    write_instruction(w, &w->locals, SpvOpVariable, WORDS(pointer, id, SpvStorageClassFunction));
    return id;
}

uint32_t value_id(struct writer *w, LLVMValueRef value) {
    uint32_t id = (uintptr_t)kiln_map_get(&w->ids, value);
    if (!id) {
        id = LLVMIsAGlobalVariable(value) ? declare_array(w, value)
             : LLVMIsAAllocaInst(value)   ? add_local(w, type_id(w, LLVMGetAllocatedType(value)))
             : LLVMIsAConstant(value) && !LLVMIsAFunction(value) ? constant_id(w, value)
                                                                 : w->bound++;
        kiln_map_put(w->job->arena, &w->ids, value, (void *)(uintptr_t)id);
    }
    return LLVMIsAGlobalVariable(value) ? note_use(w, id) : id;
}
