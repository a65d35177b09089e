/* Note the pointers in each kernel's arguments and variables that it may follow, for the runtime to check.
 * Needs: helpers inlined, and kiln-list-variables.  Leaves: the module as it was, and the runs in the list.
 *   %p = load ptr, (%args + 8);  load float, %p  ->  {KILN_IN_ARGUMENT, offset 8, "args\n8 .weights\n"}
 */
#include <string.h>

#include "analysis/followed_pointers.h"
#include "analysis/variable_list.h"
#include "passes/lower/lower.h"
#include "support/source_tags.h"

static bool has_pointers_in_params(struct kiln_job *job, LLVMValueRef kernel) {
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++)
        if (kiln_pointers_in_param(job, kernel, i).len)
            return true;
    return false;
}

static bool has_pointers_in_variables(const struct kiln_variable_list *list) {
    kiln_each(entry, list->entries)
        if (entry->pointers.len)
            return true;
    return false;
}

/* The tag has a part for each parameter. */
static const char *names_in_param(struct kiln_job *job, LLVMValueRef kernel, unsigned index) {
    const char *part = kiln_tag(kernel, KILN_FUNCTION_INDEX, KILN_TAG_MEMBERS);
    for (unsigned i = 0; part && i < index; i++)
        part = strchr(part, '\t') ? strchr(part, '\t') + 1 : NULL;
    return part ? kiln_format(job->arena, "%.*s", (int)strcspn(part, "\t"), part)
                : kiln_format(job->arena, "%s\n", kiln_name(LLVMGetParam(kernel, index)));
}

/* A function's static variable is called FUNCTION.NAME, and the link may add .NUMBER. */
static const char *names_in_variable(struct kiln_job *job, LLVMValueRef variable) {
    const char *names = kiln_variable_tag(job, variable, KILN_TAG_MEMBERS), *name = kiln_name(variable);
    const char *dot = strchr(name, '.');
    if (dot && !strchr("0123456789", dot[1]))
        name = dot + 1;
    return names ? names : kiln_format(job->arena, "%.*s\n", (int)strcspn(name, "."), name);
}

static void set_names(struct kiln_job *job, struct kiln_followed_run *run, const char *names) {
    run->names = names;
    run->is_declared = strstr(names, kiln_format(job->arena, "\n%zu ", (size_t)run->offset)) != NULL;
}

/* Its count is 0 if there is nothing to check. */
static struct kiln_followed_run as_run(struct kiln_job *job, LLVMValueRef kernel,
                                       struct kiln_followed_place place, bool may_get_variables) {
    struct kiln_offsets at = place.offsets;
    if (at.anchor < 0 || at.anchor > at.high || at.stride % sizeof(void *))
        return (struct kiln_followed_run){0};
    struct kiln_followed_run run = {.offset = at.anchor,
                                    .count = at.stride ? (at.high - at.anchor) / at.stride + 1 : 1,
                                    .stride = at.stride ? (size_t)at.stride : sizeof(void *)};
    if (LLVMIsAGlobalVariable(place.holder)) {
        const struct kiln_listed *entry = kiln_listed(job, place.holder);
        if (!entry)
            return (struct kiln_followed_run){0};
        run.holder = KILN_IN_VARIABLE;
        run.index = entry->index;
        set_names(job, &run, names_in_variable(job, place.holder));
        return kiln_clip_followed(run, entry->pointers.at, entry->pointers.len);
    }
    while (LLVMGetParam(kernel, run.index) != place.holder)
        run.index++;
    set_names(job, &run, names_in_param(job, kernel, run.index));
    if (!kiln_byval_type(kernel, run.index)) {
        run.holder = KILN_BEHIND_ARGUMENT;
        run.count = may_get_variables && !kiln_tag(kernel, run.index + 1, KILN_TAG_LOCAL) ? run.count : 0;
        return run;
    }
    struct kiln_pointer_runs typed = kiln_pointers_in_param(job, kernel, run.index);
    run.holder = KILN_IN_ARGUMENT;
    return kiln_clip_followed(run, typed.at, typed.len);
}

/* Another target may have found it already. */
static void add_once(struct kiln_job *job, struct kiln_kernel_needs *needs, struct kiln_followed_run run) {
    kiln_each(old, needs->followed)
        if (memcmp(&old, &run, offsetof(struct kiln_followed_run, names)) == 0)
            return;
    kiln_push(job->arena, &needs->followed, run);
}

bool kiln_note_followed(struct kiln_job *job) {
    struct kiln_variable_list *list = job->session->variables;
    if (!list || job->target->runs_in_process)
        return false;
    bool may_get_variables = has_pointers_in_variables(list);
    struct kiln_values kernels = kiln_kernels(job);
    for (size_t i = 0; i < kernels.len; i++) {
        if (!may_get_variables && !has_pointers_in_params(job, kernels.at[i]))
            continue;
        struct kiln_followed_places places = kiln_find_followed_pointers(job, kernels.at[i]);
        kiln_each(place, places) {
            struct kiln_followed_run run = as_run(job, kernels.at[i], place, may_get_variables);
            if (run.count)
                add_once(job, &list->kernels.at[i], run);
        }
    }
    return false;
}
