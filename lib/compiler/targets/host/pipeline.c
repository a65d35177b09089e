#include "targets/host/pipeline.h"

#include <inttypes.h>
#include <string.h>

#include "ir/report.h"
#include "targets/host/kernel/warps.h"
#include "targets/host/loops/loops.h"
#include "targets/host/plan/plan.h"
#include "targets/host/prepare/prepare.h"
#include "targets/host/steps/steps.h"
#include "targets/host/unrolled/unrolled.h"
#include "targets/host/vectorise/vectorise.h"

/* On a kernel that is on its way: the latest stage, and what has been decided so far. */
#define TAG_STAGE "kiln.stage"

struct pipeline {
    struct host_kernels kernels;
    size_t done; /* stages */
};

static void delete_kernels(struct kiln_job *job, const struct host_kernels *kernels) {
    (void)job;
    kiln_each(kernel, *kernels)
        LLVMDeleteFunction(kernel->fn);
}

#define AS_STAGE(title, kind, function) {.name = title, .kind = function},
static const struct stage {
    const char *name;
    void (*each)(struct host_kernel *kernel);
    void (*unless_whole)(struct host_kernel *kernel);
    void (*all)(struct kiln_job *job, const struct host_kernels *kernels);
} stages[] = {KILN_HOST_STAGES(AS_STAGE)};

static struct pipeline *begin(struct kiln_job *job) {
    struct pipeline *pipeline = kiln_new(job->arena, struct pipeline, 1);
    kiln_each_function(fn, job->module) {
        const char *stage = kiln_tag(fn, KILN_FUNCTION_INDEX, TAG_STAGE);
        if (stage) {
            kiln_error(job, NULL, "kiln-%s cannot go on from IR that was left by kiln-%.*s", job->pass,
                       (int)strcspn(stage, ":"), stage);
            kiln_note(job, NULL, "name only the last stage that you want; it runs those before it");
            return pipeline;
        }
    }
    struct kiln_values functions = kiln_kernels(job);
    struct kiln_map kernel_of = {0};
    kiln_each(fn, functions) {
        struct host_kernel *kernel = kiln_host_new_kernel(job, fn);
        kiln_push(job->arena, &pipeline->kernels, kernel);
        kiln_map_put(job->arena, &kernel_of, fn, kernel);
        const char *first = kiln_tag(fn, KILN_FUNCTION_INDEX, KILN_TAG_BACKS);
        kernel->backs = first ? kiln_map_get(&kernel_of, LLVMGetNamedFunction(job->module, first)) : NULL;
        if (kernel->backs)
            kernel->backs->fallback = kernel;
    }
    return pipeline;
}

/* Some stages change no instruction, and this is all that a dump shows of them. */
static void show_decisions(const struct host_kernel *kernel, const struct stage *stage) {
    struct kiln_arena *arena = kernel->job->arena;
    struct kiln_text text = {0};
    kiln_appendf(arena, &text,
                 "%s: barriers %zu, shared %" PRIu64 ", carried %" PRIu64 ", state %" PRIu64
                 ", temporary %" PRIu64 "%s%s, gangs",
                 stage->name, kernel->barriers.len, kernel->shared.size, kernel->carried.size,
                 kernel->state.size, kernel->temporary.size, kernel->swaps_x_and_y ? ", along y" : "",
                 kernel->joins_groups ? ", groups joined" : "");
    for (enum kiln_host_level level = 0; level < KILN_HOST_LEVELS; level++)
        kiln_appendf(arena, &text, " %u", kernel->gang[level]);
    kiln_set_tag(kernel->fn, KILN_FUNCTION_INDEX, TAG_STAGE, text.at);
}

static void run_next(struct kiln_job *job, struct pipeline *pipeline) {
    const struct stage *stage = &stages[pipeline->done++];
    if (stage->all)
        stage->all(job, &pipeline->kernels);
    if (pipeline->done == KILN_COUNT(stages)) {
        job->target_state = NULL;
        return;
    }
    kiln_each(kernel, pipeline->kernels) {
        job->is_quiet = kernel->backs;
        if (stage->each)
            stage->each(kernel);
        if (stage->unless_whole && !kernel->whole)
            stage->unless_whole(kernel);
        show_decisions(kernel, stage);
    }
    job->is_quiet = false;
}

bool kiln_host_run_stage(struct kiln_job *job) {
    const char *wanted = job->pass;
    if (!job->target_state)
        job->target_state = begin(job);
    struct pipeline *pipeline = job->target_state;
    while (!job->failed && strcmp(stages[pipeline->done].name, wanted) != 0)
        kiln_run_pass(job, &(struct kiln_pass){stages[pipeline->done].name, kiln_host_run_stage});
    if (job->failed)
        return false;
    run_next(job, pipeline);
    return true;
}
