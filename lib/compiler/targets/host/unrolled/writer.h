/* What the files that write an unrolled group share. */
#ifndef KILN_TARGETS_HOST_UNROLLED_WRITER_H
#define KILN_TARGETS_HOST_UNROLLED_WRITER_H

#include "targets/host/unrolled/cache.h"
#include "targets/host/unrolled/known.h"

/* The lanes that are at some place. */
struct activity {
    uint64_t lanes;     /* a bit for each that may be */
    LLVMValueRef flags; /* which of those are, as a vector of i1; NULL if all */
};

/* The items of one vector. They are neighbours along x, unless the vectoriser has the flow of the whole group. */
struct piece {
    struct vectoriser v;
    unsigned items[KILN_HOST_ROW];
    struct activity active;
    struct kiln_map passages; /* a node of a region -> the activities in it and on its edges */
    struct kiln_map homes;    /* a phi -> its variable */
};
struct pieces {
    struct piece *at;
    size_t len;
};

struct writer {
    struct kiln_job *job;
    const struct flow *whole; /* compares all items of the group */
    const struct known *known;
    struct kiln_map *addresses; /* an access -> its known_address */
    struct kiln_map packs, no_packs;
    struct cache cache;
    struct pieces pieces;
    unsigned cached, uncached; /* accesses to shared memory so far */
};

static inline uint64_t kiln_all_lanes(const struct piece *piece) {
    return UINT64_MAX >> (64 - piece->v.width);
}

/* ---- edges.c ---- */

#define KILN_EXPECT_IN_ROW "kiln.expect.in.row" /* takes a comparison and an outcome */
/* True if the step had any; then the flow is out of date. */
bool kiln_unrolled_move_edge_tests(const struct flow *whole);
void kiln_unrolled_emit_expectation(struct writer *w, struct piece *piece, LLVMValueRef call);

/* ---- instructions.c ---- */

/* Makes those the piece's active lanes. There must be some. */
void kiln_unrolled_enter(struct writer *w, struct piece *piece, struct activity active);
/* The activity as a vector of i1. */
LLVMValueRef kiln_unrolled_flags(struct piece *piece, struct activity active);
void kiln_unrolled_define_known(struct writer *w, struct piece *piece, LLVMValueRef value);
/* Whether the access is at places in shared memory that are known. */
bool kiln_unrolled_is_cached(struct writer *w, LLVMValueRef inst);
/* The step's packs, without those that are done in another way here. */
struct kiln_map kiln_unrolled_find_packs(struct writer *w, const struct flow *along_x);
/* Whether the vectoriser's code for it is only arithmetic, and so needs no active lane. */
bool kiln_unrolled_is_arithmetic(LLVMValueRef inst);
/* Any instruction but a phi, a terminator or a barrier. */
void kiln_unrolled_emit(struct writer *w, struct piece *piece, LLVMValueRef inst);

/* ---- regions.c ---- */

/* Where the items of a group part at a branch, until they meet again. */
struct region {
    const struct flow_node *start, *exit; /* the nodes between the two follow `start` */
    unsigned end;                         /* the position after those */
    bool owns_exit;                       /* nothing else leads there */
};
static inline bool kiln_region_holds(const struct region *region, const struct flow_node *node) {
    return node->position >= region->start->position && node->position < region->end;
}
/* False if the items may part in another way: round a loop, past a barrier, or to several places. */
bool kiln_unrolled_find_region(const struct flow *whole, const struct flow_node *start,
                               struct region *region);
/* Writes it without branches, from its start's terminator on. Leaves the values of the exit's phis in their variables. */
void kiln_unrolled_emit_region(struct writer *w, struct pieces pieces, const struct region *region);

void kiln_unrolled_write_phi(struct piece *piece, LLVMValueRef phi, LLVMValueRef value);
void kiln_unrolled_read_phi(struct piece *piece, LLVMValueRef phi);
/* The value in the form in which the phi is kept: its base, if its stride is exact, or else its vector. */
LLVMValueRef kiln_unrolled_form_for(struct piece *piece, LLVMValueRef phi, LLVMValueRef value);

/* ---- regroup.c ---- */

/* Fewer pieces that hold all the items with work in the region; or none, if it needs the usual ones. */
struct pieces kiln_unrolled_regroup(struct writer *w, const struct region *region);
/* Gives those the values that the region takes from the code before it. */
void kiln_unrolled_start_regrouped(struct writer *w, struct pieces pieces, const struct region *region);

#endif
