/* Write the vector copies of the steps that the plan has chosen.
 *
 * For each level a step gets two. The wide one takes a whole gang, which is several registers' worth so
 * that their latencies overlap. It has no mask to begin with, and gives up if its lanes disagree at a
 * boundary test such as `if (i < n)`. The narrow one takes one register's worth, under a mask. */
#include "targets/host/vectorise/vectorise.h"

#include "ir/report.h"
#include "targets/host/vectorise/rows.h"
#include "targets/host/vectorise/vector.h"

/* The processor follows one stream by itself, but not the short rows of a tile, or those of a loop's turns. */
static unsigned groups_ahead(const struct host_kernel *kernel, const struct step *step) {
    const struct barrier *start =
        step > kernel->steps.at ? kernel->barriers.at[step - kernel->steps.at - 1] : NULL;
    if (!kernel->barriers.len)
        return 0;
    if (step->for_wide) /* it shares out a range, which may be long */
        return 1;
    return kiln_host_has_rows(kernel->fn) || (start && start->is_in_loop && start != kernel->pause) ? 2 : 0;
}

static bool has_divergent_loop(const struct flow *flow) {
    kiln_each(node, flow->nodes)
        if (node->is_loop && node->divergent)
            return true;
    return false;
}

static void join_rows(struct host_kernel *kernel, struct step *step, enum kiln_host_level index,
                      const struct vectoriser *wide) {
    if (step->trip_count || step->has_warp_operation || kernel->temporary.size || wide->writes_back ||
        !kiln_host_has_rows(kernel->fn))
        return;
    step->rows[index] = kiln_vector_join_rows(kernel->job, wide->fn, wide->level, wide->width);
    if (step->rows[index].step)
        kiln_remark(kernel->job, kernel->fn, "%skernel '%s' runs %u rows together with %s",
                    kernel->barriers.len ? "part of " : "", kernel->name, step->rows[index].count,
                    wide->level->title);
}

static LLVMValueRef write_step(struct host_kernel *kernel, struct step *step, const struct flow *flow,
                               enum kiln_host_level index) {
    struct kiln_job *job = kernel->job;
    bool narrow = !flow->speculate;
    struct kiln_map packs = kiln_vector_find_packs(flow);
    struct vectoriser v = {
        .job = job,
        .builder = job->builder,
        .flow = flow,
        .packs = &packs,
        .level = kiln_host_level(kernel->job, index),
        .width =
            narrow && flow == step->flow ? kiln_host_narrow_lanes(kernel, step, index) : kernel->gang[index],
        .groups_ahead = groups_ahead(kernel, step),
        .reports = flow == step->flow,
    };
    unsigned mask_bits = v.level->mask_registers ? 1 : kernel->is_mostly_wide ? 64 : 32;
    v.mask_type = kiln_vector_type(&v, kiln_int_type(job, mask_bits));
    v.fn = kiln_host_add_step(
        job,
        kiln_format(job->arena, "%s.%s.%s", kiln_name(flow->fn), v.level->name, narrow ? "narrow" : "wide"),
        1);
    kiln_vector_emit_step(&v, narrow);
    unsigned piece = v.level->vector_bytes / (kernel->is_mostly_wide ? sizeof(double) : sizeof(float));
    if (v.level->mask_registers && v.width > piece && has_divergent_loop(flow))
        kiln_vector_split_masks(&v, piece);
    if (!narrow)
        join_rows(kernel, step, index, &v);
    return v.fn;
}

bool kiln_host_truncates_global_id(LLVMValueRef step) {
    kiln_each_use(use, LLVMGetParam(step, STEP_GLOBAL_X))
        if (LLVMIsATruncInst(LLVMGetUser(use)))
            return true;
    return false;
}

static void write_steps(struct host_kernel *kernel, struct step *step) {
    const struct flow *wide =
        kernel->narrow_only
            ? NULL
            : kiln_host_analyse_step(kernel->job, step->for_wide ? step->for_wide : step->scalar, true);
    const struct flow *resumed =
        step->for_queue ? kiln_host_analyse_step(kernel->job, step->for_queue, false) : NULL;
    for (enum kiln_host_level level = KILN_HOST_BASELINE + 1; level < KILN_HOST_LEVELS; level++) {
        if (!kernel->gang[level])
            continue;
        step->wide[level] = wide ? write_step(kernel, step, wide, level) : NULL;
        step->narrow[level] = write_step(kernel, step, step->flow, level);
        step->resumed[level] = resumed ? write_step(kernel, step, resumed, level) : NULL;
    }
    kernel->assumes_int_ids |= resumed || kiln_host_truncates_global_id(step->scalar);
}

void kiln_host_vectorise(struct host_kernel *kernel) {
    for (size_t i = 0; i < kernel->steps.len; i++)
        if (kernel->steps.at[i].flow)
            write_steps(kernel, &kernel->steps.at[i]);
}
