/* Make constant each variable that kernels use and that no part of the program writes, so that a copy on the
 * device is as good as the host's.
 * Needs: the whole program, host code included.  Leaves: the others, for the checks to refuse.
 *   @crc_table = global [256 x i32] [...]  ->  @crc_table = constant [256 x i32] [...]
 */
#include <string.h>

#include "passes/internal.h"
#include "passes/points_to.h"

static const char change_kind[] = "kiln.change"; /* metadata: how the variable may be written */

static bool is_candidate(LLVMValueRef value) {
    return LLVMIsAGlobalVariable(value) && !LLVMIsDeclaration(value) && !LLVMIsGlobalConstant(value) &&
           !kiln_is_device_variable(value);
}

static struct kiln_map used_by_kernels(struct kiln_job *job) {
    struct kiln_map used = {0};
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels) {
        struct kiln_values reached = kiln_reached_from(job, kernel);
        kiln_each(value, reached)
            if (is_candidate(value))
                kiln_set_add(job->arena, &used, value);
    }
    return used;
}

/* The linker hands out the bounds of a named section. */
static bool has_section(LLVMValueRef global) {
    const char *section = LLVMIsAGlobalVariable(global) ? LLVMGetSection(global) : NULL;
    return section && *section && strcmp(section, "llvm.metadata") != 0 && !kiln_is_device_variable(global);
}

/* A header's inline copy of a library function is not what other objects call. */
static bool is_exported(LLVMValueRef global) {
    LLVMLinkage linkage = LLVMGetLinkage(global);
    return linkage != LLVMInternalLinkage && linkage != LLVMPrivateLinkage &&
           linkage != LLVMAvailableExternallyLinkage;
}

static struct kiln_values roots_of(struct kiln_job *job) {
    const struct kiln_options *options = &job->session->options;
    struct kiln_values roots = {0}, globals = kiln_globals(job);
    kiln_each_function(fn, job->module)
        kiln_push(job->arena, &globals, fn);
    kiln_each(global, globals) {
        if (has_section(global) || !strcmp(kiln_name(global), "main") ||
            (!options->whole_program && is_exported(global)))
            kiln_push(job->arena, &roots, global);
    }
    kiln_each(name, options->foreign) {
        LLVMValueRef named = LLVMGetNamedGlobal(job->module, name);
        named = named ? named : LLVMGetNamedFunction(job->module, name);
        named = named ? named : LLVMGetNamedGlobalAlias(job->module, name, strlen(name));
        if (named && is_exported(named))
            kiln_push(job->arena, &roots, named);
    }
    return roots;
}

/* The original keeps the form from which C parameters are read. Its variables stay first in the copy. */
static struct kiln_job prepare_copy(struct kiln_job *job, struct kiln_values *globals) {
    struct kiln_job copy = kiln_job_begin(job->session, LLVMCloneModule(job->module), NULL);
    *globals = kiln_globals(&copy);
    kiln_link_common_library(&copy);
    kiln_lower_empty_asm(&copy);
    kiln_each_function(fn, copy.module)
        kiln_remove_attribute(fn, KILN_FUNCTION_INDEX, "optnone");
    kiln_run_llvm(&copy, "inferattrs,function(sroa)");
    return copy;
}

static const char *describe_change(struct kiln_job *job, struct kiln_points_to *analysis,
                                   LLVMValueRef global) {
    LLVMValueRef write = kiln_write_to(analysis, global), escape = kiln_escape_of(analysis, global);
    if (write)
        return kiln_format(job->arena, "'%s' may write to it", kiln_name(kiln_function_of(write)));
    if (!escape)
        return NULL;
    if (!LLVMIsAInstruction(escape))
        return kiln_format(job->arena, "code that kilncc has not compiled can reach it through '%s'",
                           kiln_name(escape));
    const char *function = kiln_name(kiln_function_of(escape)), *callee = kiln_callee_name(escape);
    if (*callee && !LLVMIsAIntrinsicInst(escape))
        return kiln_format(job->arena, "'%s' hands its address to '%s'", function, callee);
    return kiln_format(job->arena, "'%s' keeps its address where it cannot be followed", function);
}

static bool is_only_loaded(LLVMValueRef pointer) {
    kiln_each_use(use, pointer) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsALoadInst(user) && !(kiln_opcode(user) == LLVMGetElementPtr && is_only_loaded(user)))
            return false;
    }
    return true;
}

static void freeze(struct kiln_job *job, LLVMValueRef global) {
    if (LLVMGetLinkage(global) == LLVMCommonLinkage) /* which no constant may have */
        LLVMSetLinkage(global, LLVMExternalLinkage);
    LLVMSetGlobalConstant(global, true);
    if (!LLVMIsThreadLocal(global))
        return;
    LLVMSetThreadLocal(global, false);
    struct kiln_values users = kiln_users(job, global);
    kiln_each(user, users)
        if (kiln_starts_with(kiln_callee_name(user), "llvm.threadlocal.address"))
            kiln_replace_and_erase(user, global);
}

/* Most tables are only ever indexed, and then a large program is spared the analysis. */
static void freeze_plain_tables(struct kiln_job *job) {
    struct kiln_values roots = roots_of(job);
    struct kiln_map is_root = {0};
    kiln_each(root, roots)
        kiln_set_add(job->arena, &is_root, root);
    kiln_each_global(global, job->module)
        if (is_candidate(global) && !kiln_map_get(&is_root, global) && is_only_loaded(global))
            freeze(job, global);
}

bool kiln_freeze_tables(struct kiln_job *job) {
    if (job->session->options.partial)
        return false;
    freeze_plain_tables(job);
    struct kiln_map used = used_by_kernels(job);
    if (!used.len)
        return true;
    struct kiln_values originals = kiln_globals(job), twins;
    struct kiln_job copy = prepare_copy(job, &twins);
    struct kiln_points_to *analysis = kiln_analyse_pointers(&copy, roots_of(&copy));
    for (size_t i = 0; i < originals.len; i++) {
        if (!kiln_map_get(&used, originals.at[i]))
            continue;
        const char *change = describe_change(job, analysis, twins.at[i]);
        if (change)
            kiln_set_variable_tag(job, originals.at[i], change_kind, change);
        else
            freeze(job, originals.at[i]);
    }
    job->failed |= copy.failed;
    kiln_job_end(&copy);
    LLVMDisposeModule(copy.module);
    return true;
}

const char *kiln_why_not_frozen(struct kiln_job *job, LLVMValueRef global) {
    return kiln_variable_tag(job, global, change_kind);
}
