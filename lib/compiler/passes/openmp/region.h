/* One target region, and the ways to build its kernel. */
#ifndef KILN_PASSES_OPENMP_REGION_H
#define KILN_PASSES_OPENMP_REGION_H

#include "passes/openmp/kmpc.h"

/* Where a kernel's arguments say how large its loop is: (x, y, z, threads). */
#define MEASURE_MARK "kiln.measure"

struct region {
    LLVMValueRef kernel;          /* with its final parameters, and the body of its `teams` inlined */
    bool has_teams, counts_teams; /* the second: it has num_teams */
    bool is_one_team;
    bool sees_teams, sees_threads, sets_threads; /* through the omp_ routines */
    bool picks_threads;                          /* some other construct asks which thread it is on */
    bool has_indirect_call;
    bool needs_one_thread; /* in each team */
};

/* A copy of the kernel in one form. It is NULL if the region cannot have that form. */
struct attempt {
    LLVMValueRef fn, measure;
    struct kiln_omp_plan plan;
};

/* ---- region.c ---- */

/* Replaces the kernel. */
struct region kiln_survey_region(struct kiln_job *job, LLVMValueRef kernel);
struct attempt kiln_begin_attempt(const struct region *region, enum kiln_omp_form form);
struct attempt kiln_give_up(struct attempt attempt);
/* Tells device/openmp.c, as the function starts, who this work-item is. */
void kiln_build_start(struct kiln_job *job, const struct attempt *attempt, bool has_teams);
/* Whether a fork hands its body a variable of its own function that the body may write, and that is not exempt. */
bool kiln_shares_written_locals(struct kiln_job *job, LLVMValueRef fork, const struct kiln_map *exempt);
/* A copy of the fork's body, without a barrier at its very end. */
LLVMValueRef kiln_copy_body(struct kiln_job *job, LLVMValueRef fork);
bool kiln_is_team_barrier(LLVMValueRef inst);
/* Whether a call of the function may come to a barrier of the caller's team. */
bool kiln_may_meet(struct kiln_job *job, LLVMValueRef fn);

/* ---- items.c: the forms without real teams of threads ---- */

struct attempt kiln_try_iterations(struct kiln_job *job, const struct region *region);
struct attempt kiln_try_one_loop(struct kiln_job *job, const struct region *region);
/* This one always succeeds. */
struct attempt kiln_make_teams_of_one(struct kiln_job *job, const struct region *region);

/* ---- iterations.c ---- */

/* Has the work-item run the one iteration that its ids name. With `may_split`, collapsed loops get a dimension each. */
void kiln_run_one_iteration(struct kiln_job *job, struct shared_loop loop, bool may_split);
/* Once the launch has been measured, the conditions that lead to the loop hold. */
void kiln_assume_loop_is_reached(struct kiln_job *job, LLVMValueRef mark);

/* ---- measure.c ---- */

/* The `measure` of a plan, or NULL if the mark depends on more than the arguments. If `is_exact`, it is also NULL
 * unless the kernel does nothing but in the loop. */
LLVMValueRef kiln_add_measure(struct kiln_job *job, LLVMValueRef fn, bool is_exact);

/* ---- groups.c and team_code.c ---- */

struct attempt kiln_try_groups(struct kiln_job *job, const struct region *region);
/* Has all the items of a group go through the code of a team's first thread, and only the first act on it. All
 * call the runners. False if that cannot be done. */
bool kiln_share_team_code(struct kiln_job *job, LLVMValueRef fn, struct kiln_values runners);

#endif
