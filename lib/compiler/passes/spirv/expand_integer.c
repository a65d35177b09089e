/* LLVM's integer intrinsics as plain arithmetic, at any width. */
#include <string.h>

#include "passes/spirv/spirv.h"

/* One call. The variant tells the members of a family apart. */
struct operation {
    struct kiln_job *job;
    LLVMBuilderRef b;
    LLVMValueRef call, x, y;
    unsigned bits;
    bool is_signed;
    int variant;
};

static LLVMValueRef number(const struct operation *op, uint64_t value) {
    return kiln_int(op->job, op->bits, value);
}

static LLVMValueRef is_negative(const struct operation *op, LLVMValueRef value) {
    return LLVMBuildICmp(op->b, LLVMIntSLT, value, number(op, 0), "");
}

static LLVMValueRef less(const struct operation *op, LLVMValueRef x, LLVMValueRef y) {
    return LLVMBuildICmp(op->b, op->is_signed ? LLVMIntSLT : LLVMIntULT, x, y, "");
}

static LLVMValueRef minimum(const struct operation *op) {
    return LLVMBuildSelect(op->b, less(op, op->x, op->y), op->x, op->y, "");
}

static LLVMValueRef maximum(const struct operation *op) {
    return LLVMBuildSelect(op->b, less(op, op->x, op->y), op->y, op->x, "");
}

static LLVMValueRef absolute(const struct operation *op) {
    return LLVMBuildSelect(op->b, is_negative(op, op->x), LLVMBuildNeg(op->b, op->x, ""), op->x, "");
}

static LLVMValueRef three_way(const struct operation *op) {
    LLVMTypeRef type = LLVMTypeOf(op->call);
    LLVMValueRef above = LLVMBuildZExt(op->b, less(op, op->y, op->x), type, "");
    return LLVMBuildSub(op->b, above, LLVMBuildZExt(op->b, less(op, op->x, op->y), type, ""), "");
}

/* Runs of set and clear bits in turn, starting with set ones. */
static LLVMValueRef stripes(struct kiln_job *job, unsigned bits, unsigned run) {
    unsigned count = (bits + 63) / 64;
    uint64_t *words = kiln_new(job->arena, uint64_t, count);
    for (unsigned bit = 0; bit < bits; bit++)
        words[bit / 64] |= (uint64_t)!(bit & run) << bit % 64;
    return LLVMConstIntOfArbitraryPrecision(kiln_int_type(job, bits), count, words);
}

/* Reverses the order of the runs of variant bits, by swapping ever larger neighbours. */
static LLVMValueRef reverse(const struct operation *op) {
    unsigned bits = 8;
    while (bits < op->bits)
        bits *= 2;
    LLVMValueRef value = kiln_build_resize(op->job, op->x, bits);
    for (unsigned run = op->variant; run < bits; run *= 2) {
        LLVMValueRef mask = stripes(op->job, bits, run), distance = kiln_int(op->job, bits, run);
        LLVMValueRef up = LLVMBuildShl(op->b, LLVMBuildAnd(op->b, value, mask, ""), distance, "");
        LLVMValueRef down = LLVMBuildAnd(op->b, LLVMBuildLShr(op->b, value, distance, ""), mask, "");
        value = LLVMBuildOr(op->b, up, down, "");
    }
    value = LLVMBuildLShr(op->b, value, kiln_int(op->job, bits, bits - op->bits), "");
    return kiln_build_resize(op->job, value, op->bits);
}

static LLVMValueRef funnel_shift(const struct operation *op) {
    bool left = op->variant == LLVMShl;
    LLVMValueRef amount = LLVMGetOperand(op->call, 2), last = number(op, op->bits - 1);
    amount = op->bits & (op->bits - 1) ? LLVMBuildURem(op->b, amount, number(op, op->bits), "")
                                       : LLVMBuildAnd(op->b, amount, last, "");
    /* The other operand moves in two steps, because a shift by the whole width is undefined. */
    LLVMOpcode back = left ? LLVMLShr : LLVMShl;
    LLVMValueRef spill = LLVMBuildBinOp(op->b, back, left ? op->y : op->x, number(op, 1), "");
    spill = LLVMBuildBinOp(op->b, back, spill, LLVMBuildSub(op->b, last, amount, ""), "");
    return LLVMBuildOr(op->b, LLVMBuildBinOp(op->b, op->variant, left ? op->x : op->y, amount, ""), spill,
                       "");
}

enum { ONES, LEADING_ZEROS, TRAILING_ZEROS };

/* Word by word, so that the word which ends the count comes last. */
static LLVMValueRef count_bits(const struct operation *op) {
    static const char *const instructions[] = {"llvm.ctpop", "llvm.ctlz", "llvm.cttz"};
    struct kiln_job *job = op->job;
    unsigned words = (op->bits + 63) / 64, spare = 64 * words - op->bits;
    LLVMValueRef value = kiln_build_resize(job, op->x, 64 * words), zero = kiln_int(job, 64, 0);
    LLVMValueRef total = op->variant == ONES ? zero : kiln_int(job, 64, op->bits);
    for (unsigned step = 0; step < words; step++) {
        unsigned i = op->variant == TRAILING_ZEROS ? words - 1 - step : step;
        LLVMValueRef word =
            kiln_build_resize(job, LLVMBuildLShr(op->b, value, kiln_int(job, 64 * words, 64 * i), ""), 64);
        LLVMValueRef count = kiln_build_intrinsic(
            job, instructions[op->variant], KILN_TYPES(LLVMTypeOf(word)),
            (LLVMValueRef[]){word, kiln_int(job, 1, false)}, op->variant == ONES ? 1 : 2);
        if (op->variant == ONES) {
            total = LLVMBuildAdd(op->b, total, count, "");
            continue;
        }
        int64_t passed = 64 * (int64_t)(words - 1 - step) - (op->variant == LEADING_ZEROS ? spare : 0);
        count = LLVMBuildAdd(op->b, count, kiln_int(job, 64, passed), "");
        total = LLVMBuildSelect(op->b, LLVMBuildICmp(op->b, LLVMIntEQ, word, zero, ""), total, count, "");
    }
    return kiln_build_resize(job, total, op->bits);
}

static LLVMValueRef product_overflows(const struct operation *op, LLVMValueRef wrapped) {
    LLVMTypeRef wide = kiln_int_type(op->job, 2 * op->bits);
    LLVMValueRef x = LLVMBuildIntCast2(op->b, op->x, wide, op->is_signed, "");
    LLVMValueRef y = LLVMBuildIntCast2(op->b, op->y, wide, op->is_signed, "");
    LLVMValueRef exact = LLVMBuildMul(op->b, x, y, "");
    return LLVMBuildICmp(op->b, LLVMIntNE, exact, LLVMBuildIntCast2(op->b, wrapped, wide, op->is_signed, ""),
                         "");
}

static LLVMValueRef overflows(const struct operation *op, LLVMValueRef wrapped) {
    if (op->variant == LLVMMul)
        return product_overflows(op, wrapped);
    if (op->variant == LLVMShl) {
        LLVMValueRef back = LLVMBuildBinOp(op->b, op->is_signed ? LLVMAShr : LLVMLShr, wrapped, op->y, "");
        return LLVMBuildICmp(op->b, LLVMIntNE, back, op->x, "");
    }
    /* The result lies on the wrong side of x. */
    LLVMValueRef crossed = op->variant == LLVMAdd ? less(op, wrapped, op->x) : less(op, op->x, wrapped);
    return op->is_signed ? LLVMBuildXor(op->b, crossed, is_negative(op, op->y), "") : crossed;
}

static LLVMValueRef with_overflow(const struct operation *op) {
    LLVMValueRef wrapped = LLVMBuildBinOp(op->b, op->variant, op->x, op->y, "");
    LLVMValueRef pair = LLVMBuildInsertValue(op->b, LLVMGetUndef(LLVMTypeOf(op->call)), wrapped, 0, "");
    return LLVMBuildInsertValue(op->b, pair, overflows(op, wrapped), 1, "");
}

static LLVMValueRef saturate(const struct operation *op) {
    LLVMValueRef wrapped = LLVMBuildBinOp(op->b, op->variant, op->x, op->y, "");
    LLVMValueRef ones = LLVMConstAllOnes(LLVMTypeOf(op->x));
    LLVMValueRef limit = op->variant == LLVMSub ? number(op, 0) : ones;
    if (op->is_signed) {
        LLVMValueRef largest = LLVMBuildLShr(op->b, ones, number(op, 1), "");
        limit = LLVMBuildSelect(op->b, is_negative(op, op->x), LLVMBuildNot(op->b, largest, ""), largest, "");
    }
    return LLVMBuildSelect(op->b, overflows(op, wrapped), limit, wrapped, "");
}

static const struct {
    const char *name; /* a leading s means signed */
    LLVMValueRef (*expand)(const struct operation *op);
    int variant;
} expansions[] = {
    {"smin", minimum, 0},
    {"umin", minimum, 0},
    {"smax", maximum, 0},
    {"umax", maximum, 0},
    {"abs", absolute, 0},
    {"scmp", three_way, 0},
    {"ucmp", three_way, 0},
    {"bswap", reverse, 8},
    {"bitreverse", reverse, 1},
    {"fshl", funnel_shift, LLVMShl},
    {"fshr", funnel_shift, LLVMLShr},
    {"ctpop", count_bits, ONES},
    {"ctlz", count_bits, LEADING_ZEROS},
    {"cttz", count_bits, TRAILING_ZEROS},
    {"sadd.with.overflow", with_overflow, LLVMAdd},
    {"uadd.with.overflow", with_overflow, LLVMAdd},
    {"ssub.with.overflow", with_overflow, LLVMSub},
    {"usub.with.overflow", with_overflow, LLVMSub},
    {"smul.with.overflow", with_overflow, LLVMMul},
    {"umul.with.overflow", with_overflow, LLVMMul},
    {"sadd.sat", saturate, LLVMAdd},
    {"uadd.sat", saturate, LLVMAdd},
    {"ssub.sat", saturate, LLVMSub},
    {"usub.sat", saturate, LLVMSub},
    {"sshl.sat", saturate, LLVMShl},
    {"ushl.sat", saturate, LLVMShl},
};

LLVMValueRef kiln_spirv_expand_integer(struct kiln_job *job, LLVMValueRef call, const char *name) {
    for (size_t i = 0; i < KILN_COUNT(expansions); i++) {
        if (strcmp(name, expansions[i].name) != 0)
            continue;
        struct operation op = {
            .job = job,
            .b = job->builder,
            .call = call,
            .x = LLVMGetOperand(call, 0),
            .y = LLVMGetOperand(call, 1),
            .bits = kiln_int_bits(LLVMTypeOf(LLVMGetOperand(call, 0))),
            .is_signed = name[0] == 's',
            .variant = expansions[i].variant,
        };
        return expansions[i].expand(&op);
    }
    return NULL;
}
