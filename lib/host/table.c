/* Build what the runtime calls: for each kernel and level its sweeps, its plan and its entry, and then
 * KILN_HOST_TABLE. The loops themselves are in lib/device/host/groups.c. */
#include <llvm-c/DebugInfo.h>

#include "host/host.h"
#include "host/level.h"
#include "shim/flow.h"

enum { MAX_SWEEP = 400 }; /* instructions in the scalar steps that share one */

/* Where the areas lie in scratch. The items' state comes last, as only a launch tells its size. */
struct scratch {
    struct area fixed;
    uint64_t shared_at, temporary_at, state_at, per_item;
};

static uint64_t padded_size(struct area area) {
    return area.size ? kiln_round_up(area.size, area.align) : 0;
}

static uint64_t place_area(struct area *whole, struct area area, uint64_t copies) {
    return kiln_host_reserve(whole, padded_size(area) * copies,
                             area.align > KILN_CACHE_LINE ? area.align : KILN_CACHE_LINE);
}

static struct scratch lay_out_scratch(const struct host_kernel *kernel) {
    unsigned span = 1;
    for (enum kiln_host_level level = 0; level < KILN_HOST_LEVELS; level++)
        span = kernel->span[level] > span ? kernel->span[level] : span;
    struct scratch scratch = {.per_item = padded_size(kernel->state)};
    place_area(&scratch.fixed, kernel->carried, 2);
    scratch.fixed.size += KILN_HOST_MARGIN;
    scratch.shared_at = place_area(&scratch.fixed, kernel->shared, 1);
    scratch.temporary_at = place_area(&scratch.fixed, kernel->temporary, span);
    scratch.state_at = place_area(&scratch.fixed, kernel->state, 0);
    scratch.fixed.size += KILN_HOST_MARGIN;
    if (scratch.fixed.align > KILN_MAX_ALIGN)
        scratch.fixed.size += scratch.fixed.align;
    return scratch;
}

static LLVMValueRef add_function(struct kiln_job *job, const char *name, const LLVMTypeRef *params,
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

static LLVMValueRef or_null(struct kiln_job *job, LLVMValueRef pointer) {
    return pointer ? pointer : LLVMConstNull(kiln_pointer_type(job));
}

/* Lets loads through the parameter move out of the loops over items. */
static void mark_constant_input(LLVMValueRef sweep, unsigned param, uint64_t size) {
    kiln_add_attribute(sweep, 1 + param, "noalias", 0);
    kiln_add_attribute(sweep, 1 + param, "readonly", 0);
    kiln_add_attribute(sweep, 1 + param, "align", param == STEP_ARGS ? KILN_MAX_ALIGN : sizeof(size_t));
    if (size)
        kiln_add_attribute(sweep, 1 + param, "dereferenceable", size);
}

static LLVMValueRef build_extent(struct host_kernel *kernel, LLVMValueRef sweep, unsigned dimension) {
    struct kiln_job *job = kernel->job;
    if (kernel->required_size[dimension] && (dimension > 0 || !kernel->joins_groups))
        return kiln_int(job, 64, kernel->required_size[dimension]);
    size_t offset = dimension ? offsetof(struct kiln_host_group, size) + dimension * sizeof(size_t)
                              : offsetof(struct kiln_host_group, width);
    return kiln_host_build_member(job, sweep, offset, kiln_int_type(job, 64));
}

static LLVMValueRef build_carried_copy(struct host_kernel *kernel, LLVMValueRef sweep, LLVMValueRef copy) {
    struct kiln_job *job = kernel->job;
    LLVMValueRef carried = kiln_host_build_member(
        job, sweep, offsetof(struct kiln_host_group, carried_before), kiln_pointer_type(job));
    uint64_t skipped = sizeof(struct kiln_host_arrivals);
    LLVMValueRef from = kiln_build_offset(job, carried, skipped), to = kiln_build_offset(job, copy, skipped);
    LLVMBuildMemCpy(job->builder, to, 1, from, 1, kiln_int(job, 64, kernel->carried.size - skipped));
    return copy;
}

/* The lines of the steps that are inlined here reach debuggers and profilers only through such a frame. */
static void describe_sweep(struct host_kernel *kernel, LLVMValueRef sweep) {
    LLVMValueRef model = kernel->whole ? kernel->steps.at[0].scalar : kernel->fn;
    if (!LLVMGetSubprogram(model))
        return;
    kiln_shim_describe_like(sweep, model);
    LLVMSetCurrentDebugLocation2(
        kernel->job->builder,
        LLVMDIBuilderCreateDebugLocation(kernel->job->context, 0, 0, LLVMGetSubprogram(sweep), NULL));
}

static bool has_whole_spans(const struct host_kernel *kernel, enum kiln_host_level level) {
    uint32_t width = kernel->required_size[0] ? kernel->required_size[0] : 1;
    return width % kernel->span[level] == 0;
}

static void build_loops(struct host_kernel *kernel, enum kiln_host_level level, LLVMValueRef sweep,
                        LLVMValueRef copy, const struct step *step) {
    struct kiln_job *job = kernel->job;
    LLVMValueRef args[] = {
        LLVMGetParam(sweep, STEP_GROUP),
        LLVMGetParam(sweep, STEP_ARGS),
        build_carried_copy(kernel, sweep, copy),
        or_null(job, step->reach),
        step->scalar,
        or_null(job, step->wide[level]),
        kiln_int(job, 64, kernel->span[level]),
        step->narrow[level] ? step->narrow[level] : step->scalar,
        kiln_int(job, 64, step->narrow[level] ? kernel->narrow_lanes[level] : 1),
        kiln_int(job, 64, padded_size(kernel->state)),
        build_extent(kernel, sweep, 0),
        build_extent(kernel, sweep, 1),
        build_extent(kernel, sweep, 2),
        kiln_int(job, 64, has_whole_spans(kernel, level)),
    };
    kiln_build_call(job, "kiln_host_sweep", LLVMVoidTypeInContext(job->context), args, KILN_COUNT(args));
}

static struct step *step_after(struct host_kernel *kernel, const struct step *step) {
    return step->end ? &kernel->steps.at[step->end->number] : NULL;
}

/* Short steps that can only run one after the other share a sweep, since a call would cost as much as they do. */
static void append_short_steps(struct host_kernel *kernel) {
    size_t length = 0;
    for (size_t i = 0; i < kernel->steps.len; i++) {
        /* Barriers are numbered from the kernel's end. */
        const struct step *step = &kernel->steps.at[i ? kernel->steps.len - i : 0];
        struct step *next = step_after(kernel, step);
        length = (step->is_appended ? length : 0) + kiln_instructions(kernel->job, step->scalar).len;
        if (next && next != step && step->end->sources == 1)
            next->is_appended = length + kiln_instructions(kernel->job, next->scalar).len <= MAX_SWEEP;
    }
}

static LLVMValueRef build_sweep(struct host_kernel *kernel, enum kiln_host_level level, size_t number) {
    struct kiln_job *job = kernel->job;
    const struct step *step = &kernel->steps.at[number];
    if (step->is_appended)
        return or_null(job, NULL);
    const char *name =
        kiln_format(job->arena, "%s.%s.%zu", kernel->name, kiln_host_level(level)->name, number);
    LLVMValueRef sweep = add_function(job, name, KILN_TYPES(kiln_pointer_type(job), kiln_pointer_type(job)));
    kiln_host_set_level(sweep, level);
    mark_constant_input(sweep, STEP_GROUP, sizeof(struct kiln_host_group));
    mark_constant_input(sweep, STEP_ARGS, kernel->signature.size);
    describe_sweep(kernel, sweep);

    LLVMTypeRef bytes = LLVMArrayType2(kiln_int_type(job, 8), kernel->carried.size);
    LLVMValueRef copy = LLVMBuildAlloca(job->builder, bytes, "carried");
    LLVMSetAlignment(copy, kernel->carried.align);
    kiln_host_guard_shared(kernel, sweep, true);
    build_loops(kernel, level, sweep, copy, step);
    while (step->end && step_after(kernel, step)->is_appended)
        build_loops(kernel, level, sweep, copy, step = step_after(kernel, step));
    if (step->end)
        kiln_host_build_arrival(kernel, sweep, step->end->number, false);
    kiln_host_guard_shared(kernel, sweep, false);
    LLVMBuildRetVoid(job->builder);
    return sweep;
}

static LLVMValueRef build_plan(struct host_kernel *kernel, enum kiln_host_level level,
                               const struct scratch *scratch, LLVMValueRef baseline) {
    struct kiln_job *job = kernel->job;
    struct kiln_values sweeps = {0};
    for (size_t i = 0; i <= kernel->barriers.len; i++)
        kiln_push(job->arena, &sweeps, i < kernel->steps.len ? build_sweep(kernel, level, i) : sweeps.at[0]);
    LLVMValueRef members[] = {
        kiln_add_constant(job, LLVMConstArray2(kiln_pointer_type(job), sweeps.at, sweeps.len), "sweeps"),
        kiln_int(job, 64, kernel->barriers.len),
        or_null(job, kernel->assumes_int_ids ? baseline : NULL),
        kiln_int(job, 64, kernel->swaps_x_and_y),
        kiln_int(job, 64, kernel->joins_groups),
        kiln_int(job, 64, scratch->fixed.align),
        kiln_int(job, 64, padded_size(kernel->carried)),
        kiln_int(job, 64, scratch->shared_at),
        kiln_int(job, 64, scratch->temporary_at),
        kiln_int(job, 64, scratch->state_at),
    };
    _Static_assert(sizeof members == sizeof(struct kiln_host_plan), "one value for each member");
    return kiln_add_constant(job, kiln_struct(job, members, KILN_COUNT(members)), "plan");
}

static LLVMValueRef build_entry(struct host_kernel *kernel, enum kiln_host_level level, LLVMValueRef plan) {
    struct kiln_job *job = kernel->job;
    LLVMTypeRef pointer = kiln_pointer_type(job), number = kiln_int_type(job, 64);
    LLVMValueRef entry =
        add_function(job, kiln_format(job->arena, "%s.%s", kernel->name, kiln_host_level(level)->name),
                     KILN_TYPES(pointer, number, number, pointer, pointer));
    struct kiln_values args = {0};
    for (unsigned i = 0; i < LLVMCountParams(entry); i++)
        kiln_push(job->arena, &args, LLVMGetParam(entry, i));
    kiln_push(job->arena, &args, plan);
    kiln_build_call(job, "kiln_host_run", LLVMVoidTypeInContext(job->context), args.at, args.len);
    LLVMBuildRetVoid(job->builder);
    return entry;
}

static LLVMValueRef build_row(struct host_kernel *kernel) {
    struct kiln_job *job = kernel->job;
    struct scratch scratch = lay_out_scratch(kernel);
    append_short_steps(kernel);
    LLVMValueRef members[KILN_HOST_LEVELS + 2] = {0};
    for (enum kiln_host_level level = 0; level < KILN_HOST_LEVELS; level++) {
        LLVMValueRef entry = NULL;
        if (kernel->span[level])
            entry =
                build_entry(kernel, level, build_plan(kernel, level, &scratch, members[KILN_HOST_BASELINE]));
        members[level] = or_null(job, entry);
    }
    members[KILN_HOST_LEVELS] = kiln_int(job, 64, scratch.fixed.size);
    members[KILN_HOST_LEVELS + 1] = kiln_int(job, 64, scratch.per_item);
    _Static_assert(sizeof members == sizeof(struct kiln_host_code), "one value for each member");
    return kiln_struct(job, members, KILN_COUNT(members));
}

void kiln_host_build_table(struct kiln_job *job, const struct host_kernels *kernels) {
    struct kiln_values rows = {0};
    kiln_each(kernel, *kernels)
        kiln_push(job->arena, &rows, build_row(kernel));
    LLVMTypeRef row_type = rows.len ? LLVMTypeOf(rows.at[0]) : kiln_int_type(job, 64);
    LLVMSetLinkage(kiln_add_constant(job, LLVMConstArray2(row_type, rows.at, rows.len), KILN_HOST_TABLE),
                   LLVMExternalLinkage);
}
