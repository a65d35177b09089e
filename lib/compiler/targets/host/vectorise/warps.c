/* The operations between the lanes of a warp, in a step whose vectors are one warp wide. The members are the active
 * lanes, and any other reads as 0.
 *   kiln_warp_move(%x, XOR, 1)  ->  shufflevector %x, <1, 0, 3, 2, ...>
 */
#include "targets/host/kernel/warps.h"
#include "targets/host/vectorise/vector.h"

static int source_of(int lane, int from, int n) {
    int source = from == KILN_FROM_XOR_     ? lane ^ n
                 : from == KILN_FROM_BELOW_ ? lane - n
                 : from == KILN_FROM_ABOVE_ ? lane + n
                                            : (lane & -2 * n) + n - 1;
    return source >= 0 && source < KILN_WARP ? source : lane;
}

static LLVMValueRef splat_word(struct vectoriser *v, unsigned word) {
    return kiln_vector_splat(v, kiln_int(v->job, 32, word));
}

static LLVMValueRef build_sources(struct vectoriser *v, int from, LLVMValueRef number) {
    LLVMBuilderRef builder = v->builder;
    LLVMValueRef lanes = kiln_vector_series(v, kiln_int(v->job, 32, 0), 1);
    LLVMValueRef n = LLVMBuildAnd(builder, LLVMBuildFreeze(builder, kiln_vector_of(v, number), ""),
                                  splat_word(v, KILN_WARP - 1), "");
    if (from == KILN_FROM_LANE_)
        return n;
    if (from == KILN_FROM_XOR_)
        return LLVMBuildXor(builder, lanes, n, "");
    LLVMValueRef sources =
        LLVMBuildBinOp(builder, from == KILN_FROM_BELOW_ ? LLVMSub : LLVMAdd, lanes, n, "");
    return LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULT, sources, splat_word(v, KILN_WARP), ""),
                           sources, lanes, "");
}

/* The CPU's instruction stays within a register, so each register of the result chooses among all. */
static LLVMValueRef build_permutation(struct vectoriser *v, LLVMValueRef words, LLVMValueRef sources) {
    struct vectoriser part = *v;
    int width = (int)(part.width = kiln_vector_register_words(v));
    struct kiln_values results = {0};
    for (int to = 0; to < KILN_WARP; to += width) {
        LLVMValueRef order = kiln_vector_pick(v, sources, NULL, to, 1, width), result = NULL;
        for (int from = 0; from < KILN_WARP; from += width) {
            LLVMValueRef moved =
                kiln_vector_permute(v, kiln_vector_pick(v, words, NULL, from, 1, width), order);
            LLVMValueRef is_reached =
                LLVMBuildICmp(v->builder, LLVMIntSGE, order, splat_word(&part, from), "");
            result = result ? LLVMBuildSelect(v->builder, is_reached, moved, result, "") : moved;
        }
        kiln_push(v->job->arena, &results, result);
    }
    return kiln_vector_join(v, results);
}

static struct lanes build_move(struct vectoriser *v, LLVMValueRef call) {
    LLVMValueRef number = LLVMGetOperand(call, MOVE_NUMBER);
    LLVMValueRef words =
        kiln_mask_blend(v, v->mask, kiln_vector_of(v, LLVMGetOperand(call, MOVE_VALUE)), splat_word(v, 0));
    int from = (int)LLVMConstIntGetZExtValue(LLVMGetOperand(call, MOVE_FROM));
    int64_t n;
    if (kiln_is_uniform(v->flow, call)) {
        LLVMValueRef lane =
            LLVMBuildAnd(v->builder, kiln_vector_base(v, number), kiln_int(v->job, 32, KILN_WARP - 1), "");
        return (struct lanes){.base = LLVMBuildExtractElement(v->builder, words, lane, "")};
    }
    if (!kiln_read_constant(number, &n))
        return (struct lanes){.vector = build_permutation(v, LLVMBuildFreeze(v->builder, words, ""),
                                                          build_sources(v, from, number))};
    int sources[KILN_WARP];
    for (int lane = 0; lane < KILN_WARP; lane++)
        sources[lane] = source_of(lane, from, (int)(n & (KILN_WARP - 1)));
    return (struct lanes){.vector = kiln_vector_shuffle(v, words, NULL, sources, KILN_WARP)};
}

LLVMValueRef kiln_vector_gang_query(struct vectoriser *v, LLVMValueRef call) {
    if (kiln_is_call_to(call, KILN_GANG_LANES))
        return kiln_build_resize(
            v->job,
            LLVMBuildBitCast(v->builder, kiln_mask_flags(v, v->mask), kiln_int_type(v->job, v->width), ""),
            64);
    LLVMValueRef condition = LLVMGetOperand(call, 0);
    bool outcome = !LLVMIsNull(LLVMGetOperand(call, 1));
    struct shape shape = kiln_shape_of(v->flow, condition);
    if (!v->mask && shape_has_stride(shape) && !shape.stride && !shape.measured)
        return kiln_vector_unanimous(v, condition, outcome);
    LLVMValueRef holds = kiln_mask_of(v, condition),
                 others = outcome ? LLVMBuildNot(v->builder, holds, "") : holds;
    return LLVMBuildNot(v->builder, kiln_mask_any(v, kiln_vector_both(v, v->mask, others)), "");
}

struct lanes kiln_vector_warp_operation(struct vectoriser *v, LLVMValueRef call) {
    if (kiln_is_call_to(call, "kiln_warp_move"))
        return build_move(v, call);
    if (kiln_is_call_to(call, "kiln_warp_barrier"))
        return (struct lanes){0};
    LLVMValueRef mask = v->mask;
    if (kiln_is_call_to(call, "kiln_warp_ballot"))
        mask = kiln_vector_both(v, mask, kiln_mask_of(v, LLVMGetOperand(call, 1)));
    return (struct lanes){.base =
                              LLVMBuildBitCast(v->builder, kiln_mask_flags(v, mask), LLVMTypeOf(call), "")};
}
