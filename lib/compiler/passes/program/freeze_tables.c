/* Make constant each variable that kernels use and that nothing can write. Other variables are copied at each
 * launch, so in a program this takes only a static one whose address goes nowhere. Proof is tried for those that
 * cannot be copied: in a bundle, in a function of kiln_map, in an object that has no symbol for them, or
 * thread-local. If that fails, one that host code never reaches lives on the device.
 * Needs: the whole program, host code included.  Leaves: the rest, for kiln-list-variables or the checks.
 *   @crc_table = internal global [256 x i32] [...]  ->  @crc_table = internal constant [256 x i32] [...]
 */

#include "analysis/address_uses.h"
#include "analysis/libc.h"
#include "analysis/points_to.h"
#include "analysis/variable_list.h"
#include "ir/inspect.h"
#include "passes/lower/lower.h"
#include "passes/program/program.h"

static bool is_candidate(LLVMValueRef value) {
    return LLVMIsAGlobalVariable(value) && !LLVMIsDeclaration(value) && !LLVMIsGlobalConstant(value) &&
           !kiln_is_device_variable(value);
}

static bool is_function(LLVMValueRef value) {
    return LLVMIsAFunction(value);
}

/* The runtime can translate only the addresses of what has a symbol, and of strings. */
static bool can_be_copied(struct kiln_job *job, LLVMValueRef variable) {
    struct kiln_values reached = kiln_reached_until(job, (struct kiln_values){&variable, 1, 1}, is_function);
    kiln_each(value, reached)
        if (!kiln_host_symbol(job, value) && !kiln_is_literal(value))
            return false;
    return true;
}

static struct kiln_map needing_proof(struct kiln_job *job) {
    struct kiln_map set = {0}, seen = {0};
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels) {
        struct kiln_values reached = kiln_reached_from(job, kernel);
        bool is_mapped = kiln_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_FUNCTION);
        kiln_each(value, reached)
            if (is_candidate(value) &&
                (is_mapped || (kiln_set_add(job->arena, &seen, value) && !can_be_copied(job, value))))
                kiln_set_add(job->arena, &set, value);
    }
    return set;
}

/* The analysis knows what printf and its like do with their arguments better than it can see from their bodies. */
static void link_simple_functions(struct kiln_job *job) {
    struct kiln_values hidden = {0};
    kiln_each_function(fn, job->module)
        if (kiln_libc_traits(fn)) {
            kiln_set_name(fn, kiln_format(job->arena, KILN_HOSTS_OWN "%s", kiln_name(fn)));
            kiln_push(job->arena, &hidden, fn);
        }
    kiln_link_common_library(job);
    kiln_each(fn, hidden)
        kiln_set_name(fn, kiln_format(job->arena, "%s", kiln_name(fn) + 1));
}

/* The original keeps the form from which C parameters are read. Its variables stay first in the copy. */
static struct kiln_job prepare_copy(struct kiln_job *job, struct kiln_values *globals) {
    struct kiln_job copy = kiln_job_begin(job->session, LLVMCloneModule(job->module), NULL);
    *globals = kiln_globals(&copy);
    link_simple_functions(&copy);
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

static void freeze(struct kiln_job *job, LLVMValueRef global) {
    if (LLVMGetLinkage(global) == LLVMCommonLinkage) /* which no constant may have */
        LLVMSetLinkage(global, LLVMExternalLinkage);
    LLVMSetGlobalConstant(global, true);
    if (!LLVMIsThreadLocal(global))
        return;
    LLVMSetThreadLocal(global, false);
    struct kiln_values users = kiln_users(job, global);
    kiln_each(user, users)
        if (kiln_is_intrinsic(user, "llvm.threadlocal.address"))
            kiln_replace_and_erase(user, global);
}

static void freeze_plain_tables(struct kiln_job *job, struct kiln_values roots) {
    struct kiln_map is_root = kiln_set_of(job, roots);
    struct kiln_values used = kiln_reached_until(job, kiln_kernels(job), NULL);
    kiln_each(global, used)
        if (is_candidate(global) && !kiln_map_get(&is_root, global) &&
            (kiln_is_local(global) || !kiln_host_symbol(job, global)) &&
            !(kiln_address_uses(job, global, NULL) & USE_MAY_CHANGE))
            freeze(job, global);
}

bool kiln_freeze_tables(struct kiln_job *job) {
    if (job->session->options.partial)
        return false;
    struct kiln_values roots = kiln_host_roots(job);
    freeze_plain_tables(job, roots);
    struct kiln_map doubtful = needing_proof(job);
    if (!doubtful.len)
        return true;
    struct kiln_map host = kiln_reached_by_host(job, roots);
    struct kiln_values originals = kiln_globals(job), twins;
    struct kiln_job copy = prepare_copy(job, &twins);
    struct kiln_points_to *analysis = kiln_analyse_pointers(&copy, kiln_host_roots(&copy));
    for (size_t i = 0; i < originals.len; i++) {
        LLVMValueRef global = originals.at[i];
        if (!kiln_map_get(&doubtful, global))
            continue;
        const char *change = describe_change(job, analysis, twins.at[i]);
        if (!change)
            freeze(job, global);
        else if (!kiln_map_get(&host, global) && LLVMGetLinkage(global) != LLVMPrivateLinkage &&
                 !LLVMIsThreadLocal(global) && !kiln_host_symbol(job, global))
            kiln_mark_space(global, SPACE_GLOBAL);
        else
            kiln_set_variable_tag(job, global, KILN_TAG_CHANGE, change);
    }
    job->failed |= copy.failed;
    kiln_job_end(&copy);
    LLVMDisposeModule(copy.module);
    return true;
}
