#include "analysis/variable_list.h"

#include <stdlib.h>
#include <string.h>

struct kiln_listed *kiln_listed(struct kiln_job *job, LLVMValueRef global) {
    const struct kiln_variable_list *list = job->session->variables;
    const char *index = list ? kiln_variable_tag(job, global, KILN_TAG_LISTED) : NULL;
    if (index)
        return list->entries.at[strtoul(index, NULL, 10)];
    /* A function loses its tag when a library defines it. */
    for (size_t i = 0; list && LLVMIsAFunction(global) && i < list->entries.len; i++) {
        struct kiln_listed *entry = list->entries.at[i];
        if (entry->library_name && !strcmp(entry->library_name, kiln_name(global)))
            return entry;
    }
    return NULL;
}

const char *kiln_host_symbol(struct kiln_job *job, LLVMValueRef global) {
    LLVMLinkage linkage = LLVMGetLinkage(global);
    if (!job->session->options.in_program || (LLVMIsAGlobalVariable(global) && LLVMIsThreadLocal(global)) ||
        linkage == LLVMAppendingLinkage || linkage == LLVMAvailableExternallyLinkage)
        return NULL;
    return kiln_is_local(global) ? kiln_variable_tag(job, global, KILN_TAG_SYMBOL)
                                 : kiln_format(job->arena, "%s", kiln_name(global));
}
