/* The calls of LLVM's OpenMP runtime that clang writes, and the steps that lower them in one function. Unless a
 * step says otherwise, it needs the function's variables still in memory, as clang wrote them. */
#ifndef KILN_PASSES_OPENMP_KMPC_H
#define KILN_PASSES_OPENMP_KMPC_H

#include "ir/inspect.h"
#include "ir/report.h"
#include "ir/shim.h"
#include "passes/openmp/openmp.h"

#define KMPC_FORK "__kmpc_fork_call"
#define KMPC_FORK_TEAMS "__kmpc_fork_teams"
#define KMPC_BARRIER "__kmpc_barrier"
#define KMPC_STATIC_INIT "__kmpc_for_static_init_"
#define KMPC_DISPATCH_INIT "__kmpc_dispatch_init_"
#define KMPC_REDUCE "__kmpc_reduce"
/* Around code that needs the lock, if the argument is true. */
#define LOCK_ENTER "kiln.lock.enter"
#define LOCK_EXIT "kiln.lock.exit"
/* The functions of device/openmp.c with this prefix touch only the work-item's own memory. */
#define OWN_PREFIX "kiln_omp_"

/* On a declared variable: the symbol of the host's copy, which cannot be told once the device code is extracted. */
#define TAG_HOSTS_COPY "kiln.hosts.copy"

/* The operands of a fork. Once it is prepared, the second is the number of threads that it asks for, or 0. */
enum { FORK_THREADS = 1, FORK_BODY, FORK_ARGUMENTS };

/* ---- kmpc.c ---- */

/* The function's calls of functions whose names start so. */
struct kiln_values kiln_calls_in(struct kiln_job *job, LLVMValueRef fn, const char *prefix);
/* The source line in the first argument of such a call, or 0. */
unsigned kiln_directive_line(struct kiln_job *job, LLVMValueRef call);
/* A call without a result, and one that gives an int. */
LLVMValueRef kiln_build_action(struct kiln_job *job, const char *name, const LLVMValueRef *args,
                               size_t count);
LLVMValueRef kiln_build_question(struct kiln_job *job, const char *name);
/* A function such as kiln_local_id along one dimension, in so many bits. */
LLVMValueRef kiln_build_id(struct kiln_job *job, const char *name, unsigned dimension, unsigned bits);
/* Whether the code is being compiled for the host, as a later pass will know. */
LLVMValueRef kiln_build_is_host(struct kiln_job *job);
/* A variable in the entry block. The builder is left anywhere. */
LLVMValueRef kiln_add_local(struct kiln_job *job, LLVMValueRef fn, LLVMTypeRef type);
LLVMValueRef kiln_add_shared(struct kiln_job *job, LLVMTypeRef type, unsigned align, const char *name);
void kiln_replace_terminator(struct kiln_job *job, LLVMBasicBlockRef block, LLVMBasicBlockRef target);
bool kiln_is_in_locals(struct kiln_job *job, LLVMValueRef pointer);

/* ---- forks.c ---- */

/* With -g, each function that clang outlines only calls one whose parameters have the source's types. */
void kiln_inline_debug_copies(struct kiln_job *job, LLVMValueRef fn);
/* Leaves each parallel construct as a single fork. It must see each only once. */
void kiln_prepare_forks(struct kiln_job *job, LLVMValueRef fn);
bool kiln_asks_for_threads(LLVMValueRef fork);
/* Whether it is a function that clang made of a construct's body. */
bool kiln_is_outlined(LLVMValueRef fn);
/* Builds a call of the body, or of a copy of it, with the fork's arguments. */
LLVMValueRef kiln_build_body_call(struct kiln_job *job, LLVMValueRef fork, LLVMValueRef body);
/* Replaces a fork by such a call, as that thread of so many. Returns the call. */
LLVMValueRef kiln_call_as_thread(struct kiln_job *job, LLVMValueRef fork, LLVMValueRef thread,
                                 LLVMValueRef threads);

/* ---- loops.c ---- */

/* A loop that a team or a league divides. The members from `counter` on are NULL unless it has one counter that
 * one latch steps. */
struct shared_loop {
    LLVMValueRef init;
    LLVMValueRef last, lower, upper, stride; /* variables; a dispatched loop has only the first */
    bool is_dispatched, is_chunked, is_distribute, is_unsigned;
    bool hands_on;                     /* its body is a parallel loop over the same iterations */
    LLVMValueRef counter, start, step; /* the variable, and the two stores to it */
    LLVMBasicBlockRef body, exit;
};
struct shared_loops KILN_LIST(struct shared_loop);

/* Who divides a loop. */
enum sharers { AMONG_TEAMS, AMONG_THREADS, AMONG_ITEMS };

struct shared_loops kiln_find_shared_loops(struct kiln_job *job, LLVMValueRef fn);
/* Whether the source may have asked for one block of iterations each. The kernel knows the schedules. */
bool kiln_needs_blocks(struct kiln_job *job, LLVMValueRef kernel, const struct shared_loop *loop);
/* Gives a static schedule to each dynamic one whose chunks are single iterations, or with `any_chunk` to all. */
void kiln_make_loops_static(struct kiln_job *job, LLVMValueRef fn, bool any_chunk);
/* With `interleave`, neighbours get neighbouring iterations, unless the loop has chunks. */
void kiln_divide_loop(struct kiln_job *job, struct shared_loop loop, enum sharers sharers, bool interleave);
/* Builds, before its `init`, the number of iterations of a loop that starts at 0. */
LLVMValueRef kiln_build_trip_count(struct kiln_job *job, const struct shared_loop *loop);
/* Has a loop with a counter leave after its first turn. */
void kiln_stop_after_one_turn(struct kiln_job *job, const struct shared_loop *loop);

/* ---- collapse.c ---- */

/* whole = quotient * divisor + rest */
struct split {
    LLVMValueRef whole, quotient, divisor, rest;
};

/* How often clang divides the counter variable of collapsed loops, up to twice. */
unsigned kiln_count_divisions(LLVMValueRef counter);
/* One such division, once the variables are in SSA form. It is all NULL if there is none that is worth undoing. */
struct split kiln_find_split(LLVMValueRef whole);
/* Builds the number of iterations after `turn` that are in its row. The counter must be turn + lane. */
LLVMValueRef kiln_build_row_mark(struct kiln_job *job, LLVMValueRef turn, LLVMValueRef lane);
/* Works those numbers out. */
void kiln_keep_turns_in_rows(struct kiln_job *job, LLVMValueRef fn);

/* ---- reductions.c ---- */

/* Makes the atomic case of each reduction one that every device can run. */
void kiln_prepare_reductions(struct kiln_job *job, LLVMValueRef fn);
/* The addresses in its list. */
struct kiln_values kiln_reduced_copies(struct kiln_job *job, LLVMValueRef reduce);
/* Whether it combines only into variables of its own function. Needs other variables in SSA form. */
bool kiln_reduces_to_locals(struct kiln_job *job, LLVMValueRef reduce);
/* Lowers it for a thread that nothing can race with, or for one that something can. */
void kiln_reduce_alone(struct kiln_job *job, LLVMValueRef reduce, bool may_race);
/* Lowers it for a whole group that reaches it together, and lowers *most_items if its shared memory needs that. */
void kiln_reduce_together(struct kiln_job *job, LLVMValueRef reduce, uint32_t *most_items);

/* ---- paths.c, steps.c ---- */

/* For the host's code of a whole file. */
void kiln_pass_paths(struct kiln_job *job);
/* Sets the region's steps, and the flags that go with them. */
void kiln_find_steps(struct kiln_job *job, LLVMValueRef kernel, struct kiln_region_plan *region);

/* ---- locks.c, tasks.c, serial.c ---- */

void kiln_lower_locks(struct kiln_job *job, LLVMValueRef fn);
void kiln_lower_tasks(struct kiln_job *job, LLVMValueRef fn);
void kiln_lower_loops_serially(struct kiln_job *job, LLVMValueRef fn);
/* Lowers all the calls that are left. A fork gets one thread, and the rest asks which thread it is on. */
void kiln_lower_serially(struct kiln_job *job, LLVMValueRef fn);

#endif
