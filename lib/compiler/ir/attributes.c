/* Attributes, tags and metadata. */
#include <assert.h>
#include <string.h>

#include <llvm-c/DebugInfo.h>

#include "ir/ir.h"
#include "ir/shim.h"

/* Kiln says "nocapture" with every LLVM. That is "captures" with the value 0. */
static bool stands_for_captures(const char *name) {
    return KILN_LLVM_HAS_CAPTURES && strcmp(name, "nocapture") == 0;
}

/* LLVM would take a name that it does not know for an attribute that nothing has. */
static unsigned attribute_kind(const char *name) {
    name = stands_for_captures(name) ? "captures" : name;
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    assert(kind);
    return kind;
}

LLVMAttributeRef kiln_attribute(LLVMValueRef holder, unsigned index, const char *name) {
    LLVMAttributeRef found = LLVMIsAFunction(holder)
                                 ? LLVMGetEnumAttributeAtIndex(holder, index, attribute_kind(name))
                                 : LLVMGetCallSiteEnumAttribute(holder, index, attribute_kind(name));
    return found && stands_for_captures(name) && LLVMGetEnumAttributeValue(found) ? NULL : found;
}

static void add(LLVMValueRef holder, unsigned index, LLVMAttributeRef attribute) {
    if (LLVMIsAFunction(holder))
        LLVMAddAttributeAtIndex(holder, index, attribute);
    else
        LLVMAddCallSiteAttribute(holder, index, attribute);
}

void kiln_add_attribute(LLVMValueRef holder, unsigned index, const char *name, uint64_t value) {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(holder));
    add(holder, index, LLVMCreateEnumAttribute(context, attribute_kind(name), value));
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

void kiln_remove_tag(LLVMValueRef fn, unsigned index, const char *key) {
    LLVMRemoveStringAttributeAtIndex(fn, index, key, strlen(key));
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

unsigned kiln_param_index(LLVMValueRef param) {
    unsigned index = 0;
    while ((param = LLVMGetPreviousParam(param)))
        index++;
    return index;
}

LLVMTypeRef kiln_byval_type(LLVMValueRef fn, unsigned param) {
    LLVMAttributeRef byval = kiln_attribute(fn, param + 1, "byval");
    return byval ? LLVMGetTypeAttributeValue(byval) : NULL;
}

LLVMTypeRef kiln_copied_type(LLVMValueRef fn, unsigned param) {
    LLVMAttributeRef byref = kiln_attribute(fn, param + 1, "byref");
    return byref ? LLVMGetTypeAttributeValue(byref) : kiln_byval_type(fn, param);
}

static void set_type_attribute(LLVMValueRef fn, unsigned param, const char *name, LLVMTypeRef type) {
    add(fn, param + 1, LLVMCreateTypeAttribute(LLVMGetTypeContext(type), attribute_kind(name), type));
}

void kiln_set_byref_type(LLVMValueRef fn, unsigned param, LLVMTypeRef type) {
    set_type_attribute(fn, param, "byref", type);
}

void kiln_set_byval_type(LLVMValueRef fn, unsigned param, LLVMTypeRef type) {
    set_type_attribute(fn, param, "byval", type);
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

LLVMValueRef kiln_metadata(struct kiln_job *job, LLVMValueRef inst, const char *kind) {
    return LLVMGetMetadata(inst, kiln_md_kind(job, kind));
}

void kiln_set_metadata(struct kiln_job *job, LLVMValueRef inst, const char *kind,
                       const LLVMValueRef *operands, size_t count) {
    LLVMSetMetadata(inst, kiln_md_kind(job, kind), kiln_md_node(job, operands, count));
}

void kiln_set_loop_options(struct kiln_job *job, LLVMValueRef latch, const LLVMValueRef *options,
                           size_t count) {
    LLVMMetadataRef *operands = kiln_new(job->arena, LLVMMetadataRef, 1 + count);
    operands[0] = LLVMTemporaryMDNode(job->context, NULL, 0);
    for (size_t i = 0; i < count; i++)
        operands[1 + i] = LLVMValueAsMetadata(options[i]);
    LLVMMetadataRef node = LLVMMDNodeInContext2(job->context, operands, 1 + count);
    LLVMMetadataReplaceAllUsesWith(operands[0], node); /* a loop's node starts with itself */
    LLVMSetMetadata(latch, kiln_md_kind(job, "llvm.loop"), LLVMMetadataAsValue(job->context, node));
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

struct kiln_values kiln_take_named_metadata(struct kiln_job *job, const char *name) {
    size_t count = LLVMGetNamedMetadataNumOperands(job->module, name);
    struct kiln_values nodes = {kiln_new(job->arena, LLVMValueRef, count), count, count};
    LLVMGetNamedMetadataOperands(job->module, name, nodes.at);
    kiln_shim_erase_named_metadata(job->module, name);
    return nodes;
}

void kiln_make_pure(LLVMValueRef call) {
    static const char *const attributes[] = {"memory", "nounwind", "willreturn", "nosync", "nofree"};
    for (size_t i = 0; i < KILN_COUNT(attributes); i++)
        kiln_add_attribute(kiln_callee(call), KILN_FUNCTION_INDEX, attributes[i], 0);
    kiln_remove_attribute(call, KILN_FUNCTION_INDEX, "memory");
}
