/* Keep the IR of the functions that kiln_map names in the program, for the kernels that tensors compile while
 * it runs. passes/import/mark_function.c has given each of them a kernel, and a kiln_function that points here. */
#include <kiln/tensor/function.h>
#include <string.h>

#include <llvm-c/BitWriter.h>

#include "analysis/builtins.h"
#include "analysis/call_targets.h"
#include "analysis/variable_list.h"
#include "ir/inspect.h"
#include "link/link.h"

/* A hidden kiln_function_code, once for each executable or shared library. */
static const char code_symbol[] = "kiln_functions_linked_by_kilncc";

static bool is_mapped(LLVMValueRef kernel) {
    return kiln_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_FUNCTION);
}

/* The kernel is static, so its id holds its file's checksum, and is unique in any program. */
static const char *symbol_for(struct kiln_job *job, const char *id) {
    const char *name = kiln_format(job->arena, "%.*s", (int)strcspn(id, ".@"), id);
    return kiln_format(job->arena, "%s_%016llx", kiln_identifier(job, name),
                       (unsigned long long)kiln_checksum(id, strlen(id)));
}

/* Weak, so that a program which kilncc did not link gets a message from kiln_map. */
static LLVMValueRef refer_to_code(struct kiln_job *job) {
    LLVMValueRef code = LLVMGetNamedGlobal(job->module, code_symbol);
    if (!code) {
        code = LLVMAddGlobal(job->module, kiln_int_type(job, 8), code_symbol);
        LLVMSetLinkage(code, LLVMExternalWeakLinkage);
        LLVMSetVisibility(code, LLVMHiddenVisibility);
    }
    return code;
}

void kiln_complete_mapped_functions(struct kiln_job *job, uint64_t checksum) {
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels) {
        if (!is_mapped(kernel))
            continue;
        LLVMValueRef descriptor =
            LLVMGetNamedGlobal(job->module, kiln_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_FUNCTION));
        const char *symbol = symbol_for(job, kiln_kernel_id(job, kernel, checksum));
        LLVMValueRef text = LLVMConstStringInContext2(job->context, symbol, strlen(symbol), false);
        LLVMValueRef old = LLVMGetInitializer(descriptor);
        LLVMSetInitializer(descriptor,
                           LLVMConstNamedStruct(
                               LLVMTypeOf(old),
                               KILN_VALUES(LLVMGetAggregateElement(old, 0), LLVMGetAggregateElement(old, 1),
                                           kiln_add_constant(job, text, "kiln.symbol"), refer_to_code(job))));
    }
}

static LLVMValueRef mapped_function(LLVMValueRef kernel) {
    kiln_each_instruction(inst, kernel)
        if (LLVMIsACallInst(inst) && !kiln_is_call_to(inst, KILN_MAY_CALL))
            return LLVMGetCalledValue(inst);
    return NULL;
}

/* A kernel that is compiled later would get variables of its own, and its groups are not the user's. */
static void check_reach(struct kiln_job *job, LLVMValueRef kernel) {
    struct kiln_values reached = kiln_reached_from(job, mapped_function(kernel));
    kiln_each(value, reached) {
        bool is_variable = LLVMIsAGlobalVariable(value) && !LLVMIsGlobalConstant(value) &&
                           (kiln_is_device_variable(value) || kiln_listed(job, value));
        if (is_variable || kiln_is_meeting_point(value) || strcmp(kiln_name(value), "kiln_barrier") == 0)
            kiln_error(job, kernel,
                       "kiln_map cannot use '%s', because it reaches %s '%s'; pass what it needs as operands",
                       kiln_name(mapped_function(kernel)),
                       kiln_listed(job, value) ? "the host variable"
                       : is_variable           ? "the device variable"
                                               : "the collective function",
                       kiln_name(value));
    }
}

/* Two libraries may hold the same object, so the definition is weak. */
static void export_function(struct kiln_job *job, LLVMValueRef kernel) {
    LLVMValueRef fn = mapped_function(kernel);
    LLVMTypeRef type = LLVMGlobalGetValueType(fn);
    const char *symbol = symbol_for(job, kiln_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_KERNEL));
    LLVMValueRef entry = LLVMAddFunction(job->module, symbol, type);
    LLVMSetLinkage(entry, LLVMWeakODRLinkage);
    LLVMValueRef *args = kiln_new(job->arena, LLVMValueRef, LLVMCountParams(entry));
    LLVMGetParams(entry, args);
    kiln_build_at_end(job, LLVMAppendBasicBlockInContext(job->context, entry, ""));
    LLVMBuildRet(job->builder, LLVMBuildCall2(job->builder, type, fn, args, LLVMCountParams(entry), ""));
}

struct kiln_text kiln_extract_mapped_functions(struct kiln_job *job) {
    struct kiln_text bitcode = {0};
    struct kiln_values kernels = kiln_kernels(job);
    bool any = false;
    kiln_each(kernel, kernels) {
        if (is_mapped(kernel))
            check_reach(job, kernel);
        any |= is_mapped(kernel);
    }
    if (!any || job->failed)
        return bitcode;

    struct kiln_job copy = kiln_job_begin(job->session, kiln_copy_module(job), NULL);
    kernels = kiln_kernels(&copy);
    kiln_each(kernel, kernels) {
        if (is_mapped(kernel))
            export_function(&copy, kernel);
        LLVMSetLinkage(kernel, LLVMInternalLinkage);
        kiln_remove_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_KERNEL);
    }
    kiln_run_llvm(&copy, "globaldce");
    LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(copy.module);
    kiln_append(job->arena, &bitcode, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
    LLVMDisposeMemoryBuffer(buffer);
    kiln_job_end(&copy);
    LLVMDisposeModule(copy.module);
    return bitcode;
}

void kiln_embed_mapped_functions(struct kiln_job *job, struct kiln_text bitcode) {
    if (!bitcode.len)
        return;
    LLVMValueRef bytes = kiln_add_constant(
        job, LLVMConstStringInContext2(job->context, bitcode.at, bitcode.len, true), "kiln.functions");
    LLVMValueRef members =
        kiln_struct(job, KILN_VALUES(kiln_int(job, 64, KILN_FUNCTION_CODE_VERSION_), bytes,
                                     kiln_int(job, 64, bitcode.len),
                                     kiln_int(job, 64, kiln_checksum(bitcode.at, bitcode.len))));
    LLVMValueRef code = kiln_add_constant(job, members, code_symbol);
    LLVMSetLinkage(code, LLVMExternalLinkage);
    LLVMSetVisibility(code, LLVMHiddenVisibility);
}
