/* Remove the intrinsics that OpenCL.std has no instruction for. Hints are dropped, vectors are taken lane by
 * lane, half is widened, and the rest becomes plain arithmetic.
 * Leaves: traps, memory intrinsics, those of lower_math.c, and unknown ones for the check to report.
 *   call i32 @llvm.vector.reduce.add.v2i32(%v)   ->   add i32 %v.0, %v.1
 */
#include <ctype.h>
#include <string.h>

#include "ir/inspect.h"
#include "passes/spirv/spirv.h"

static const char *const hints[] = {"assume", "experimental.noalias.", "lifetime.", "sideeffect"};

static const struct {
    const char *name;
    LLVMOpcode opcode;     /* joins two lanes, */
    const char *intrinsic; /* or this does */
} reductions[] = {
    {"add", LLVMAdd, NULL},     {"mul", LLVMMul, NULL},          {"and", LLVMAnd, NULL},
    {"or", LLVMOr, NULL},       {"xor", LLVMXor, NULL},          {"fadd", LLVMFAdd, NULL},
    {"fmul", LLVMFMul, NULL},   {"smin", 0, "llvm.smin"},        {"smax", 0, "llvm.smax"},
    {"umin", 0, "llvm.umin"},   {"umax", 0, "llvm.umax"},        {"fmin", 0, "llvm.minnum"},
    {"fmax", 0, "llvm.maxnum"}, {"fminimum", 0, "llvm.minimum"}, {"fmaximum", 0, "llvm.maximum"},
};

static LLVMValueRef lane_of(struct kiln_job *job, LLVMValueRef value, unsigned lane) {
    if (!kiln_is_vector(LLVMTypeOf(value)))
        return value;
    return LLVMBuildExtractElement(job->builder, value, kiln_int(job, 32, lane), "");
}

static LLVMValueRef reduce(struct kiln_job *job, LLVMValueRef call, const char *name) {
    size_t row = 0;
    while (row < KILN_COUNT(reductions) && strcmp(name, reductions[row].name) != 0)
        row++;
    if (row == KILN_COUNT(reductions))
        return NULL;
    bool has_start = LLVMGetNumArgOperands(call) == 2;
    LLVMValueRef vector = LLVMGetOperand(call, has_start), total = lane_of(job, LLVMGetOperand(call, 0), 0);
    for (unsigned i = !has_start; i < LLVMGetVectorSize(LLVMTypeOf(vector)); i++) {
        LLVMValueRef lane = lane_of(job, vector, i);
        total = reductions[row].opcode
                    ? LLVMBuildBinOp(job->builder, reductions[row].opcode, total, lane, "")
                    : kiln_build_intrinsic(job, reductions[row].intrinsic, KILN_TYPES(LLVMTypeOf(lane)),
                                           KILN_VALUES(total, lane));
    }
    return total;
}

/* The callee's name with each type made a scalar, or each short float made a float: ".v4f16" gives ".f16",
 * and ".f16" gives ".f32". */
static const char *simpler_name(struct kiln_job *job, LLVMValueRef call, const char *name) {
    struct kiln_text text = {0};
    kiln_appendf(job->arena, &text, "llvm.%s", name);
    for (const char *type = kiln_callee_name(call) + text.len; *type++; type += strcspn(type, ".")) {
        if (type[0] == 'v' && isdigit((unsigned char)type[1])) {
            type += 1 + strspn(type + 1, "0123456789");
        } else if (kiln_starts_with(type, "f16") || kiln_starts_with(type, "bf16")) {
            kiln_appendf(job->arena, &text, ".f32");
            continue;
        }
        kiln_appendf(job->arena, &text, ".%.*s", (int)strcspn(type, "."), type);
    }
    return text.at;
}

/* A result is a vector, or a pair of vectors. */
static LLVMTypeRef scalar_result(struct kiln_job *job, LLVMTypeRef type) {
    if (kiln_is_vector(type))
        return kiln_scalar_type(type);
    LLVMTypeRef pair[] = {kiln_scalar_type(kiln_member_type(type, 0)),
                          kiln_scalar_type(kiln_member_type(type, 1))};
    return LLVMStructTypeInContext(job->context, pair, 2, false);
}

static LLVMValueRef insert_lane(struct kiln_job *job, LLVMValueRef whole, LLVMValueRef value, unsigned lane) {
    LLVMBuilderRef b = job->builder;
    if (kiln_is_vector(LLVMTypeOf(whole)))
        return LLVMBuildInsertElement(b, whole, value, kiln_int(job, 32, lane), "");
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef vector = LLVMBuildExtractValue(b, whole, i, "");
        vector = insert_lane(job, vector, LLVMBuildExtractValue(b, value, i, ""), lane);
        whole = LLVMBuildInsertValue(b, whole, vector, i, "");
    }
    return whole;
}

static LLVMValueRef lane_by_lane(struct kiln_job *job, LLVMValueRef call, const char *name) {
    const char *scalar_name = simpler_name(job, call, name);
    LLVMValueRef whole = LLVMGetUndef(LLVMTypeOf(call));
    for (unsigned lane = 0; lane < LLVMGetVectorSize(LLVMTypeOf(LLVMGetOperand(call, 0))); lane++) {
        struct kiln_values args = kiln_arguments(job, call);
        for (size_t i = 0; i < args.len; i++)
            args.at[i] = lane_of(job, args.at[i], lane);
        LLVMTypeRef type = scalar_result(job, LLVMTypeOf(call));
        whole = insert_lane(job, whole, kiln_build_call(job, scalar_name, type, args.at, args.len), lane);
    }
    return whole;
}

static LLVMValueRef in_float(struct kiln_job *job, LLVMValueRef call, const char *name) {
    LLVMTypeRef wide = LLVMFloatTypeInContext(job->context);
    struct kiln_values args = kiln_arguments(job, call);
    for (size_t i = 0; i < args.len; i++)
        if (kiln_is_short_float(LLVMTypeOf(args.at[i])))
            args.at[i] = LLVMBuildFPExt(job->builder, args.at[i], wide, "");
    LLVMValueRef result = kiln_build_call(job, simpler_name(job, call, name), wide, args.at, args.len);
    return LLVMBuildFPTrunc(job->builder, result, LLVMTypeOf(call), "");
}

/* Intrinsics with a dot in their name that are neither of these belong to another processor, or mix lanes. */
static bool works_lane_by_lane(const char *name) {
    return !strchr(name, '.') || kiln_ends_with(name, ".sat") || kiln_ends_with(name, ".with.overflow") ||
           !strcmp(name, "is.fpclass");
}

static LLVMValueRef expand(struct kiln_job *job, LLVMValueRef call, const char *name) {
    LLVMValueRef first = LLVMGetOperand(call, 0);
    if (kiln_starts_with(name, "vector.reduce."))
        return reduce(job, call, name + strlen("vector.reduce."));
    if (kiln_is_vector(LLVMTypeOf(first)))
        return works_lane_by_lane(name) ? lane_by_lane(job, call, name) : NULL;
    LLVMValueRef result = kiln_spirv_expand_integer(job, call, name);
    result = result ? result : kiln_spirv_expand_float(job, call, name);
    if (!result && kiln_is_short_float(LLVMTypeOf(call)) && works_lane_by_lane(name))
        return in_float(job, call, name);
    return result;
}

static bool lower_call(struct kiln_job *job, LLVMValueRef call, const char *name) {
    if (kiln_starts_with_any(name, hints, KILN_COUNT(hints))) {
        LLVMInstructionEraseFromParent(call);
        return true;
    }
    if (kiln_spirv_has_instruction(job, call, name))
        return false;
    kiln_build_before(job, call);
    LLVMValueRef result = expand(job, call, name);
    if (result)
        kiln_replace_and_erase(call, result);
    return result;
}

/* An expansion may call simpler intrinsics, so this repeats: vector, scalar half, float. */
bool kiln_spirv_lower_intrinsics(struct kiln_job *job) {
    bool changed = false;
    for (bool again = true; again; changed |= again) {
        again = false;
        struct kiln_values all = kiln_all_instructions(job);
        kiln_each(inst, all) {
            const char *name = kiln_intrinsic_name(job, inst);
            again |= *name && lower_call(job, inst, name);
        }
    }
    return changed;
}
