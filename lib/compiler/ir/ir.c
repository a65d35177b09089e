#include "ir/ir.h"

#include <string.h>

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>

#include <llvm-c/DebugInfo.h>

static LLVMValueRef first_from(LLVMBasicBlockRef block) {
    while (block && !LLVMGetFirstInstruction(block))
        block = LLVMGetNextBasicBlock(block);
    return block ? LLVMGetFirstInstruction(block) : NULL;
}

LLVMValueRef kiln_first_instruction(LLVMValueRef fn) {
    return first_from(LLVMGetFirstBasicBlock(fn));
}

LLVMValueRef kiln_next_instruction(LLVMValueRef inst) {
    LLVMValueRef next = LLVMGetNextInstruction(inst);
    return next ? next : first_from(LLVMGetNextBasicBlock(LLVMGetInstructionParent(inst)));
}

struct kiln_values kiln_functions(struct kiln_job *job) {
    struct kiln_values list = {0};
    kiln_each_function(fn, job->module)
        kiln_push(job->arena, &list, fn);
    return list;
}

struct kiln_values kiln_globals(struct kiln_job *job) {
    struct kiln_values list = {0};
    kiln_each_global(global, job->module)
        kiln_push(job->arena, &list, global);
    return list;
}

struct kiln_values kiln_globals_and_functions(struct kiln_job *job) {
    struct kiln_values list = kiln_globals(job);
    kiln_each_function(fn, job->module)
        kiln_push(job->arena, &list, fn);
    return list;
}

struct kiln_values kiln_instructions(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values list = {0};
    kiln_each_instruction(inst, fn)
        kiln_push(job->arena, &list, inst);
    return list;
}

struct kiln_values kiln_all_instructions(struct kiln_job *job) {
    struct kiln_values list = {0};
    kiln_each_function(fn, job->module)
        kiln_each_instruction(inst, fn)
            kiln_push(job->arena, &list, inst);
    return list;
}

struct kiln_values kiln_users(struct kiln_job *job, LLVMValueRef value) {
    struct kiln_values list = {0};
    struct kiln_map seen = {0};
    kiln_each_use(use, value)
        if (kiln_set_add(job->arena, &seen, LLVMGetUser(use)))
            kiln_push(job->arena, &list, LLVMGetUser(use));
    return list;
}

struct kiln_values kiln_calls_to(struct kiln_job *job, const char *name) {
    struct kiln_values calls = {0};
    LLVMValueRef fn = LLVMGetNamedFunction(job->module, name);
    if (!fn)
        return calls;
    struct kiln_values users = kiln_users(job, fn);
    kiln_each(user, users)
        if (kiln_callee(user) == fn)
            kiln_push(job->arena, &calls, user);
    return calls;
}

struct kiln_values kiln_arguments(struct kiln_job *job, LLVMValueRef call) {
    struct kiln_values list = {0};
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        kiln_push(job->arena, &list, LLVMGetOperand(call, i));
    return list;
}

struct kiln_map kiln_set_of(struct kiln_job *job, struct kiln_values values) {
    struct kiln_map set = {0};
    kiln_each(value, values)
        kiln_set_add(job->arena, &set, value);
    return set;
}

LLVMValueRef kiln_named_global(struct kiln_job *job, const char *name) {
    LLVMValueRef global = LLVMGetNamedGlobal(job->module, name);
    global = global ? global : LLVMGetNamedFunction(job->module, name);
    return global ? global : LLVMGetNamedGlobalAlias(job->module, name, strlen(name));
}

static bool has_computed_goto(LLVMModuleRef module) {
    kiln_each_function(fn, module)
        kiln_each_use(use, fn)
            if (LLVMIsABlockAddress(LLVMGetUser(use)))
                return true;
    return false;
}

/* LLVM 19's clone leaves a table of labels pointing into the original. */
LLVMModuleRef kiln_copy_module(struct kiln_job *job) {
    if (!has_computed_goto(job->module))
        return LLVMCloneModule(job->module);
    LLVMModuleRef copy = NULL;
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(job->module);
    LLVMParseBitcodeInContext2(job->context, bitcode, &copy);
    LLVMDisposeMemoryBuffer(bitcode);
    return copy;
}

const char *kiln_name(LLVMValueRef value) {
    size_t len;
    const char *name = LLVMGetValueName2(value, &len);
    return len ? name : "";
}

void kiln_set_name(LLVMValueRef value, const char *name) {
    LLVMSetValueName2(value, name, strlen(name));
}

LLVMValueRef kiln_function_of(LLVMValueRef inst) {
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(inst));
}

LLVMValueRef kiln_callee(LLVMValueRef inst) {
    return LLVMIsACallInst(inst) ? LLVMIsAFunction(LLVMGetCalledValue(inst)) : NULL;
}

const char *kiln_callee_name(LLVMValueRef inst) {
    LLVMValueRef callee = kiln_callee(inst);
    return callee ? kiln_name(callee) : "";
}

LLVMOpcode kiln_opcode(LLVMValueRef value) {
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

bool kiln_is_local(LLVMValueRef global) {
    return LLVMGetLinkage(global) == LLVMInternalLinkage || LLVMGetLinkage(global) == LLVMPrivateLinkage;
}

bool kiln_is_pointer(LLVMValueRef value) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

uint64_t kiln_variable_size(struct kiln_job *job, LLVMValueRef global) {
    return kiln_size_of(job, LLVMGlobalGetValueType(global));
}

uint64_t kiln_alloca_size(struct kiln_job *job, LLVMValueRef alloca) {
    return kiln_size_of(job, LLVMGetAllocatedType(alloca)) *
           LLVMConstIntGetZExtValue(LLVMGetOperand(alloca, 0));
}

void kiln_replace_variable(struct kiln_job *job, LLVMValueRef old, LLVMValueRef value) {
    LLVMValueRef variable = LLVMAddGlobalInAddressSpace(job->module, LLVMTypeOf(value), "",
                                                        LLVMGetPointerAddressSpace(LLVMTypeOf(old)));
    unsigned align = LLVMGetAlignment(old);
    kiln_take_name(job, variable, old);
    LLVMSetInitializer(variable, value);
    LLVMSetLinkage(variable, LLVMGetLinkage(old));
    LLVMSetSection(variable, LLVMGetSection(old) ? LLVMGetSection(old) : "");
    LLVMSetAlignment(variable, align ? align : kiln_align_of(job, LLVMGlobalGetValueType(old)));
    LLVMSetGlobalConstant(variable, LLVMIsGlobalConstant(old));
    LLVMSetExternallyInitialized(variable, LLVMIsExternallyInitialized(old));
    LLVMReplaceAllUsesWith(old, variable);
    LLVMDeleteGlobal(old);
}

LLVMValueRef kiln_int(struct kiln_job *job, unsigned bits, uint64_t value) {
    return LLVMConstInt(kiln_int_type(job, bits), value, false);
}

const char *kiln_identifier(struct kiln_job *job, const char *name) {
    struct kiln_text text = {0};
    for (const char *c = name; *c; c++) {
        bool letter = (*c | 32) >= 'a' && (*c | 32) <= 'z', digit = *c >= '0' && *c <= '9' && c != name;
        if (letter || digit || (*c == '_' && name[1]))
            kiln_append(job->arena, &text, c, 1);
        else
            kiln_appendf(job->arena, &text, "_%02x", (unsigned char)*c);
    }
    return text.len ? text.at : "unnamed";
}

void kiln_take_name(struct kiln_job *job, LLVMValueRef to, LLVMValueRef from) {
    const char *name = kiln_format(job->arena, "%s", kiln_name(from));
    kiln_set_name(from, "");
    kiln_set_name(to, name);
}

LLVMValueRef kiln_add_constant(struct kiln_job *job, LLVMValueRef value, const char *name) {
    LLVMValueRef global = LLVMAddGlobal(job->module, LLVMTypeOf(value), name);
    LLVMSetInitializer(global, value);
    LLVMSetGlobalConstant(global, true);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    return global;
}

LLVMValueRef kiln_struct(struct kiln_job *job, const LLVMValueRef *members, size_t count) {
    return LLVMConstStructInContext(job->context, (LLVMValueRef *)members, count, false);
}
