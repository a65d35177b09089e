/* A shared variable has another address in each group, so no initialiser can hold it. Clang makes a constant
 * of `float *buffers[] = {front, back}` all the same. Give each work-item a copy of such a table.
 * Needs: whatever reaches a shared variable inlined.  Leaves: shared variables that only instructions use.
 *   @buffers = constant [2 x ptr] [@front, @back]  ->  %buffers = alloca [2 x ptr], and two stores
 */
#include "passes/lower/lower.h"

static void build_stores(struct kiln_job *job, LLVMValueRef constant, LLVMValueRef copy, uint64_t offset) {
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (kiln_is_aggregate(type)) {
        for (unsigned i = 0; i < kiln_member_count(type); i++)
            build_stores(job, LLVMGetAggregateElement(constant, i), copy,
                         offset + kiln_member_offset(job, type, i));
        return;
    }
    LLVMValueRef store = LLVMBuildStore(job->builder, constant, kiln_build_offset(job, copy, offset));
    if ((offset | LLVMGetAlignment(copy)) % LLVMGetAlignment(store))
        LLVMSetAlignment(store, 1);
}

static void copy_tables(struct kiln_job *job, LLVMValueRef kernel, struct kiln_values tables) {
    struct kiln_values copies = {0};
    kiln_build_at_start(job, kernel);
    kiln_each(table, tables) {
        LLVMValueRef copy = LLVMBuildAlloca(job->builder, LLVMGlobalGetValueType(table), "table");
        if (LLVMGetAlignment(table) > LLVMGetAlignment(copy))
            LLVMSetAlignment(copy, LLVMGetAlignment(table));
        kiln_push(job->arena, &copies, copy);
    }
    /* All are filled before any is replaced, as one table may point to another. */
    for (size_t i = 0; i < tables.len; i++)
        build_stores(job, LLVMGetInitializer(tables.at[i]), copies.at[i], 0);
    for (size_t i = 0; i < tables.len; i++) {
        kiln_shim_expand_constant_users(tables.at[i]);
        struct kiln_values users = kiln_users(job, tables.at[i]);
        kiln_each(user, users)
            if (LLVMIsAInstruction(user) && kiln_function_of(user) == kernel)
                kiln_replace_operand(user, tables.at[i], copies.at[i]);
    }
}

bool kiln_lower_shared_tables(struct kiln_job *job) {
    struct kiln_map sharing = kiln_reaching(job, kiln_is_shared_variable);
    struct kiln_values kernels = kiln_kernels(job);
    bool changed = false;
    kiln_each(kernel, kernels) {
        struct kiln_values reached = kiln_reached_from(job, kernel), tables = {0};
        kiln_each(value, reached) {
            if (!LLVMIsAGlobalVariable(value) || kiln_is_shared_variable(value) ||
                !kiln_map_get(&sharing, value))
                continue;
            if (LLVMIsGlobalConstant(value)) {
                kiln_push(job->arena, &tables, value);
            } else if (!job->session->options.partial) {
                kiln_error(job, value, "'%s' is one for all groups, so it cannot point to shared memory",
                           kiln_name(value));
                kiln_note(job, NULL, "make it const, or a local variable of the kernel");
            }
        }
        if (tables.len)
            copy_tables(job, kernel, tables);
        changed |= tables.len > 0;
    }
    if (changed)
        kiln_run_llvm(job, kiln_keeps_locals(job) ? "globaldce" : "globaldce,function(sroa)");
    return changed;
}
