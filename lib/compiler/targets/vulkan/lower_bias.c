/* Turn the pointer of each access to global memory into a device address. The runtime keeps them apart, since a
 * device address may equal the host's or another device's. The bias comes off before any offsets are added, so it
 * is mostly taken once for each parameter. Drivers would move a plain subtraction past the offsets.
 * Needs: parameters pushed.
 *   load (%p + %i)   ->   load (<low(%p), high(%p) - bias> + %i)
 */
#include "ir/address.h"
#include "ir/inspect.h"
#include "targets/vulkan/vulkan.h"

static LLVMValueRef build_unbiased(struct kiln_job *job, LLVMValueRef pointer) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef bias = kiln_vulkan_build_bias(job);
    LLVMValueRef address = kiln_vulkan_build(job, "unbiased", kiln_int_type(job, 64),
                                             KILN_VALUES(kiln_build_address_bits(job, pointer), bias));
    return LLVMBuildIntToPtr(b, address, LLVMTypeOf(pointer), "");
}

static LLVMValueRef address_for(struct kiln_job *job, struct kiln_map *addresses, LLVMValueRef fn,
                                LLVMValueRef pointer) {
    struct kiln_values offsets = {0};
    for (; LLVMIsAGetElementPtrInst(pointer) && !kiln_map_get(addresses, pointer);
         pointer = LLVMGetOperand(pointer, 0))
        kiln_push(job->arena, &offsets, pointer);
    LLVMValueRef address = kiln_map_get(addresses, pointer);
    if (!address) {
        if (LLVMIsAInstruction(pointer))
            kiln_build_after(job, pointer);
        else
            kiln_build_at_start(job, fn);
        kiln_map_put(job->arena, addresses, pointer, address = build_unbiased(job, pointer));
    }
    while (offsets.len) {
        LLVMValueRef old = offsets.at[--offsets.len], copy = LLVMInstructionClone(old);
        LLVMSetOperand(copy, 0, address);
        kiln_build_after(job, old);
        LLVMInsertIntoBuilder(job->builder, copy);
        kiln_map_put(job->arena, addresses, old, address = copy);
    }
    return address;
}

bool kiln_vulkan_lower_bias(struct kiln_job *job) {
    struct kiln_values functions = kiln_functions(job);
    kiln_each(fn, functions) {
        struct kiln_map addresses = {0};
        struct kiln_values insts = kiln_instructions(job, fn);
        kiln_each(inst, insts)
            if (kiln_address_of(inst) && kiln_is_in_space(job, kiln_address_of(inst), SPACE_GLOBAL))
                LLVMSetOperand(inst, kiln_address_operand(inst),
                               address_for(job, &addresses, fn, kiln_address_of(inst)));
    }
    return true;
}
