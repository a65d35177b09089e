/* Replace struct and array values by their members. The translator cannot type a pointer inside one, and the
 * passes that follow then see only scalars and vectors.
 * Needs: helpers whose signatures hold only flat structs of numbers; intrinsics lowered.
 * Leaves: such structs as the results of calls and of cmpxchg, and nowhere else.
 *   %s = load {ptr, i64}, ptr %p   ->   %s.0 = load ptr, ptr %p   %s.1 = load i64, ptr %p+8
 */
#include "passes/spirv/split.h"

static size_t count_leaves(LLVMTypeRef type) {
    if (!kiln_is_aggregate(type))
        return 1;
    size_t count = 0;
    for (unsigned i = 0; i < kiln_member_count(type); i++)
        count += count_leaves(kiln_member_type(type, i));
    return count;
}

static void add_leaves(struct kiln_job *job, struct kiln_values *leaves, LLVMValueRef value) {
    if (!kiln_is_aggregate(LLVMTypeOf(value))) {
        kiln_push(job->arena, leaves, value);
        return;
    }
    for (unsigned i = 0; i < kiln_member_count(LLVMTypeOf(value)); i++)
        add_leaves(job, leaves, LLVMBuildExtractValue(job->builder, value, i, ""));
}

static struct kiln_values take_apart(struct kiln_job *job, LLVMValueRef value) {
    struct kiln_values leaves = {0};
    add_leaves(job, &leaves, value);
    return leaves;
}

/* Takes its leaves from *next on. */
static LLVMValueRef join(struct kiln_job *job, LLVMTypeRef type, const LLVMValueRef **next) {
    if (!kiln_is_aggregate(type))
        return *(*next)++;
    LLVMValueRef whole = LLVMGetUndef(type);
    for (unsigned i = 0; i < kiln_member_count(type); i++)
        whole = LLVMBuildInsertValue(job->builder, whole, join(job, kiln_member_type(type, i), next), i, "");
    return whole;
}

/* The position of the first leaf that an extractvalue or insertvalue names. */
static size_t first_leaf(LLVMValueRef inst) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(inst, 0));
    size_t first = 0;
    for (unsigned level = 0; level < LLVMGetNumIndices(inst); level++) {
        unsigned index = LLVMGetIndices(inst)[level];
        for (unsigned i = 0; i < index; i++)
            first += count_leaves(kiln_member_type(type, i));
        type = kiln_member_type(type, index);
    }
    return first;
}

static void load_leaves(struct kiln_job *job, LLVMValueRef load, LLVMTypeRef type, uint64_t offset,
                        struct kiln_values *leaves) {
    if (!kiln_is_aggregate(type)) {
        kiln_push(job->arena, leaves, kiln_build_load_part(job, load, type, offset));
        return;
    }
    for (unsigned i = 0; i < kiln_member_count(type); i++)
        load_leaves(job, load, kiln_member_type(type, i), offset + kiln_member_offset(job, type, i), leaves);
}

static void store_leaves(struct kiln_job *job, LLVMValueRef store, LLVMTypeRef type, uint64_t offset,
                         const LLVMValueRef **next) {
    if (!kiln_is_aggregate(type)) {
        kiln_build_store_part(job, store, *(*next)++, offset);
        return;
    }
    for (unsigned i = 0; i < kiln_member_count(type); i++)
        store_leaves(job, store, kiln_member_type(type, i), offset + kiln_member_offset(job, type, i), next);
}

/* Calls, returns and cmpxchg stay as they are: whole values go in and come out. */
static struct kiln_values keep_whole(struct kiln_splitter *splitter, LLVMValueRef inst) {
    struct kiln_job *job = splitter->job;
    LLVMValueRef copy = LLVMInstructionClone(inst);
    for (int i = 0; i < LLVMGetNumOperands(inst); i++) {
        LLVMValueRef operand = LLVMGetOperand(inst, i);
        const LLVMValueRef *next = kiln_parts(splitter, operand).at;
        LLVMSetOperand(copy, i, join(job, LLVMTypeOf(operand), &next));
    }
    LLVMInsertIntoBuilder(job->builder, copy);
    return take_apart(job, copy);
}

static bool rewrite(struct kiln_splitter *splitter, LLVMValueRef inst, struct kiln_values *result) {
    struct kiln_job *job = splitter->job;
    LLVMOpcode opcode = kiln_opcode(inst);
    if (opcode == LLVMCall || opcode == LLVMRet || opcode == LLVMAtomicCmpXchg) {
        *result = keep_whole(splitter, inst);
        return true;
    }
    struct kiln_values leaves = kiln_parts(splitter, LLVMGetOperand(inst, 0));
    switch (opcode) {
    case LLVMExtractValue:
        for (size_t i = 0, first = first_leaf(inst); i < count_leaves(LLVMTypeOf(inst)); i++)
            kiln_push(job->arena, result, leaves.at[first + i]);
        return true;
    case LLVMInsertValue: {
        struct kiln_values inserted = kiln_parts(splitter, LLVMGetOperand(inst, 1));
        for (size_t i = 0, first = first_leaf(inst); i < leaves.len; i++)
            kiln_push(job->arena, result, i - first < inserted.len ? inserted.at[i - first] : leaves.at[i]);
        return true;
    }
    case LLVMLoad:
        load_leaves(job, inst, LLVMTypeOf(inst), 0, result);
        return true;
    case LLVMStore: {
        const LLVMValueRef *next = leaves.at;
        store_leaves(job, inst, LLVMTypeOf(LLVMGetOperand(inst, 0)), 0, &next);
        return true;
    }
    default:
        return false;
    }
}

bool kiln_spirv_lower_aggregates(struct kiln_job *job) {
    static const struct kiln_split_rules rules = {
        .splits = kiln_is_aggregate, .take_apart = take_apart, .rewrite = rewrite};
    return kiln_split(job, &rules);
}
