/* Pass vectors of bytes and shorts in whole words. LLVM 19's back end reads some of them wrongly.
 * Needs: to run first before the metadata is written, as the back end remembers kernels by their address.
 * Leaves: no such vector as a parameter or result. Sizes and alignments stay.
 *   define void @k(<2 x i8> %v)  ->  define void @k(i16 %v)
 */
#include "passes/workarounds/workarounds.h"

/* It has the type's size and alignment. */
static LLVMTypeRef passed_type(struct kiln_job *job, LLVMTypeRef type) {
    if (!kiln_is_vector(type) || LLVMGetElementType(type) == kiln_int_type(job, 1) ||
        kiln_size_of(job, LLVMGetElementType(type)) >= 4)
        return type;
    uint64_t size = kiln_size_of(job, type);
    return size <= 8 ? kiln_int_type(job, 8 * size) : LLVMVectorType(kiln_int_type(job, 32), size / 4);
}

static LLVMValueRef build_resized(struct kiln_job *job, LLVMValueRef vector, unsigned lanes) {
    struct kiln_values mask = {0};
    for (unsigned i = 0; i < lanes; i++)
        kiln_push(job->arena, &mask, kiln_int(job, 32, i));
    return LLVMBuildShuffleVector(job->builder, vector, LLVMConstNull(LLVMTypeOf(vector)),
                                  LLVMConstVector(mask.at, lanes), "");
}

/* A vector of three has room for four. */
static unsigned padded_lanes(struct kiln_job *job, LLVMTypeRef type) {
    return kiln_size_of(job, type) / kiln_size_of(job, LLVMGetElementType(type));
}

static void pack_operand(struct kiln_job *job, LLVMValueRef inst, unsigned index) {
    LLVMValueRef value = LLVMGetOperand(inst, index);
    LLVMTypeRef type = LLVMTypeOf(value), passed = passed_type(job, type);
    if (passed == type)
        return;
    kiln_build_before(job, inst);
    value = build_resized(job, value, padded_lanes(job, type));
    LLVMSetOperand(inst, index, LLVMBuildBitCast(job->builder, value, passed, ""));
}

/* Gives a parameter or a call its passed type. Its users get a vector that is made at the builder's place. */
static void unpack(struct kiln_job *job, LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value), passed = passed_type(job, type);
    if (passed == type)
        return;
    struct kiln_values users = kiln_users(job, value);
    kiln_shim_set_type(value, passed);
    LLVMTypeRef padded = LLVMVectorType(LLVMGetElementType(type), padded_lanes(job, type));
    LLVMValueRef vector =
        build_resized(job, LLVMBuildBitCast(job->builder, value, padded, ""), LLVMGetVectorSize(type));
    kiln_each(user, users)
        kiln_replace_operand(user, value, vector);
}

/* These hold for the vector, and are invalid on a word. Index 0 is the result. */
static void drop_type_promises(LLVMValueRef holder, unsigned param_count) {
    static const char *const promises[] = {"range", "nofpclass", "returned"};
    for (unsigned index = 0; index <= param_count; index++)
        for (size_t i = 0; i < KILN_COUNT(promises); i++)
            kiln_remove_attribute(holder, index, promises[i]);
}

static bool pass_in_words(struct kiln_job *job, LLVMValueRef fn) {
    LLVMTypeRef old = LLVMGlobalGetValueType(fn);
    struct kiln_types params = {0};
    for (LLVMValueRef param = LLVMGetFirstParam(fn); param; param = LLVMGetNextParam(param))
        kiln_push(job->arena, &params, passed_type(job, LLVMTypeOf(param)));
    LLVMTypeRef type =
        LLVMFunctionType(passed_type(job, LLVMGetReturnType(old)), params.at, params.len, false);
    if (type == old)
        return false;

    struct kiln_values calls = kiln_calls_to(job, kiln_name(fn)), instructions = kiln_instructions(job, fn);
    kiln_build_before(job, instructions.at[0]);
    for (unsigned i = 0; i < params.len; i++)
        unpack(job, LLVMGetParam(fn, i));
    kiln_each(inst, instructions)
        if (LLVMIsAReturnInst(inst) && LLVMGetNumOperands(inst))
            pack_operand(job, inst, 0);
    kiln_each(call, calls) {
        for (unsigned i = 0; i < params.len; i++)
            pack_operand(job, call, i);
        kiln_build_after(job, call);
        unpack(job, call);
    }
    fn = kiln_retype_function(job, fn, type);
    kiln_each(call, calls) {
        kiln_shim_update_call_type(call);
        drop_type_promises(call, params.len);
    }
    drop_type_promises(fn, params.len);
    return true;
}

bool kiln_avoid_small_vector_params(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values functions = kiln_functions(job);
    kiln_each(fn, functions)
        if (!LLVMIsDeclaration(fn))
            changed |= pass_in_words(job, fn);
    return changed;
}
