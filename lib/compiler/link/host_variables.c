/* Give a symbol to each static variable that may be shared with kernels, since device code and its table of
 * variables are an object of their own. Any file may be called from a kernel, so every file does this. Only a
 * variable that is written, or whose address goes astray, gets one, and so does a function that one may point to.
 *   @calls = internal global i32 0  ->  @kiln_host_calls_9f... = weak hidden alias @calls
 */
#include <llvm-c/BitWriter.h>

#include "analysis/address_uses.h"
#include "ir/inspect.h"
#include "link/link.h"
#include "passes/legalise/alignment.h"
#include "passes/lower/lower.h"

static bool may_be_shared(LLVMValueRef variable) {
    return !LLVMIsDeclaration(variable) && !LLVMIsThreadLocal(variable) &&
           !kiln_is_shared_variable(variable) && LLVMGetLinkage(variable) != LLVMPrivateLinkage &&
           LLVMGetLinkage(variable) != LLVMAppendingLinkage;
}

static uint64_t checksum_of(LLVMModuleRef module) {
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    uint64_t checksum = kiln_checksum(LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode));
    LLVMDisposeMemoryBuffer(bitcode);
    return checksum;
}

/* A device's copy lies as the host's does, and a GPU faults on the misaligned words that x86 reads. */
static void align_generously(struct kiln_job *job, LLVMValueRef variable) {
    const char *section = LLVMGetSection(variable);
    if (LLVMGetAlignment(variable) && (!section || !*section || kiln_is_device_variable(variable)))
        LLVMSetAlignment(
            variable, kiln_generous_alignment(kiln_variable_size(job, variable), LLVMGetAlignment(variable)));
}

/* A kernel may compare the strings of a constant table with a pointer that the host took from it. */
static bool is_in_named_table(LLVMValueRef constant, const struct kiln_map *host) {
    kiln_each_use(use, constant) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAGlobalVariable(user)
                ? LLVMIsGlobalConstant(user) && may_be_shared(user) && kiln_map_get(host, user)
                : LLVMIsAConstant(user) && is_in_named_table(user, host))
            return true;
    }
    return false;
}

static bool is_handed_out(struct kiln_job *job, LLVMValueRef constant, const struct kiln_map *host) {
    if (!kiln_is_local(constant) || !LLVMIsGlobalConstant(constant) || !kiln_map_get(host, constant))
        return false;
    if (kiln_is_literal(constant) ? !is_in_named_table(constant, host) : !may_be_shared(constant))
        return false;
    return is_in_named_table(constant, host) || kiln_address_uses(job, constant, NULL) & USE_ESCAPES;
}

static bool may_be_device_only(LLVMValueRef value) {
    if (LLVMIsDeclaration(value))
        return !(LLVMIsAFunction(value) && LLVMGetIntrinsicID(value)) &&
               !kiln_is_math_function(kiln_name(value));
    if (!LLVMIsAFunction(value))
        return kiln_is_shared_variable(value);
    kiln_each_instruction(inst, value)
        if (kiln_inline_asm_of(inst))
            return true;
    return false;
}

static struct kiln_values find_shareable(struct kiln_job *job) {
    struct kiln_values named = {0}, roots = kiln_host_roots(job);
    kiln_each_global(global, job->module) {
        if (!may_be_shared(global))
            continue;
        align_generously(job, global);
        if (kiln_is_local(global) && !LLVMIsGlobalConstant(global) &&
            kiln_address_uses(job, global, NULL) & USE_MAY_CHANGE) {
            kiln_push(job->arena, &named, global);
            kiln_push(job->arena, &roots, global);
        }
    }
    /* A symbol would keep alive what only kernels reach, and that may be a helper which the host cannot link. */
    struct kiln_map host = kiln_reached_by_host(job, roots);
    kiln_each_global(global, job->module)
        if (is_handed_out(job, global, &host))
            kiln_push(job->arena, &named, global);
    struct kiln_map device = kiln_set_of(job, kiln_reached_until(job, kiln_kernels(job), NULL));
    struct kiln_map doubtful = device.len ? kiln_reaching(job, may_be_device_only) : device;
    kiln_each_function(fn, job->module)
        if (kiln_is_local(fn) && kiln_is_address_taken(fn) && !kiln_starts_with(kiln_name(fn), "kiln.") &&
            (kiln_map_get(&host, fn) ||
             (kiln_map_get(&device, fn) && !kiln_is_kernel(fn) && !kiln_map_get(&doubtful, fn))))
            kiln_push(job->arena, &named, fn);
    return named;
}

void kiln_name_host_variables(struct kiln_job *job) {
    struct kiln_values named = find_shareable(job);
    unsigned long long file = named.len ? checksum_of(job->module) : 0;
    kiln_each(global, named)
        kiln_set_variable_tag(
            job, global, KILN_TAG_SYMBOL,
            kiln_format(job->arena, "kiln_host_%s_%016llx", kiln_identifier(job, kiln_name(global)), file));
}

void kiln_export_host_variables(struct kiln_job *job) {
    struct kiln_values globals = kiln_globals_and_functions(job);
    kiln_each(global, globals) {
        const char *symbol = kiln_variable_tag(job, global, KILN_TAG_SYMBOL);
        if (!symbol)
            continue;
        LLVMValueRef alias = LLVMAddAlias2(job->module, LLVMGlobalGetValueType(global), 0, global, symbol);
        LLVMSetLinkage(alias, LLVMWeakAnyLinkage); /* a program may hold one object twice */
        LLVMSetVisibility(alias, LLVMHiddenVisibility);
    }
}
