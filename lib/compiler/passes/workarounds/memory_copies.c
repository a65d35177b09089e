/* Spell out memcpy, memmove and memset with the widest accesses that their alignment allows.
 * Needs: address spaces lowered, and the optimiser done.  Leaves: none of these intrinsics.
 *   call @llvm.memcpy(align 16 %to, align 16 %from, 32)  ->  two loads and stores of <4 x i32>
 *
 * LLVM 19's NVPTX back end goes byte by byte beyond eight accesses, and drops a memmove between two spaces.
 */
#include "passes/workarounds/workarounds.h"

enum { WIDEST = 16, MOST_UNROLLED = 32 };

struct copy {
    struct kiln_job *job;
    LLVMValueRef call, to, from; /* for memset, `from` is the byte */
    bool is_volatile;
};

static LLVMTypeRef unit_type(struct kiln_job *job, unsigned unit) {
    return unit == WIDEST ? LLVMVectorType(kiln_int_type(job, 32), 4) : kiln_int_type(job, 8 * unit);
}

static LLVMValueRef build_repeated_byte(struct kiln_job *job, LLVMValueRef byte, unsigned unit) {
    return LLVMBuildBitCast(job->builder, kiln_build_splat(job, byte, unit), unit_type(job, unit), "");
}

static LLVMValueRef build_read(const struct copy *copy, LLVMValueRef offset, unsigned unit) {
    struct kiln_job *job = copy->job;
    if (LLVMIsAMemSetInst(copy->call))
        return unit == 1 ? copy->from : build_repeated_byte(job, copy->from, unit);
    LLVMValueRef load = LLVMBuildLoad2(job->builder, unit_type(job, unit),
                                       kiln_build_inbounds_byte_gep(job, copy->from, offset), "");
    LLVMSetAlignment(load, unit);
    LLVMSetVolatile(load, copy->is_volatile);
    return load;
}

static void build_write(const struct copy *copy, LLVMValueRef offset, LLVMValueRef value) {
    LLVMValueRef store =
        LLVMBuildStore(copy->job->builder, value, kiln_build_inbounds_byte_gep(copy->job, copy->to, offset));
    LLVMSetAlignment(store, kiln_size_of(copy->job, LLVMTypeOf(value)));
    LLVMSetVolatile(store, copy->is_volatile);
}

/* All the reads come first, which suits overlapping sides and lets the reads be in flight together. */
static void build_unrolled(const struct copy *copy, uint64_t offset, uint64_t end, unsigned unit) {
    if (offset == end)
        return;
    while (unit > end - offset)
        unit /= 2;
    LLVMValueRef value = build_read(copy, kiln_int(copy->job, 64, offset), unit);
    build_unrolled(copy, offset + unit, end, unit);
    build_write(copy, kiln_int(copy->job, 64, offset), value);
}

/* Copies the bytes from start to end, which are a whole number of units apart. */
static void build_loop(const struct copy *copy, LLVMValueRef start, LLVMValueRef end, unsigned unit,
                       LLVMValueRef backwards) {
    struct kiln_job *job = copy->job;
    LLVMBuilderRef b = job->builder;
    LLVMValueRef count = LLVMBuildExactUDiv(b, LLVMBuildSub(b, end, start, ""), kiln_int(job, 64, unit), "");
    LLVMValueRef done = LLVMBuildMul(b, kiln_build_loop(job, copy->call, count), kiln_int(job, 64, unit), "");
    LLVMValueRef offset = LLVMBuildAdd(b, start, done, "");
    if (backwards) {
        LLVMValueRef last = LLVMBuildSub(b, end, kiln_int(job, 64, unit), "");
        offset = LLVMBuildSelect(b, backwards, LLVMBuildSub(b, last, done, ""), offset, "");
    }
    build_write(copy, offset, build_read(copy, offset, unit));
    kiln_build_before(job, copy->call);
}

static LLVMValueRef build_generic_address(struct kiln_job *job, LLVMValueRef pointer) {
    LLVMTypeRef generic = kiln_pointer_type_in(job, SPACE_GENERIC);
    return kiln_build_address_bits(job, LLVMBuildPointerCast(job->builder, pointer, generic, ""));
}

static void build_long_move(const struct copy *copy, LLVMValueRef size, unsigned unit) {
    struct kiln_job *job = copy->job;
    LLVMValueRef backwards = LLVMBuildICmp(job->builder, LLVMIntUGT, build_generic_address(job, copy->to),
                                           build_generic_address(job, copy->from), "");
    uint64_t bits = unit | (LLVMIsAConstantInt(size) ? LLVMConstIntGetZExtValue(size) : 1);
    build_loop(copy, kiln_int(job, 64, 0), size, bits & -bits, backwards);
}

static void build_long_copy(const struct copy *copy, LLVMValueRef size, unsigned unit) {
    struct kiln_job *job = copy->job;
    LLVMValueRef whole = LLVMBuildAnd(job->builder, size, kiln_int(job, 64, -(uint64_t)unit), "");
    build_loop(copy, kiln_int(job, 64, 0), whole, unit, NULL);
    if (LLVMIsAConstantInt(size))
        build_unrolled(copy, LLVMConstIntGetZExtValue(whole), LLVMConstIntGetZExtValue(size), unit);
    else if (unit > 1)
        build_loop(copy, whole, size, 1, NULL);
}

static void lower_copy(struct kiln_job *job, LLVMValueRef call) {
    struct copy copy = {job, call, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1),
                        .is_volatile = !LLVMIsNull(LLVMGetOperand(call, 3))};
    unsigned bits = WIDEST | kiln_stated_alignment(call, 0) |
                    (LLVMIsAMemSetInst(call) ? 0 : kiln_stated_alignment(call, 1));
    unsigned unit = bits & -bits;
    kiln_build_before(job, call);
    LLVMValueRef size = LLVMBuildZExt(job->builder, LLVMGetOperand(call, 2), kiln_int_type(job, 64), "");

    if (LLVMIsAConstantInt(size) && LLVMConstIntGetZExtValue(size) / unit <= MOST_UNROLLED)
        build_unrolled(&copy, 0, LLVMConstIntGetZExtValue(size), unit);
    else if (LLVMIsAMemMoveInst(call))
        build_long_move(&copy, size, unit);
    else
        build_long_copy(&copy, size, unit);
    LLVMInstructionEraseFromParent(call);
}

bool kiln_avoid_memory_copies(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values instructions = kiln_all_instructions(job);
    kiln_each(inst, instructions) {
        if (LLVMIsAMemIntrinsic(inst)) {
            lower_copy(job, inst);
            changed = true;
        }
    }
    return changed;
}
