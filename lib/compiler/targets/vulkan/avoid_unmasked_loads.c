/* llvmpipe runs a short if, and the rest of a loop's turn after a break, even when no item is left. It ignores the
 * mask for a load whose address is the same in all lanes, so "if (p) x = *p" can crash. On it, add to the address of
 * a load in such a place a zero that seems to differ from item to item.
 * Needs: the form of structure.h, which it keeps.
 *   load i32, ptr addrspace(1) %p   ->   load i32, ptr addrspace(1) (%p + (the driver has the fault ? %zero : 0))
 */
#include "ir/address.h"
#include "targets/vulkan/structure.h"
#include "targets/vulkan/vulkan.h"

/* Whether the parent is a block that goes straight to it. */
static bool has_items_of_parent(const struct structure *structure, const struct flow_node *node) {
    return placement_of(structure, node)->is_arm &&
           LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(node->parent->block)) == 1;
}

/* By position. llvmpipe skips an if that holds a loop. */
static bool *find_exposed(struct kiln_job *job, const struct structure *structure) {
    struct flow_nodes nodes = structure->flow->nodes;
    bool *has_loop = kiln_new(job->arena, bool, nodes.len),
         *is_exposed = kiln_new(job->arena, bool, nodes.len);
    for (size_t i = nodes.len; i-- > 1;)
        has_loop[nodes.at[i]->parent->position] |= has_loop[i] |= nodes.at[i]->is_loop;
    is_exposed[0] = !kiln_is_kernel(structure->flow->fn);
    for (size_t i = 1; i < nodes.len; i++) {
        const struct flow_node *node = nodes.at[i];
        bool follows_exit = node->loop && !node->is_header && !has_items_of_parent(structure, node) &&
                            placement_of(structure, node->loop)->exits_early;
        is_exposed[i] = placement_of(structure, node)->is_nested
                            ? !has_loop[i]
                            : is_exposed[node->parent->position] || follows_exit;
    }
    return is_exposed;
}

bool kiln_vulkan_avoid_unmasked_loads(struct kiln_job *job) {
    struct kiln_map zeros = {0};
    struct kiln_values functions = kiln_functions(job);
    kiln_each(fn, functions) {
        if (LLVMIsDeclaration(fn))
            continue;
        struct structure structure = kiln_find_structure(job, fn);
        const bool *is_exposed = find_exposed(job, &structure);
        kiln_each_instruction(load, fn) {
            if (!LLVMIsALoadInst(load) || !kiln_is_in_space(job, LLVMGetOperand(load, 0), SPACE_GLOBAL) ||
                !is_exposed[kiln_flow_node(structure.flow, LLVMGetInstructionParent(load))->position])
                continue;
            LLVMValueRef zero = kiln_spirv_hidden_zero(job, &zeros, load, KILN_FAULT_UNMASKED_LOADS);
            LLVMSetOperand(load, 0, kiln_build_byte_gep(job, LLVMGetOperand(load, 0), zero));
        }
    }
    return zeros.len;
}
