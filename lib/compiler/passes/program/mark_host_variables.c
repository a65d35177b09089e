/* Decide, once for all targets, which kernels get the addresses of listed variables, and copy the listed ones that
 * no object has a symbol for.
 * Needs: device code extracted.  Leaves: KILN_USES_VARIABLES on those kernels, and the twins in the list.
 */
#include "analysis/call_targets.h"
#include "analysis/variable_list.h"
#include "passes/lower/lower.h"
#include "passes/program/program.h"

static void replace_in_twins(struct kiln_job *twins, LLVMValueRef global) {
    const struct kiln_listed *entry = kiln_listed(twins, global);
    if (entry && entry->is_twin) {
        kiln_set_name(global, entry->symbol);
        LLVMSetLinkage(global, LLVMExternalLinkage);
        LLVMSetSection(global, "");
        LLVMGlobalClearMetadata(global);
    } else if (entry) {
        LLVMValueRef original =
            entry->symbol ? kiln_declare_original(twins, entry, global)
                          : LLVMConstIntToPtr(kiln_int(twins, 64, kiln_function_number(entry->index)),
                                              LLVMTypeOf(global));
        if (original != global)
            LLVMReplaceAllUsesWith(global, original);
    }
}

/* A module with nothing but the twins, and the strings that they point to. */
static LLVMModuleRef copy_twins(struct kiln_job *job) {
    struct kiln_job twins = kiln_job_begin(job->session, kiln_copy_module(job), NULL);
    struct kiln_values globals = kiln_globals_and_functions(&twins), kernels = kiln_kernels(&twins);
    kiln_each(kernel, kernels)
        LLVMSetLinkage(kernel, LLVMInternalLinkage);
    kiln_each(global, globals)
        replace_in_twins(&twins, global);
    kiln_run_llvm(&twins, "globaldce,strip");
    kiln_shim_erase_named_metadata(twins.module, "llvm.module.flags");
    kiln_job_end(&twins);
    return twins.module;
}

/* The functions and variables that hold the address of one of the host's functions. */
static struct kiln_map find_takers(struct kiln_job *job) {
    struct kiln_map set = {0};
    struct kiln_values taken = kiln_taken_functions(job);
    kiln_each(fn, taken) {
        const struct kiln_listed *entry = kiln_listed(job, fn);
        struct kiln_values takers =
            entry && entry->symbol ? kiln_takers_of(job, fn) : (struct kiln_values){0};
        kiln_each(taker, takers)
            kiln_set_add(job->arena, &set, taker);
    }
    return set;
}

bool kiln_mark_host_variables(struct kiln_job *job) {
    struct kiln_variable_list *list = job->session->variables;
    if (!list)
        return false;
    struct kiln_values kernels = kiln_kernels(job);
    struct kiln_map takers = find_takers(job);
    kiln_each(kernel, kernels) {
        struct kiln_values reached =
            list->entries.len ? kiln_reached_from(job, kernel) : (struct kiln_values){0};
        kiln_each(value, reached)
            if (kiln_map_get(&takers, value) || (kiln_is_variable(value) && kiln_listed(job, value)))
                kiln_add_kernel_flags(job, kernel, KILN_USES_VARIABLES);
        kiln_push(job->arena, &list->kernels, (struct kiln_kernel_needs){0});
    }
    kiln_each(entry, list->entries)
        if (entry->is_twin && !list->twins)
            list->twins = copy_twins(job);
    return list->entries.len;
}
