/* Lower OpenMP's constructs: give each region's kernel the best form that it can have, and run the rest serially.
 * Needs: regions marked, and all files linked.  Leaves: session->regions, and no calls of OpenMP's runtime but those
 * that device/openmp.c defines or kiln-check refuses.
 *   define void @omp_saxpy_c_5(i64 %n, ptr %y) { fork_teams(@teams, %n, %y) }
 *     ->  define void @omp_saxpy_c_5(i32 %n, ptr %y, i64 %launch) { y[kiln_global_id(0)] = ... }
 */
#include "analysis/builtins.h"
#include "analysis/variable_list.h"
#include "passes/openmp/region.h"

/* A larger private variable goes on the work-item's stack, which the launch sizes. */
enum { LARGEST_VARIABLE = 32 * 1024 };

static bool may_lose_threads(struct kiln_job *job, const struct region *region) {
    struct kiln_values forks = kiln_calls_in(job, region->kernel, KMPC_FORK);
    kiln_each(fork, forks)
        if (kiln_asks_for_threads(fork))
            return false;
    return !region->is_one_team && !region->sees_threads && !region->sets_threads;
}

/* A CPU is faster with a team in each lane of a vector, where no thread waits for another. */
static void add_host_form(struct kiln_job *job, const struct region *region, struct attempt *groups) {
    if (!(groups->plan.flags & KILN_OMP_HAS_LOOP) || !may_lose_threads(job, region))
        return;
    struct attempt alone = kiln_make_teams_of_one(job, region);
    LLVMValueRef first = kiln_first_instruction(groups->fn);
    while (LLVMIsAAllocaInst(first))
        first = LLVMGetNextInstruction(first);
    LLVMBasicBlockRef entry = LLVMGetInstructionParent(first), rest = kiln_shim_split_block(first, "groups");
    LLVMBasicBlockRef host = LLVMAppendBasicBlockInContext(job->context, groups->fn, "host");
    LLVMValueRef *params = kiln_new(job->arena, LLVMValueRef, LLVMCountParams(groups->fn));
    LLVMGetParams(groups->fn, params);
    LLVMValueRef onward = LLVMGetBasicBlockTerminator(entry);
    kiln_build_before(job, onward);
    LLVMBuildCondBr(job->builder, kiln_build_is_host(job), host, rest);
    LLVMPositionBuilderAtEnd(job->builder, host);
    LLVMValueRef call = LLVMBuildCall2(job->builder, LLVMGlobalGetValueType(alone.fn), alone.fn, params,
                                       LLVMCountParams(groups->fn), "");
    LLVMBuildRetVoid(job->builder);
    LLVMInstructionEraseFromParent(onward);
    kiln_shim_inline_call(call);
    LLVMDeleteFunction(alone.fn);
    groups->measure = alone.measure;
    groups->plan.flags |= KILN_OMP_ALONE_ON_HOST;
    if (alone.plan.most_threads < groups->plan.most_threads)
        groups->plan.most_threads = alone.plan.most_threads;
}

static struct attempt choose_form(struct kiln_job *job, const struct region *region) {
    struct attempt (*const tries[])(struct kiln_job *, const struct region *) = {
        kiln_try_iterations, kiln_try_one_loop, kiln_try_groups};
    for (size_t i = 0; i < KILN_COUNT(tries); i++) {
        struct attempt attempt = tries[i](job, region);
        if (attempt.fn && attempt.plan.form == KILN_OMP_GROUPS)
            add_host_form(job, region, &attempt);
        if (attempt.fn)
            return attempt;
    }
    struct kiln_values forks = kiln_calls_in(job, region->kernel, KMPC_FORK);
    if (forks.len)
        kiln_remark_missed(job, forks.at[0], "each team of this region has one thread, since %s",
                           region->needs_one_thread
                               ? "it has a construct that needs that, such as 'ordered' or 'copyprivate'"
                               : "its threads would share more than fits in shared memory");
    return kiln_make_teams_of_one(job, region);
}

static void describe_form(struct kiln_job *job, const struct attempt *attempt) {
    static const char *const forms[] = {
        [KILN_OMP_ITERATIONS] = "each work-item runs one iteration",
        [KILN_OMP_TEAMS] = "each work-item is a team",
        [KILN_OMP_THREADS] = "each work-item is a thread of one team",
        [KILN_OMP_GROUPS] = "each group is a team",
    };
    bool is_serial = attempt->plan.form == KILN_OMP_TEAMS && attempt->plan.flags & KILN_OMP_ONE_TEAM;
    kiln_remark(job, attempt->fn, "in this region, %s%s",
                is_serial ? "one work-item does everything" : forms[attempt->plan.form],
                attempt->plan.flags & KILN_OMP_ALONE_ON_HOST ? ", but on the host each work-item is" : "");
}

/* The count only seems unknown: a device's number is never negative. */
static void place_private_variables(struct kiln_job *job, struct attempt *attempt) {
    struct kiln_values all = kiln_instructions(job, attempt->fn);
    kiln_each(inst, all) {
        uint64_t bytes =
            LLVMIsAAllocaInst(inst) && !kiln_is_dynamic_alloca(inst) ? kiln_alloca_size(job, inst) : 0;
        attempt->plan.private_bytes += bytes;
        if (bytes <= LARGEST_VARIABLE)
            continue;
        attempt->plan.stack_bytes += bytes + LLVMGetAlignment(inst);
        kiln_build_before(job, inst);
        LLVMValueRef zero =
            LLVMBuildLShr(job->builder, LLVMGetLastParam(attempt->fn), kiln_int(job, 64, 63), "");
        LLVMValueRef size = LLVMBuildAdd(job->builder, kiln_int(job, 64, bytes), zero, "");
        LLVMValueRef array = LLVMBuildArrayAlloca(job->builder, kiln_int_type(job, 8), size, "");
        LLVMSetAlignment(array, LLVMGetAlignment(inst));
        kiln_replace_and_erase(inst, array);
    }
}

static bool counts_devices(struct kiln_job *job, LLVMValueRef kernel) {
    struct kiln_values reached = kiln_reached_from(job, kernel);
    kiln_each(value, reached)
        if (value == LLVMGetNamedFunction(job->module, "omp_get_num_devices") ||
            value == LLVMGetNamedFunction(job->module, "omp_get_initial_device"))
            return true;
    return false;
}

static struct kiln_region_plan *lower_region(struct kiln_job *job, LLVMValueRef kernel) {
    struct region region = kiln_survey_region(job, kernel);
    struct attempt attempt = choose_form(job, &region);
    kiln_take_name(job, attempt.fn, region.kernel);
    LLVMReplaceAllUsesWith(region.kernel, attempt.fn);
    LLVMDeleteFunction(region.kernel);
    describe_form(job, &attempt);
    place_private_variables(job, &attempt);
    attempt.plan.flags |= counts_devices(job, attempt.fn) ? KILN_OMP_COUNTS_DEVICES : 0;

    struct kiln_region_plan *plan = kiln_new(job->arena, struct kiln_region_plan, 1);
    *plan = (struct kiln_region_plan){
        kiln_format(job->arena, "%s", kiln_tag(attempt.fn, KILN_FUNCTION_INDEX, KILN_TAG_KERNEL)),
        attempt.measure ? kiln_format(job->arena, "%s", kiln_name(attempt.measure)) : NULL, attempt.plan,
        .uses = kiln_new(job->arena, uint8_t, attempt.plan.argument_count + 1)};
    return plan;
}

/* A module with nothing but the measures, which then leave the job's. */
static LLVMModuleRef take_measures(struct kiln_job *job, const struct kiln_region_plans *plans) {
    LLVMModuleRef module = NULL;
    kiln_each(region, plans->regions) {
        if (!region->measure)
            continue;
        module = module ? module : LLVMModuleCreateWithNameInContext("kiln.measures", job->context);
        kiln_shim_move_to_module(LLVMGetNamedFunction(job->module, region->measure), module);
    }
    return module;
}

/* <omp.h> gives the host a variant of its own, which returns 1. */
static void forget_host_variant(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values calls = kiln_calls_in(job, fn, "omp_is_initial_device$ompvariant");
    kiln_each(call, calls)
        kiln_replace_and_erase(call, LLVMConstNull(LLVMTypeOf(call)));
}

/* Each device has a copy of its own, which only OpenMP's directives keep in step with the host's. */
static void mark_declared_variables(struct kiln_job *job) {
    kiln_each_global(global, job->module) {
        if (!kiln_variable_tag(job, global, KILN_TAG_DECLARED))
            continue;
        if (!kiln_is_device_variable(global))
            kiln_mark_space(global, SPACE_GLOBAL);
        if (kiln_host_symbol(job, global))
            kiln_set_variable_tag(job, global, TAG_HOSTS_COPY, kiln_host_symbol(job, global));
    }
}

static bool uses_openmp(struct kiln_job *job) {
    static const char *const prefixes[] = {"__kmpc_", "omp_"};
    kiln_each_function(fn, job->module)
        if (kiln_starts_with_any(kiln_name(fn), prefixes, KILN_COUNT(prefixes)))
            return true;
    return false;
}

bool kiln_lower_openmp(struct kiln_job *job) {
    mark_declared_variables(job);
    if (!uses_openmp(job))
        return false;
    struct kiln_values functions = kiln_functions(job), kernels = kiln_kernels(job);
    kiln_each(fn, functions)
        kiln_inline_debug_copies(job, fn);
    kiln_each(fn, functions) {
        kiln_prepare_forks(job, fn);
        forget_host_variant(job, fn);
        kiln_prepare_reductions(job, fn);
        kiln_lower_locks(job, fn);
    }
    struct kiln_region_plans *plans = job->session->regions =
        kiln_new(job->arena, struct kiln_region_plans, 1);
    kiln_each(kernel, kernels)
        if (kiln_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_REGION))
            kiln_push(job->arena, &plans->regions, lower_region(job, kernel));
    plans->measures = take_measures(job, plans);
    functions = kiln_functions(job);
    kiln_each(fn, functions)
        kiln_lower_serially(job, fn);
    return true;
}
