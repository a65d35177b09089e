/* Write each kernel's kiln_followed_runs of <kiln/abi/followed.h>. */
#include <string.h>

#include "analysis/variable_list.h"
#include "link/link.h"

/* The runs of one holder share their names. */
static LLVMValueRef add_names(struct kiln_job *job, struct kiln_map *added, const char *names) {
    LLVMValueRef text = LLVMConstStringInContext2(job->context, names, strlen(names), false);
    if (!kiln_map_get(added, text))
        kiln_map_put(job->arena, added, text, kiln_add_constant(job, text, "kiln.names"));
    return kiln_map_get(added, text);
}

LLVMValueRef kiln_add_followed_table(struct kiln_job *job) {
    struct kiln_values kernels = {0};
    struct kiln_map added = {0};
    kiln_each(needs, job->session->variables->kernels) {
        struct kiln_values runs = {0};
        kiln_each(run, needs.followed)
            kiln_push(job->arena, &runs,
                      kiln_struct(
                          job, KILN_VALUES(kiln_int(job, 16, run.holder), kiln_int(job, 16, run.is_declared),
                                           kiln_int(job, 32, run.index), kiln_int(job, 64, run.offset),
                                           kiln_int(job, 64, run.count), kiln_int(job, 64, run.stride),
                                           add_names(job, &added, run.names))));
        kiln_push(job->arena, &kernels,
                  kiln_struct(job, KILN_VALUES(kiln_add_rows(job, runs), kiln_int(job, 64, runs.len))));
    }
    return kiln_add_rows(job, added.len ? kernels : (struct kiln_values){0});
}
