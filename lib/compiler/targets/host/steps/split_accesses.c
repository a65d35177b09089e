/* Split the loads and stores of short vectors into those of their elements, as LLVM's scalariser does with
 * arithmetic. The lanes of the vectors that follow are then work-items only.
 *   %v = load <2 x float>, ptr %p  ->  two loads of float, and two insertelements
 */
#include "ir/inspect.h"
#include "targets/host/steps/steps.h"

static void split_access(struct kiln_job *job, LLVMValueRef access, LLVMTypeRef type) {
    LLVMBuilderRef builder = job->builder;
    LLVMTypeRef element = LLVMGetElementType(type);
    LLVMValueRef whole = LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : LLVMGetPoison(type);
    uint64_t size = kiln_size_of(job, element), align = LLVMGetAlignment(access);
    kiln_build_before(job, access);
    for (unsigned i = 0; i < LLVMGetVectorSize(type); i++) {
        LLVMValueRef address = kiln_build_offset(job, kiln_address_of(access), i * size);
        LLVMValueRef index = kiln_int(job, 32, i), part;
        if (LLVMIsAStoreInst(access)) {
            part = LLVMBuildStore(builder, LLVMBuildExtractElement(builder, whole, index, ""), address);
        } else {
            part = LLVMBuildLoad2(builder, element, address, "");
            whole = LLVMBuildInsertElement(builder, whole, part, index, "");
        }
        LLVMSetAlignment(part, size < align ? size : align);
    }
    kiln_replace_and_erase(access, LLVMIsAStoreInst(access) ? NULL : whole);
}

static void split_accesses(struct kiln_job *job, LLVMValueRef fn) {
    struct kiln_values insts = kiln_instructions(job, fn);
    kiln_each(inst, insts) {
        LLVMTypeRef type = kiln_is_plain_access(inst) ? kiln_access_type(inst) : NULL;
        if (type && kiln_is_vector(type) && kiln_packs_into_vectors(job, LLVMGetElementType(type)))
            split_access(job, inst, type);
    }
}

void kiln_host_split_accesses(struct host_kernel *kernel) {
    kiln_each(step, kernel->steps)
        split_accesses(kernel->job, step.scalar);
}
