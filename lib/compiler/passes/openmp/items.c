/* The forms in which work-items never wait for one another, but for a reduction at the end. OpenMP lets a league
 * have as many teams as its loop has iterations, and a team a single thread. So with `distribute parallel for`
 * each work-item takes the whole outer loop, and the inner one is divided among all of them.
 */
#include "ir/address.h"
#include "passes/openmp/region.h"

/* Whether every work-item may run the code around the fork. */
static bool only_forks(struct kiln_job *job, LLVMValueRef fork) {
    static const char *const names[] = {KMPC_FORK, "__kmpc_global_thread_num", "__kmpc_push_num_threads",
                                        "__kmpc_push_proc_bind"};
    kiln_each_instruction(inst, kiln_function_of(fork)) {
        bool is_local =
            kiln_is_plain_access(inst) && LLVMIsAAllocaInst(kiln_origin_of(kiln_address_of(inst)));
        if (LLVMIsACallInst(inst) ? !kiln_is_annotation(inst) &&
                                        !kiln_is_one_of(kiln_callee_name(inst), names, KILN_COUNT(names))
                                  : (kiln_address_of(inst) || LLVMIsAFenceInst(inst)) && !is_local)
            return false;
    }
    return !kiln_is_in_loop(job, fork) && !kiln_shares_written_locals(job, fork, &(struct kiln_map){0});
}

static void erase_lifetimes(struct kiln_job *job, LLVMValueRef variable) {
    struct kiln_values users = kiln_users(job, variable);
    kiln_each(user, users)
        if (kiln_is_lifetime_marker(user))
            LLVMInstructionEraseFromParent(user);
}

/* Whether the threads of a team may pass values through its variables, other than those that the teams reduce. */
static bool shares_team_state(struct kiln_job *job, LLVMValueRef fork) {
    struct kiln_map reduced = {0};
    struct kiln_values reduces = kiln_calls_in(job, kiln_function_of(fork), KMPC_REDUCE);
    kiln_each(reduce, reduces) {
        struct kiln_values copies = kiln_reduced_copies(job, reduce);
        kiln_each(copy, copies)
            kiln_set_add(job->arena, &reduced, kiln_origin_of(copy));
    }
    return kiln_shares_written_locals(job, fork, &reduced);
}

/* Whether the program could tell more teams of fewer threads from those that it asks for. */
static bool needs_own_teams(struct kiln_job *job, const struct region *region, LLVMValueRef fork) {
    return region->counts_teams &&
           (region->sees_teams || kiln_asks_for_threads(fork) || shares_team_state(job, fork));
}

/* Inlines the body of `distribute parallel for`. The item that runs the last iteration is the last team too. */
static bool merge_combined(struct kiln_job *job, const struct region *region, LLVMValueRef fork) {
    LLVMValueRef fn = kiln_function_of(fork);
    struct shared_loops loops = kiln_find_shared_loops(job, fn);
    struct shared_loop outer = loops.len == 1 ? loops.at[0] : (struct shared_loop){0};
    if (!outer.hands_on || !outer.counter || region->sees_threads || needs_own_teams(job, region, fork))
        return false;
    kiln_stop_after_one_turn(job, &outer);
    LLVMInstructionEraseFromParent(outer.init);
    kiln_shim_inline_call(kiln_call_as_thread(job, fork, kiln_int(job, 32, 0), kiln_int(job, 32, 1)));
    /* Any iteration may be all that its team gets, so chunks promise nothing. */
    kiln_make_loops_static(job, fn, !region->counts_teams);
    loops = kiln_find_shared_loops(job, fn);
    if (loops.len != 1)
        return false;
    erase_lifetimes(job, outer.last);
    erase_lifetimes(job, loops.at[0].last);
    LLVMReplaceAllUsesWith(outer.last, loops.at[0].last);
    return true;
}

/* Inlines the body of a `parallel` that is the whole region. Its threads are the items of all groups. */
static bool merge_parallel(struct kiln_job *job, const struct region *region, LLVMValueRef fork) {
    if (region->sees_threads || region->sets_threads || region->needs_one_thread || !only_forks(job, fork))
        return false;
    LLVMValueRef fn = kiln_function_of(fork), body = kiln_copy_body(job, fork);
    if (kiln_may_meet(job, body))
        return false;
    LLVMSetOperand(fork, FORK_BODY, body);
    kiln_build_before(job, fork);
    kiln_shim_inline_call(kiln_call_as_thread(job, fork, kiln_build_id(job, "kiln_global_id", 0, 32),
                                              kiln_build_id(job, "kiln_global_size", 0, 32)));
    kiln_make_loops_static(job, fn, false);
    return true;
}

struct flat {
    struct shared_loops loops;
    LLVMValueRef threads;           /* that the fork asked for */
    bool is_combined, needs_blocks; /* an outer loop has been merged, and what it asked for */
};

/* Leaves a function whose loops are all divided among the work-items. They are none if that cannot be done. */
static struct flat flatten(struct kiln_job *job, const struct region *region, LLVMValueRef fn) {
    struct kiln_values forks = kiln_calls_in(job, fn, KMPC_FORK);
    struct flat flat = {.threads = kiln_int(job, 32, 0)};
    struct shared_loops outer = kiln_find_shared_loops(job, fn);
    if (forks.len > 1 || (region->has_teams ? region->is_one_team : !forks.len || outer.len))
        return flat;
    kiln_each(loop, outer) {
        if (!loop.is_distribute || (loop.hands_on && !forks.len))
            return flat;
        flat.is_combined |= loop.hands_on;
        flat.needs_blocks |= loop.hands_on && kiln_needs_blocks(job, region->kernel, &loop);
    }
    if (!region->has_teams)
        flat.threads = LLVMGetOperand(forks.at[0], FORK_THREADS);
    if (!forks.len || (region->has_teams ? merge_combined : merge_parallel)(job, region, forks.at[0]))
        flat.loops = kiln_find_shared_loops(job, fn);
    return flat;
}

static void erase_marks(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values marks = kiln_calls_in(job, fn, MEASURE_MARK);
    kiln_each(mark, marks)
        LLVMInstructionEraseFromParent(mark);
}

struct attempt kiln_try_iterations(struct kiln_job *job, const struct region *region) {
    struct attempt attempt = kiln_begin_attempt(region, KILN_OMP_ITERATIONS);
    struct flat flat = flatten(job, region, attempt.fn);
    if (flat.loops.len != 1 || !flat.loops.at[0].counter || region->counts_teams ||
        !LLVMIsNull(flat.threads) || kiln_calls_in(job, attempt.fn, KMPC_REDUCE).len ||
        kiln_is_in_loop(job, flat.loops.at[0].init))
        return kiln_give_up(attempt);
    /* What tells the work-items apart needs them in one row. */
    bool is_row = region->has_teams ? region->sees_teams : region->picks_threads || region->has_indirect_call;
    kiln_run_one_iteration(job, flat.loops.at[0], !is_row);
    if (!(attempt.measure = kiln_add_measure(job, attempt.fn, true)))
        return kiln_give_up(attempt);
    kiln_assume_loop_is_reached(job, kiln_calls_in(job, attempt.fn, MEASURE_MARK).at[0]);
    erase_marks(job, attempt.fn);
    kiln_build_start(job, &attempt, region->has_teams);
    return attempt;
}

static void mark_trip_count(struct kiln_job *job, const struct shared_loop *loop, LLVMValueRef threads) {
    LLVMValueRef one = kiln_int(job, 64, 1);
    kiln_build_before(job, loop->init);
    kiln_build_action(job, MEASURE_MARK, KILN_VALUES(kiln_build_trip_count(job, loop), one, one, threads));
}

/* `together` holds the reductions that every item reaches once. */
static void finish(struct kiln_job *job, struct attempt *attempt, struct kiln_values together,
                   bool has_teams) {
    struct kiln_map is_together = kiln_set_of(job, together);
    struct kiln_values reduces = kiln_calls_in(job, attempt->fn, KMPC_REDUCE);
    kiln_lower_loops_serially(job, attempt->fn);
    kiln_shim_run_on_function(attempt->fn, "mem2reg");
    if (kiln_calls_in(job, attempt->fn, MEASURE_MARK).len)
        attempt->measure = kiln_add_measure(job, attempt->fn, false);
    erase_marks(job, attempt->fn);
    kiln_each(reduce, reduces) {
        bool is_own = kiln_reduces_to_locals(job, reduce);
        attempt->plan.flags |= is_own ? 0 : KILN_OMP_REDUCES;
        if (is_own || !kiln_map_get(&is_together, reduce))
            kiln_reduce_alone(job, reduce, !is_own);
        else
            kiln_reduce_together(job, reduce, &attempt->plan.most_threads);
    }
    kiln_keep_turns_in_rows(job, attempt->fn);
    kiln_build_start(job, attempt, has_teams);
}

static void divide(struct kiln_job *job, struct attempt *attempt, struct shared_loop loop,
                   bool needs_blocks) {
    attempt->plan.flags |= KILN_OMP_HAS_LOOP | (needs_blocks ? KILN_OMP_IN_BLOCKS : 0);
    kiln_divide_loop(job, loop, AMONG_ITEMS, !needs_blocks);
}

struct attempt kiln_try_one_loop(struct kiln_job *job, const struct region *region) {
    struct attempt attempt =
        kiln_begin_attempt(region, region->has_teams ? KILN_OMP_TEAMS : KILN_OMP_THREADS);
    struct flat flat = flatten(job, region, attempt.fn);
    if (!flat.loops.len || (flat.needs_blocks && flat.loops.at[0].is_chunked))
        return kiln_give_up(attempt);
    mark_trip_count(job, &flat.loops.at[0], flat.threads);
    bool keeps_schedule = !flat.is_combined || region->counts_teams;
    kiln_each(loop, flat.loops)
        divide(job, &attempt, loop,
               flat.needs_blocks ||
                   ((keeps_schedule || !loop.counter) && kiln_needs_blocks(job, region->kernel, &loop)));
    attempt.plan.flags |= flat.is_combined ? KILN_OMP_COMBINED : 0;
    finish(job, &attempt, kiln_calls_in(job, attempt.fn, KMPC_REDUCE), region->has_teams);
    /* No more threads may run than were asked for. */
    bool is_unbounded = !LLVMIsNull(flat.threads) && (!attempt.measure || flat.loops.len > 1);
    return is_unbounded ? kiln_give_up(attempt) : attempt;
}

struct attempt kiln_make_teams_of_one(struct kiln_job *job, const struct region *region) {
    struct attempt attempt = kiln_begin_attempt(region, KILN_OMP_TEAMS);
    struct shared_loops loops = kiln_find_shared_loops(job, attempt.fn);
    kiln_each_at(i, loop, loops) {
        if (!loop.is_distribute)
            continue;
        if (i == 0)
            mark_trip_count(job, &loop, kiln_int(job, 32, 0));
        divide(job, &attempt, loop, loop.hands_on || kiln_needs_blocks(job, region->kernel, &loop));
    }
    struct kiln_values together = kiln_calls_in(job, attempt.fn, KMPC_REDUCE),
                       forks = kiln_calls_in(job, attempt.fn, KMPC_FORK);
    kiln_each(fork, forks)
        kiln_shim_inline_call(kiln_call_as_thread(job, fork, kiln_int(job, 32, 0), kiln_int(job, 32, 1)));
    finish(job, &attempt, region->has_teams ? together : (struct kiln_values){0}, true);
    return attempt;
}
