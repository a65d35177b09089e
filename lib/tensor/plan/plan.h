/* A plan: the list of launches for some assignments, and what is known of each node while it is made.
 *
 *   nodes.c    adds the plan's own nodes and temporaries
 *   survey.c   walks the graph, and decides which nodes are worth a temporary
 *   spread.c   merges and orders a kernel's axes, and spreads them over work-items
 *   dispatch.c flattens the kernel to pieces, which are its key in the cache, and packs its arguments
 *
 * Every evaluation makes one, in scratch memory. Only the source text and the compiler's work are cached. */
#ifndef KILN_TENSOR_PLAN_H
#define KILN_TENSOR_PLAN_H

#include "tensor/code/code.h"

/* Why a kernel exists. */
#define KILN_PURPOSES(X)                                                          \
    X(NONE, "")                                                                   \
    X(TARGET, "assigns")                                                          \
    X(SHARED, "stores what would cost more to recompute")                         \
    X(CUT, "stores the end of a part that fills a kernel")                        \
    X(RESULT, "stores a reduction, scan or product for the kernels that read it") \
    X(CHUNKS, "combines the elements of each chunk")                              \
    X(CARRIES, "adds up the chunks before each chunk")                            \
    X(DETOUR, "stores the value first, because its target overlaps what is being read")

#define KILN_AS_PURPOSE(tag, text) PURPOSE_##tag,
enum kiln_purpose { KILN_PURPOSES(KILN_AS_PURPOSE) };

enum { KILN_REMEMBERED_ROUTES = 8 };

/* What one plan knows about a node. */
struct kiln_visit {
    kiln_tensor *node;
    struct kiln_visit *earlier, *later; /* in an order that has inputs first */
    struct kiln_visit *caller;          /* during the walk */

    /* Readers that come through the same views want the same element, and share it. A route names one such
     * way from a kernel's output to here. */
    uint64_t routes[KILN_REMEMBERED_ROUTES];
    int route_count, readers;
    double copies; /* of its code, if it is fused into its readers */
    double reads;  /* of its elements for each element of an output: the copies, times their loops */
    double share;  /* how many of its elements get computed, as a multiple of all of them */
    bool repeated; /* by a broadcast or a matrix product */

    int band; /* nodes of different bands are never in one kernel */
    enum kiln_purpose purpose;
    kiln_tensor *stored; /* the temporary that holds it, once a dispatch writes that */
    kiln_tensor *merge;  /* of a split reduction: the reduction over its chunks */
    bool merges_chunks;  /* whether this is such a one */
    int fault_slot;      /* of a gather */
    struct kiln_memo *memos;
};

struct kiln_temporary {
    struct kiln_temporary *next;
    struct kiln_buffer buffer;
    kiln_tensor memory;
    const struct kiln_dispatch *last_use;
};

/* A snippet and the names that fill it. There is no padding, as pieces are compared and hashed as bytes. */
struct kiln_piece {
    const char *snippet;
    uint32_t name, operands[KILN_MAX_OPERANDS];
    uint8_t kind, dtype, operand_dtype, may_alias;
};

/* Room is left below OpenCL's least limit of 1,024 bytes. More arguments go in device memory. */
enum { KILN_MAX_DIRECT_ARGUMENTS = 896 };

/* One kernel and its launch. */
struct kiln_dispatch {
    struct kiln_dispatch *next;
    enum kiln_purpose purpose;
    const struct kiln_access *accesses;

    struct kiln_piece *pieces;
    size_t piece_count;
    uint64_t hash;
    kiln_kernel *kernel;

    char *arguments;
    size_t argument_bytes;
    struct kiln_pointer_slot {
        struct kiln_pointer_slot *next;
        const struct kiln_value *pointer;
        size_t offset;
    } *pointers;

    kiln_range range;
    /* A grid too tall or deep for the device takes several launches. These arguments say where one starts. */
    size_t origin_offset[3];
    bool counts_groups; /* they do, rather than work-items */
};

struct kiln_output {
    kiln_tensor *target, *value;
    kiln_tensor *mask; /* if there is one, no other element is written, and there is no other output */
};

struct kiln_plan {
    struct kiln_per_stream *per_stream;
    struct kiln_arena *scratch;
    struct kiln_visit *first_visit, *last_visit;
    struct kiln_dispatch *first_dispatch, *last_dispatch;
    struct kiln_temporary *temporaries;
    kiln_tensor *faults; /* a slot for each gather, in which kernels leave an index that is out of range */
    int gather_count;
};

void kiln_survey(struct kiln_plan *plan, const struct kiln_output *outputs, size_t count);
/* A node of the plan's own. */
kiln_tensor *kiln_plan_node(struct kiln_plan *plan, const kiln_tensor *draft);
struct kiln_visit *kiln_add_visit(struct kiln_plan *plan, kiln_tensor *node);
/* Memory in which the fast axis, if there is one, has stride 1. */
kiln_tensor *kiln_add_temporary(struct kiln_plan *plan, kiln_dtype dtype, const kiln_shape *shape,
                                int fast_axis);
kiln_tensor *kiln_temporary_for(struct kiln_plan *plan, const kiln_tensor *node);
/* The value, and the mask if there is one, broadcast to the target. */
kiln_tensor *kiln_output_node(struct kiln_plan *plan, const kiln_tensor *target, kiln_tensor *value,
                              kiln_tensor *mask);

static inline bool kiln_on_gpu(const struct kiln_plan *plan) {
    return plan->per_stream->per_device->info.features & KILN_FEATURE_GPU;
}

/* What kiln_spread_over_items adds to a kernel, once it has settled its axes and so the number of its chunks. */
struct kiln_spreading {
    struct kiln_value *prologue;
    struct kiln_value *first[KILN_MAX_RANK], *end[KILN_MAX_RANK]; /* of each inner axis */
    struct kiln_value *origin[3];
    kiln_range range;
    bool fixed_group; /* whether the group's size follows from the kernel's text alone */
};
struct kiln_spreading kiln_spread_over_items(struct kiln_code *code);
/* Spreads the kernel over work-items, and adds it to the plan. */
void kiln_add_dispatch(struct kiln_code *code, enum kiln_purpose purpose);

#endif
