/* Reduce memory to numbers and offsets. SPIR-V's pointers have a pointee type, which the translator guesses
 * from their uses, and its structs have no stated layout. With plain arrays every guess is right.
 * Needs: address spaces lowered.
 * Leaves: flat local arrays; offsets with one index; pointers stored as integers; no memset, memmove or long memcpy.
 *   getelementptr {i32, [8 x float]}, %p, 0, 1, %i   ->   getelementptr float, (%p + 4 bytes), %i
 */
#include "ir/address.h"
#include "ir/inspect.h"
#include "ir/shim.h"
#include "targets/spirv/spirv.h"

enum { MOST_UNROLLED_STORES = 32, LONGEST_FIXED_COPY = 1024 };

static LLVMValueRef build_step(struct kiln_job *job, LLVMValueRef gep, LLVMValueRef pointer,
                               LLVMTypeRef element, LLVMValueRef count) {
    if (LLVMIsConstant(count) && LLVMIsNull(count))
        return pointer;
    /* Built on gep, because the builder would fold a step from a variable into a constant expression. */
    LLVMValueRef step = LLVMBuildGEP2(job->builder, element, gep, &count, 1, "");
    LLVMSetOperand(step, 0, pointer);
    LLVMSetIsInBounds(step, LLVMIsInBounds(gep));
    return step;
}

/* Counts in the number that the array holds, which is what a driver's vectoriser expects to see. */
static LLVMValueRef step_over(struct kiln_job *job, LLVMValueRef gep, LLVMValueRef pointer, LLVMTypeRef type,
                              LLVMValueRef index) {
    LLVMTypeRef element = kiln_spirv_is_vector(type) ? type : kiln_spirv_uniform_number(type);
    element = element ? element : kiln_int_type(job, 8);
    uint64_t scale = kiln_size_of(job, type) / kiln_size_of(job, element);
    index = LLVMBuildIntCast2(job->builder, index, kiln_int_type(job, 64), true, "");
    if (scale != 1)
        index = LLVMBuildMul(job->builder, index, kiln_int(job, 64, scale), "");
    return build_step(job, gep, pointer, element, index);
}

static void flatten_offset(struct kiln_job *job, LLVMValueRef gep) {
    LLVMValueRef pointer = LLVMGetOperand(gep, 0);
    kiln_each_gep_index(index, job, gep) {
        if (index.is_member)
            pointer = build_step(job, gep, pointer, kiln_int_type(job, 8), kiln_int(job, 64, index.bytes));
        else
            pointer = step_over(job, gep, pointer, index.type, index.value);
    }
    kiln_replace_and_erase(gep, pointer);
}

/* SPIR-V wants them all at the function's start. */
static void flatten_local(struct kiln_job *job, LLVMValueRef alloca) {
    LLVMValueRef count = LLVMGetOperand(alloca, 0);
    if (!LLVMIsAConstantInt(count))
        return;
    LLVMTypeRef type = LLVMArrayType2(LLVMGetAllocatedType(alloca), LLVMConstIntGetZExtValue(count));
    unsigned align = LLVMGetAlignment(alloca);
    kiln_build_at_start(job, kiln_function_of(alloca));
    LLVMValueRef flat = LLVMBuildAlloca(job->builder, kiln_spirv_storage_type(job, type, align), "");
    LLVMSetAlignment(flat, align);
    kiln_replace_and_erase(alloca, flat);
}

/* Runs what the builder makes next for 0 to count - 1, just before inst. Returns the counter. */
static LLVMValueRef build_loop(struct kiln_job *job, LLVMValueRef inst, LLVMValueRef count) {
    LLVMBuilderRef b = job->builder;
    LLVMBasicBlockRef before = LLVMGetInstructionParent(inst), head = kiln_shim_split_block(inst, "head");
    LLVMBasicBlockRef after = kiln_shim_split_block(inst, "after");
    LLVMBasicBlockRef body = LLVMInsertBasicBlockInContext(job->context, after, "body");
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(head));
    kiln_build_at_end(job, head);
    LLVMValueRef counter = LLVMBuildPhi(b, LLVMTypeOf(count), "");
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntULT, counter, count, ""), body, after);
    kiln_build_at_end(job, body);
    LLVMValueRef next = LLVMBuildAdd(b, counter, kiln_int(job, 64, 1), "");
    LLVMBuildBr(b, head);
    LLVMAddIncoming(counter, (LLVMValueRef[]){kiln_int(job, 64, 0), next},
                    (LLVMBasicBlockRef[]){before, body}, 2);
    kiln_build_before(job, next);
    return counter;
}

/* The translator would copy from a constant array of the same length. */
static void lower_memset(struct kiln_job *job, LLVMValueRef call) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef to = LLVMGetOperand(call, 0), size = LLVMGetOperand(call, 2);
    uint64_t bits = kiln_stated_alignment(call, 0) | 8;
    bits |= LLVMIsAConstantInt(size) ? LLVMConstIntGetZExtValue(size) : 1;
    unsigned unit = bits & -bits;
    LLVMValueRef value = kiln_build_resize(job, LLVMGetOperand(call, 1), 8 * unit);
    if (unit > 1)
        value = LLVMBuildMul(b, value, kiln_int(job, 8 * unit, 0x0101010101010101 >> (64 - 8 * unit)), "");
    LLVMValueRef count = kiln_build_resize(job, size, 64);
    count = unit > 1 ? kiln_int(job, 64, LLVMConstIntGetZExtValue(size) / unit) : count;

    if (LLVMIsAConstantInt(count) && LLVMConstIntGetZExtValue(count) <= MOST_UNROLLED_STORES) {
        for (uint64_t i = 0; i < LLVMConstIntGetZExtValue(count); i++)
            LLVMBuildStore(b, value,
                           LLVMBuildGEP2(b, LLVMTypeOf(value), to, KILN_VALUES(kiln_int(job, 64, i)), ""));
    } else {
        LLVMValueRef i = build_loop(job, call, count);
        LLVMBuildStore(b, value, LLVMBuildGEP2(b, LLVMTypeOf(value), to, &i, 1, ""));
    }
    LLVMInstructionEraseFromParent(call);
}

static void lower_memmove(struct kiln_job *job, LLVMValueRef call) {
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef byte = kiln_int_type(job, 8);
    LLVMValueRef to = LLVMGetOperand(call, 0), from = LLVMGetOperand(call, 1);
    LLVMValueRef size = kiln_build_resize(job, LLVMGetOperand(call, 2), 64);
    /* Addresses in two spaces compare in no useful way, but then either direction is right. */
    LLVMValueRef forwards = LLVMBuildICmp(b, LLVMIntULT, kiln_build_address_bits(job, to),
                                          kiln_build_address_bits(job, from), "");
    LLVMValueRef last = LLVMBuildSub(b, size, kiln_int(job, 64, 1), "");
    LLVMValueRef i = build_loop(job, call, size);
    i = LLVMBuildSelect(b, forwards, i, LLVMBuildSub(b, last, i, ""), "");
    LLVMValueRef value = LLVMBuildLoad2(b, byte, LLVMBuildGEP2(b, byte, from, &i, 1, ""), "");
    LLVMBuildStore(b, value, LLVMBuildGEP2(b, byte, to, &i, 1, ""));
    LLVMInstructionEraseFromParent(call);
}

/* Mesa 26.1 unrolls a copy of a fixed size, however long it is. */
static void lower_long_memcpy(struct kiln_job *job, LLVMValueRef call, uint64_t size) {
    LLVMBuilderRef b = job->builder;
    uint64_t bits = kiln_stated_alignment(call, 0) | kiln_stated_alignment(call, 1) | size | 8;
    unsigned unit = bits & -bits;
    LLVMTypeRef type = kiln_int_type(job, 8 * unit);
    LLVMValueRef i = build_loop(job, call, kiln_int(job, 64, size / unit));
    LLVMValueRef value =
        LLVMBuildLoad2(b, type, LLVMBuildGEP2(b, type, LLVMGetOperand(call, 1), &i, 1, ""), "");
    LLVMBuildStore(b, value, LLVMBuildGEP2(b, type, LLVMGetOperand(call, 0), &i, 1, ""));
    LLVMInstructionEraseFromParent(call);
}

/* Without the promise of llvm.memcpy.inline, and without the empty copy that SPIR-V forbids. */
static void plain_memcpy(struct kiln_job *job, LLVMValueRef call) {
    LLVMValueRef size = LLVMGetOperand(call, 2);
    if (!LLVMIsConstant(size) || !LLVMIsNull(size)) {
        unsigned align = kiln_stated_alignment(call, 0);
        align = align < kiln_stated_alignment(call, 1) ? align : kiln_stated_alignment(call, 1);
        /* Before version 1.4 a copy has one alignment for both sides. */
        LLVMBuildMemCpy(job->builder, LLVMGetOperand(call, 0), align, LLVMGetOperand(call, 1), align,
                        kiln_build_resize(job, size, 64));
    }
    LLVMInstructionEraseFromParent(call);
}

static void lower_memory_intrinsic(struct kiln_job *job, LLVMValueRef call) {
    int64_t size;
    kiln_build_before(job, call);
    if (LLVMIsAMemSetInst(call))
        lower_memset(job, call);
    else if (LLVMIsAMemMoveInst(call))
        lower_memmove(job, call);
    else if (kiln_read_constant(LLVMGetOperand(call, 2), &size) && size > LONGEST_FIXED_COPY)
        lower_long_memcpy(job, call, size);
    else
        plain_memcpy(job, call);
}

static void lower_access(struct kiln_job *job, LLVMValueRef inst) {
    kiln_build_before(job, inst);
    if (LLVMIsAGetElementPtrInst(inst)) {
        flatten_offset(job, inst);
    } else if (LLVMIsAAllocaInst(inst)) {
        flatten_local(job, inst);
    } else if (LLVMIsALoadInst(inst) && kiln_is_pointer(inst)) {
        LLVMValueRef address = kiln_build_load_part(job, inst, kiln_int_type(job, 64), 0);
        kiln_replace_and_erase(inst, LLVMBuildIntToPtr(job->builder, address, LLVMTypeOf(inst), ""));
    } else if (LLVMIsAStoreInst(inst) && kiln_is_pointer(LLVMGetOperand(inst, 0))) {
        LLVMSetOperand(inst, 0, kiln_build_address_bits(job, LLVMGetOperand(inst, 0)));
    }
}

bool kiln_spirv_lower_memory(struct kiln_job *job) {
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all)
        if (LLVMIsAMemIntrinsic(inst))
            lower_memory_intrinsic(job, inst);
    kiln_spirv_expand_constants(job);
    all = kiln_all_instructions(job);
    kiln_each(inst, all)
        lower_access(job, inst);
    return true;
}
