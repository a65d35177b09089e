/* Choose a vector's lane with selects, where its number is known only at run time.
 * Needs: the optimiser done.  Leaves: constant lane numbers.
 *   extractelement <2 x float> %v, %i  ->  select (%i == 1), %v[1], %v[0]
 *
 * LLVM 19's back end would go through local memory. Worse, if the vector comes from memory it accesses the
 * lane alone, and forgets the address space.
 */
#include "ptx/ptx.h"

static LLVMValueRef build_choice(struct kiln_job *job, LLVMValueRef inst, LLVMValueRef number) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef vector = LLVMGetOperand(inst, 0), result = LLVMIsAInsertElementInst(inst) ? vector : NULL;
    number = LLVMBuildIntCast2(b, number, kiln_int_type(job, 32), false, "");
    for (unsigned i = 0; i < LLVMGetVectorSize(LLVMTypeOf(vector)); i++) {
        LLVMValueRef lane = kiln_int(job, 32, i), value = LLVMBuildExtractElement(b, vector, lane, "");
        LLVMValueRef chosen = LLVMBuildICmp(b, LLVMIntEQ, number, lane, "");
        if (LLVMIsAInsertElementInst(inst))
            result = LLVMBuildInsertElement(
                b, result, LLVMBuildSelect(b, chosen, LLVMGetOperand(inst, 1), value, ""), lane, "");
        else
            result = result ? LLVMBuildSelect(b, chosen, value, result, "") : value;
    }
    return result;
}

bool kiln_ptx_lower_lanes(struct kiln_job *job) {
    bool changed = false;
    struct kiln_values instructions = kiln_all_instructions(job);
    kiln_each(inst, instructions) {
        if (!LLVMIsAExtractElementInst(inst) && !LLVMIsAInsertElementInst(inst))
            continue;
        LLVMValueRef number = LLVMGetOperand(inst, LLVMGetNumOperands(inst) - 1);
        if (LLVMIsAConstantInt(number))
            continue;
        kiln_build_before(job, inst);
        kiln_replace_and_erase(inst, build_choice(job, inst, number));
        changed = true;
    }
    return changed;
}
