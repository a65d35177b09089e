/* Find the kernels whose groups are likely to be one row. Their vector code has no loops over y and z, and leaves
 * any other launch to the baseline. An item that does not ask for its row would only repeat the work of another. */
#include "device/subgroup.h"
#include "ir/address.h"
#include "ir/inspect.h"
#include "targets/host/kernel/queries.h"
#include "targets/host/prepare/prepare.h"

/* A group operation numbers the items, to give each a slot and to choose the first. */
static bool serves_collective(LLVMValueRef user) {
    if (LLVMIsAICmpInst(user))
        return LLVMGetICmpPredicate(user) <= LLVMIntNE && LLVMIsNull(LLVMGetOperand(user, 1)) &&
               !LLVMIsAConstant(LLVMGetOperand(user, 0)) && kiln_bits_of(LLVMGetOperand(user, 0)) == 32;
    return LLVMIsAGetElementPtrInst(user) &&
           kiln_starts_with(kiln_name(kiln_origin_of(user)), KILN_COLLECTIVE_PREFIX);
}

static bool asks_for_row(struct host_kernel *kernel) {
    struct kiln_values pending = {0};
    struct kiln_map seen = {0};
    kiln_each_instruction(inst, kernel->fn) {
        enum query query = kiln_host_query_dimension(inst) ? kiln_host_query(inst) : QUERY_NONE;
        if (query == QUERY_GLOBAL_ID)
            return true;
        if (query == QUERY_LOCAL_ID)
            kiln_push(kernel->job->arena, &pending, inst);
    }
    bool has_collective = kernel->shared.size > kernel->own_shared_bytes;
    kiln_each(value, pending) {
        kiln_each_use(use, value) {
            LLVMValueRef user = LLVMGetUser(use);
            if (!has_collective || !kiln_is_harmless(user))
                return true;
            if (!serves_collective(user) && kiln_set_add(kernel->job->arena, &seen, user))
                kiln_push(kernel->job->arena, &pending, user);
        }
    }
    return false;
}

void kiln_host_find_one_row(struct host_kernel *kernel) {
    kernel->is_one_row =
        !kernel->required_size[0] && !kernel->is_flat && !kernel->swaps_x_and_y && !asks_for_row(kernel);
}
