/* Write the kiln_variable_table of <kiln/abi/variables.h>, by which the runtime finds the program's variables. */

#include <llvm-c/Linker.h>

#include "analysis/variable_list.h"
#include "link/link.h"

/* A constant with the bytes of a list that holds no pointer. */
#define ADD_LIST(job, list) add_bytes(job, (list).at, (list).len * sizeof *(list).at)

static LLVMValueRef add_bytes(struct kiln_job *job, const void *bytes, size_t size) {
    if (!size)
        return LLVMConstNull(kiln_pointer_type(job));
    LLVMValueRef global =
        kiln_add_constant(job, LLVMConstStringInContext2(job->context, bytes, size, true), "kiln.list");
    LLVMSetAlignment(global, sizeof(uint64_t));
    LLVMSetUnnamedAddress(global, LLVMGlobalUnnamedAddr);
    return global;
}

LLVMValueRef kiln_add_rows(struct kiln_job *job, struct kiln_values rows) {
    return rows.len ? kiln_add_constant(job, LLVMConstArray2(LLVMTypeOf(rows.at[0]), rows.at, rows.len),
                                        "kiln.rows")
                    : LLVMConstNull(kiln_pointer_type(job));
}

/* What no kernel names may be missing, as from a library whose symbols were made local. */
static LLVMValueRef address_of(struct kiln_job *job, const struct kiln_listed *entry) {
    if (!entry->symbol)
        return LLVMConstNull(kiln_pointer_type(job));
    LLVMValueRef global = kiln_named_global(job, entry->symbol);
    if (global && entry->is_twin)
        LLVMSetLinkage(global, LLVMInternalLinkage);
    if (global)
        return global;
    global = LLVMAddGlobal(job->module, kiln_int_type(job, 8), entry->symbol);
    if (!(entry->flags & KILN_VARIABLE_NAMED))
        LLVMSetLinkage(global, LLVMExternalWeakLinkage);
    return global;
}

static void add_directory(struct kiln_job *job, const struct kiln_variable_list *list) {
    struct kiln_values rows = {0};
    kiln_each(entry, list->entries)
        if (entry->flags & KILN_VARIABLE_FUNCTION && entry->symbol)
            kiln_push(job->arena, &rows,
                      kiln_struct(job, KILN_VALUES(address_of(job, entry),
                                                   kiln_int(job, 64, kiln_function_number(entry->index)))));
    LLVMValueRef global = kiln_add_rows(job, rows),
                 declared = kiln_named_global(job, list->directory->symbol);
    LLVMSetGlobalConstant(global, false);
    LLVMSetAlignment(global, list->directory->align);
    if (declared) {
        LLVMReplaceAllUsesWith(declared, global);
        LLVMDeleteGlobal(declared);
    }
    kiln_set_name(global, list->directory->symbol);
}

LLVMValueRef kiln_add_variable_table(struct kiln_job *job) {
    struct kiln_variable_list *list = job->session->variables;
    if (list->twins) {
        LLVMSetTarget(list->twins, LLVMGetTarget(job->module));
        job->failed |= LLVMLinkModules2(job->module, list->twins);
    }
    if (list->directory)
        add_directory(job, list);
    struct kiln_values variables = {0}, kernels = {0};
    kiln_each(entry, list->entries)
        kiln_push(
            job->arena, &variables,
            kiln_struct(job,
                        KILN_VALUES(address_of(job, entry), kiln_int(job, 64, entry->size),
                                    kiln_int(job, 32, entry->align), kiln_int(job, 32, entry->flags),
                                    ADD_LIST(job, entry->pointers), kiln_int(job, 64, entry->pointers.len))));
    kiln_each(needs, list->kernels)
        kiln_push(
            job->arena, &kernels,
            kiln_struct(job, KILN_VALUES(kiln_int(job, 64, needs.flags), ADD_LIST(job, needs.uses),
                                         kiln_int(job, 64, needs.uses.len), ADD_LIST(job, needs.pointers),
                                         kiln_int(job, 64, needs.pointers.len))));
    return kiln_struct(job, KILN_VALUES(kiln_add_rows(job, variables), kiln_int(job, 64, variables.len),
                                        kiln_add_rows(job, kernels)));
}
