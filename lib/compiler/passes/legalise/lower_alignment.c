/* Let a kernel read words out of an array of bytes, as programs for x86 do. A GPU faults on a misaligned access.
 * Needs: portable form.  Leaves: each variable aligned for the widest access that fits in it, and no access
 * that claims more alignment than its constant place in a variable or by-value parameter has.
 *   @bytes = global [10 x i8], align 1  ->  @bytes = global [10 x i8], align 8
 *   load i32, (@bytes + 2), align 4     ->  load i32, (@bytes + 2), align 2
 */
#include "ir/address.h"
#include "ir/inspect.h"
#include "ir/kernel.h"
#include "passes/legalise/alignment.h"

enum { WIDEST_ACCESS = 16 };

unsigned kiln_generous_alignment(uint64_t size, unsigned stated) {
    unsigned align = stated ? stated : 1;
    while (align < WIDEST_ACCESS && 2 * align <= size)
        align *= 2;
    return align;
}

static bool has_room_for_shared(struct kiln_job *job) {
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(kernel, kernels)
        if (kiln_shared_bytes(job, kernel) > KILN_MAX_STATIC_SHARED)
            return false;
    return true;
}

static void align_global(struct kiln_job *job, LLVMValueRef global) {
    unsigned stated = LLVMPreferredAlignmentOfGlobal(LLVMGetModuleDataLayout(job->module), global);
    unsigned align = kiln_generous_alignment(kiln_variable_size(job, global), stated);
    LLVMSetAlignment(global, align);
    if (align > stated && kiln_marked_space(global) == SPACE_SHARED && !has_room_for_shared(job))
        LLVMSetAlignment(global, stated);
}

/* That of a whole variable or by-value parameter, otherwise 0. */
static unsigned alignment_of_object(LLVMValueRef object) {
    if (LLVMIsAAllocaInst(object) || LLVMIsAGlobalVariable(object))
        return LLVMGetAlignment(object);
    if (!LLVMIsAArgument(object))
        return 0;
    LLVMValueRef fn = LLVMGetParamParent(object);
    unsigned index = kiln_param_index(object);
    bool is_stated = kiln_byval_type(fn, index) && kiln_attribute(fn, index + 1, "align");
    return is_stated ? kiln_stated_alignment(fn, index) : 0;
}

static void limit_access(struct kiln_job *job, LLVMValueRef access, LLVMValueRef pointer) {
    int64_t offset = 0;
    LLVMValueRef object = kiln_object_of(pointer);
    uint64_t bits = alignment_of_object(object);
    if (!bits)
        return;
    if (kiln_strip_offsets(job, pointer, &offset) == object)
        bits |= offset;
    if ((bits & -bits) < LLVMGetAlignment(access))
        LLVMSetAlignment(access, bits & -bits);
}

bool kiln_lower_alignment(struct kiln_job *job) {
    kiln_each_global(global, job->module)
        if (!LLVMIsDeclaration(global))
            align_global(job, global);
    struct kiln_values instructions = kiln_all_instructions(job);
    kiln_each(inst, instructions)
        if (LLVMIsAAllocaInst(inst))
            LLVMSetAlignment(inst,
                             kiln_generous_alignment(kiln_alloca_size(job, inst), LLVMGetAlignment(inst)));
    kiln_each(inst, instructions)
        if (kiln_address_of(inst) && !kiln_is_atomic_access(inst))
            limit_access(job, inst, kiln_address_of(inst));
    return true;
}
