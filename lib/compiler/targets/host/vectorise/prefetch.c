/* Fetches the memory that a group soon to come will use. The processor cannot do that by itself for the
 * short rows of a tile. Where memory is used in order it can, and these hints would only throw it off.
 *
 *   load in[16 * group_x + tx]   ->   prefetch in[16 * (group_x + 2) + tx]
 */
#include "ir/inspect.h"
#include "targets/host/vectorise/access.h"

enum { GROUPS_AHEAD = 2, MAX_VISITS = 48 };

/* The value's base in the later group, or NULL if it is not known to change. This is only a guess: whatever
 * is not plain arithmetic is taken to stay as it is. */
static LLVMValueRef build_later(struct vectoriser *v, LLVMValueRef value, unsigned *visits) {
    struct kiln_job *job = v->job;
    LLVMValueRef ahead = kiln_int(job, 64, GROUPS_AHEAD);
    if (kiln_host_reads_member(job, value, offsetof(struct kiln_host_group, id), sizeof(size_t)))
        return LLVMBuildAdd(v->builder, kiln_vector_base(v, value), ahead, "");
    if (value == LLVMGetParam(v->flow->fn, STEP_GLOBAL_X)) {
        LLVMValueRef size = kiln_host_build_answer(job, v->fn, QUERY_LOCAL_SIZE, 0);
        return LLVMBuildAdd(v->builder, kiln_vector_base(v, value), LLVMBuildMul(v->builder, size, ahead, ""),
                            "");
    }
    if (!kiln_is_harmless(value) || kiln_shape_of(v->flow, value).measured || ++*visits > MAX_VISITS)
        return NULL;
    struct kiln_values operands = {0};
    bool changes = false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++) {
        LLVMValueRef operand = LLVMGetOperand(value, i), later = build_later(v, operand, visits);
        kiln_push(job->arena, &operands, later ? later : kiln_vector_base(v, operand));
        changes |= later != NULL;
    }
    LLVMValueRef copy = changes ? kiln_vector_copy_with_bases(v, value) : NULL;
    for (size_t i = 0; copy && i < operands.len; i++)
        LLVMSetOperand(copy, i, operands.at[i]);
    return copy;
}

void kiln_vector_prefetch(struct vectoriser *v, const struct access *access) {
    struct kiln_job *job = v->job;
    int64_t stride = access->shape.stride, bytes = stride * v->width;
    if (!v->prefetches || stride <= 0 || stride > KILN_CACHE_LINE || access->in_scratch)
        return;
    unsigned visits = 0;
    LLVMValueRef start = build_later(v, access->pointer, &visits);
    LLVMValueRef to_read = kiln_int(job, 32, 0), to_keep = kiln_int(job, 32, 3), data = kiln_int(job, 32, 1);
    /* A store's last byte too: a tile's row may straddle two lines, and the next group may not be beside it. */
    int64_t end = bytes + (access->value ? KILN_CACHE_LINE : 0);
    for (int64_t offset = 0; start && offset < end; offset += KILN_CACHE_LINE) {
        LLVMValueRef at = kiln_int(job, 64, offset < bytes ? offset : bytes - 1);
        LLVMValueRef address = kiln_build_byte_gep(job, start, at);
        kiln_build_intrinsic(job, "llvm.prefetch", KILN_TYPES(LLVMTypeOf(address)),
                             KILN_VALUES(address, to_read, to_keep, data));
    }
}
