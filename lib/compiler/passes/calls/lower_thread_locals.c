/* Give each work-item its own thread-local variables.
 * Needs: queries lowered.  Leaves: each as a local of its kernel. Those that helpers use lie in one block,
 * whose address those helpers get as one more parameter.
 *   @seed = thread_local global i32 1  ->  %seed = alloca i32;  store i32 1, %seed
 */
#include "passes/calls/calls.h"

struct block {
    struct kiln_map offsets; /* of each variable in it, plus one */
    uint64_t size;
    unsigned align;
};

static unsigned alignment_of(struct kiln_job *job, LLVMValueRef variable) {
    return LLVMPreferredAlignmentOfGlobal(LLVMGetModuleDataLayout(job->module), variable);
}

/* Returns the instructions of helpers that use the block. */
static struct kiln_values lay_out(struct kiln_job *job, struct kiln_values variables, struct block *block) {
    struct kiln_values in_helpers = {0};
    kiln_each(variable, variables) {
        size_t earlier = in_helpers.len;
        kiln_each_use(use, variable)
            if (!kiln_is_kernel(kiln_function_of(LLVMGetUser(use))))
                kiln_push(job->arena, &in_helpers, LLVMGetUser(use));
        if (in_helpers.len == earlier)
            continue;
        unsigned align = alignment_of(job, variable);
        block->size = kiln_round_up(block->size, align);
        kiln_map_put(job->arena, &block->offsets, variable, (void *)(block->size + 1));
        block->size += kiln_variable_size(job, variable);
        block->align = align > block->align ? align : block->align;
    }
    return in_helpers;
}

static void build_first_value(struct kiln_job *job, LLVMValueRef variable, LLVMValueRef address) {
    LLVMValueRef value = LLVMGetInitializer(variable),
                 size = kiln_int(job, 64, kiln_variable_size(job, variable));
    unsigned align = alignment_of(job, variable);
    if (LLVMIsUndef(value))
        return;
    bool is_aggregate = kiln_is_aggregate(LLVMTypeOf(value));
    if (is_aggregate && LLVMIsNull(value))
        LLVMBuildMemSet(job->builder, address, kiln_int(job, 8, 0), size, align);
    else if (is_aggregate && LLVMIsAConstantDataSequential(value))
        LLVMBuildMemCpy(job->builder, address, align, kiln_add_constant(job, value, "first"), 1, size);
    else /* a scalar, or it may hold addresses that are not known until the launch */
        LLVMSetAlignment(LLVMBuildStore(job->builder, value, address), align);
}

static LLVMValueRef build_local(struct kiln_job *job, LLVMTypeRef type, unsigned align, const char *name) {
    LLVMValueRef local = LLVMBuildAlloca(job->builder, type, name);
    LLVMSetAlignment(local, align);
    return local;
}

LLVMValueRef kiln_build_own_copy(struct kiln_job *job, LLVMValueRef variable) {
    LLVMValueRef local =
        build_local(job, LLVMGlobalGetValueType(variable), alignment_of(job, variable), kiln_name(variable));
    build_first_value(job, variable, local);
    return local;
}

static LLVMValueRef build_member(struct kiln_job *job, const struct block *block, LLVMValueRef base,
                                 LLVMValueRef variable) {
    return kiln_build_offset(job, base, (uintptr_t)kiln_map_get(&block->offsets, variable) - 1);
}

/* Adds the address of each variable that the kernel reaches to `addresses`. Returns its block, or NULL. */
static LLVMValueRef start_kernel(struct kiln_job *job, LLVMValueRef kernel, const struct block *block,
                                 bool has_block, struct kiln_map *addresses) {
    struct kiln_values reached = kiln_reached_from(job, kernel);
    kiln_build_at_start(job, kernel);
    LLVMValueRef base =
        has_block ? build_local(job, LLVMArrayType2(kiln_int_type(job, 8), block->size), block->align, "item")
                  : NULL;
    kiln_each(variable, reached) {
        if (!kiln_is_variable(variable) || !kiln_belongs_to_item(variable))
            continue;
        bool is_member = base && kiln_map_get(&block->offsets, variable);
        LLVMValueRef address =
            is_member ? build_member(job, block, base, variable) : kiln_build_own_copy(job, variable);
        if (is_member)
            build_first_value(job, variable, address);
        kiln_map_put(job->arena, addresses, variable, address);
    }
    return base;
}

static void lower_kernel(struct kiln_job *job, LLVMValueRef kernel, const struct block *block,
                         const struct kiln_map *takes_block) {
    struct kiln_values insts = kiln_instructions(job, kernel);
    struct kiln_map addresses = {0};
    bool has_block = false;
    kiln_each(inst, insts)
        has_block |= kiln_map_get(takes_block, inst) != NULL;
    LLVMValueRef base = start_kernel(job, kernel, block, has_block, &addresses);
    kiln_each(inst, insts) {
        if (kiln_map_get(takes_block, inst))
            kiln_set_last_argument(inst, base);
        for (int i = 0; i < LLVMGetNumOperands(inst); i++)
            if (kiln_map_get(&addresses, LLVMGetOperand(inst, i)))
                LLVMSetOperand(inst, i, kiln_map_get(&addresses, LLVMGetOperand(inst, i)));
    }
}

/* Only helpers still use the variable. */
static void lower_in_helpers(struct kiln_job *job, const struct block *block, LLVMValueRef variable) {
    struct kiln_values users = kiln_users(job, variable);
    struct kiln_map addresses = {0};
    kiln_each(user, users) {
        LLVMValueRef helper = kiln_function_of(user);
        if (!kiln_map_get(&addresses, helper)) {
            kiln_build_at_start(job, helper);
            kiln_map_put(job->arena, &addresses, helper,
                         build_member(job, block, LLVMGetLastParam(helper), variable));
        }
        kiln_replace_operand(user, variable, kiln_map_get(&addresses, helper));
    }
}

bool kiln_lower_thread_locals(struct kiln_job *job) {
    struct kiln_values variables = {0};
    kiln_each_global(global, job->module)
        if (kiln_belongs_to_item(global))
            kiln_push(job->arena, &variables, global);
    if (!variables.len)
        return false;
    kiln_each(variable, variables) {
        kiln_shim_expand_constant_users(variable);
        kiln_shim_remove_dead_constant_users(variable);
    }
    struct block block = {0};
    struct kiln_values calls =
        kiln_add_helper_params(job, lay_out(job, variables, &block), kiln_pointer_type(job), "kiln_item");
    struct kiln_map takes_block = kiln_set_of(job, calls), using = kiln_reaching(job, kiln_belongs_to_item);
    struct kiln_values kernels = kiln_kernels(job);
    kiln_each(call, calls)
        if (!kiln_is_kernel(kiln_function_of(call)))
            kiln_set_last_argument(call, LLVMGetLastParam(kiln_function_of(call)));
    kiln_each(kernel, kernels)
        if (kiln_map_get(&using, kernel))
            lower_kernel(job, kernel, &block, &takes_block);
    kiln_each(variable, variables)
        lower_in_helpers(job, &block, variable);
    kiln_run_llvm(job, kiln_keeps_locals(job) ? "globaldce" : "always-inline,function(sroa),globaldce");
    return true;
}
