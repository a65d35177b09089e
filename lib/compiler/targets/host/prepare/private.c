/* Move the private variables that are still in memory from the stack to scratch memory.
 *
 * One that lives across a barrier goes to the items' state; the others share one gang's worth of temporary
 * memory. An array that is only ever accessed in elements of one size is interleaved with those of its
 * neighbours, so that a uniform index makes a vector load:
 *
 *   a[i]  ->  area + (start + i * 4) * gang + lane * 4        interleaved
 *   s.f   ->  area + start * gang + lane * sizeof s + f       otherwise
 */
#include "ir/address.h"
#include "ir/inspect.h"
#include "ir/shim.h"
#include "targets/host/kernel/queries.h"
#include "targets/host/prepare/barriers.h"
#include "targets/host/prepare/prepare.h"

/* Offsets in an interleaved array are 32-bit, which suits a gather. */
enum { MAX_INTERLEAVED_SIZE = 1 << 20 };

/* How a variable is used, through any chain of GEPs. */
struct usage {
    struct kiln_values accesses;  /* loads and stores */
    struct kiln_values copies;    /* memset, memcpy and memmove */
    struct kiln_values lifetimes; /* the markers */
    struct kiln_values geps;      /* each comes after the one it starts from */
    bool escapes, written;
};

static void add_use(struct kiln_job *job, struct usage *usage, LLVMValueRef pointer, LLVMValueRef user) {
    if (LLVMIsAGetElementPtrInst(user) && kiln_is_pointer(user)) {
        kiln_push(job->arena, &usage->geps, user);
    } else if (LLVMIsALoadInst(user) || kiln_stores_other_than(user, pointer)) {
        kiln_push(job->arena, &usage->accesses, user);
        usage->written |= LLVMIsAStoreInst(user) != NULL;
    } else if (LLVMIsAMemIntrinsic(user)) {
        kiln_push(job->arena, &usage->copies, user);
        usage->written |= LLVMGetOperand(user, 0) == pointer;
    } else if (kiln_is_lifetime_marker(user)) {
        kiln_push(job->arena, &usage->lifetimes, user);
    } else {
        usage->escapes = true;
    }
}

static struct usage usage_of(struct kiln_job *job, LLVMValueRef variable) {
    struct usage usage = {0};
    for (size_t i = 0; i <= usage.geps.len; i++) {
        LLVMValueRef pointer = i ? usage.geps.at[i - 1] : variable;
        struct kiln_values users = kiln_users(job, pointer);
        kiln_each(user, users)
            add_use(job, &usage, pointer, user);
    }
    return usage;
}

void kiln_host_copy_written_structs(struct host_kernel *kernel) {
    struct kiln_job *job = kernel->job;
    for (unsigned i = 0; i < LLVMCountParams(kernel->fn); i++) {
        LLVMTypeRef type = kiln_byval_type(kernel->fn, i);
        if (!type || !LLVMGetFirstUse(LLVMGetParam(kernel->fn, i)))
            continue;
        LLVMValueRef param = LLVMGetParam(kernel->fn, i);
        struct usage usage = usage_of(job, param);
        bool read_only = kiln_attribute(kernel->fn, 1 + i, "readonly") || !(usage.written || usage.escapes);
        if (read_only && !kernel->whole)
            continue;
        unsigned align = kernel->signature.params[i].align;
        kiln_build_at_start(job, kernel->fn);
        LLVMValueRef copy = LLVMBuildAlloca(job->builder, type, kiln_name(param));
        LLVMSetAlignment(copy, align < 16 ? 16 : align);
        LLVMReplaceAllUsesWith(param, copy);
        LLVMBuildMemCpy(job->builder, copy, align, param, align, kiln_int(job, 64, kiln_size_of(job, type)));
    }
}

/* Whether the copy's pointer, 0 for the destination and 1 for the source, is aligned to the size. */
static bool is_aligned(LLVMValueRef copy, unsigned pointer, uint64_t size) {
    return kiln_stated_alignment(copy, pointer) >= size;
}

/* The size of the elements by which the array can be interleaved, or 0. */
static uint64_t element_size(struct kiln_job *job, LLVMValueRef alloca, const struct usage *usage) {
    if (usage->escapes || !usage->accesses.len || kiln_alloca_size(job, alloca) > MAX_INTERLEAVED_SIZE)
        return 0;
    uint64_t size = kiln_size_of(job, kiln_access_type(usage->accesses.at[0]));
    if (size > LLVMGetAlignment(alloca) || (size & (size - 1)))
        return 0;
    kiln_each(access, usage->accesses)
        if (kiln_size_of(job, kiln_access_type(access)) != size || LLVMGetAlignment(access) < size)
            return 0;
    kiln_each(copy, usage->copies) {
        int64_t length;
        if (LLVMIsAMemMoveInst(copy) || !kiln_read_constant(LLVMGetOperand(copy, 2), &length) ||
            length <= 0 || length % size)
            return 0;
        for (unsigned i = 0; i < 2; i++)
            if (kiln_origin_of(LLVMGetOperand(copy, i)) == alloca && !is_aligned(copy, i, size))
                return 0;
    }
    return size;
}

static void expand_copy(struct kiln_job *job, LLVMValueRef copy, uint64_t size) {
    LLVMBuilderRef builder = job->builder;
    LLVMTypeRef element = kiln_int_type(job, 8 * size);
    LLVMBasicBlockRef before = LLVMGetInstructionParent(copy), loop = kiln_shim_split_block(copy, "copy");
    LLVMBasicBlockRef after = kiln_shim_split_block(copy, "copied");
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(loop));
    kiln_build_at_end(job, loop);

    LLVMValueRef index = LLVMBuildPhi(builder, kiln_int_type(job, 64), ""), value = LLVMGetOperand(copy, 1);
    if (LLVMIsAMemSetInst(copy)) {
        LLVMValueRef all_ones = LLVMConstAllOnes(element);
        LLVMValueRef each_byte = LLVMBuildUDiv(builder, all_ones, LLVMConstInt(element, 0xff, false), "");
        value = LLVMBuildMul(builder, LLVMBuildZExtOrBitCast(builder, value, element, ""), each_byte, "");
    } else {
        value = LLVMBuildLoad2(builder, element, LLVMBuildGEP2(builder, element, value, &index, 1, ""), "");
        LLVMSetAlignment(value, is_aligned(copy, 1, size) ? size : 1);
    }
    LLVMValueRef to = LLVMBuildGEP2(builder, element, LLVMGetOperand(copy, 0), &index, 1, "");
    LLVMSetAlignment(LLVMBuildStore(builder, value, to), is_aligned(copy, 0, size) ? size : 1);

    LLVMValueRef next = LLVMBuildNUWAdd(builder, index, kiln_int(job, 64, 1), "");
    LLVMValueRef count = kiln_int(job, 64, LLVMConstIntGetZExtValue(LLVMGetOperand(copy, 2)) / size);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, next, count, ""), loop, after);
    LLVMAddIncoming(index, (LLVMValueRef[]){kiln_int(job, 64, 0), next}, (LLVMBasicBlockRef[]){before, loop},
                    2);
    LLVMInstructionEraseFromParent(copy);
}

static struct kiln_values allocas_of(struct host_kernel *kernel) {
    struct kiln_values allocas = {0};
    kiln_each_in_block(inst, LLVMGetEntryBasicBlock(kernel->fn))
        if (LLVMIsAAllocaInst(inst))
            kiln_push(kernel->job->arena, &allocas, inst);
    return allocas;
}

void kiln_host_expand_private_copies(struct host_kernel *kernel) {
    struct kiln_values allocas = kernel->privates = allocas_of(kernel);
    kiln_each(alloca, allocas) {
        struct usage usage = usage_of(kernel->job, alloca);
        uint64_t size = element_size(kernel->job, alloca, &usage);
        struct kiln_map done = {0};
        kiln_each(copy, usage.copies)
            if (size && kiln_set_add(kernel->job->arena, &done, copy))
                expand_copy(kernel->job, copy, size);
    }
}

static bool crosses_barrier(struct host_kernel *kernel, const struct flow *flow, LLVMValueRef alloca,
                            const struct usage *usage) {
    if (!kernel->barriers.len || usage->escapes)
        return kernel->barriers.len;
    struct kiln_arena *arena = kernel->job->arena;
    struct kiln_blocks starts = {0}, uses = {0};
    kiln_each(marker, usage->lifetimes)
        if (kiln_is_intrinsic(marker, "llvm.lifetime.start"))
            kiln_push(arena, &starts, LLVMGetInstructionParent(marker));
    kiln_each(access, usage->accesses)
        kiln_push(arena, &uses, LLVMGetInstructionParent(access));
    kiln_each(copy, usage->copies)
        kiln_push(arena, &uses, LLVMGetInstructionParent(copy));
    LLVMBasicBlockRef home = starts.len == 1 ? starts.at[0] : LLVMGetInstructionParent(alloca);
    return kiln_host_barriers_crossed(kernel, flow, home, &uses).len > 0;
}

static LLVMValueRef build_byte_address(struct kiln_job *job, LLVMValueRef pointer, LLVMValueRef bytes) {
    bytes = LLVMBuildSExtOrBitCast(job->builder, bytes, kiln_int_type(job, 64), "");
    return kiln_build_byte_gep(job, pointer, bytes);
}

static LLVMValueRef build_start(struct kiln_job *job, enum query area, uint64_t offset) {
    LLVMValueRef gang = kiln_host_build_query(job, QUERY_GANG);
    LLVMValueRef bytes = LLVMBuildMul(job->builder, gang, kiln_int(job, 64, offset), "");
    return build_byte_address(job, kiln_host_build_query(job, area), bytes);
}

static LLVMValueRef build_i32(struct kiln_job *job, LLVMValueRef value) {
    return LLVMBuildIntCast2(job->builder, value, kiln_int_type(job, 32), true, "");
}

/* How far the pointer is from the start of its array, as an i32. */
static LLVMValueRef build_distance(struct kiln_job *job, LLVMValueRef pointer) {
    LLVMValueRef sum = kiln_int(job, 32, 0);
    for (; !LLVMIsAAllocaInst(pointer); pointer = LLVMGetOperand(pointer, 0)) {
        struct gep_terms terms = kiln_gep_terms(job, pointer);
        sum = LLVMBuildAdd(job->builder, sum, kiln_int(job, 32, (uint32_t)terms.constant), "");
        kiln_each(term, terms.variable) {
            LLVMValueRef scale = kiln_int(job, 32, (uint32_t)term.scale);
            sum = LLVMBuildAdd(job->builder, sum,
                               LLVMBuildMul(job->builder, build_i32(job, term.index), scale, ""), "");
        }
    }
    return sum;
}

static void interleave(struct kiln_job *job, const struct usage *usage, enum query area, uint64_t offset,
                       uint64_t size) {
    LLVMBuilderRef builder = job->builder;
    kiln_each(access, usage->accesses) {
        kiln_build_before(job, access);
        LLVMValueRef distance = build_distance(job, kiln_address_of(access));
        LLVMValueRef row =
            LLVMBuildMul(builder, distance, build_i32(job, kiln_host_build_query(job, QUERY_GANG)), "");
        LLVMValueRef lane = build_i32(job, kiln_host_build_query(job, QUERY_LANE));
        LLVMValueRef bytes =
            LLVMBuildNSWAdd(builder, row, LLVMBuildNSWMul(builder, lane, kiln_int(job, 32, size), ""), "");
        LLVMSetOperand(access, kiln_address_operand(access),
                       build_byte_address(job, build_start(job, area, offset), bytes));
        LLVMSetAlignment(access, size);
    }
    for (size_t i = usage->geps.len; i-- > 0;)
        LLVMInstructionEraseFromParent(usage->geps.at[i]);
}

static void place_variable(struct host_kernel *kernel, const struct flow *flow, LLVMValueRef alloca) {
    struct kiln_job *job = kernel->job;
    struct usage usage = usage_of(job, alloca);
    bool kept = crosses_barrier(kernel, flow, alloca, &usage);
    enum query area = kept ? QUERY_STATE : QUERY_TEMPORARY;
    uint64_t size = kiln_round_up(kiln_alloca_size(job, alloca), LLVMGetAlignment(alloca));
    uint64_t offset =
        kiln_host_reserve(kept ? &kernel->state : &kernel->temporary, size, LLVMGetAlignment(alloca));
    kiln_each(marker, usage.lifetimes)
        LLVMInstructionEraseFromParent(marker);

    uint64_t element = usage.copies.len ? 0 : element_size(job, alloca, &usage);
    if (element) {
        interleave(job, &usage, area, offset, element);
        LLVMInstructionEraseFromParent(alloca);
        return;
    }
    kiln_build_before(job, alloca);
    LLVMValueRef bytes =
        LLVMBuildMul(job->builder, kiln_host_build_query(job, QUERY_LANE), kiln_int(job, 64, size), "");
    kiln_replace_and_erase(alloca, build_byte_address(job, build_start(job, area, offset), bytes));
}

void kiln_host_place_private(struct host_kernel *kernel) {
    const struct flow *flow = kernel->privates.len ? kiln_build_flow(kernel->job, kernel->fn) : NULL;
    kiln_each(alloca, kernel->privates)
        place_variable(kernel, flow, alloca);
}
