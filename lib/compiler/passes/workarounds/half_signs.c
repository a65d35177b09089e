/* Keep x86's back end from treating the sign of a 16-bit float as that of a wider one.
 * Needs: the optimiser done.  Leaves: no fneg, fabs or copysign of half or bfloat.
 *   fneg half %x  ->  xor i16 %x, 0x8000
 *
 * It does those three in float, which quietens a signalling NaN. And where only the sign of a bfloat's bits is
 * used, it reads 0, so those bits pass through empty assembly.
 */
#include "passes/workarounds/workarounds.h"

static bool mask_signs(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values instructions = kiln_all_instructions(job);
    kiln_each(inst, instructions) {
        if (!kiln_is_sign_operation(inst) || kiln_size_of(job, kiln_scalar_type(LLVMTypeOf(inst))) != 2)
            continue;
        kiln_build_before(job, inst);
        kiln_replace_and_erase(inst, kiln_build_sign_with_masks(job, inst));
        changed = true;
    }
    return changed;
}

static bool hide_bfloat_bits(struct kiln_job *job) {
    bool changed = false;
    LLVMTypeRef bits = kiln_int_type(job, 16);
    struct kiln_values instructions = kiln_all_instructions(job);
    kiln_each(inst, instructions) {
        if (!LLVMIsABitCastInst(inst) || LLVMTypeOf(inst) != bits ||
            LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(inst, 0))) != LLVMBFloatTypeKind)
            continue;
        kiln_build_before(job, inst);
        LLVMValueRef cast = LLVMBuildBitCast(job->builder, LLVMGetOperand(inst, 0), bits, "");
        kiln_replace_and_erase(inst, kiln_build_opaque(job, "", "=r,0", cast));
        changed = true;
    }
    return changed;
}

bool kiln_avoid_half_signs(struct kiln_job *job) {
    bool changed = mask_signs(job);
    return hide_bfloat_bits(job) || changed;
}
