/* Writes one module of SPIR-V from lowered IR. A pointer is an unsigned integer: of 64 bits in global memory, else 32. */
#ifndef KILN_TARGETS_VULKAN_WRITER_H
#define KILN_TARGETS_VULKAN_WRITER_H

#include <spirv/unified1/spirv.h>

#include "targets/vulkan/vulkan.h"

struct words KILN_LIST(uint32_t);
/* Spells out a list of operands as the two arguments "array, count". */
#define WORDS(...) (const uint32_t[]){__VA_ARGS__}, KILN_COUNT(((const uint32_t[]){__VA_ARGS__}))

struct writer {
    struct kiln_job *job;
    uint32_t bound, glsl;
    LLVMValueRef leader; /* the kernel whose group size all start with; NULL if some kernel requires one */
    bool has_float;
    struct words capabilities;               /* their numbers */
    struct words decorations, globals, code; /* sections of the module */
    struct kiln_map declared;                /* the text of a type or constant -> its id */
    struct kiln_map ids;                     /* a value or type of LLVM's -> its id */
    struct kiln_map interfaces; /* a function -> the ids of the module's variables that it uses */

    /* The function being written. */
    LLVMValueRef fn;
    struct words locals, body;
};

/* ---- write_declarations.c ---- */

void write_instruction(struct writer *w, struct words *to, SpvOp op, const uint32_t *operands, size_t count);
/* Adds a literal string to a list of operands. */
void add_text(struct writer *w, struct words *operands, const char *text);
void add_capability(struct writer *w, SpvCapability capability);
bool has_capability(const struct writer *w, SpvCapability capability);
void decorate(struct writer *w, const uint32_t *operands, size_t count);

uint32_t type_id(struct writer *w, LLVMTypeRef type);
uint32_t integer_type_id(struct writer *w, unsigned bits);
uint32_t pointer_type_id(struct writer *w, SpvStorageClass storage, uint32_t pointee);
/* A pointer to global memory whose only member has the type. */
uint32_t buffer_type_id(struct writer *w, LLVMTypeRef type, bool is_read_only);
SpvStorageClass storage_of(struct writer *w, LLVMValueRef array);

/* Of a constant, a function, a variable, or a value of the function being written. */
uint32_t value_id(struct writer *w, LLVMValueRef value);
uint32_t number_id(struct writer *w, unsigned bits, uint64_t value);
uint32_t undefined_id(struct writer *w, uint32_t type);
uint32_t spec_constant_id(struct writer *w, uint32_t id, uint32_t otherwise);
uint32_t builtin_id(struct writer *w, SpvBuiltIn builtin, uint32_t type);
/* The push constants of the kernel being written, as an array in a struct. */
uint32_t push_block_id(struct writer *w);
uint32_t add_local(struct writer *w, uint32_t type);

/* The size that a kernel's groups have unless the runtime changes it. */
void usual_group_size(LLVMValueRef kernel, uint32_t size[3]);
uint32_t group_size_id(struct writer *w, unsigned dimension);
/* Makes the constants of group_size_id the size of every kernel's groups. */
void declare_group_size(struct writer *w);

/* ---- write_operations.c ---- */

/* These add to the function's body. The second returns the result's id. */
void emit(struct writer *w, SpvOp op, const uint32_t *operands, size_t count);
uint32_t emit_value(struct writer *w, SpvOp op, uint32_t type, const uint32_t *operands, size_t count);
/* Anything but a phi, a terminator, an access or a fence. Returns its result's id, or 0. */
uint32_t write_operation(struct writer *w, LLVMValueRef inst);

/* ---- write_accesses.c ---- */

/* An access, a fence or a barrier. Returns its result's id, or 0. */
uint32_t write_access(struct writer *w, LLVMValueRef inst);

/* ---- write_function.c ---- */

void write_function(struct writer *w, LLVMValueRef fn);

#endif
