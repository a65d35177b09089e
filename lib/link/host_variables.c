/* Let a branch for the host use the static variables of its file. Device code is an object of its own, so it
 * needs a symbol for each; passes/fold_target.c refers to them. Only a file that tests the target pays.
 *   @calls = internal global i32 0  ->  @kiln_host_calls_9f... = weak hidden alias @calls
 */
#include <llvm-c/BitWriter.h>

#include "link/link.h"
#include "passes/internal.h"

/* A symbol would keep alive what a variable points to, and that may be a helper which the host cannot link. */
static bool needs_symbol(struct kiln_job *job, LLVMValueRef global) {
    return LLVMGetLinkage(global) == LLVMInternalLinkage && kiln_is_host_variable(global) &&
           kiln_reached_from(job, global).len == 1;
}

static uint64_t checksum_of(LLVMModuleRef module) {
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    uint64_t checksum = kiln_checksum(LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode));
    LLVMDisposeMemoryBuffer(bitcode);
    return checksum;
}

void kiln_name_host_variables(struct kiln_job *job) {
    if (!kiln_calls_to(job, "kiln_target").len)
        return;
    unsigned long long file = checksum_of(job->module);
    kiln_each_global(global, job->module)
        if (needs_symbol(job, global))
            kiln_set_variable_tag(job, global, KILN_TAG_SYMBOL,
                                  kiln_format(job->arena, "kiln_host_%s_%016llx",
                                              kiln_identifier(job, kiln_name(global)), file));
}

void kiln_export_host_variables(struct kiln_job *job) {
    kiln_each_global(global, job->module) {
        const char *symbol = kiln_variable_tag(job, global, KILN_TAG_SYMBOL);
        if (!symbol)
            continue;
        LLVMValueRef alias = LLVMAddAlias2(job->module, LLVMGlobalGetValueType(global), 0, global, symbol);
        LLVMSetLinkage(alias, LLVMWeakAnyLinkage); /* a program may hold one object twice */
        LLVMSetVisibility(alias, LLVMHiddenVisibility);
    }
}
