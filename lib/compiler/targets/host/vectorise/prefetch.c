/* Fetches the memory that a group soon to come will use. The processor cannot do that by itself for the
 * short rows of a tile. Where memory is used in order it can, and these hints would only throw it off.
 *
 *   load in[16 * group_x + tx]   ->   prefetch in[16 * group_x + tx] + 16 * 2
 */
#include "ir/inspect.h"
#include "targets/host/vectorise/access.h"

enum { GROUPS_AHEAD = 2, MAX_VISITS = 48 };

static LLVMValueRef build_growth(struct vectoriser *v, LLVMValueRef value, unsigned *visits);

static LLVMValueRef build_sum(struct vectoriser *v, LLVMValueRef a, LLVMValueRef b) {
    return a && b ? LLVMBuildAdd(v->builder, a, b, "") : a ? a : b;
}

static LLVMValueRef build_scaled(struct vectoriser *v, LLVMValueRef growth, LLVMOpcode opcode, LLVMValueRef factor) {
    if (!growth || !kiln_is_uniform(v->flow, factor))
        return NULL;
    factor = LLVMBuildIntCast2(v->builder, kiln_vector_base(v, factor), LLVMTypeOf(growth), true, "");
    return LLVMBuildBinOp(v->builder, opcode, growth, factor, "");
}

static LLVMValueRef build_address_growth(struct vectoriser *v, LLVMValueRef gep, unsigned *visits) {
    LLVMValueRef sum = build_growth(v, LLVMGetOperand(gep, 0), visits);
    struct gep_terms terms = kiln_gep_terms(v->job, gep);
    kiln_each(term, terms.variable)
        sum = build_sum(v, sum, build_scaled(v, build_growth(v, term.index, visits), LLVMMul, kiln_int(v->job, 64, term.scale)));
    return sum;
}

/* How much more the value is in the later group, as an i64; or NULL. This is only a guess: whatever is not a sum or a
 * product is taken to stay as it is. */
static LLVMValueRef build_growth(struct vectoriser *v, LLVMValueRef value, unsigned *visits) {
    struct kiln_job *job = v->job;
    LLVMValueRef ahead = kiln_int(job, 64, GROUPS_AHEAD);
    if (KILN_READS_MEMBER(job, value, id[0]))
        return ahead;
    if (value == LLVMGetParam(v->flow->fn, STEP_GLOBAL_X))
        return LLVMBuildMul(v->builder, kiln_host_build_answer(job, v->fn, QUERY_LOCAL_SIZE, 0), ahead, "");
    if (!kiln_is_harmless(value) || ++*visits > MAX_VISITS)
        return NULL;
    if (LLVMIsAGetElementPtrInst(value))
        return build_address_growth(v, value, visits);
    LLVMOpcode opcode = kiln_is_addition(value) ? LLVMAdd : kiln_opcode(value);
    if (LLVMIsACastInst(value) || opcode == LLVMSub)
        return build_growth(v, LLVMGetOperand(value, 0), visits);
    if (opcode != LLVMAdd && opcode != LLVMMul && opcode != LLVMShl)
        return NULL;
    LLVMValueRef a = LLVMGetOperand(value, 0), b = LLVMGetOperand(value, 1);
    LLVMValueRef of_a = build_growth(v, a, visits), of_b = opcode == LLVMShl ? NULL : build_growth(v, b, visits);
    return opcode == LLVMAdd ? build_sum(v, of_a, of_b) : of_a ? build_scaled(v, of_a, opcode, b) : build_scaled(v, of_b, opcode, a);
}

/* The origin moves, so that the hint shares its index with the access. */
static LLVMValueRef build_later(struct vectoriser *v, LLVMValueRef pointer, LLVMValueRef growth) {
    if (!LLVMIsAGetElementPtrInst(pointer) || kiln_shape_of(v->flow, pointer).measured)
        return kiln_build_byte_gep(v->job, kiln_vector_base(v, pointer), growth);
    LLVMValueRef start = build_later(v, LLVMGetOperand(pointer, 0), growth), copy = kiln_vector_copy_with_bases(v, pointer);
    LLVMSetOperand(copy, 0, start);
    LLVMGEPSetNoWrapFlags(copy, 0);
    return copy;
}

void kiln_vector_prefetch(struct vectoriser *v, const struct access *access) {
    struct kiln_job *job = v->job;
    int64_t stride = access->shape.stride, bytes = stride * v->width;
    if (!v->prefetches || stride <= 0 || stride > KILN_CACHE_LINE || access->in_scratch)
        return;
    unsigned visits = 0;
    LLVMValueRef growth = build_growth(v, access->pointer, &visits);
    LLVMValueRef start = growth ? build_later(v, access->pointer, growth) : NULL;
    LLVMValueRef to_read = kiln_int(job, 32, 0), to_keep = kiln_int(job, 32, 3), data = kiln_int(job, 32, 1);
    /* A store's last byte too: a tile's row may straddle two lines, and the next group may not be beside it. */
    int64_t end = bytes + (access->value && bytes <= KILN_CACHE_LINE ? KILN_CACHE_LINE : 0);
    for (int64_t offset = 0; start && offset < end; offset += KILN_CACHE_LINE) {
        LLVMValueRef at = kiln_int(job, 64, offset < bytes ? offset : bytes - 1);
        LLVMValueRef address = kiln_build_byte_gep(job, start, at);
        kiln_build_intrinsic(job, "llvm.prefetch", KILN_TYPES(LLVMTypeOf(address)),
                             KILN_VALUES(address, to_read, to_keep, data));
    }
}
