/* Writes a copy of a step that runs several work-items at once, one in each lane of its vectors.
 *
 * Code that could fault runs only with at least one active lane. So whatever is uniform stays scalar, and is as safe as
 * it was. Inactive lanes may hold anything, poison included, and nothing may fault or branch on them. */
#ifndef KILN_TARGETS_HOST_VECTORISE_VECTOR_H
#define KILN_TARGETS_HOST_VECTORISE_VECTOR_H

#include "ir/inspect.h"
#include "targets/host/kernel/level.h"
#include "targets/host/kernel/step.h"
#include "targets/host/plan/lanes.h"
#include "targets/host/plan/packs.h"

/* What stands for one value of the scalar step. */
struct lanes {
    LLVMValueRef vector; /* NULL if the stride is exact, as the base then says it all */
    LLVMValueRef base;   /* lane 0's value, if there is a stride */
    LLVMValueRef guard;  /* an i1 that is true when the stride holds; NULL if it always does */
};

struct vectoriser {
    struct kiln_job *job;
    LLVMBuilderRef builder;
    const struct flow *flow; /* of the scalar step */
    const struct level *level;
    const struct kiln_map *packs; /* an access -> its pack */
    unsigned width;
    unsigned groups_ahead; /* of the group whose memory it prefetches, or 0 */
    bool reports;          /* remarks are made for one copy of a step only */
    /* Without mask registers, a mask has all or no bits set in lanes as wide as the step's usual data. */
    LLVMTypeRef mask_type;

    LLVMValueRef fn;
    LLVMValueRef mask;          /* the active lanes, or NULL where all are known to be */
    struct kiln_map values;     /* a scalar value -> its lanes */
    struct kiln_values buffers; /* on the stack, for work that is done lane by lane */
    size_t buffers_used;
    struct kiln_map loaded; /* a pack of loads -> its vectors */
    bool may_give_up;       /* this is a wide step, no lane is off, and nothing has been changed yet */
    bool writes_back;       /* it stores the old values of inactive lanes, which may be another row's */
    unsigned rebuild_depth;
    unsigned windows; /* made so far */
};

/* The files follow from the lowest up: each calls only those before it. */

/* ---- build.c: small pieces of code ---- */

/* A vector; or for a struct, array or vector, a struct of its widened parts. */
LLVMTypeRef kiln_vector_type(const struct vectoriser *v, LLVMTypeRef type);
LLVMValueRef kiln_vector_get_part(struct vectoriser *v, LLVMValueRef value, unsigned index);
LLVMValueRef kiln_vector_splat(struct vectoriser *v, LLVMValueRef scalar);
/* base, base + stride, ... */
LLVMValueRef kiln_vector_series(struct vectoriser *v, LLVMValueRef base, int64_t stride);
/* Elements first, first + step, ...: `count` of them, from a followed by b. b may be NULL. */
LLVMValueRef kiln_vector_pick(struct vectoriser *v, LLVMValueRef a, LLVMValueRef b, int first, int step,
                              unsigned count);
LLVMValueRef kiln_vector_shuffle(struct vectoriser *v, LLVMValueRef a, LLVMValueRef b, const int *indices,
                                 unsigned count);
/* Joins vectors of one type, and pads them to a power of two. */
LLVMValueRef kiln_vector_join(struct vectoriser *v, struct kiln_values parts);
/* Lane 0 of each part, then lane 1 of each, and so on. */
LLVMValueRef kiln_vector_interleave(struct vectoriser *v, struct kiln_values parts);
/* Takes n vectors as squares of n by n elements side by side, and mirrors each. n is a power of two. */
struct kiln_values kiln_vector_transpose(struct vectoriser *v, struct kiln_values rows);
/* Given the transposition of some fields' vectors, one lane's fields as a short vector. */
LLVMValueRef kiln_vector_run_of_lane(struct vectoriser *v, struct kiln_values rows, unsigned lane);
/* Whether so many bytes or shorts make 32 bits. */
bool kiln_vector_fills_word(LLVMTypeRef field, size_t count);
unsigned kiln_vector_register_words(const struct vectoriser *v); /* of 4 bytes, in one register */
/* Gives each 4-byte word of one register that whose number is in the low bits of `order`. */
LLVMValueRef kiln_vector_permute(struct vectoriser *v, LLVMValueRef words, LLVMValueRef order);
/* Moves lane l to lane l ^ flip, modulo the width. Needs 4- or 8-byte lanes that fill a register. */
LLVMValueRef kiln_vector_flip(struct vectoriser *v, LLVMValueRef vector, LLVMValueRef flip);
LLVMValueRef kiln_vector_variable(struct vectoriser *v, LLVMTypeRef type, const char *name);
LLVMBasicBlockRef kiln_vector_add_block(struct vectoriser *v, const char *name);
/* Both conditions, either of which may be NULL for true. */
LLVMValueRef kiln_vector_both(struct vectoriser *v, LLVMValueRef a, LLVMValueRef b);

/* A mask that is NULL has all its lanes set. */
LLVMValueRef kiln_mask_from_flags(struct vectoriser *v, LLVMValueRef flags);
LLVMValueRef kiln_mask_flags(struct vectoriser *v, LLVMValueRef mask); /* a vector of i1 */
LLVMValueRef kiln_mask_any(struct vectoriser *v, LLVMValueRef mask);
LLVMValueRef kiln_mask_all(struct vectoriser *v, LLVMValueRef mask); /* NULL if the mask is */
LLVMValueRef kiln_mask_flip(struct vectoriser *v, LLVMValueRef mask, LLVMValueRef flip, unsigned lane_bytes);
LLVMValueRef kiln_mask_blend(struct vectoriser *v, LLVMValueRef mask, LLVMValueRef set, LLVMValueRef clear);

/* if (condition) { usual } else { other }, in three calls. The values may be NULL. */
struct fork {
    LLVMBasicBlockRef other, join, usual_end;
    LLVMValueRef usual_value;
};
struct fork kiln_fork_begin(struct vectoriser *v, LLVMValueRef condition);
void kiln_fork_otherwise(struct vectoriser *v, struct fork *fork, LLVMValueRef usual_value);
LLVMValueRef kiln_fork_end(struct vectoriser *v, struct fork *fork, LLVMValueRef other_value);
void kiln_vector_branch_likely(struct vectoriser *v, LLVMValueRef condition, LLVMBasicBlockRef usual,
                               LLVMBasicBlockRef other);
void kiln_vector_give_up_unless(struct vectoriser *v, LLVMValueRef guard);

/* These make a remark that the instruction is slower than vector code. */
void kiln_vector_missed(struct vectoriser *v, LLVMValueRef inst, const char *message);
void kiln_vector_missed_lanes(struct vectoriser *v, LLVMValueRef inst);

/* ---- forms.c ---- */

/* Records a value's lanes, and measures its stride if its shape asks for that. */
void kiln_vector_define(struct vectoriser *v, LLVMValueRef value, struct lanes lanes);
struct lanes kiln_vector_forms(struct vectoriser *v, LLVMValueRef value);
LLVMValueRef kiln_vector_base(struct vectoriser *v, LLVMValueRef value);
LLVMValueRef kiln_vector_guard(struct vectoriser *v, LLVMValueRef value);
LLVMValueRef kiln_vector_copy_with_bases(struct vectoriser *v, LLVMValueRef inst);

/* ---- guards.c ---- */

/* For an instruction whose stride follows from those of its operands. */
struct lanes kiln_vector_base_and_guard(struct vectoriser *v, LLVMValueRef inst);
/* For a condition with a stride of 0: an i1 that is true only if all lanes, active or not, have the
 * outcome, and a guess at the outcome that most vectors have. */
LLVMValueRef kiln_vector_unanimous(struct vectoriser *v, LLVMValueRef condition, bool outcome);
bool kiln_vector_usual_outcome(struct vectoriser *v, LLVMValueRef condition);
/* The value so many lanes on from lane 0, if its stride is exact. */
LLVMValueRef kiln_vector_step_lanes(struct vectoriser *v, LLVMValueRef value, LLVMValueRef lanes);
/* Computes a linear value for one active lane. */
LLVMValueRef kiln_vector_in_lane(struct vectoriser *v, LLVMValueRef value, unsigned lane);

/* ---- buffers.c: each of these takes the next buffers, from v->buffers_used on ---- */

void kiln_vector_store_lanes(struct vectoriser *v, LLVMTypeRef type, LLVMValueRef vector);
LLVMValueRef kiln_vector_load_lane(struct vectoriser *v, LLVMTypeRef type, LLVMValueRef lane);
void kiln_vector_store_lane(struct vectoriser *v, LLVMValueRef value, LLVMValueRef lane);
LLVMValueRef kiln_vector_load_lanes(struct vectoriser *v, LLVMTypeRef type);

/* ---- intrinsics.c ---- */

struct intrinsic {
    const char *name;
    enum overload { ON_RESULT = 1, ON_OPERAND = 2 } overload;
    bool last_is_flag; /* the last operand is a constant, and stays scalar */
};
/* NULL unless the call is to an intrinsic that can take vectors in place of its scalars. */
const struct intrinsic *kiln_vector_find_intrinsic(struct kiln_job *job, LLVMValueRef call);

/* ---- division.c: quotients and remainders of integers, given their operands' vectors ---- */

/* Of up to 32 bits. */
LLVMValueRef kiln_vector_divide(struct vectoriser *v, LLVMValueRef inst, const LLVMValueRef operands[2]);
/* Of more. Writes the usual side of a fork, for operands that fit an int, and leaves the builder on the other. */
struct fork kiln_vector_try_short_division(struct vectoriser *v, LLVMValueRef inst,
                                           const LLVMValueRef operands[2]);

/* ---- values.c ---- */

LLVMValueRef kiln_vector_of(struct vectoriser *v, LLVMValueRef value);
/* Computes the vector again from the bases. For a rare path, so that the usual one need not compute it. */
LLVMValueRef kiln_vector_rebuild(struct vectoriser *v, LLVMValueRef value);
LLVMValueRef kiln_mask_of(struct vectoriser *v, LLVMValueRef condition); /* an i1 of the scalar step */

/* The next five return the instruction's vector, or NULL if it has no value. */

/* Runs any instruction once for each active lane, in order. */
LLVMValueRef kiln_vector_each_lane(struct vectoriser *v, LLVMValueRef inst);
/* The same operation on vectors, or else lane by lane. */
LLVMValueRef kiln_vector_compute(struct vectoriser *v, LLVMValueRef inst);
/* math.c: also NULL if neither Kiln nor libmvec has the function for vectors. */
LLVMValueRef kiln_vector_math(struct vectoriser *v, LLVMValueRef call);
/* atomics.c: an atomicrmw. */
LLVMValueRef kiln_vector_update(struct vectoriser *v, LLVMValueRef inst);
/* memory.c: a plain load or store. access.h has the files that it builds on. */
LLVMValueRef kiln_vector_access(struct vectoriser *v, LLVMValueRef inst);

/* warps.c */
LLVMValueRef kiln_vector_gang_query(struct vectoriser *v, LLVMValueRef call);
struct lanes kiln_vector_warp_operation(struct vectoriser *v, LLVMValueRef call);

/* split_masks.c: for a finished step of a level with mask registers. */
void kiln_vector_split_masks(struct vectoriser *v, unsigned lanes);

/* emit.c: any instruction but a phi or terminator. */
void kiln_vector_emit(struct vectoriser *v, LLVMValueRef inst);
/* flow.c: fills v->fn. A narrow step heeds its count parameter, and a wide one always has all its lanes. */
void kiln_vector_emit_step(struct vectoriser *v, bool narrow);

#endif
