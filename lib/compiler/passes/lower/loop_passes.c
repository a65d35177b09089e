/* For each loop that they change, LLVM's loop passes walk the code that follows it. */
#include "passes/lower/loop_passes.h"

#include "analysis/size.h"

#define TAG_LEFT_OUT "kiln.left-out"

enum { MOST_LOOPS_TIMES_INSTRUCTIONS = 2000000 };

/* The passes may delete or replace a function, so a tag says which to restore. */
static void run_without(struct kiln_job *job, struct kiln_values left_out, const char *pipeline) {
    kiln_each(fn, left_out) {
        kiln_add_attribute(fn, KILN_FUNCTION_INDEX, "optnone", 0);
        kiln_set_tag(fn, KILN_FUNCTION_INDEX, TAG_LEFT_OUT, "");
    }
    kiln_run_llvm(job, pipeline);
    kiln_each_function(fn, job->module) {
        if (kiln_tag(fn, KILN_FUNCTION_INDEX, TAG_LEFT_OUT)) {
            kiln_remove_attribute(fn, KILN_FUNCTION_INDEX, "optnone");
            kiln_remove_tag(fn, KILN_FUNCTION_INDEX, TAG_LEFT_OUT);
        }
    }
}

void kiln_run_loop_passes(struct kiln_job *job, const char *pipeline, const char *instead) {
    struct kiln_values large = {0}, others = {0};
    kiln_each_function(fn, job->module) {
        struct kiln_size size = kiln_measure(fn);
        if (size.instructions && !kiln_attribute(fn, KILN_FUNCTION_INDEX, "optnone"))
            kiln_push(job->arena,
                      size.loops * size.instructions > MOST_LOOPS_TIMES_INSTRUCTIONS ? &large : &others, fn);
    }
    if (large.len && instead)
        run_without(job, others, instead);
    run_without(job, large, pipeline);
}
