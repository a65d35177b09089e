/* Finds which values are the same for all work-items, which step evenly from one to the next, and which
 * branches diverge. It starts from the best case, and gives ground until nothing changes.
 *
 *   %i = trunc i64 %global_x to i32          stride 1
 *   %k = add nsw i32 %row, %i                stride 1
 *   %s = sext i32 %k to i64                  stride 1, exactly: no lane's sum wraps
 *   %z = zext i32 %k to i64                  stride 1, checked: the guard tests that it does not wrap
 *   %c = icmp slt i32 %i, %n                 stride 0, checked: the guard tests that the lanes agree
 *   %m = urem i32 %i, %n                     stride 1, likely: the guard compares all the lanes
 *
 * Only exact strides are trusted. The others choose which fast path to offer behind a guard. */
#include "analysis/flow.h"
#include "ir/address.h"
#include "ir/inspect.h"
#include <kiln/abi/host.h>

#define STRIDE_HINT "kiln.stride"

enum {
    MAX_SUM_DEPTH = 8,
    LONG_PERIOD = 16, /* a pattern that repeats no sooner than this looks regular within most vectors */
};

static const struct shape uniform = {.certainty = STRIDE_EXACT}, varying = {.certainty = STRIDE_NONE};

static void set_shape(struct flow *flow, LLVMValueRef value, struct shape shape) {
    struct shape *stored = kiln_new(flow->job->arena, struct shape, 1);
    *stored = shape;
    kiln_map_put(flow->job->arena, &flow->shapes, value, stored);
}

void kiln_seed_shape(struct flow *flow, LLVMValueRef value, struct shape shape) {
    set_shape(flow, value, shape);
    kiln_set_add(flow->job->arena, &flow->seeds, value);
}

void kiln_hint_stride(struct kiln_job *job, LLVMValueRef load, int64_t stride) {
    kiln_set_metadata(job, load, STRIDE_HINT, KILN_VALUES(kiln_int(job, 64, stride)));
}

/* Whether a vector's values span so little of their type that they can wrap once at most. */
static bool is_short(LLVMValueRef value, int64_t stride) {
    int64_t limit = (((uint64_t)1 << (kiln_bits_of(value) - 1)) - 1) / (KILN_HOST_ROW - 1);
    return -limit <= stride && stride <= limit;
}

/* Whether a product's stride is the true one, and not what is left of it modulo the type's width. */
static bool has_true_stride(const struct flow *flow, LLVMValueRef product, bool is_signed) {
    int64_t factor, stride;
    if (!kiln_read_constant(LLVMGetOperand(product, 1), &factor) || (factor < 0 && !is_signed))
        return false;
    if (kiln_opcode(product) == LLVMShl)
        factor = (uint64_t)1 << (factor & 63);
    return !__builtin_mul_overflow(kiln_shape_of(flow, LLVMGetOperand(product, 0)).stride, factor, &stride) &&
           stride == kiln_shape_of(flow, product).stride;
}

static bool never_wraps(const struct flow *flow, LLVMValueRef value, bool is_signed, unsigned depth);

static bool adds_uniform_to(const struct flow *flow, LLVMValueRef sum, LLVMValueRef phi, bool is_signed) {
    if (kiln_opcode(sum) != LLVMAdd || !(is_signed ? LLVMGetNSW(sum) : LLVMGetNUW(sum)))
        return false;
    unsigned side = LLVMGetOperand(sum, 1) == phi;
    return LLVMGetOperand(sum, side) == phi && kiln_is_uniform(flow, LLVMGetOperand(sum, !side));
}

/* The counter of a loop that all lanes are in, or its last value. Under a mask, lane 0 might count on until it wraps. */
static bool counter_never_wraps(const struct flow *flow, LLVMValueRef phi, bool is_signed, unsigned depth) {
    const struct flow_node *node = kiln_flow_node(flow, LLVMGetInstructionParent(phi));
    if (node->splits || (!node->is_header && node->preds.len > 1))
        return false;
    kiln_each(pred, node->preds) {
        LLVMValueRef value = kiln_incoming(phi, pred->block);
        if (pred->position < node->position ? pred->splits || !never_wraps(flow, value, is_signed, depth + 1)
                                            : !adds_uniform_to(flow, value, phi, is_signed))
            return false;
    }
    return true;
}

static bool never_wraps(const struct flow *flow, LLVMValueRef value, bool is_signed, unsigned depth) {
    if (kiln_is_uniform(flow, value) || kiln_counts_lanes(flow, value))
        return true;
    struct shape shape = kiln_shape_of(flow, value);
    LLVMOpcode opcode = kiln_opcode(value);
    if (shape.certainty != STRIDE_EXACT || !is_short(value, shape.stride) || depth > MAX_SUM_DEPTH)
        return false;
    if ((opcode == LLVMMul || opcode == LLVMShl) && !has_true_stride(flow, value, is_signed))
        return false;
    switch (opcode) {
    case LLVMPHI:
        return counter_never_wraps(flow, value, is_signed, depth);
    case LLVMTrunc:
        return kiln_bits_of(value) >= 32 && kiln_map_get(&flow->seeds, LLVMGetOperand(value, 0));
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMShl:
        if (!(is_signed ? LLVMGetNSW(value) : LLVMGetNUW(value)))
            return false;
        break;
    case LLVMOr: /* it has an exact stride only if it is disjoint */
        break;
    default:
        return false;
    }
    return never_wraps(flow, LLVMGetOperand(value, 0), is_signed, depth + 1) &&
           never_wraps(flow, LLVMGetOperand(value, 1), is_signed, depth + 1);
}

bool kiln_never_wraps(const struct flow *flow, LLVMValueRef value, bool is_signed) {
    return never_wraps(flow, value, is_signed, 0);
}

static enum certainty weaker(enum certainty a, enum certainty b) {
    return a > b ? a : b;
}

static struct shape meet(struct shape a, struct shape b) {
    if (a.certainty == STRIDE_UNSEEN || b.certainty == STRIDE_UNSEEN)
        return a.certainty == STRIDE_UNSEEN ? b : a;
    if (!shape_has_stride(a) || !shape_has_stride(b) || a.stride != b.stride)
        return varying;
    return (struct shape){weaker(a.certainty, b.certainty), a.stride, a.measured || b.measured};
}

/* The stride is taken modulo the width of inst's type. */
static struct shape strided(LLVMValueRef inst, enum certainty certainty, uint64_t stride) {
    unsigned bits = kiln_bits_of(inst);
    if (certainty == STRIDE_NONE || bits == 0 || bits > 64)
        return varying;
    int64_t wrapped = (int64_t)(stride << (64 - bits)) >> (64 - bits);
    return (struct shape){weaker(certainty, STRIDE_EXACT), wrapped, false};
}

static struct shape measured(LLVMValueRef inst, enum certainty certainty, int64_t stride) {
    struct shape shape = strided(inst, certainty, stride);
    shape.measured = shape_has_stride(shape);
    return shape;
}

static struct shape operand(const struct flow *flow, LLVMValueRef inst, unsigned index) {
    return kiln_shape_of(flow, LLVMGetOperand(inst, index));
}

static struct shape derive_extension(const struct flow *flow, LLVMValueRef inst) {
    LLVMValueRef source = LLVMGetOperand(inst, 0);
    struct shape a = kiln_shape_of(flow, source);
    bool is_zext = kiln_opcode(inst) == LLVMZExt;
    if (!shape_has_stride(a) || !is_short(source, a.stride))
        return varying;
    bool exact = kiln_never_wraps(flow, source, !is_zext) ||
                 (is_zext && LLVMGetNNeg(inst) && kiln_never_wraps(flow, source, true));
    return strided(inst, exact ? STRIDE_EXACT : weaker(a.certainty, STRIDE_CHECKED), a.stride);
}

static struct shape derive_address(const struct flow *flow, LLVMValueRef gep) {
    struct shape sum = operand(flow, gep, 0);
    struct gep_terms terms = kiln_gep_terms(flow->job, gep);
    kiln_each(term, terms.variable) {
        struct shape index = kiln_shape_of(flow, term.index);
        if (index.stride != 0 && kiln_bits_of(term.index) != 64)
            return varying;
        sum = strided(gep, weaker(sum.certainty, index.certainty),
                      sum.stride + (uint64_t)index.stride * term.scale);
    }
    return strided(gep, sum.certainty, sum.stride);
}

/* A limit that a loop moves is likely to pass through every vector at some time. */
static enum certainty limit_certainty(const struct flow *flow, LLVMValueRef limit) {
    bool moves = LLVMIsAInstruction(limit) && kiln_flow_node(flow, LLVMGetInstructionParent(limit))->loop;
    return weaker(kiln_shape_of(flow, limit).certainty, moves ? STRIDE_LIKELY : STRIDE_CHECKED);
}

/* A comparison, minimum or maximum of a value with a stride and a limit without. */
static struct shape derive_against_limit(const struct flow *flow, LLVMValueRef inst) {
    unsigned side = operand(flow, inst, 0).stride == 0;
    struct shape moving = operand(flow, inst, side);
    LLVMValueRef limit = LLVMGetOperand(inst, !side);
    if (!moving.stride || operand(flow, inst, !side).stride || kiln_is_pointer(limit) ||
        !is_short(limit, moving.stride))
        return varying;
    return strided(inst, weaker(moving.certainty, limit_certainty(flow, limit)),
                   LLVMIsAICmpInst(inst) ? 0 : moving.stride);
}

/* A rising index that is mirrored at 0. */
static struct shape derive_magnitude(const struct flow *flow, LLVMValueRef inst) {
    struct shape a = operand(flow, inst, 0);
    return a.stride > 0 && is_short(inst, a.stride)
               ? strided(inst, weaker(a.certainty, STRIDE_LIKELY), a.stride)
               : varying;
}

/* Where the sides differ, as in a clamp or a mirror, the one with a stride, or that rises, is taken to be the usual one. */
static struct shape derive_select(const struct flow *flow, LLVMValueRef inst) {
    struct shape condition = operand(flow, inst, 0), a = operand(flow, inst, 1), b = operand(flow, inst, 2);
    struct shape both = meet(a, b);
    if (!shape_has_stride(a) || !shape_has_stride(b) ||
        (a.stride && b.stride && a.stride != b.stride && (uint64_t)a.stride + b.stride))
        return varying;
    int64_t stride = !b.stride || (a.stride && a.stride > b.stride) ? a.stride : b.stride;
    if (!shape_has_stride(condition) || condition.stride)
        return stride ? measured(inst, STRIDE_LIKELY, stride) : varying;
    enum certainty certainty = weaker(condition.certainty, weaker(a.certainty, b.certainty));
    return strided(inst,
                   !shape_has_stride(both) && condition.certainty <= STRIDE_EXACT ? STRIDE_LIKELY : certainty,
                   stride);
}

/* Masks, remainders and quotients of an index by something uniform. */
static struct shape guess_periodic(const struct flow *flow, LLVMValueRef inst) {
    LLVMOpcode opcode = kiln_opcode(inst);
    bool commutes = opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor;
    unsigned side = commutes && operand(flow, inst, 1).stride;
    LLVMValueRef fixed = LLVMGetOperand(inst, !side);
    int64_t stride = operand(flow, inst, side).stride, constant = 0;
    if (!stride || !kiln_is_uniform(flow, fixed) || !is_short(inst, stride))
        return varying;

    bool known = kiln_read_constant(fixed, &constant);
    int64_t low_bits = constant & (LONG_PERIOD - 1);
    if (known && (opcode == LLVMLShr || opcode == LLVMAShr))
        constant = (uint64_t)1 << (constant & 63);
    bool is_long = !known || constant >= LONG_PERIOD;
    switch (opcode) {
    case LLVMAnd:
        /* The bits below the stride's lowest do not change from lane to lane. */
        if (!known || (low_bits | ((stride & -stride) - 1)) >= LONG_PERIOD - 1)
            return strided(inst, STRIDE_LIKELY, stride);
        return low_bits ? varying : measured(inst, STRIDE_LIKELY, 0);
    case LLVMOr:
    case LLVMXor:
        if (known && constant == -1 && opcode == LLVMXor)
            return strided(inst, operand(flow, inst, side).certainty, -(uint64_t)stride);
        return low_bits ? varying : measured(inst, STRIDE_LIKELY, stride);
    case LLVMURem:
    case LLVMSRem:
        return is_long ? strided(inst, STRIDE_LIKELY, stride) : varying;
    default:
        if (known && constant > 0 && stride % constant == 0)
            return strided(inst, STRIDE_LIKELY, stride / constant);
        return is_long && stride == 1 ? strided(inst, STRIDE_LIKELY, 0) : varying;
    }
}

static struct shape derive_arithmetic(const struct flow *flow, LLVMValueRef inst) {
    struct shape a = operand(flow, inst, 0), b = operand(flow, inst, 1);
    enum certainty certainty = weaker(a.certainty, b.certainty);
    int64_t constant;
    switch (kiln_opcode(inst)) {
    case LLVMOr:
        if (!LLVMGetIsDisjoint(inst))
            return guess_periodic(flow, inst);
        return strided(inst, certainty, (uint64_t)a.stride + b.stride);
    case LLVMAdd:
        return strided(inst, certainty, (uint64_t)a.stride + b.stride);
    case LLVMSub:
        return strided(inst, certainty, (uint64_t)a.stride - b.stride);
    case LLVMMul:
        if (!kiln_read_constant(LLVMGetOperand(inst, 1), &constant))
            return varying;
        return strided(inst, certainty, (uint64_t)a.stride * constant);
    case LLVMShl:
        if (!kiln_read_constant(LLVMGetOperand(inst, 1), &constant))
            return varying;
        return strided(inst, certainty, (uint64_t)a.stride << (constant & 63));
    default:
        return kiln_bits_of(inst) ? guess_periodic(flow, inst) : varying;
    }
}

static bool is_min_or_max(LLVMValueRef call) {
    return kiln_is_intrinsic(call, "llvm.smin") || kiln_is_intrinsic(call, "llvm.smax") ||
           kiln_is_intrinsic(call, "llvm.umin") || kiln_is_intrinsic(call, "llvm.umax");
}

static struct shape derive_phi(const struct flow *flow, const struct flow_node *node, LLVMValueRef phi) {
    if (node->mixed)
        return varying;
    struct shape shape = {.certainty = STRIDE_UNSEEN};
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        if (!LLVMIsUndef(LLVMGetIncomingValue(phi, i)))
            shape = meet(shape, kiln_shape_of(flow, LLVMGetIncomingValue(phi, i)));
    if (shape.certainty <= STRIDE_EXACT)
        return (struct shape){STRIDE_EXACT, shape.stride, false};
    return shape_has_stride(shape) ? measured(phi, STRIDE_LIKELY, shape.stride) : varying;
}

static struct shape derive_load(const struct flow *flow, LLVMValueRef load) {
    if (!kiln_is_plain_access(load))
        return varying;
    if (kiln_is_uniform(flow, LLVMGetOperand(load, 0)))
        return flow->distrust_loads ? varying : uniform;
    struct shape address = operand(flow, load, 0);
    if (shape_has_stride(address) && !address.stride && !flow->distrust_loads)
        return measured(load, STRIDE_LIKELY, 0); /* as in rows[i / width] */
    LLVMValueRef hint = kiln_metadata(flow->job, load, STRIDE_HINT);
    return hint ? measured(load, STRIDE_CHECKED, LLVMConstIntGetSExtValue(LLVMGetOperand(hint, 0))) : varying;
}

/* STRIDE_NONE unless every operand has stride 0. */
static enum certainty agreement(const struct flow *flow, LLVMValueRef inst) {
    enum certainty certainty = STRIDE_EXACT;
    for (int i = 0; i < LLVMGetNumOperands(inst); i++) {
        struct shape shape = operand(flow, inst, i);
        certainty = weaker(certainty, shape.stride ? STRIDE_NONE : shape.certainty);
    }
    return certainty;
}

static struct shape derive(const struct flow *flow, const struct flow_node *node, LLVMValueRef inst) {
    if (LLVMIsAPHINode(inst))
        return derive_phi(flow, node, inst);
    if (LLVMIsALoadInst(inst))
        return derive_load(flow, inst);
    struct shape in_warp = flow->is_same_in_warp ? kiln_shape_in_warp(flow, inst) : varying;
    if (shape_has_stride(in_warp))
        return in_warp;
    if (kiln_has_effect(inst) || LLVMIsAAllocaInst(inst) ||
        (LLVMIsACallInst(inst) && flow->distrust_loads && !kiln_is_pure_call(inst)))
        return varying;

    enum certainty agreed = agreement(flow, inst);
    if (agreed == STRIDE_EXACT)
        return uniform;
    if (agreed != STRIDE_NONE && kiln_is_harmless(inst))
        return strided(inst, agreed, 0);
    if (agreed != STRIDE_NONE && kiln_is_division(inst) && kiln_is_uniform(flow, LLVMGetOperand(inst, 1)))
        return strided(inst, STRIDE_LIKELY, 0); /* as in i / width % height */

    if (LLVMIsABinaryOperator(inst))
        return derive_arithmetic(flow, inst);
    switch (kiln_opcode(inst)) {
    case LLVMIntToPtr:
    case LLVMPtrToInt:
    case LLVMTrunc:
    case LLVMFreeze:
        if (kiln_bits_of(inst) > kiln_bits_of(LLVMGetOperand(inst, 0)) || kiln_bits_of(inst) == 1)
            return varying;
        return strided(inst, operand(flow, inst, 0).certainty, operand(flow, inst, 0).stride);
    case LLVMSExt:
    case LLVMZExt:
        return derive_extension(flow, inst);
    case LLVMGetElementPtr:
        return derive_address(flow, inst);
    case LLVMICmp:
        return derive_against_limit(flow, inst);
    case LLVMSelect:
        return derive_select(flow, inst);
    default:
        if (kiln_is_intrinsic(inst, "llvm.abs"))
            return derive_magnitude(flow, inst);
        return is_min_or_max(inst) ? derive_against_limit(flow, inst) : varying;
    }
}

static bool update_value(struct flow *flow, const struct flow_node *node, LLVMValueRef inst) {
    struct shape old = kiln_shape_of(flow, inst);
    if (!shape_has_stride(old) || kiln_map_get(&flow->seeds, inst))
        return false;
    struct shape new = meet(old, derive(flow, node, inst));
    if (new.certainty == old.certainty &&new.measured == old.measured)
        return false;
    set_shape(flow, inst, new);
    return true;
}

/* Giving up wastes what has been done. So not after a loop, nor where lanes are expected to leave one. */
static bool may_speculate(const struct flow *flow, const struct flow_node *node) {
    if (!flow->speculate || !node->ends_clean || node->splits || (node->follows_loop && !node->loop))
        return false;
    for (unsigned edge = 0; node->loop && edge < 2; edge++) {
        const struct flow_node *to = kiln_edge_target(flow, node, edge);
        if (to->loop != node->loop)
            return false;
    }
    return true;
}

static bool update_branch(struct flow *flow, struct flow_node *node) {
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(node->block);
    if (node->divergent || LLVMGetNumSuccessors(branch) < 2)
        return false;
    LLVMValueRef condition = LLVMGetOperand(branch, 0);
    if (kiln_is_uniform(flow, condition))
        return false;
    struct shape shape = kiln_shape_of(flow, condition);
    node->speculated = shape.certainty == STRIDE_CHECKED && !shape.stride && may_speculate(flow, node);
    node->divergent = !node->speculated;
    return node->divergent;
}

static bool changes_memory(LLVMBasicBlockRef block) {
    kiln_each_in_block(inst, block)
        if (kiln_has_effect(inst))
            return true;
    return false;
}

static void find_clean_nodes(struct flow *flow) {
    kiln_each(node, flow->nodes)
        node->ends_clean = node->is_loop || !changes_memory(node->block);
    kiln_each(node, flow->nodes)
        for (struct flow_node *loop = node->loop; loop && !node->ends_clean; loop = loop->loop)
            loop->ends_clean = false;
    kiln_each(node, flow->nodes) {
        if (node->is_loop)
            continue;
        node->starts_clean = !node->loop || node->loop->ends_clean;
        node->follows_loop = node->loop;
        kiln_each(pred, node->preds) {
            node->starts_clean &= pred->ends_clean;
            node->follows_loop |= pred->follows_loop;
        }
        node->ends_clean &= node->starts_clean;
    }
}

void kiln_analyse_flow(struct flow *flow) {
    find_clean_nodes(flow);
    for (bool changed = true; changed;) {
        changed = false;
        kiln_each(node, flow->nodes) {
            changed |= kiln_enter_node(node);
            if (node->is_loop)
                continue;
            kiln_each_in_block(inst, node->block)
                if (!kiln_is_void(LLVMTypeOf(inst)))
                    changed |= update_value(flow, node, inst);
            changed |= update_branch(flow, node);
            changed |= kiln_leave_node(flow, node);
        }
    }
}
