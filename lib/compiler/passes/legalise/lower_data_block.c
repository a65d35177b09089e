/* Move the variables of global memory into one block, which the runtime allocates, fills and passes.
 * Needs: computed addresses and address spaces lowered.
 * Leaves: if there are any such variables, job->data, and the block as every kernel's last parameter.
 *   @count = addrspace(1) global i32 7;  load @count   ->   define @k(..., ptr addrspace(1) %data);  load (%data + 16)
 */
#include <string.h>

#include "analysis/initialiser.h"
#include "ir/address.h"
#include "passes/legalise/legalise.h"

struct block {
    struct kiln_data_record record;
    uint64_t filled; /* the bytes after these are zero */
    struct kiln_values variables;
    struct kiln_map offsets;
};

static uint64_t offset_of(const struct block *block, LLVMValueRef variable) {
    return (uintptr_t)kiln_map_get(&block->offsets, variable);
}

static bool starts_empty(LLVMValueRef variable) {
    LLVMValueRef value = LLVMGetInitializer(variable);
    return !value || LLVMIsNull(value) || LLVMIsUndef(value);
}

static void place_variables(struct kiln_job *job, struct block *block, bool empty) {
    struct kiln_data_record *record = &block->record;
    kiln_each_global(variable, job->module) {
        if (!kiln_is_in_space(job, variable, SPACE_GLOBAL) || starts_empty(variable) != empty)
            continue;
        uint64_t align = kiln_variable_alignment(job, variable), offset = kiln_round_up(record->size, align);
        uint64_t size = kiln_variable_size(job, variable);
        record->size = offset + (size ? size : 1);
        record->align = align > record->align ? align : record->align;
        kiln_push(job->arena, &block->variables, variable);
        kiln_map_put(job->arena, &block->offsets, variable, (void *)(uintptr_t)offset);
    }
}

static void write_record(struct kiln_job *job, struct block *block) {
    unsigned char *bytes = kiln_new(job->arena, unsigned char, block->filled + 1);
    struct kiln_addresses addresses = {0};
    kiln_each(variable, block->variables)
        if (!starts_empty(variable))
            kiln_write_constant(job, LLVMGetInitializer(variable), bytes, offset_of(block, variable),
                                &addresses);

    block->record.address_count = addresses.len;
    kiln_append(job->arena, &job->data, &block->record, sizeof block->record);
    kiln_each(address, addresses) {
        int64_t place = 0;
        LLVMValueRef base = kiln_address_base(job, address.value, &place);
        if (!LLVMIsAGlobalVariable(base))
            kiln_error(
                job, NULL,
                "an initialiser uses an address in a way that this device cannot; compute it in the kernel");
        place += offset_of(block, base);
        memcpy(bytes + address.offset, &place, sizeof place);
        kiln_append(job->arena, &job->data, &address.offset, sizeof address.offset);
    }
    kiln_append(job->arena, &job->data, bytes, block->filled);
}

/* The variables must be used by nothing but instructions. */
static void reach_through_parameter(struct kiln_job *job, const struct block *block) {
    LLVMTypeRef pointer = LLVMTypeOf(block->variables.at[0]);
    struct kiln_values kernels = kiln_kernels(job), users = {0};
    kiln_each(kernel, kernels)
        kiln_remove_attribute(kiln_append_param(job, kernel, pointer, "kiln_data"), KILN_FUNCTION_INDEX,
                              "memory");
    kiln_each(variable, block->variables)
        kiln_each_use(use, variable)
            kiln_push(job->arena, &users, LLVMGetUser(use));
    kiln_pass_down(job, users, pointer, "kiln_data");

    kiln_each(variable, block->variables) {
        struct kiln_map addresses = {0}; /* in each function */
        users = kiln_users(job, variable);
        kiln_each(user, users) {
            LLVMValueRef fn = kiln_function_of(user);
            if (!kiln_map_get(&addresses, fn)) {
                kiln_build_at_start(job, fn);
                kiln_map_put(job->arena, &addresses, fn,
                             kiln_build_offset(job, LLVMGetLastParam(fn), offset_of(block, variable)));
            }
            kiln_replace_operand(user, variable, kiln_map_get(&addresses, fn));
        }
        LLVMDeleteGlobal(variable);
    }
}

bool kiln_lower_data_block(struct kiln_job *job) {
    struct block block = {0};
    place_variables(job, &block, false);
    block.filled = block.record.size;
    place_variables(job, &block, true);
    if (!block.variables.len)
        return false;
    write_record(job, &block);
    kiln_each(variable, block.variables)
        LLVMSetInitializer(variable, NULL);
    kiln_each(variable, block.variables) {
        kiln_shim_expand_constant_users(variable);
        kiln_shim_remove_dead_constant_users(variable);
    }
    reach_through_parameter(job, &block);
    return true;
}
