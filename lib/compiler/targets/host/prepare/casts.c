/* Undo the optimiser's habit of doing 32-bit index arithmetic in the upper half of 64 bits. As casts, the
 * indices keep their strides, and take half the room in vectors.
 *   ashr (add (shl %x, 32), 1 << 32), 32  ->  sext (add (trunc %x), 1)
 *   and %x, 0xffffffff                    ->  zext (trunc %x)
 *   trunc (phi [%id], [(sext %i) + %size]) ->  phi [trunc %id], [%i + trunc %size]
 */
#include "ir/inspect.h"
#include "targets/host/prepare/prepare.h"

enum { MAX_DEPTH = 4 };

static bool is_extended_int(LLVMValueRef value) {
    return kiln_is_extension(value) && kiln_bits_of(LLVMGetOperand(value, 0)) == 32;
}

static LLVMValueRef build_low_half(struct kiln_job *job, LLVMValueRef value) {
    if (is_extended_int(value))
        return LLVMGetOperand(value, 0);
    return LLVMBuildTrunc(job->builder, value, kiln_int_type(job, 32), "");
}

static bool is_sum_with_int(LLVMValueRef value) {
    return LLVMIsAInstruction(value) && kiln_opcode(value) == LLVMAdd &&
           (is_extended_int(LLVMGetOperand(value, 0)) || is_extended_int(LLVMGetOperand(value, 1)));
}

static LLVMValueRef build_low_half_of_sum(struct kiln_job *job, LLVMValueRef value) {
    if (!is_sum_with_int(value))
        return build_low_half(job, value);
    LLVMValueRef first = build_low_half(job, LLVMGetOperand(value, 0));
    return LLVMBuildAdd(job->builder, first, build_low_half(job, LLVMGetOperand(value, 1)), "");
}

/* The upper half of a value whose lower half is plainly zero, or NULL. */
static LLVMValueRef build_high_half(struct kiln_job *job, LLVMValueRef value, unsigned depth) {
    int64_t constant;
    if (kiln_read_constant(value, &constant))
        return (uint32_t)constant ? NULL : kiln_int(job, 32, (uint64_t)constant >> 32);
    if (!LLVMIsABinaryOperator(value) || depth == MAX_DEPTH)
        return NULL;

    LLVMOpcode opcode = kiln_opcode(value);
    LLVMValueRef a = LLVMGetOperand(value, 0), b = LLVMGetOperand(value, 1);
    if (opcode == LLVMShl && kiln_read_constant(b, &constant) && constant >= 32 && constant < 64)
        return constant == 32
                   ? build_low_half(job, a)
                   : LLVMBuildShl(job->builder, build_low_half(job, a), kiln_int(job, 32, constant - 32), "");
    if (opcode != LLVMMul && opcode != LLVMSub && !kiln_is_addition(value))
        return NULL;
    b = build_high_half(job, b, depth + 1);
    a = !b ? NULL : opcode == LLVMMul ? build_low_half(job, a) : build_high_half(job, a, depth + 1);
    return a ? LLVMBuildBinOp(job->builder, opcode == LLVMOr ? LLVMAdd : opcode, a, b, "") : NULL;
}

static LLVMValueRef build_cast(struct kiln_job *job, LLVMValueRef inst, int64_t constant) {
    LLVMOpcode opcode = kiln_opcode(inst);
    LLVMTypeRef type = LLVMTypeOf(inst);
    if (opcode == LLVMAnd && constant == UINT32_MAX)
        return LLVMBuildZExt(job->builder, build_low_half(job, LLVMGetOperand(inst, 0)), type, "");
    if (opcode != LLVMAShr || constant > 32 || constant < 0)
        return NULL;
    LLVMValueRef high = build_high_half(job, LLVMGetOperand(inst, 0), 0);
    if (!high)
        return NULL;
    LLVMValueRef wide = LLVMBuildSExt(job->builder, high, type, "");
    return constant == 32 ? wide : LLVMBuildShl(job->builder, wide, kiln_int(job, 64, 32 - constant), "");
}

/* An int that a size_t is added to, as in `for (int i = id; i < n; i += kiln_global_size(0))`. */
static void narrow_phi(struct kiln_job *job, LLVMValueRef phi) {
    struct kiln_values truncations = {0}, users = kiln_users(job, phi);
    kiln_each(user, users) {
        if (LLVMIsATruncInst(user) && kiln_bits_of(user) == 32)
            kiln_push(job->arena, &truncations, user);
        else if (!kiln_is_harmless(user) || LLVMGetFirstUse(user))
            return;
    }
    if (!truncations.len)
        return;
    kiln_build_before(job, phi);
    LLVMValueRef narrow = LLVMBuildPhi(job->builder, kiln_int_type(job, 32), "");
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
        kiln_build_before(job, LLVMGetBasicBlockTerminator(from));
        LLVMAddIncoming(narrow, (LLVMValueRef[]){build_low_half_of_sum(job, LLVMGetIncomingValue(phi, i))},
                        &from, 1);
    }
    kiln_each(truncation, truncations)
        kiln_replace_and_erase(truncation, narrow);
}

void kiln_host_restore_casts(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values insts = kiln_instructions(job, fn);
    kiln_each(inst, insts) {
        int64_t constant;
        if (LLVMIsATruncInst(inst) && kiln_bits_of(inst) == 32 && is_sum_with_int(LLVMGetOperand(inst, 0))) {
            kiln_build_before(job, inst);
            kiln_replace_and_erase(inst, build_low_half_of_sum(job, LLVMGetOperand(inst, 0)));
            continue;
        }
        if (!LLVMIsABinaryOperator(inst) || kiln_bits_of(inst) != 64 ||
            !kiln_read_constant(LLVMGetOperand(inst, 1), &constant))
            continue;
        kiln_build_before(job, inst);
        LLVMValueRef cast = build_cast(job, inst, constant);
        if (cast)
            kiln_replace_and_erase(inst, cast);
    }
    kiln_each_block(block, fn)
        kiln_each_phi(phi, block)
            if (kiln_bits_of(phi) == 64)
                narrow_phi(job, phi);
}
