#include "ir/ir.h"

#include <string.h>

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>

#include <llvm-c/DebugInfo.h>

#include "ir/shim.h"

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

bool kiln_is_intrinsic(LLVMValueRef inst, const char *name) {
    LLVMValueRef callee = kiln_callee(inst);
    return callee && LLVMGetIntrinsicID(callee) &&
           LLVMGetIntrinsicID(callee) == LLVMLookupIntrinsicID(name, strlen(name));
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

const char *kiln_constant_string(struct kiln_job *job, LLVMValueRef pointer) {
    int64_t offset = 0;
    LLVMValueRef global = LLVMIsAGlobalVariable(kiln_shim_strip_offsets(job->module, pointer, &offset));
    LLVMValueRef bytes = global && LLVMIsGlobalConstant(global) ? LLVMGetInitializer(global) : NULL;
    if (bytes && LLVMIsNull(bytes))
        return "";
    if (!bytes || !LLVMIsAConstantDataArray(bytes) || !LLVMIsConstantString(bytes))
        return NULL;
    size_t len;
    const char *text = LLVMGetAsString(bytes, &len);
    return (uint64_t)offset < len ? kiln_format(job->arena, "%.*s", (int)(len - offset), text + offset)
                                  : NULL;
}

LLVMTypeRef kiln_scalar_type(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

bool kiln_is_portable_lane_count(unsigned lanes) {
    return (lanes >= 2 && lanes <= 4) || lanes == 8 || lanes == 16;
}

uint64_t kiln_size_of(struct kiln_job *job, LLVMTypeRef type) {
    return LLVMABISizeOfType(LLVMGetModuleDataLayout(job->module), type);
}

unsigned kiln_align_of(struct kiln_job *job, LLVMTypeRef type) {
    return LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(job->module), type);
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

unsigned kiln_member_count(LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
        return LLVMCountStructElementTypes(type);
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : LLVMGetArrayLength2(type);
}

LLVMTypeRef kiln_member_type(LLVMTypeRef type, unsigned index) {
    return LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMStructGetTypeAtIndex(type, index)
                                                       : LLVMGetElementType(type);
}

uint64_t kiln_member_offset(struct kiln_job *job, LLVMTypeRef type, unsigned index) {
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
        return LLVMOffsetOfElement(LLVMGetModuleDataLayout(job->module), type, index);
    return index * kiln_size_of(job, LLVMGetElementType(type));
}

LLVMTypeRef kiln_int_type(struct kiln_job *job, unsigned bits) {
    return LLVMIntTypeInContext(job->context, bits);
}

LLVMTypeRef kiln_pointer_type(struct kiln_job *job) {
    return LLVMPointerTypeInContext(job->context, 0);
}

LLVMValueRef kiln_int(struct kiln_job *job, unsigned bits, uint64_t value) {
    return LLVMConstInt(kiln_int_type(job, bits), value, false);
}

static unsigned attribute_kind(const char *name) {
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

LLVMAttributeRef kiln_attribute(LLVMValueRef holder, unsigned index, const char *name) {
    return LLVMIsAFunction(holder) ? LLVMGetEnumAttributeAtIndex(holder, index, attribute_kind(name))
                                   : LLVMGetCallSiteEnumAttribute(holder, index, attribute_kind(name));
}

void kiln_add_attribute(LLVMValueRef holder, unsigned index, const char *name, uint64_t value) {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(holder));
    LLVMAttributeRef attribute = LLVMCreateEnumAttribute(context, attribute_kind(name), value);
    if (LLVMIsAFunction(holder))
        LLVMAddAttributeAtIndex(holder, index, attribute);
    else
        LLVMAddCallSiteAttribute(holder, index, attribute);
}

void kiln_remove_attribute(LLVMValueRef holder, unsigned index, const char *name) {
    if (LLVMIsAFunction(holder))
        LLVMRemoveEnumAttributeAtIndex(holder, index, attribute_kind(name));
    else
        LLVMRemoveCallSiteEnumAttribute(holder, index, attribute_kind(name));
}

void kiln_copy_attributes(struct kiln_job *job, LLVMValueRef from, unsigned from_index, LLVMValueRef to,
                          unsigned to_index) {
    unsigned count = LLVMGetAttributeCountAtIndex(from, from_index);
    LLVMAttributeRef *attributes = kiln_new(job->arena, LLVMAttributeRef, count);
    LLVMGetAttributesAtIndex(from, from_index, attributes);
    for (unsigned i = 0; i < count; i++)
        LLVMAddAttributeAtIndex(to, to_index, attributes[i]);
}

const char *kiln_tag(LLVMValueRef fn, unsigned index, const char *key) {
    LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(fn, index, key, strlen(key));
    if (!attribute)
        return NULL;
    unsigned len;
    const char *value = LLVMGetStringAttributeValue(attribute, &len);
    return len ? value : "";
}

void kiln_set_tag(LLVMValueRef fn, unsigned index, const char *key, const char *value) {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(fn));
    LLVMAddAttributeAtIndex(fn, index,
                            LLVMCreateStringAttribute(context, key, strlen(key), value, strlen(value)));
}

const char *kiln_variable_tag(struct kiln_job *job, LLVMValueRef variable, const char *key) {
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(variable, &count);
    struct kiln_values operands = {0};
    for (unsigned i = 0; i < count; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) == kiln_md_kind(job, key))
            operands = kiln_md_operands(
                job, LLVMMetadataAsValue(job->context, LLVMValueMetadataEntriesGetMetadata(entries, i)));
    LLVMDisposeValueMetadataEntries(entries);
    return operands.len ? kiln_md_text(job, operands.at[0]) : NULL;
}

void kiln_set_variable_tag(struct kiln_job *job, LLVMValueRef variable, const char *key, const char *value) {
    LLVMValueRef node = kiln_md_node(job, KILN_VALUES(kiln_md_string(job, value)));
    LLVMGlobalSetMetadata(variable, kiln_md_kind(job, key), LLVMValueAsMetadata(node));
}

unsigned kiln_stated_alignment(LLVMValueRef holder, unsigned param) {
    LLVMAttributeRef stated = kiln_attribute(holder, param + 1, "align");
    return stated ? LLVMGetEnumAttributeValue(stated) : 1;
}

LLVMTypeRef kiln_byval_type(LLVMValueRef fn, unsigned param) {
    LLVMAttributeRef byval = kiln_attribute(fn, param + 1, "byval");
    return byval ? LLVMGetTypeAttributeValue(byval) : NULL;
}

void kiln_copy_byval_param(struct kiln_job *job, LLVMValueRef fn, unsigned index) {
    LLVMTypeRef type = kiln_byval_type(fn, index);
    LLVMValueRef param = LLVMGetParam(fn, index);
    LLVMAttributeRef stated = kiln_attribute(fn, index + 1, "align");
    unsigned align = stated ? LLVMGetEnumAttributeValue(stated) : kiln_align_of(job, type);
    kiln_build_before(job, kiln_first_instruction(fn));
    LLVMValueRef copy = LLVMBuildAlloca(job->builder, type, "");
    LLVMSetAlignment(copy, align);
    LLVMReplaceAllUsesWith(param, copy);
    LLVMBuildMemCpy(job->builder, copy, align, param, 1, kiln_int(job, 64, kiln_size_of(job, type)));
}

LLVMValueRef kiln_md_node(struct kiln_job *job, const LLVMValueRef *operands, size_t count) {
    return LLVMMDNodeInContext(job->context, (LLVMValueRef *)operands, count);
}

LLVMValueRef kiln_md_string(struct kiln_job *job, const char *text) {
    return LLVMMDStringInContext(job->context, text, strlen(text));
}

unsigned kiln_md_kind(struct kiln_job *job, const char *name) {
    return LLVMGetMDKindIDInContext(job->context, name, strlen(name));
}

void kiln_build_before(struct kiln_job *job, LLVMValueRef inst) {
    LLVMPositionBuilderBefore(job->builder, inst);
    LLVMSetCurrentDebugLocation2(job->builder, LLVMInstructionGetDebugLoc(inst));
}

void kiln_build_after(struct kiln_job *job, LLVMValueRef inst) {
    LLVMValueRef next = LLVMGetNextInstruction(inst);
    while (next && LLVMIsAPHINode(next))
        next = LLVMGetNextInstruction(next);
    LLVMPositionBuilder(job->builder, LLVMGetInstructionParent(inst), next);
    LLVMSetCurrentDebugLocation2(job->builder, LLVMInstructionGetDebugLoc(inst));
}

void kiln_build_at_end(struct kiln_job *job, LLVMBasicBlockRef block) {
    LLVMPositionBuilderAtEnd(job->builder, block);
    LLVMSetCurrentDebugLocation2(job->builder, NULL);
}

/* The verifier wants a line on every call that could be inlined into a function with debug information. */
static void ensure_line(struct kiln_job *job, LLVMValueRef call) {
    LLVMMetadataRef scope = LLVMGetSubprogram(kiln_function_of(call));
    if (scope && !LLVMInstructionGetDebugLoc(call))
        LLVMInstructionSetDebugLoc(call, LLVMDIBuilderCreateDebugLocation(job->context, 0, 0, scope, NULL));
}

LLVMBasicBlockRef kiln_open_entry(struct kiln_job *job, LLVMValueRef fn) {
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(fn);
    struct kiln_values allocas = {0};
    kiln_each_in_block(inst, entry)
        if (LLVMIsAAllocaInst(inst))
            kiln_push(job->arena, &allocas, inst);
    LLVMBasicBlockRef rest = kiln_shim_split_block(LLVMGetFirstInstruction(entry), "start");
    LLVMInstructionEraseFromParent(LLVMGetFirstInstruction(entry));
    kiln_build_at_end(job, entry);
    kiln_each(alloca, allocas) {
        LLVMInstructionRemoveFromParent(alloca);
        LLVMInsertIntoBuilderWithName(job->builder, alloca, kiln_format(job->arena, "%s", kiln_name(alloca)));
    }
    return rest;
}

LLVMValueRef kiln_build_call(struct kiln_job *job, const char *name, LLVMTypeRef result,
                             const LLVMValueRef *args, size_t count) {
    LLVMTypeRef *params = kiln_new(job->arena, LLVMTypeRef, count);
    for (size_t i = 0; i < count; i++)
        params[i] = LLVMTypeOf(args[i]);
    LLVMTypeRef type = LLVMFunctionType(result, params, count, false);
    LLVMValueRef fn = LLVMGetNamedFunction(job->module, name);
    if (!fn)
        fn = LLVMAddFunction(job->module, name, type);
    LLVMValueRef call = LLVMBuildCall2(job->builder, type, fn, (LLVMValueRef *)args, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(fn));
    ensure_line(job, call);
    return call;
}

LLVMValueRef kiln_build_intrinsic(struct kiln_job *job, const char *name, const LLVMTypeRef *types,
                                  size_t type_count, const LLVMValueRef *args, size_t count) {
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    LLVMValueRef fn = LLVMGetIntrinsicDeclaration(job->module, id, (LLVMTypeRef *)types, type_count);
    return LLVMBuildCall2(job->builder, LLVMGlobalGetValueType(fn), fn, (LLVMValueRef *)args, count, "");
}

LLVMValueRef kiln_build_loop(struct kiln_job *job, LLVMValueRef inst, LLVMValueRef count) {
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef type = LLVMTypeOf(count);
    LLVMBasicBlockRef before = LLVMGetInstructionParent(inst), after = kiln_shim_split_block(inst, "after");
    LLVMBasicBlockRef body = LLVMInsertBasicBlockInContext(job->context, after, "body");
    LLVMValueRef onward = LLVMGetBasicBlockTerminator(before);
    kiln_build_before(job, onward);
    LLVMBuildCondBr(b, LLVMBuildIsNull(b, count, ""), after, body);
    LLVMInstructionEraseFromParent(onward);

    LLVMPositionBuilderAtEnd(b, body);
    LLVMValueRef counter = LLVMBuildPhi(b, type, "");
    LLVMValueRef next = LLVMBuildNUWAdd(b, counter, LLVMConstInt(type, 1, false), "");
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntEQ, next, count, ""), after, body);
    LLVMAddIncoming(counter, (LLVMValueRef[]){LLVMConstNull(type), next}, (LLVMBasicBlockRef[]){before, body},
                    2);
    kiln_build_before(job, next);
    return counter;
}

LLVMValueRef kiln_build_offset(struct kiln_job *job, LLVMValueRef pointer, uint64_t bytes) {
    LLVMValueRef index = kiln_int(job, 64, bytes);
    return bytes ? LLVMBuildInBoundsGEP2(job->builder, kiln_int_type(job, 8), pointer, &index, 1, "")
                 : pointer;
}

void kiln_replace_and_erase(LLVMValueRef inst, LLVMValueRef replacement) {
    if (replacement)
        LLVMReplaceAllUsesWith(inst, replacement);
    LLVMInstructionEraseFromParent(inst);
}

bool kiln_replace_each(struct kiln_job *job, LLVMValueRef (*build)(struct kiln_job *job, LLVMValueRef inst)) {
    bool changed = false;
    struct kiln_values instructions = kiln_all_instructions(job);
    kiln_each(inst, instructions) {
        LLVMValueRef replacement = build(job, inst);
        if (replacement)
            kiln_replace_and_erase(inst, replacement);
        changed |= replacement != NULL;
    }
    return changed;
}

void kiln_replace_operand(LLVMValueRef user, LLVMValueRef old, LLVMValueRef replacement) {
    for (int i = 0; i < LLVMGetNumOperands(user); i++)
        if (LLVMGetOperand(user, i) == old)
            LLVMSetOperand(user, i, replacement);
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

LLVMValueRef kiln_change_signature(struct kiln_job *job, LLVMValueRef fn, LLVMTypeRef type) {
    LLVMValueRef changed = LLVMAddFunction(job->module, "", type);
    kiln_take_name(job, changed, fn);
    kiln_shim_move_body(fn, changed);
    return changed;
}

LLVMValueRef kiln_retype_function(struct kiln_job *job, LLVMValueRef fn, LLVMTypeRef type) {
    LLVMValueRef changed = kiln_change_signature(job, fn, type);
    for (unsigned i = 0; i < LLVMCountParams(fn); i++) {
        LLVMValueRef old = LLVMGetParam(fn, i), param = LLVMGetParam(changed, i);
        kiln_take_name(job, param, old);
        kiln_shim_set_type(old, LLVMTypeOf(param));
        LLVMReplaceAllUsesWith(old, param);
    }
    LLVMReplaceAllUsesWith(fn, changed);
    LLVMDeleteFunction(fn);
    return changed;
}

LLVMValueRef kiln_append_param(struct kiln_job *job, LLVMValueRef fn, LLVMTypeRef type, const char *name) {
    unsigned count = LLVMCountParams(fn);
    LLVMTypeRef old = LLVMGlobalGetValueType(fn), *params = kiln_new(job->arena, LLVMTypeRef, count + 1);
    LLVMGetParamTypes(old, params);
    params[count] = type;
    fn = kiln_retype_function(job, fn, LLVMFunctionType(LLVMGetReturnType(old), params, count + 1, false));
    kiln_set_name(LLVMGetParam(fn, count), name);
    return fn;
}

static void pass_last_param(struct kiln_job *job, LLVMValueRef call) {
    struct kiln_values args = kiln_arguments(job, call);
    LLVMValueRef callee = kiln_callee(call);
    kiln_push(job->arena, &args, LLVMGetLastParam(kiln_function_of(call)));
    kiln_build_before(job, call);
    LLVMValueRef longer =
        LLVMBuildCall2(job->builder, LLVMGlobalGetValueType(callee), callee, args.at, args.len, "");
    LLVMSetInstructionCallConv(longer, LLVMGetInstructionCallConv(call));
    kiln_replace_and_erase(call, longer);
}

void kiln_pass_down(struct kiln_job *job, struct kiln_values users, LLVMTypeRef type, const char *name) {
    struct kiln_map seen = {0};
    struct kiln_values helpers = {0}, work = {0}, calls = {0};
    kiln_each(user, users)
        kiln_push(job->arena, &work, user);
    kiln_each(inst, work) {
        LLVMValueRef fn = kiln_function_of(inst);
        if (!LLVMGetFirstUse(fn) || !kiln_set_add(job->arena, &seen, fn))
            continue;
        kiln_push(job->arena, &helpers, fn);
        kiln_each_use(use, fn) {
            kiln_push(job->arena, &work, LLVMGetUser(use));
            kiln_push(job->arena, &calls, LLVMGetUser(use));
        }
    }
    /* What they touch is now reached through a parameter. */
    kiln_each(helper, helpers)
        kiln_remove_attribute(kiln_append_param(job, helper, type, name), KILN_FUNCTION_INDEX, "memory");
    kiln_each(call, calls)
        pass_last_param(job, call);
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

struct kiln_values kiln_md_operands(struct kiln_job *job, LLVMValueRef node) {
    size_t count = LLVMGetMDNodeNumOperands(node);
    struct kiln_values operands = {kiln_new(job->arena, LLVMValueRef, count), count, count};
    LLVMGetMDNodeOperands(node, operands.at);
    return operands;
}

const char *kiln_md_text(struct kiln_job *job, LLVMValueRef value) {
    unsigned len;
    const char *text = value ? LLVMGetMDString(value, &len) : NULL;
    return text ? kiln_format(job->arena, "%.*s", (int)len, text) : NULL;
}
