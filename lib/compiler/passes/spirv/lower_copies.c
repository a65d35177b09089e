/* Turn memset, memmove and memcpy into loads and stores. A target that has an instruction for it keeps memcpy,
 * unless that has a fixed size beyond its limit.
 * Needs: address spaces lowered.
 *   memset(ptr align 4 %p, 0, 8)   ->   store i32 0, %p;  store i32 0, %p + 4
 */
#include "ir/inspect.h"
#include "passes/spirv/spirv.h"

enum { MOST_UNROLLED = 32, WIDEST = 8 };

struct copy {
    struct kiln_job *job;
    LLVMValueRef call, filler;
    LLVMTypeRef unit;
};

static LLVMValueRef build_place(const struct copy *copy, unsigned operand, LLVMValueRef index) {
    return LLVMBuildGEP2(copy->job->builder, copy->unit, LLVMGetOperand(copy->call, operand), &index, 1, "");
}

static LLVMValueRef build_read(const struct copy *copy, LLVMValueRef index) {
    return copy->filler ? copy->filler
                        : LLVMBuildLoad2(copy->job->builder, copy->unit, build_place(copy, 1, index), "");
}

/* All reads come first, so the two sides may overlap. */
static void unroll(const struct copy *copy, uint64_t count) {
    struct kiln_job *job = copy->job;
    LLVMValueRef values[MOST_UNROLLED];
    for (uint64_t i = 0; i < count; i++)
        values[i] = build_read(copy, kiln_int(job, 64, i));
    for (uint64_t i = 0; i < count; i++)
        LLVMBuildStore(job->builder, values[i], build_place(copy, 0, kiln_int(job, 64, i)));
}

static void loop(const struct copy *copy, LLVMValueRef count) {
    struct kiln_job *job = copy->job;
    LLVMBuilderRef b = job->builder;
    /* Addresses in two spaces compare in no useful way, but then either direction is right. */
    LLVMValueRef forwards =
        LLVMIsAMemMoveInst(copy->call)
            ? LLVMBuildICmp(b, LLVMIntULT, kiln_build_address_bits(job, LLVMGetOperand(copy->call, 0)),
                            kiln_build_address_bits(job, LLVMGetOperand(copy->call, 1)), "")
            : NULL;
    LLVMValueRef i = kiln_build_loop(job, copy->call, count);
    if (forwards)
        i = LLVMBuildSelect(b, forwards, i, LLVMBuildAdd(b, count, LLVMBuildNot(b, i, ""), ""), "");
    LLVMBuildStore(b, build_read(copy, i), build_place(copy, 0, i));
}

static void expand(struct kiln_job *job, LLVMValueRef call) {
    LLVMValueRef size = kiln_build_resize(job, LLVMGetOperand(call, 2), 64);
    bool is_fixed = LLVMIsAConstantInt(size), is_set = LLVMIsAMemSetInst(call);
    uint64_t bytes = is_fixed ? LLVMConstIntGetZExtValue(size) : 1;
    uint64_t bits =
        kiln_stated_alignment(call, 0) | (is_set ? 0 : kiln_stated_alignment(call, 1)) | bytes | WIDEST;
    unsigned unit = bits & -bits;
    struct copy copy = {job, call, .unit = kiln_int_type(job, 8 * unit)};
    if (is_set)
        copy.filler = LLVMBuildMul(job->builder, kiln_build_resize(job, LLVMGetOperand(call, 1), 8 * unit),
                                   kiln_int(job, 8 * unit, 0x0101010101010101 >> (64 - 8 * unit)), "");
    if (is_fixed && bytes / unit <= MOST_UNROLLED)
        unroll(&copy, bytes / unit);
    else
        loop(&copy, is_fixed ? kiln_int(job, 64, bytes / unit) : size);
}

/* Without the promise of llvm.memcpy.inline. Before version 1.4 a copy has one alignment for both sides. */
static void build_plain_memcpy(struct kiln_job *job, LLVMValueRef call) {
    unsigned align = kiln_stated_alignment(call, 0);
    align = align < kiln_stated_alignment(call, 1) ? align : kiln_stated_alignment(call, 1);
    LLVMBuildMemCpy(job->builder, LLVMGetOperand(call, 0), align, LLVMGetOperand(call, 1), align,
                    kiln_build_resize(job, LLVMGetOperand(call, 2), 64));
}

/* SPIR-V forbids an empty copy. */
static bool can_stay(struct kiln_job *job, LLVMValueRef call) {
    int64_t size;
    return LLVMIsAMemCpyInst(call) && job->target->longest_copy &&
           (!kiln_read_constant(LLVMGetOperand(call, 2), &size) ||
            (size && (uint64_t)size <= job->target->longest_copy));
}

bool kiln_spirv_lower_copies(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values all = kiln_all_instructions(job);
    kiln_each(inst, all) {
        if (!LLVMIsAMemIntrinsic(inst))
            continue;
        kiln_build_before(job, inst);
        (can_stay(job, inst) ? build_plain_memcpy : expand)(job, inst);
        LLVMInstructionEraseFromParent(inst);
        changed = true;
    }
    return changed;
}
