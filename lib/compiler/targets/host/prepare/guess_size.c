/* Guess the size of the groups of a kernel that does not say. An array that every item indexes by a local id is no
 * shorter than the group along that dimension, and seldom much longer.
 *   tile[ty][tx], in float tile[8][17]  ->  a hint of 16 by 8
 */
#include "ir/address.h"
#include "ir/inspect.h"
#include "targets/host/kernel/queries.h"
#include "targets/host/prepare/barriers.h"
#include "targets/host/prepare/prepare.h"

static bool is_local_id(LLVMValueRef value, unsigned dimension) {
    while (LLVMIsACastInst(value))
        value = LLVMGetOperand(value, 0);
    return kiln_host_query(value) == QUERY_LOCAL_ID && kiln_host_query_dimension(value) == dimension;
}

/* The bytes of the array that starts there, or 0. From LLVM 22 on, each index has a GEP of its own. */
static uint64_t array_size_at(struct kiln_job *job, LLVMValueRef pointer) {
    LLVMTypeRef type = LLVMIsAGlobalVariable(pointer) ? LLVMGlobalGetValueType(pointer) : NULL;
    if (LLVMIsAGetElementPtrInst(pointer))
        kiln_each_gep_index(index, job, pointer)
            type = index.type;
    return type && LLVMGetTypeKind(type) == LLVMArrayTypeKind ? kiln_size_of(job, type) : 0;
}

static uint64_t length_along(struct kiln_job *job, LLVMValueRef pointer, unsigned dimension) {
    if (!kiln_is_shared_variable(kiln_origin_of(pointer)))
        return 0;
    for (; LLVMIsAGetElementPtrInst(pointer); pointer = LLVMGetOperand(pointer, 0))
        kiln_each_gep_index(index, job, pointer)
            if (is_local_id(index.value, dimension) && index.bytes)
                return index.length ? index.length
                                    : array_size_at(job, LLVMGetOperand(pointer, 0)) / index.bytes;
    return 0;
}

static uint32_t guess_along(struct host_kernel *kernel, const struct flow *flow, unsigned dimension) {
    uint64_t shortest = 0;
    kiln_each_instruction(inst, kernel->fn) {
        uint64_t length =
            kiln_address_of(inst) ? length_along(kernel->job, kiln_address_of(inst), dimension) : 0;
        const struct flow_node *node = kiln_flow_node(flow, LLVMGetInstructionParent(inst));
        if (length && (!shortest || length < shortest) && node && !node->splits)
            shortest = length;
    }
    uint32_t size = 0;
    for (uint32_t power = 1; power <= shortest && power <= KILN_MAX_GROUP_SIZE; power *= 2)
        size = power;
    return size;
}

void kiln_host_guess_size(struct host_kernel *kernel) {
    if (kernel->required_size[0] || kernel->hinted_size[0] || !kernel->own_shared_bytes)
        return;
    const struct flow *flow = kiln_host_analyse_kernel(kernel, false);
    for (unsigned dimension = 0; dimension < 3; dimension++)
        kernel->hinted_size[dimension] = guess_along(kernel, flow, dimension);
}
