/* The form in which a group is a team, and its work-items are the threads of each parallel construct that the
 * region itself holds.
 *   fork(@body, %a)  ->  call @run(%a)
 *   run(%a) { if (local_id < threads) body(%a); else wait at as many barriers as the others }
 */
#include <llvm-c/DebugInfo.h>

#include "ir/shim_flow.h"
#include "passes/openmp/region.h"

enum { MOST_INLINED = 1000 }; /* helpers with barriers, in one body; recursion would not end */

static bool inline_barriers(struct kiln_job *job, LLVMValueRef body) {
    for (size_t inlined = 0; inlined < MOST_INLINED;) {
        struct kiln_values calls = kiln_calls_in(job, body, "");
        size_t before = inlined;
        kiln_each(call, calls) {
            LLVMValueRef callee = kiln_callee(call);
            if (!callee || kiln_is_outlined(callee) || !kiln_may_meet(job, callee))
                continue;
            if (kiln_shim_inline_call(call))
                return false;
            inlined++;
        }
        if (inlined == before)
            return true;
    }
    return false;
}

/* Idle items look between two barriers whether they may go on, so with them each barrier is a pair. */
static bool lower_barriers(struct kiln_job *job, LLVMValueRef body, bool has_idle) {
    struct kiln_values calls = kiln_calls_in(job, body, "__kmpc_");
    bool found = false;
    kiln_each(call, calls) {
        if (!kiln_is_team_barrier(call))
            continue;
        kiln_build_before(job, call);
        for (int i = 0; i <= has_idle; i++)
            kiln_build_action(job, "kiln_barrier", NULL, 0);
        found = true;
    }
    return found;
}

/* It takes the number of threads that were asked for, and then the body's parameters. */
static LLVMValueRef add_runner(struct kiln_job *job, LLVMValueRef body, bool has_idle, bool has_barriers) {
    struct kiln_types types = {0};
    kiln_push(job->arena, &types, kiln_int_type(job, 32));
    for (unsigned i = 0; i < LLVMCountParams(body); i++)
        kiln_push(job->arena, &types, LLVMTypeOf(LLVMGetParam(body, i)));
    LLVMValueRef runner =
        LLVMAddFunction(job->module, kiln_name(body),
                        LLVMFunctionType(LLVMVoidTypeInContext(job->context), types.at, types.len, false));
    LLVMSetLinkage(runner, LLVMInternalLinkage);
    if (LLVMGetSubprogram(body))
        kiln_shim_describe_like(runner, body);
    LLVMValueRef *params = kiln_new(job->arena, LLVMValueRef, types.len);
    LLVMGetParams(runner, params);

    LLVMTypeRef number = types.at[0];
    kiln_build_at_end(job, LLVMAppendBasicBlockInContext(job->context, runner, ""));
    LLVMValueRef thread = kiln_build_id(job, "kiln_local_id", 0, 32);
    LLVMValueRef threads = has_idle
                               ? kiln_build_call(job, OWN_PREFIX "team_size", number, KILN_VALUES(params[0]))
                               : kiln_build_id(job, "kiln_local_size", 0, 32);
    LLVMValueRef is_active = has_idle ? LLVMBuildICmp(job->builder, LLVMIntULT, thread, threads, "") : NULL;
    if (has_idle && has_barriers)
        kiln_build_action(job, "kiln_team_scatter", NULL, 0);
    LLVMValueRef outer = kiln_build_call(job, OWN_PREFIX "fork", number, KILN_VALUES(thread, threads));
    LLVMValueRef call = kiln_build_action(job, kiln_name(body), params + 1, types.len - 1);
    kiln_build_action(job, OWN_PREFIX "join", KILN_VALUES(outer));
    if (has_idle && has_barriers)
        kiln_build_action(job, "kiln_team_gather", KILN_VALUES(kiln_build_resize(job, is_active, 32)));
    LLVMBuildRetVoid(job->builder);
    if (has_idle)
        kiln_guard(job, call, call, is_active);
    return runner;
}

/* Returns the function that is called in the fork's place, or NULL. */
static LLVMValueRef lower_fork(struct kiln_job *job, const struct region *region, struct attempt *attempt,
                               LLVMValueRef fork) {
    LLVMValueRef body = kiln_copy_body(job, fork), asked = LLVMGetOperand(fork, FORK_THREADS);
    bool has_idle = kiln_asks_for_threads(fork) || region->sets_threads;
    int64_t threads;
    if (kiln_read_constant(asked, &threads) && threads > attempt->plan.threads)
        attempt->plan.threads = threads;
    struct shared_loops loops = kiln_find_shared_loops(job, body);
    kiln_each(loop, loops)
        kiln_divide_loop(job, loop, AMONG_THREADS, !kiln_needs_blocks(job, region->kernel, &loop));
    if (!inline_barriers(job, body))
        return NULL;
    struct kiln_values reduces = kiln_calls_in(job, body, KMPC_REDUCE);
    kiln_each(reduce, reduces) {
        if (has_idle)
            kiln_reduce_alone(job, reduce, true);
        else
            kiln_reduce_together(job, reduce, &attempt->plan.most_threads);
    }
    bool has_barriers = lower_barriers(job, body, has_idle);
    if (has_barriers && has_idle)
        kiln_set_tag(attempt->fn, KILN_FUNCTION_INDEX, KILN_TAG_ANY_BARRIER, "");
    kiln_lower_serially(job, body);

    LLVMValueRef runner = add_runner(job, body, has_idle, has_barriers);
    kiln_build_before(job, fork);
    LLVMValueRef plain = kiln_build_body_call(job, fork, body);
    struct kiln_values args = {0}, passed = kiln_arguments(job, plain);
    kiln_push(job->arena, &args, asked);
    kiln_each(arg, passed)
        kiln_push(job->arena, &args, arg);
    kiln_build_action(job, kiln_name(runner), args.at, args.len);
    LLVMInstructionEraseFromParent(plain);
    LLVMInstructionEraseFromParent(fork);
    return runner;
}

struct attempt kiln_try_groups(struct kiln_job *job, const struct region *region) {
    struct attempt attempt = kiln_begin_attempt(region, KILN_OMP_GROUPS);
    struct kiln_values forks = kiln_calls_in(job, attempt.fn, KMPC_FORK), runners = {0};
    if (!forks.len || region->needs_one_thread)
        return kiln_give_up(attempt);
    struct shared_loops loops = kiln_find_shared_loops(job, attempt.fn);
    kiln_each(loop, loops)
        attempt.plan.flags |=
            (loop.is_distribute ? KILN_OMP_HAS_LOOP : 0) | (loop.hands_on ? KILN_OMP_COMBINED : 0);
    if (kiln_calls_in(job, attempt.fn, KMPC_REDUCE).len)
        attempt.plan.flags |= KILN_OMP_REDUCES;
    kiln_each(fork, forks) {
        LLVMValueRef runner = lower_fork(job, region, &attempt, fork);
        if (!runner)
            return kiln_give_up(attempt);
        kiln_push(job->arena, &runners, runner);
    }
    kiln_lower_serially(job, attempt.fn);
    kiln_build_start(job, &attempt, true);
    return kiln_share_team_code(job, attempt.fn, runners) ? attempt : kiln_give_up(attempt);
}
