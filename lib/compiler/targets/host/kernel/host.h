/* The host target: what its stages know about a kernel. docs/devices/host.md gives the overview. */
#ifndef KILN_TARGETS_HOST_HOST_H
#define KILN_TARGETS_HOST_HOST_H

#include "analysis/flow.h"
#include "ir/kernel.h"
#include "targets/host/kernel/contract.h"

enum { KILN_CACHE_LINE = 64 };

/* A part of scratch memory, while it is being laid out. */
struct area {
    uint64_t size, align;
};
/* Adds a member, and returns its offset. */
uint64_t kiln_host_reserve(struct area *area, uint64_t size, uint64_t align);

static inline uint64_t kiln_host_padded_size(struct area area) {
    return area.size ? kiln_round_up(area.size, area.align) : 0;
}

struct shared_variable {
    LLVMValueRef global;
    uint64_t offset, size;
};

/* A value that outlives a barrier. In the kernel it has become an alloca. */
struct variable {
    LLVMValueRef alloca;
    LLVMBasicBlockRef home; /* where it is set */
    bool uniform;           /* then it is kept in the carried area, else in each item's state */
    uint64_t offset;
    struct shape along_x;
};

struct barrier {
    unsigned number;          /* from 1 */
    LLVMBasicBlockRef resume; /* the code after it; the barrier is the only edge to this block */
    struct KILN_LIST(struct variable *) live;
    unsigned sources; /* the steps that may end here */
};

struct barriers KILN_LIST(struct barrier *);

struct step {
    LLVMValueRef scalar;
    const struct barrier
        *end;     /* if every item is sure to end there; then the item loop notes that, and not the step */
    bool is_last; /* it reaches no barrier */
    bool is_appended;          /* its item loop is the end of the item loop before */
    LLVMValueRef trip_count;   /* NULL if it is always the whole row */
    uint64_t fixed_trip_count; /* 0 unless it is a constant */
    LLVMValueRef wide[KILN_HOST_LEVELS], narrow[KILN_HOST_LEVELS]; /* NULL where it is not vectorised */
};

struct host_kernel {
    struct kiln_job *job;
    LLVMValueRef fn;
    const char *name;
    struct kiln_signature signature;
    uint32_t required_size[3], hinted_size[3]; /* or zeros */
    bool whole; /* it stays one scalar function, which resumes after a barrier */
    bool debugged, sanitised;
    bool swaps_x_and_y, joins_groups; /* see kiln_host_schedule */
    bool has_atomics;                 /* or fences, volatile accesses, or calls that might have any */
    bool assumes_int_ids;

    struct area carried, shared, temporary, state;               /* the last two for one item */
    struct KILN_LIST(struct shared_variable *) shared_variables; /* by offset */
    struct kiln_map shared_places;                               /* a global -> one of those */
    struct kiln_values privates;                                 /* the allocas that it came with */
    struct barriers barriers;
    const struct barrier *pause; /* the one of those, if any, that pause.c added */
    struct kiln_map barrier_at;  /* a resume block -> its barrier */
    struct kiln_map variables;   /* an alloca -> its variable */
    /* Where some items may return while others go on, each item's state has the barrier that it waits at. */
    bool tracks_items;
    uint64_t waits_at;

    struct KILN_LIST(struct step) steps;
    unsigned gang[KILN_HOST_LEVELS], narrow_lanes[KILN_HOST_LEVELS];
};
struct host_kernels KILN_LIST(struct host_kernel *);

static inline bool kiln_host_is_pause(const struct host_kernel *kernel, unsigned barrier) {
    return kernel->pause && kernel->pause->number == barrier;
}

/* ---- queries.c: the calls by which a kernel learns where it is ---- */

/* The first ones take a dimension. The last ones are the target's own, and stand for step parameters. */
#define KILN_QUERIES(X)                      \
    X(GLOBAL_ID, "kiln_global_id")           \
    X(LOCAL_ID, "kiln_local_id")             \
    X(GROUP_ID, "kiln_group_id")             \
    X(GLOBAL_OFFSET, "kiln_global_offset")   \
    X(GLOBAL_SIZE, "kiln_global_size")       \
    X(LOCAL_SIZE, "kiln_local_size")         \
    X(NUM_GROUPS, "kiln_num_groups")         \
    X(WORK_DIM, "kiln_work_dim")             \
    X(DYNAMIC_SHARED, "kiln_dynamic_shared") \
    X(TEMPORARY, "kiln.temporary")           \
    X(STATE, "kiln.state")                   \
    X(LANE, "kiln.lane")                     \
    X(GANG, "kiln.gang")
#define KILN_AS_QUERY(tag, name) QUERY_##tag,
enum query { QUERY_NONE, KILN_QUERIES(KILN_AS_QUERY) QUERY_COUNT };

/* On a kernel whose only global id along x is one that it adds up from its group's, so without the offset. */
#define KILN_TAG_NO_OFFSET "kiln.no-offset"

enum query kiln_host_query(LLVMValueRef value);
bool kiln_host_has_dimension(enum query query);
unsigned kiln_host_query_dimension(LLVMValueRef call);
/* Calls a query that has no dimension. */
LLVMValueRef kiln_host_build_query(struct kiln_job *job, enum query query);
/* Whether the kernel can tell where its group begins and ends along x. */
bool kiln_host_sees_group_x(LLVMValueRef fn);
/* Whether it asks about y or z. */
bool kiln_host_has_rows(LLVMValueRef fn);

/* ---- step.c: the functions of type kiln_host_step ---- */

#define KILN_AS_STEP_INDEX(tag, type, name) STEP_##tag,
enum step_param { KILN_STEP_PARAMS(KILN_AS_STEP_INDEX) STEP_COUNT, STEP_PARAM_COUNT };

/* With 64 bits of result instead of 1, it is a kiln_host_trip_count. */
LLVMValueRef kiln_host_add_step(struct kiln_job *job, const char *name, unsigned result_bits);
/* These build code inside a step. A member of the group has 8 bytes. */
LLVMValueRef kiln_host_build_member(struct kiln_job *job, LLVMValueRef step, size_t offset, LLVMTypeRef type);
LLVMValueRef kiln_host_build_state_address(struct kiln_job *job, LLVMValueRef step, uint64_t offset,
                                           uint64_t size);
LLVMValueRef kiln_host_build_answer(struct kiln_job *job, LLVMValueRef step, enum query query,
                                    unsigned dimension);
/* Computes one of the kernel's parameters, shared variables or queries. NULL for any other value. */
LLVMValueRef kiln_host_build_input(struct host_kernel *kernel, LLVMValueRef step, LLVMValueRef value);
/* Whether a value of a step is loaded from the member of the group that is named. */
bool kiln_host_reads_member(struct kiln_job *job, LLVMValueRef value, size_t offset, size_t size);
#define KILN_READS_MEMBER(job, value, name)                                    \
    kiln_host_reads_member(job, value, offsetof(struct kiln_host_group, name), \
                           sizeof((struct kiln_host_group){0}.name))
/* Whether a pointer of a step is known to point into scratch memory. */
bool kiln_host_is_in_scratch(struct kiln_job *job, LLVMValueRef pointer);
/* Whether it comes from an argument that is only written, in a kernel that signals to nobody. */
bool kiln_host_is_plain_output(struct kiln_job *job, LLVMValueRef pointer);
/* Whether what is written through one of two origins is sure not to be reached through the other. */
bool kiln_host_are_apart(struct kiln_job *job, LLVMValueRef a, LLVMValueRef b);
/* Compares neighbours along x. */
struct flow *kiln_host_analyse_step(struct kiln_job *job, LLVMValueRef step, bool speculate);
/* Notes the barrier that the item has reached, or 0 if it has finished. Others may have stopped elsewhere if
 * the kernel tracks its items or the step may pause. */
void kiln_host_build_arrival(struct host_kernel *kernel, LLVMValueRef step, unsigned barrier, bool may_pause);
/* Whether the item waits at the barrier, which is an i32. */
LLVMValueRef kiln_host_build_is_waiting(struct host_kernel *kernel, LLVMValueRef step, LLVMValueRef barrier);

/* ---- debugging.c: for a kernel that is kept whole. Each builds at the builder's place, if it applies. ----
 */

void kiln_host_describe_item(struct host_kernel *kernel, LLVMValueRef step);
/* Forbids the gaps between shared variables, or allows them again. */
void kiln_host_guard_shared(struct host_kernel *kernel, LLVMValueRef loop, bool forbid);
/* Also has the accesses among the instructions checked. */
void kiln_host_add_checks(struct host_kernel *kernel, LLVMValueRef step, const struct kiln_values *insts);
/* Whether it is the function that a failed assertion calls, which the checks need to see. */
bool kiln_host_notes_failure(LLVMValueRef fn);
void kiln_host_check_arrival_at(struct host_kernel *kernel, LLVMValueRef inst, unsigned barrier);

/* ---- The stages, in order. Each has the file of its name. ---- */

bool kiln_host_lower_queries(struct kiln_job *job);
void kiln_host_restore_casts(struct kiln_job *job, LLVMValueRef fn);

void kiln_host_expose_shared(struct kiln_job *job); /* makes instructions use the variables directly */
void kiln_host_place_shared(struct host_kernel *kernel);
void kiln_host_copy_written_structs(struct host_kernel *kernel);
void kiln_host_expand_private_copies(struct host_kernel *kernel);
void kiln_host_split_at_barriers(struct host_kernel *kernel);
void kiln_host_orient(struct host_kernel *kernel);
void kiln_host_add_pause(struct host_kernel *kernel);
void kiln_host_place_private(struct host_kernel *kernel);
void kiln_host_find_variables(struct host_kernel *kernel);
/* Either of these fills kernel->steps. */
void kiln_host_extract_steps(struct host_kernel *kernel);
void kiln_host_make_resumable(struct host_kernel *kernel);
void kiln_host_split_accesses(struct kiln_job *job, LLVMValueRef fn);

void kiln_host_unroll_walks(struct kiln_job *job, const struct kiln_values *steps);
void kiln_host_find_trip_counts(struct host_kernel *kernel);
void kiln_host_vectorise(struct host_kernel *kernel);
void kiln_host_build_table(struct kiln_job *job, const struct host_kernels *kernels);
void kiln_host_drop_last_stores(struct kiln_job *job); /* once the steps are inlined and optimised */

/* ---- item loop.c ---- */

#define KILN_TAG_LAST_LOOP \
    "kiln.last-item-loop" /* the group ends with it, and it holds a tree that is written out */

/* Adds a function without a result, and starts its body. */
LLVMValueRef kiln_host_add_function(struct kiln_job *job, const char *name, const LLVMTypeRef *params,
                                    size_t count);
void kiln_host_append_short_steps(struct host_kernel *kernel);
/* A null pointer for a step that is appended to another's item loop. */
LLVMValueRef kiln_host_build_item_loop(struct host_kernel *kernel, enum kiln_host_level level, size_t number);

static inline LLVMValueRef kiln_host_or_null(struct kiln_job *job, LLVMValueRef pointer) {
    return pointer ? pointer : LLVMConstNull(kiln_pointer_type(job));
}

/* ---- barriers.c ---- */

struct barrier *kiln_host_add_barrier(struct host_kernel *kernel, LLVMValueRef before);
/* Compares all the items of a group, or only neighbours along x. */
struct flow *kiln_host_analyse_kernel(struct host_kernel *kernel, bool along_x);
bool kiln_host_may_miss_barriers(struct host_kernel *kernel, const struct flow *flow);
/* Whether an item may wait for another in a called function, or in any loop but `except`, which may be NULL. */
bool kiln_host_may_wait(const struct flow *flow, const struct flow_node *except);
/* The barriers that control may pass on its way from the home block to one of the uses. */
struct barriers kiln_host_barriers_crossed(struct host_kernel *kernel, const struct flow *flow,
                                           LLVMBasicBlockRef home, const struct kiln_blocks *uses);
uint64_t kiln_host_alloca_size(struct kiln_job *job, LLVMValueRef alloca);

#endif
