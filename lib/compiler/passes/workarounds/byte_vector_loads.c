/* Read a long vector of bytes lane by lane unless it is aligned. The back end joins what the alignment allows.
 * Needs: the optimiser done.  Leaves: loads of 16 lanes of bytes or more only where they are aligned to 16.
 *   load <16 x i8>, align 1  ->  16 loads of i8
 *
 * The NVPTX back end reads 16 bytes with one instruction, whatever their alignment.
 */
#include "passes/workarounds/workarounds.h"

enum { WIDEST = 16 };

static LLVMValueRef read_by_lanes(struct kiln_job *job, LLVMValueRef load) {
    LLVMTypeRef type = LLVMTypeOf(load), byte = kiln_int_type(job, 8);
    if (!LLVMIsALoadInst(load) || !kiln_is_vector(type) || LLVMGetElementType(type) != byte ||
        LLVMGetVectorSize(type) < WIDEST || LLVMGetAlignment(load) >= WIDEST)
        return NULL;
    kiln_build_before(job, load);
    LLVMValueRef vector = LLVMGetPoison(type);
    for (unsigned i = 0; i < LLVMGetVectorSize(type); i++) {
        LLVMValueRef lane = kiln_build_load_part(job, load, byte, i);
        vector = LLVMBuildInsertElement(job->builder, vector, lane, kiln_int(job, 32, i), "");
    }
    return vector;
}

bool kiln_avoid_byte_vector_loads(struct kiln_job *job) {
    return kiln_replace_each(job, read_by_lanes);
}
