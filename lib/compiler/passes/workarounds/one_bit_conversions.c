/* Convert between floating point and one-bit integers by choosing and comparing.
 * Needs: vectors split into lanes.  Leaves: no such conversion but uitofp.
 *   sitofp i1 %b to float  ->  select %b, -1.0, 0.0
 *   fptoui float %x to i1  ->  fcmp oge %x, 1.0
 *
 * The NVPTX back end gives 1 for the first, and %x == 0 for the second.
 */
#include "passes/workarounds/workarounds.h"

static LLVMValueRef respelt(struct kiln_job *job, LLVMValueRef inst) {
    if (!LLVMIsACastInst(inst))
        return NULL;
    LLVMValueRef source = LLVMGetOperand(inst, 0);
    LLVMTypeRef from = LLVMTypeOf(source), to = LLVMTypeOf(inst), bit = kiln_int_type(job, 1);
    kiln_build_before(job, inst);
    if (LLVMIsASIToFPInst(inst) && from == bit)
        return LLVMBuildSelect(job->builder, source, LLVMConstReal(to, -1), LLVMConstNull(to), "");
    if (LLVMIsAFPToUIInst(inst) && to == bit)
        return LLVMBuildFCmp(job->builder, LLVMRealOGE, source, LLVMConstReal(from, 1), "");
    if (LLVMIsAFPToSIInst(inst) && to == bit)
        return LLVMBuildFCmp(job->builder, LLVMRealOLE, source, LLVMConstReal(from, -1), "");
    return NULL;
}

bool kiln_avoid_one_bit_conversions(struct kiln_job *job) {
    return kiln_replace_each(job, respelt);
}
