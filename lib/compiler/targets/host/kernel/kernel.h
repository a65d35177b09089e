/* What the host target's stages know about a kernel. docs/internals/host-pipeline.md follows one through them. */
#ifndef KILN_TARGETS_HOST_KERNEL_KERNEL_H
#define KILN_TARGETS_HOST_KERNEL_KERNEL_H

#include "analysis/flow.h"
#include "ir/kernel.h"
#include "targets/host/kernel/contract.h"

enum { KILN_CACHE_LINE = 64 };
/* Vector code may read so many bytes more around shared variables: a column of 64 padded rows of 32 floats. */
enum { SHARED_MARGIN = 64 * 33 * 4 };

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

struct barriers KILN_LIST(struct barrier *);

/* A value that outlives a barrier. In the kernel it has become an alloca. */
struct variable {
    LLVMValueRef alloca;
    LLVMBasicBlockRef home; /* where it is set */
    bool uniform;           /* then it is kept in the carried area, else in each item's state */
    uint64_t offset;
    struct shape along_x;
    struct barriers crossed;
};

struct barrier {
    unsigned number;          /* from 1 */
    LLVMBasicBlockRef resume; /* the code after it; the barrier is the only edge to this block */
    struct KILN_LIST(struct variable *) live;
    bool is_in_loop;
    unsigned sources; /* the steps that may end here */
};

/* A wide step for several rows, whose last parameter is the distance between their states. */
struct rows {
    LLVMValueRef step;
    unsigned count;
};

struct step {
    LLVMValueRef scalar;
    LLVMValueRef for_wide;  /* a form of it that only the wide copy is made from, or NULL */
    LLVMValueRef for_queue; /* the form that takes its items from the queue of plan/stragglers.c, or NULL */
    unsigned queue_words;
    const struct barrier
        *end; /* if every item is sure to end there; then the item loop notes that, and not the step */
    struct barriers exits;     /* those that it may reach */
    bool has_streams;          /* its inner loops are vectorised, and so it is not */
    bool has_warp_operation;   /* then its narrow copy too takes a whole warp */
    bool has_own_vectors;      /* its values fill registers as they are, and so it is not vectorised */
    bool is_appended;          /* its item loop is the end of the item loop before */
    LLVMValueRef trip_count;   /* NULL if it is always the whole row */
    uint64_t fixed_trip_count; /* 0 unless it is a constant in the vector code */
    const struct flow *flow;   /* of the scalar step, if the plan is to vectorise it */
    LLVMValueRef wide[KILN_HOST_LEVELS], narrow[KILN_HOST_LEVELS]; /* NULL where it is not vectorised */
    LLVMValueRef resumed[KILN_HOST_LEVELS];                        /* made from for_queue */
    struct rows rows[KILN_HOST_LEVELS];
};

/* See unrolled/unrolled.h. */
struct unrolled {
    uint32_t size[3];
    LLVMValueRef step;                   /* or NULL */
    bool leaves_edges;                   /* its code gives up on the groups at the edge of the problem */
    LLVMValueRef code[KILN_HOST_LEVELS]; /* a step that runs the whole group, or NULL */
};

struct host_kernel {
    struct kiln_job *job;
    LLVMValueRef fn;
    const char *name;
    struct kiln_signature signature;
    uint32_t required_size[3], hinted_size[3]; /* or zeros */
    bool whole; /* it stays one scalar function, which resumes after a barrier */
    bool debugged, sanitised;
    bool in_lockstep, is_flat;            /* see warps.h */
    struct host_kernel *fallback, *backs; /* the next form, and the one before */
    bool swaps_x_and_y, joins_groups;     /* see kiln_host_schedule */
    bool is_one_row;                      /* its vector code takes no group of several */
    bool has_atomics;                     /* or fences, volatile accesses, or calls that might have any */
    bool assumes_int_ids;
    struct {
        enum kiln_update kind;
        unsigned bytes;
    } deferred; /* its updates that have the mark below */

    struct area carried, shared, temporary, state;               /* the last two for one item */
    struct KILN_LIST(struct shared_variable *) shared_variables; /* by offset */
    uint64_t own_shared_bytes;     /* the variables of the collective operations follow these */
    struct kiln_map shared_places; /* a global -> one of those */
    struct kiln_values privates;   /* the allocas that it came with */
    struct barriers barriers;
    const struct barrier *pause; /* the one of those, if any, that pause.c added */
    unsigned join_pauses;        /* so many of the last are pauses that joins.c added */
    struct kiln_map barrier_at;  /* a resume block -> its barrier */
    struct kiln_map variables;   /* an alloca -> its variable */
    /* Where some items may return while others go on, each item's state has the barrier that it waits at. */
    bool tracks_items;
    uint64_t waits_at;

    struct KILN_LIST(struct step) steps;
    struct unrolled unrolled;
    unsigned gang[KILN_HOST_LEVELS], narrow_lanes[KILN_HOST_LEVELS]; /* 0 where it has no code */
    bool narrow_only;    /* its steps are too long to get wide copies */
    bool is_mostly_wide; /* most of its vectors have 64-bit lanes */
};
struct host_kernels KILN_LIST(struct host_kernel *);
#define KILN_DEFERRED "kiln.deferred" /* holds the kind */

struct host_kernel *kiln_host_new_kernel(struct kiln_job *job, LLVMValueRef fn);
bool kiln_host_is_debugged(LLVMValueRef fn);
bool kiln_host_is_kept_whole(struct kiln_job *job, LLVMValueRef fn);
bool kiln_host_has_vector_code(const struct host_kernel *kernel);
unsigned kiln_host_narrow_lanes(const struct host_kernel *kernel, const struct step *step,
                                enum kiln_host_level level);
/* Whether it is the function that a failed assertion calls, which the checks need to see. */
bool kiln_host_notes_failure(LLVMValueRef fn);

static inline bool kiln_host_is_pause(const struct host_kernel *kernel, unsigned barrier) {
    return (kernel->pause && kernel->pause->number == barrier) ||
           barrier > kernel->barriers.len - kernel->join_pauses;
}

#endif
