/* Small additions to llvm-c that every pass uses. */
#ifndef KILN_IR_IR_H
#define KILN_IR_IR_H

#include <stdint.h>

#include "ir/job.h"
#include "ir/versions.h"

struct kiln_values KILN_LIST(LLVMValueRef);
struct kiln_blocks KILN_LIST(LLVMBasicBlockRef);
struct kiln_types KILN_LIST(LLVMTypeRef);

/* These walk live IR, so the body must not erase the current item. To rewrite, collect a list first. */
#define kiln_each_function(fn, module) \
    for (LLVMValueRef fn = LLVMGetFirstFunction(module); fn; fn = LLVMGetNextFunction(fn))
#define kiln_each_global(global, module) \
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))
#define kiln_each_block(block, fn) \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(fn); block; block = LLVMGetNextBasicBlock(block))
#define kiln_each_in_block(inst, block) \
    for (LLVMValueRef inst = LLVMGetFirstInstruction(block); inst; inst = LLVMGetNextInstruction(inst))
#define kiln_each_phi(phi, block)                                                \
    for (LLVMValueRef phi = LLVMGetFirstInstruction(block); LLVMIsAPHINode(phi); \
         phi = LLVMGetNextInstruction(phi))
#define kiln_each_instruction(inst, fn) \
    for (LLVMValueRef inst = kiln_first_instruction(fn); inst; inst = kiln_next_instruction(inst))
#define kiln_each_use(use, value) \
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))

LLVMValueRef kiln_first_instruction(LLVMValueRef fn);
LLVMValueRef kiln_next_instruction(LLVMValueRef inst);

struct kiln_values kiln_functions(struct kiln_job *job); /* declarations too */
struct kiln_values kiln_globals(struct kiln_job *job);
struct kiln_values kiln_globals_and_functions(struct kiln_job *job);
struct kiln_values kiln_instructions(struct kiln_job *job, LLVMValueRef fn);
struct kiln_values kiln_all_instructions(struct kiln_job *job);
struct kiln_values kiln_users(struct kiln_job *job, LLVMValueRef value); /* each user once */
struct kiln_values kiln_calls_to(struct kiln_job *job, const char *name);
struct kiln_values kiln_arguments(struct kiln_job *job, LLVMValueRef call);
struct kiln_map kiln_set_of(struct kiln_job *job, struct kiln_values values);
/* The variable, function or alias of that name, or NULL. */
LLVMValueRef kiln_named_global(struct kiln_job *job, const char *name);

/* Rewrites what later versions of LLVM add to the IR in the terms that Kiln's passes know. */
void kiln_drop_later_forms(struct kiln_job *job);

/* A copy of the job's module, which the caller owns. */
LLVMModuleRef kiln_copy_module(struct kiln_job *job);

const char *kiln_name(LLVMValueRef value);
void kiln_set_name(LLVMValueRef value, const char *name);
void kiln_take_name(struct kiln_job *job, LLVMValueRef to, LLVMValueRef from);
/* The name with everything but ASCII letters, digits and underscores spelt out: "a.b" gives "a_2eb". */
const char *kiln_identifier(struct kiln_job *job, const char *name);
LLVMValueRef kiln_function_of(LLVMValueRef inst);
/* The function that an instruction calls directly, or NULL. */
LLVMValueRef kiln_callee(LLVMValueRef inst);
/* Its name, or "". */
const char *kiln_callee_name(LLVMValueRef inst);
/* An instruction's or constant expression's opcode, or 0. */
LLVMOpcode kiln_opcode(LLVMValueRef value);
/* Whether other files cannot name the function or variable. */
bool kiln_is_local(LLVMValueRef global);
bool kiln_is_pointer(LLVMValueRef value);

/* A vector is none of the types of its elements. */
bool kiln_is_void(LLVMTypeRef type);
bool kiln_is_integer(LLVMTypeRef type);
unsigned kiln_int_bits(LLVMTypeRef type);   /* 0 if the type is no integer */
unsigned kiln_float_bits(LLVMTypeRef type); /* 0 unless it is half, bfloat, float or double */
bool kiln_is_short_float(LLVMTypeRef type); /* half or bfloat */
bool kiln_is_vector(LLVMTypeRef type);
bool kiln_is_aggregate(LLVMTypeRef type); /* a struct or an array */
/* The element of a vector, else the type itself. */
LLVMTypeRef kiln_scalar_type(LLVMTypeRef type);
/* OpenCL's lengths: 2, 3, 4, 8 and 16. */
bool kiln_is_portable_lane_count(unsigned lanes);
uint64_t kiln_size_of(struct kiln_job *job, LLVMTypeRef type);
unsigned kiln_align_of(struct kiln_job *job, LLVMTypeRef type);
LLVMTypeRef kiln_int_type(struct kiln_job *job, unsigned bits);
LLVMTypeRef kiln_pointer_type(struct kiln_job *job); /* in address space 0 */
LLVMTypeRef kiln_pointer_type_in(struct kiln_job *job, enum kiln_space space);

uint64_t kiln_variable_size(struct kiln_job *job, LLVMValueRef global);
uint64_t kiln_alloca_size(struct kiln_job *job, LLVMValueRef alloca); /* needs a constant count */
LLVMValueRef kiln_int(struct kiln_job *job, unsigned bits, uint64_t value);
LLVMValueRef kiln_struct(struct kiln_job *job, const LLVMValueRef *members, size_t count);
/* A private, constant global variable that holds the value. */
LLVMValueRef kiln_add_constant(struct kiln_job *job, LLVMValueRef value, const char *name);
/* Replaces a variable by one like it with another initial value, which may have another type. */
void kiln_replace_variable(struct kiln_job *job, LLVMValueRef old, LLVMValueRef value);

/* Of a struct, an array or a vector. Any other type has no members. */
unsigned kiln_member_count(LLVMTypeRef type);
LLVMTypeRef kiln_member_type(LLVMTypeRef type, unsigned index);
uint64_t kiln_member_offset(struct kiln_job *job, LLVMTypeRef type, unsigned index);

/* Attributes of a function or call. The index is LLVMAttributeFunctionIndex, or 1 + a parameter's number. */
#define KILN_FUNCTION_INDEX ((unsigned)LLVMAttributeFunctionIndex)
LLVMAttributeRef kiln_attribute(LLVMValueRef holder, unsigned index, const char *name);
void kiln_add_attribute(LLVMValueRef holder, unsigned index, const char *name, uint64_t value);
void kiln_remove_attribute(LLVMValueRef holder, unsigned index, const char *name);
void kiln_copy_attributes(struct kiln_job *job, LLVMValueRef from, unsigned from_index, LLVMValueRef to,
                          unsigned to_index); /* between functions */
/* Says that the callee only computes its result from its arguments. */
void kiln_make_pure(LLVMValueRef call);
/* String attributes of a function. A missing one gives NULL. */
const char *kiln_tag(LLVMValueRef fn, unsigned index, const char *key);
void kiln_set_tag(LLVMValueRef fn, unsigned index, const char *key, const char *value);
void kiln_remove_tag(LLVMValueRef fn, unsigned index, const char *key);
/* The same for a variable, which keeps them as metadata. */
const char *kiln_variable_tag(struct kiln_job *job, LLVMValueRef variable, const char *key);
void kiln_set_variable_tag(struct kiln_job *job, LLVMValueRef variable, const char *key, const char *value);
/* What a function's parameter or a call's argument promises, or 1. */
unsigned kiln_stated_alignment(LLVMValueRef holder, unsigned param);
/* Its place among its function's parameters. */
unsigned kiln_param_index(LLVMValueRef param);
/* The type of a parameter that is passed as a pointer to its bytes, or NULL. */
LLVMTypeRef kiln_byval_type(LLVMValueRef fn, unsigned param);
/* The same, or that of a kernel's parameter that points to its caller's copy: see passes/import/mark_params.c. */
LLVMTypeRef kiln_copied_type(LLVMValueRef fn, unsigned param);
void kiln_set_byref_type(LLVMValueRef fn, unsigned param, LLVMTypeRef type);
void kiln_set_byval_type(LLVMValueRef fn, unsigned param, LLVMTypeRef type);
/* Makes the body work on a local copy of a byval parameter. */
void kiln_copy_byval_param(struct kiln_job *job, LLVMValueRef fn, unsigned index);

/* Metadata, as values. */
LLVMValueRef kiln_md_node(struct kiln_job *job, const LLVMValueRef *operands, size_t count);
LLVMValueRef kiln_md_string(struct kiln_job *job, const char *text);
unsigned kiln_md_kind(struct kiln_job *job, const char *name);
/* An instruction's node of that kind, or NULL. */
LLVMValueRef kiln_metadata(struct kiln_job *job, LLVMValueRef inst, const char *kind);
void kiln_set_metadata(struct kiln_job *job, LLVMValueRef inst, const char *kind,
                       const LLVMValueRef *operands, size_t count);
/* Replaces the options of the loop that the branch closes. Each is a node. */
void kiln_set_loop_options(struct kiln_job *job, LLVMValueRef latch, const LLVMValueRef *options,
                           size_t count);
struct kiln_values kiln_md_operands(struct kiln_job *job, LLVMValueRef node); /* an operand may be NULL */
const char *kiln_md_text(struct kiln_job *job, LLVMValueRef value);           /* NULL unless it is a string */
/* Erases the list from the module, and returns its nodes. */
struct kiln_values kiln_take_named_metadata(struct kiln_job *job, const char *name);

/* New instructions go before inst, and take its source line. */
void kiln_build_before(struct kiln_job *job, LLVMValueRef inst);
/* They go before all others of the function. */
void kiln_build_at_start(struct kiln_job *job, LLVMValueRef fn);
/* They go after inst, and after any phis that follow it. */
void kiln_build_after(struct kiln_job *job, LLVMValueRef inst);
/* They go at the end of the block, without a source line. */
void kiln_build_at_end(struct kiln_job *job, LLVMBasicBlockRef block);
/* New instructions take the place of inst and the rest of its block, which are left unreachable. */
void kiln_build_instead_of_rest(struct kiln_job *job, LLVMValueRef inst);
/* Puts a return without a value there. */
void kiln_return_at(struct kiln_job *job, LLVMValueRef inst);
/* Leaves only the allocas in the entry block, and builds at its open end. Returns the block with the rest. */
LLVMBasicBlockRef kiln_open_entry(struct kiln_job *job, LLVMValueRef fn);
/* Calls a function by name, and declares it from the arguments' types if the module lacks it. */
LLVMValueRef kiln_build_call(struct kiln_job *job, const char *name, LLVMTypeRef result,
                             const LLVMValueRef *args, size_t count);
/* The types are those that the intrinsic is overloaded on. */
LLVMValueRef kiln_build_intrinsic(struct kiln_job *job, const char *name, const LLVMTypeRef *types,
                                  size_t type_count, const LLVMValueRef *args, size_t count);
/* Puts a loop from 0 to count - 1 before inst. New instructions go in its body. Returns its counter. */
LLVMValueRef kiln_build_loop(struct kiln_job *job, LLVMValueRef inst, LLVMValueRef count);
/* Has the instructions from `first` to `last` of one block run only if the condition holds. */
void kiln_guard(struct kiln_job *job, LLVMValueRef first, LLVMValueRef last, LLVMValueRef condition);
/* The pointer plus a number of bytes. The first is inbounds too, and gives the pointer itself for 0. */
LLVMValueRef kiln_build_offset(struct kiln_job *job, LLVMValueRef pointer, uint64_t bytes);
LLVMValueRef kiln_build_inbounds_byte_gep(struct kiln_job *job, LLVMValueRef pointer, LLVMValueRef bytes);
LLVMValueRef kiln_build_byte_gep(struct kiln_job *job, LLVMValueRef pointer, LLVMValueRef bytes);
/* The pointer as an i64. */
LLVMValueRef kiln_build_address_bits(struct kiln_job *job, LLVMValueRef pointer);
/* Zero-extends or truncates an integer. */
LLVMValueRef kiln_build_resize(struct kiln_job *job, LLVMValueRef value, unsigned bits);
LLVMValueRef kiln_build_splat(struct kiln_job *job, LLVMValueRef scalar, unsigned lanes);
/* Loads and stores at an offset from the address of a load or store, keeping its volatility. */
LLVMValueRef kiln_build_load_part(struct kiln_job *job, LLVMValueRef load, LLVMTypeRef type, uint64_t offset);
void kiln_build_store_part(struct kiln_job *job, LLVMValueRef store, LLVMValueRef value, uint64_t offset);
/* Assembly that has side effects, and no operands. */
void kiln_build_asm(struct kiln_job *job, const char *text, const char *clobbers);

void kiln_replace_and_erase(LLVMValueRef inst, LLVMValueRef replacement); /* NULL if inst has no uses */
/* Replaces each instruction of the module for which `build` gives a value. True if there was one. */
bool kiln_replace_each(struct kiln_job *job, LLVMValueRef (*build)(struct kiln_job *job, LLVMValueRef inst));
void kiln_replace_operand(LLVMValueRef user, LLVMValueRef old, LLVMValueRef replacement);

/* Replaces fn by a function of another type with the same name, body, attributes and metadata, and returns
 * it. The caller sees to fn's parameters and uses, then deletes it. */
LLVMValueRef kiln_change_signature(struct kiln_job *job, LLVMValueRef fn, LLVMTypeRef type);
/* The same, for a type that keeps each parameter's place. It moves parameters and uses, and deletes fn. */
LLVMValueRef kiln_retype_function(struct kiln_job *job, LLVMValueRef fn, LLVMTypeRef type);
/* Gives a function that nothing calls one more parameter at the end, and returns the new function. */
LLVMValueRef kiln_append_param(struct kiln_job *job, LLVMValueRef fn, LLVMTypeRef type, const char *name);
/* The same for a struct of 64-bit words that is passed by value, and only read. */
LLVMValueRef kiln_append_struct_param(struct kiln_job *job, LLVMValueRef fn, size_t size, const char *name);
/* Hands a value down from the functions that nothing calls, which have it as their last parameter, to those
 * that hold one of the instructions. Those and their callers get it as a new last parameter. All must be called
 * directly. */
void kiln_pass_down(struct kiln_job *job, struct kiln_values users, LLVMTypeRef type, const char *name);
/* The first half of that: it returns the calls of the helpers, whose new last arguments are poison. */
struct kiln_values kiln_add_helper_params(struct kiln_job *job, struct kiln_values users, LLVMTypeRef type,
                                          const char *name);
void kiln_set_last_argument(LLVMValueRef call, LLVMValueRef value);

/* Spells out a list of values or types as the two arguments "array, count". */
#define KILN_VALUES(...) (LLVMValueRef[]){__VA_ARGS__}, KILN_COUNT(((LLVMValueRef[]){__VA_ARGS__}))
#define KILN_TYPES(...) (LLVMTypeRef[]){__VA_ARGS__}, KILN_COUNT(((LLVMTypeRef[]){__VA_ARGS__}))

#endif
