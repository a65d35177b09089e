/* Cut a program down to its device code.
 * Needs: kernels marked, and all files linked.  Leaves: the kernels, each under a unique name that every
 * target accepts, and internal copies of what they reach, without the host's attributes.
 *   define internal void @k.1() "kiln.kernel"="k@9f..." "target-cpu"="znver3"  ->  define void @k_2()
 */
#include <string.h>

#include <llvm-c/Comdat.h>

#include "passes/lower/lower.h"
#include "passes/program/program.h"

static void internalize(LLVMValueRef global) {
    if (LLVMIsDeclaration(global))
        return;
    if (kiln_is_kernel(global))
        LLVMSetLinkage(global, LLVMExternalLinkage);
    else if (LLVMGetLinkage(global) != LLVMPrivateLinkage)
        LLVMSetLinkage(global, LLVMInternalLinkage);
}

/* ptxas 13 takes these names for its own. */
static bool is_reserved(const char *name) {
    static const char *const reserved[] = {"WARP_SZ", "function_name", "inlined_at", "A7"};
    return kiln_is_one_of(name, reserved, KILN_COUNT(reserved));
}

/* Kernels that other files can name come first, so that it is a static one that gets a suffix. */
static void name_kernels(struct kiln_job *job) {
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels)
        kiln_set_name(kernel, "");
    for (int statics = 0; statics < 2; statics++)
        kiln_each(kernel, kernels) {
            const char *id = kiln_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_KERNEL);
            if ((strchr(id, '@') != NULL) != statics)
                continue;
            const char *base =
                kiln_identifier(job, kiln_format(job->arena, "%.*s", (int)strcspn(id, "@"), id));
            const char *name = is_reserved(base) ? kiln_format(job->arena, "%s_", base) : base;
            LLVMValueRef holder;
            for (int n = 2; (holder = kiln_named_global(job, name)) &&
                            (kiln_is_kernel(holder) || LLVMIsDeclaration(holder));
                 n++)
                name = kiln_format(job->arena, "%s_%d", base, n);
            if (holder)
                kiln_set_name(holder, kiln_format(job->arena, "%s.local", name));
            kiln_set_name(kernel, name);
        }
}

/* Code that Kiln cannot see may hold the definition that wins, so a weak one that it names is no definition. */
static void drop_overridable(struct kiln_job *job) {
    kiln_each(name, job->session->options.foreign) {
        LLVMValueRef global = kiln_named_global(job, name);
        if (!LLVMIsAGlobalObject(global) || LLVMGetLinkage(global) != LLVMWeakAnyLinkage ||
            kiln_is_kernel(global))
            continue;
        if (LLVMIsAFunction(global))
            kiln_shim_delete_body(global);
        else
            LLVMSetInitializer(global, NULL);
        LLVMSetLinkage(global, LLVMExternalLinkage);
    }
}

#define EXTRACTED_MARK "kiln.device"

bool kiln_is_extracted(struct kiln_job *job) {
    return LLVMGetNamedMetadata(job->module, EXTRACTED_MARK, strlen(EXTRACTED_MARK));
}

bool kiln_extract_device_code(struct kiln_job *job) {
    LLVMGetOrInsertNamedMetadata(job->module, EXTRACTED_MARK, strlen(EXTRACTED_MARK));
    LLVMSetModuleInlineAsm2(job->module, "", 0);
    drop_overridable(job);
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(job->module); alias;
         alias = LLVMGetNextGlobalAlias(alias)) {
        LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
        internalize(alias);
    }
    for (LLVMValueRef ifunc = LLVMGetFirstGlobalIFunc(job->module); ifunc;
         ifunc = LLVMGetNextGlobalIFunc(ifunc))
        internalize(ifunc);
    struct kiln_values globals = kiln_globals(job);
    kiln_each(global, globals) {
        if (LLVMGetLinkage(global) == LLVMAppendingLinkage) { /* llvm.used, constructors, annotations */
            LLVMDeleteGlobal(global);
            continue;
        }
        internalize(global);
        LLVMSetComdat(global, NULL);
    }
    kiln_each_function(fn, job->module) {
        internalize(fn);
        LLVMSetComdat(fn, NULL);
    }
    kiln_run_llvm(job, "globaldce");

    kiln_each_global(global, job->module) {
        kiln_forget_host(global);
        /* The host's writes are out of sight now, so the optimiser must not trust the first value. Nor may it
         * fold a shared variable's initialiser away before the checks have seen it. */
        if (kiln_marked_space(global) == SPACE_SHARED ? kiln_is_initialised_shared(global)
                                                      : !LLVMIsGlobalConstant(global))
            LLVMSetExternallyInitialized(global, true);
    }
    kiln_each_function(fn, job->module) {
        if (!LLVMGetIntrinsicID(fn))
            kiln_forget_host(fn);
        /* Optimised builds with -g have them, and they turn invalid wherever a pass copies code. */
        kiln_shim_forget_assignments(fn);
    }
    name_kernels(job);
    return true;
}
