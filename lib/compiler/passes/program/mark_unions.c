/* Decide whether kernels translate addresses themselves. The runtime cannot do it for a union, since a small member
 * and the rest of an old pointer look like an address. kiln-lower-host-addresses has the other half.
 * Needs: kiln-list-variables, and one parameter for each C parameter.
 * Leaves: for a program that shares such a union, the address map in the list, KILN_USES_VARIABLES on its kernels,
 * and KILN_TAG_POINTERS.
 */
#include "analysis/variable_list.h"
#include "ir/inspect.h"
#include "passes/program/program.h"
#include <kiln/abi/program.h>

static bool has_guess(struct kiln_pointer_runs runs) {
    kiln_each(run, runs)
        if (run.flags & KILN_POINTER_MAYBE)
            return true;
    return false;
}

static bool shares_union(struct kiln_job *job, struct kiln_values kernels) {
    kiln_each(entry, job->session->variables->entries)
        if (has_guess(entry->pointers))
            return true;
    kiln_each(kernel, kernels)
        for (unsigned i = 0; i < LLVMCountParams(kernel); i++)
            if (has_guess(kiln_pointers_in_param(job, kernel, i)))
                return true;
    return false;
}

/* Once locals are promoted, the numbers in a union may have the pointer type too. */
static void tag_pointer_operations(struct kiln_job *job) {
    struct kiln_values insts = kiln_all_instructions(job);
    kiln_each(inst, insts)
        if (kiln_is_pointer_difference(inst) ||
            (LLVMIsAICmpInst(inst) && kiln_is_pointer(LLVMGetOperand(inst, 0))))
            kiln_set_metadata(job, inst, KILN_TAG_POINTERS, NULL, 0);
}

bool kiln_mark_unions(struct kiln_job *job) {
    struct kiln_variable_list *list = job->session->variables;
    struct kiln_values kernels = kiln_kernels(job);
    if (!list || !shares_union(job, kernels))
        return false;
    list->address_map = kiln_new(job->arena, struct kiln_listed, 1);
    *list->address_map = (struct kiln_listed){.index = list->entries.len,
                                              .align = _Alignof(struct kiln_address_map),
                                              .flags = KILN_VARIABLE_CONSTANT | KILN_VARIABLE_NAMED |
                                                       KILN_VARIABLE_ADDRESS_MAP};
    kiln_push(job->arena, &list->entries, list->address_map);
    /* Any kernel may read a pointer that another left in memory, except those that copy a variable's bytes. */
    kiln_each(kernel, kernels)
        if (!kiln_starts_with(kiln_name(kernel), KILN_ACCESS_PREFIX))
            kiln_add_kernel_flags(job, kernel, KILN_USES_VARIABLES);
    tag_pointer_operations(job);
    return true;
}
