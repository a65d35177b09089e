/* Split the loads and stores of short vectors into those of their elements, as LLVM's scalariser does with
 * arithmetic. The lanes of the vectors that follow are then work-items only. A step whose vectors are
 * long enough keeps them.
 *   %v = load <2 x float>, ptr %p  ->  two loads of float, and two insertelements
 */
#include "ir/address.h"
#include "ir/inspect.h"
#include "targets/host/kernel/level.h"
#include "targets/host/steps/steps.h"

enum { LONG_VECTOR = 32 }; /* bytes */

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
        LLVMSetAlignment(part, i && size < align ? size : align);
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

static bool works_on_all_elements(struct kiln_job *job, LLVMValueRef inst) {
    static const char *const intrinsics[] = {"fmuladd", "fma",  "fabs", "sqrt", "minnum", "maxnum",
                                             "abs",     "smin", "smax", "umin", "umax"};
    if (LLVMIsACallInst(inst))
        return kiln_is_annotation(inst) ||
               kiln_is_one_of(kiln_intrinsic_name(job, inst), intrinsics, KILN_COUNT(intrinsics));
    return !LLVMIsAExtractElementInst(inst) &&
           !(kiln_is_division(inst) && kiln_is_vector(LLVMTypeOf(inst))) &&
           (!kiln_address_of(inst) || kiln_is_plain_access(inst));
}

/* Lanes across the items would only add the work of transposing such vectors, unless they also need scalars. */
static bool has_own_vectors(struct kiln_job *job, LLVMValueRef fn) {
    unsigned long_accesses = 0, others = 0;
    kiln_each_instruction(inst, fn) {
        if (!works_on_all_elements(job, inst))
            return false;
        LLVMTypeRef type = kiln_address_of(inst) ? kiln_access_type(inst) : LLVMTypeOf(inst);
        if (kiln_address_of(inst) && kiln_is_vector(type) && kiln_size_of(job, type) >= LONG_VECTOR)
            long_accesses++;
        else if (kiln_address_of(inst))
            others += LLVMIsALoadInst(kiln_origin_of(kiln_address_of(inst))) != NULL;
        else
            others += LLVMIsABinaryOperator(inst) && kiln_float_bits(type);
    }
    return long_accesses > others;
}

void kiln_host_split_accesses(struct host_kernel *kernel) {
    for (struct step *step = kernel->steps.at; step < kernel->steps.at + kernel->steps.len; step++) {
        step->has_own_vectors = !kiln_host_is_under_test() && has_own_vectors(kernel->job, step->scalar);
        if (!step->has_own_vectors)
            split_accesses(kernel->job, step->scalar);
    }
}
