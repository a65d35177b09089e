/* Build the item loops, which run a step for the items of a group. The loops themselves are in
 * lib/compiler/targets/host/device/groups.c. */
#include <llvm-c/DebugInfo.h>

#include "ir/shim_flow.h"
#include "targets/host/kernel/level.h"
#include "targets/host/kernel/step.h"
#include "targets/host/loops/item_loops.h"
#include "targets/host/steps/debugging.h"

/* In instructions of scalar steps. */
enum { MAX_LOOP = 400, MAX_WRITTEN_OUT = 400 };

LLVMValueRef kiln_host_add_function(struct kiln_job *job, const char *name, const LLVMTypeRef *params,
                                    size_t count) {
    LLVMTypeRef type =
        LLVMFunctionType(LLVMVoidTypeInContext(job->context), (LLVMTypeRef *)params, count, false);
    LLVMValueRef fn = LLVMAddFunction(job->module, name, type);
    LLVMSetLinkage(fn, LLVMInternalLinkage);
    kiln_add_attribute(fn, KILN_FUNCTION_INDEX, "nounwind", 0);
    kiln_add_attribute(fn, KILN_FUNCTION_INDEX, "uwtable", 1);
    kiln_build_at_end(job, LLVMAppendBasicBlockInContext(job->context, fn, ""));
    return fn;
}

/* Lets loads through the parameter move out of the loops over items. */
static void mark_constant_input(LLVMValueRef loop, unsigned param, uint64_t size) {
    kiln_add_attribute(loop, 1 + param, "noalias", 0);
    kiln_add_attribute(loop, 1 + param, "readonly", 0);
    kiln_add_attribute(loop, 1 + param, "align", param == STEP_ARGS ? KILN_MAX_ALIGN : sizeof(size_t));
    if (size)
        kiln_add_attribute(loop, 1 + param, "dereferenceable", size);
}

static LLVMValueRef build_extent(struct host_kernel *kernel, enum kiln_host_level level, LLVMValueRef loop,
                                 unsigned dimension) {
    struct kiln_job *job = kernel->job;
    if (dimension > 0 && kernel->is_one_row && level != KILN_HOST_BASELINE)
        return kiln_int(job, 64, 1);
    if (kernel->required_size[dimension] && (dimension > 0 || !kernel->joins_groups))
        return kiln_int(job, 64, kernel->required_size[dimension]);
    size_t offset = offsetof(struct kiln_host_group, extent) + dimension * sizeof(size_t);
    return kiln_host_build_member(job, loop, offset, kiln_int_type(job, 64));
}

static LLVMValueRef build_carried_area(struct host_kernel *kernel) {
    LLVMTypeRef bytes = LLVMArrayType2(kiln_int_type(kernel->job, 8), kernel->carried.size);
    LLVMValueRef area = LLVMBuildAlloca(kernel->job->builder, bytes, "carried");
    LLVMSetAlignment(area, kernel->carried.align);
    return area;
}

static LLVMValueRef build_carried_copy(struct host_kernel *kernel, LLVMValueRef loop, LLVMValueRef copy) {
    struct kiln_job *job = kernel->job;
    LLVMValueRef carried = kiln_host_build_member(job, loop, offsetof(struct kiln_host_group, carried_before),
                                                  kiln_pointer_type(job));
    uint64_t skipped = sizeof(struct kiln_host_arrivals);
    LLVMValueRef from = kiln_build_offset(job, carried, skipped), to = kiln_build_offset(job, copy, skipped);
    LLVMBuildMemCpy(job->builder, to, 1, from, 1, kiln_int(job, 64, kernel->carried.size - skipped));
    return copy;
}

/* The lines of the steps that are inlined here get to debuggers and profilers only through such a frame. */
static void describe_loop(struct host_kernel *kernel, LLVMValueRef loop) {
    LLVMValueRef model = kernel->whole ? kernel->steps.at[0].scalar : kernel->fn;
    if (!LLVMGetSubprogram(model))
        return;
    kiln_shim_describe_like(loop, model);
    LLVMSetCurrentDebugLocation2(
        kernel->job->builder,
        LLVMDIBuilderCreateDebugLocation(kernel->job->context, 0, 0, LLVMGetSubprogram(loop), NULL));
}

static bool has_whole_gangs(const struct host_kernel *kernel, enum kiln_host_level level) {
    uint32_t width = kernel->required_size[0] ? kernel->required_size[0] : 1;
    return (kernel->in_lockstep && !kernel->is_flat) || width % kernel->gang[level] == 0;
}

static void build_loops(struct host_kernel *kernel, enum kiln_host_level level, LLVMValueRef loop,
                        LLVMValueRef copy, const struct step *step) {
    struct kiln_job *job = kernel->job;
    const char *body = "kiln_host_run_items";
    LLVMValueRef own[] = {kiln_host_or_null(job, step->trip_count),
                          kiln_host_or_null(job, step->has_warp_operation ? NULL : step->scalar)};
    if (step->rows[level].step || step->resumed[level]) {
        body = step->resumed[level] ? "kiln_host_run_queued" : "kiln_host_run_blocks";
        own[0] = step->resumed[level] ? step->resumed[level] : step->rows[level].step;
        own[1] = kiln_int(job, 64, step->resumed[level] ? step->queue_words : step->rows[level].count);
    }
    LLVMValueRef args[] = {
        LLVMGetParam(loop, STEP_GROUP),
        LLVMGetParam(loop, STEP_ARGS),
        build_carried_copy(kernel, loop, copy),
        kiln_host_or_null(job, step->wide[level]),
        kiln_int(job, 64, kernel->gang[level]),
        step->narrow[level] ? step->narrow[level] : step->scalar,
        kiln_int(job, 64, step->narrow[level] ? kiln_host_narrow_lanes(kernel, step, level) : 1),
        kiln_int(job, 64, kiln_host_padded_size(kernel->state)),
        build_extent(kernel, level, loop, 0),
        build_extent(kernel, level, loop, 1),
        build_extent(kernel, level, loop, 2),
        kiln_int(job, 64, has_whole_gangs(kernel, level)),
        own[0],
        own[1],
    };
    kiln_build_call(job, body, LLVMVoidTypeInContext(job->context), args, KILN_COUNT(args));
}

/* For a step of a tree whose sizes are all known. Without loops, and with vectors of one width, the optimiser
 * can keep in registers what one step hands to the next. False if the step is not of that kind. */
static bool write_out_loops(struct host_kernel *kernel, enum kiln_host_level level, LLVMValueRef loop,
                            LLVMValueRef copy, const struct step *step) {
    struct kiln_job *job = kernel->job;
    const uint32_t *size = kernel->required_size;
    uint64_t end = step->fixed_trip_count, lanes = end > KILN_FEW_ITEMS ? kernel->narrow_lanes[level] : 1;
    bool fits = kernel->is_one_row ? end == 1 : end <= size[0] && size[1] * size[2] == 1;
    if (!end || !fits || level == KILN_HOST_BASELINE || (lanes > 1 && !step->narrow[level]) ||
        step->has_warp_operation || end / lanes * kiln_instructions(job, step->scalar).len > MAX_WRITTEN_OUT)
        return false;
    build_carried_copy(kernel, loop, copy);
    for (uint64_t x = 0; x < end; x += lanes)
        kiln_build_call(job, "kiln_host_run_part", LLVMVoidTypeInContext(job->context),
                        KILN_VALUES(LLVMGetParam(loop, STEP_GROUP), LLVMGetParam(loop, STEP_ARGS), copy,
                                    lanes > 1 ? step->narrow[level] : step->scalar,
                                    kiln_int(job, 64, kernel->gang[level]),
                                    kiln_int(job, 64, kiln_host_padded_size(kernel->state)),
                                    kiln_int(job, 64, x),
                                    kiln_int(job, 64, end - x < lanes ? end - x : lanes)));
    return true;
}

static struct step *step_after(struct host_kernel *kernel, const struct step *step) {
    return step->end ? &kernel->steps.at[step->end->number] : NULL;
}

static const struct step *last_in_loop(struct host_kernel *kernel, const struct step *step) {
    while (step->end && step_after(kernel, step)->is_appended)
        step = step_after(kernel, step);
    return step;
}

/* Short steps that can only run one after the other share an item loop, since a call would cost as much as they do. */
void kiln_host_append_short_steps(struct host_kernel *kernel) {
    size_t length = 0;
    for (size_t i = 0; i < kernel->steps.len; i++) {
        /* Barriers are numbered from the kernel's end. */
        const struct step *step = &kernel->steps.at[i ? kernel->steps.len - i : 0];
        struct step *next = step_after(kernel, step);
        length = (step->is_appended ? length : 0) + kiln_instructions(kernel->job, step->scalar).len;
        if (next && next != step && step->end->sources == 1)
            next->is_appended = length + kiln_instructions(kernel->job, next->scalar).len <= MAX_LOOP;
    }
}

static LLVMValueRef start_loop(struct host_kernel *kernel, enum kiln_host_level level, const char *name) {
    struct kiln_job *job = kernel->job;
    LLVMValueRef loop =
        kiln_host_add_function(job, name, KILN_TYPES(kiln_pointer_type(job), kiln_pointer_type(job)));
    kiln_host_set_level(job, loop, level);
    mark_constant_input(loop, STEP_GROUP, sizeof(struct kiln_host_group));
    mark_constant_input(loop, STEP_ARGS, kernel->signature.size);
    describe_loop(kernel, loop);
    return loop;
}

LLVMValueRef kiln_host_build_item_loop(struct host_kernel *kernel, enum kiln_host_level level,
                                       size_t number) {
    struct kiln_job *job = kernel->job;
    const struct step *step = &kernel->steps.at[number];
    if (step->is_appended)
        return kiln_host_or_null(job, NULL);
    const char *name =
        kiln_format(job->arena, "%s.%s.%zu", kernel->name, kiln_host_level(kernel->job, level)->name, number);
    LLVMValueRef loop = start_loop(kernel, level, name);

    LLVMValueRef copy = build_carried_area(kernel);
    kiln_host_guard_shared(kernel, loop, true);
    bool is_written_out = false;
    for (;; step = step_after(kernel, step)) {
        if (write_out_loops(kernel, level, loop, copy, step))
            is_written_out |= step->fixed_trip_count > 1;
        else
            build_loops(kernel, level, loop, copy, step);
        if (!step->end || !step_after(kernel, step)->is_appended)
            break;
    }
    if (step->end)
        kiln_host_build_arrival(kernel, loop, step->end->number, false);
    if (!step->exits.len && is_written_out)
        kiln_set_tag(loop, KILN_FUNCTION_INDEX, KILN_TAG_LAST_LOOP, "");
    kiln_host_guard_shared(kernel, loop, false);
    LLVMBuildRetVoid(job->builder);
    return loop;
}

static bool is_short(struct host_kernel *kernel, struct kiln_values loops) {
    size_t length = 0;
    kiln_each(step, kernel->steps)
        length += kiln_instructions(kernel->job, step.scalar).len;
    kiln_each(loop, loops)
        if (LLVMIsAFunction(loop) && kiln_tag(loop, KILN_FUNCTION_INDEX, KILN_TAG_LAST_LOOP))
            return false;
    return (kernel->barriers.len || kernel->in_lockstep) && !kernel->whole && !kernel->tracks_items &&
           !kernel->pause && !kernel->backs && !kernel->is_flat && length <= MAX_LOOP;
}

/* Each item loop is followed by a choice of the next. */
static LLVMValueRef chain_loops(struct host_kernel *kernel, enum kiln_host_level level,
                                struct kiln_values loops) {
    struct kiln_job *job = kernel->job;
    LLVMBuilderRef builder = job->builder;
    LLVMValueRef run =
        kiln_host_add_function(job, "run", KILN_TYPES(kiln_pointer_type(job), kiln_pointer_type(job)));
    kiln_add_attribute(run, KILN_FUNCTION_INDEX, "alwaysinline", 0);
    kiln_host_set_level(job, run, level);
    describe_loop(kernel, run);
    LLVMValueRef arrivals =
        kiln_host_build_member(job, run, offsetof(struct kiln_host_group, carried), kiln_pointer_type(job));
    struct kiln_blocks blocks = {0};
    kiln_each(loop, loops)
        kiln_push(job->arena, &blocks,
                  LLVMIsAFunction(loop) ? LLVMAppendBasicBlockInContext(job->context, run, "") : NULL);
    LLVMBasicBlockRef done = LLVMAppendBasicBlockInContext(job->context, run, "done");
    LLVMBuildBr(builder, blocks.at[0]);
    kiln_each_at(number, loop, loops) {
        if (!blocks.at[number])
            continue;
        kiln_add_attribute(loop, KILN_FUNCTION_INDEX, "alwaysinline", 0);
        LLVMPositionBuilderAtEnd(builder, blocks.at[number]);
        LLVMBuildStore(builder, kiln_int(job, 32, 0), arrivals);
        LLVMBuildCall2(builder, LLVMGlobalGetValueType(loop), loop,
                       KILN_VALUES(LLVMGetParam(run, STEP_GROUP), LLVMGetParam(run, STEP_ARGS)), "");
        LLVMValueRef choice =
            LLVMBuildSwitch(builder, LLVMBuildLoad2(builder, kiln_int_type(job, 32), arrivals, ""), done, 0);
        kiln_each(barrier, last_in_loop(kernel, &kernel->steps.at[number])->exits)
            LLVMAddCase(choice, kiln_int(job, 32, barrier->number), blocks.at[barrier->number]);
    }
    LLVMPositionBuilderAtEnd(builder, done);
    LLVMBuildRetVoid(builder);
    return run;
}

LLVMValueRef kiln_host_build_group_loop(struct host_kernel *kernel, enum kiln_host_level level,
                                        struct kiln_values loops) {
    struct kiln_job *job = kernel->job;
    if (level == KILN_HOST_BASELINE || !is_short(kernel, loops))
        return NULL;
    LLVMValueRef run = chain_loops(kernel, level, loops);
    const char *name = kiln_format(job->arena, "%s", kiln_name(loops.at[0]));
    kiln_set_name(loops.at[0], "");
    LLVMValueRef groups = start_loop(kernel, level, name);
    kiln_build_call(job, "kiln_host_run_groups", LLVMVoidTypeInContext(job->context),
                    KILN_VALUES(LLVMGetParam(groups, STEP_GROUP), LLVMGetParam(groups, STEP_ARGS),
                                build_carried_area(kernel), run));
    LLVMBuildRetVoid(job->builder);
    return groups;
}

LLVMValueRef kiln_host_build_unrolled_loop(struct host_kernel *kernel, enum kiln_host_level level,
                                           LLVMValueRef other_schedule) {
    struct kiln_job *job = kernel->job;
    LLVMValueRef groups =
        start_loop(kernel, level,
                   kiln_format(job->arena, "%s.%s.groups", kernel->name, kiln_host_level(job, level)->name));
    kiln_build_call(
        job, "kiln_host_run_unrolled", LLVMVoidTypeInContext(job->context),
        KILN_VALUES(LLVMGetParam(groups, STEP_GROUP), LLVMGetParam(groups, STEP_ARGS),
                    kernel->unrolled.code[level],
                    kiln_host_or_null(job, kernel->unrolled.leaves_edges ? other_schedule : NULL)));
    LLVMBuildRetVoid(job->builder);
    return groups;
}
