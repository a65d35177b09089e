#include "analysis/variable_list.h"

#include <stdlib.h>

struct kiln_listed *kiln_listed(struct kiln_job *job, LLVMValueRef global) {
    const struct kiln_variable_list *list = job->session->variables;
    const char *index = list ? kiln_variable_tag(job, global, KILN_TAG_LISTED) : NULL;
    return index ? list->entries.at[strtoul(index, NULL, 10)] : NULL;
}

const char *kiln_host_symbol(struct kiln_job *job, LLVMValueRef global) {
    LLVMLinkage linkage = LLVMGetLinkage(global);
    if (!job->session->options.in_program || (LLVMIsAGlobalVariable(global) && LLVMIsThreadLocal(global)) ||
        linkage == LLVMAppendingLinkage || linkage == LLVMAvailableExternallyLinkage)
        return NULL;
    return kiln_is_local(global) ? kiln_variable_tag(job, global, KILN_TAG_SYMBOL)
                                 : kiln_format(job->arena, "%s", kiln_name(global));
}
