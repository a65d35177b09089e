/* Reduce memory to numbers and offsets. SPIR-V's pointers have a pointee type, which the translator guesses
 * from their uses, and its structs have no stated layout. With plain arrays every guess is right.
 * Needs: address spaces and copies lowered.
 * Leaves: flat local arrays; offsets with one index; pointers stored as integers.
 *   getelementptr {i32, [8 x float]}, %p, 0, 1, %i   ->   getelementptr float, (%p + 4 bytes), %i
 */
#include "ir/address.h"
#include "ir/inspect.h"
#include "targets/spirv/spirv.h"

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
    kiln_spirv_expand_constants(job);
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all)
        lower_access(job, inst);
    return true;
}
