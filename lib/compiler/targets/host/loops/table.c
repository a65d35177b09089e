/* Build what the runtime calls: for each kernel and level its schedule and its entry, and then KILN_HOST_TABLE. */
#include "targets/host/kernel/level.h"
#include "targets/host/kernel/queries.h"
#include "targets/host/loops/item_loops.h"
#include "targets/host/loops/loops.h"

/* Where the areas lie in scratch. The items' state comes last, as only a launch tells its size. */
struct scratch {
    struct area fixed;
    uint64_t shared_at, temporary_at, state_at, per_item;
};

static uint64_t place_area(struct area *whole, struct area area, uint64_t copies) {
    return kiln_host_reserve(whole, kiln_host_padded_size(area) * copies,
                             area.align > KILN_CACHE_LINE ? area.align : KILN_CACHE_LINE);
}

static struct scratch lay_out_scratch(const struct host_kernel *kernel) {
    unsigned gang = 1;
    bool has_lanes = false; /* an unrolled group may be a level's only code, and then it has no gang */
    for (enum kiln_host_level level = 0; level < KILN_HOST_LEVELS; level++) {
        gang = kernel->gang[level] > gang ? kernel->gang[level] : gang;
        has_lanes |= gang > 1 || kernel->unrolled.code[level];
    }
    uint64_t margin = KILN_HOST_MARGIN + (kernel->shared.size && has_lanes ? SHARED_MARGIN : 0);
    struct scratch scratch = {.per_item = kiln_host_padded_size(kernel->state)};
    place_area(&scratch.fixed, kernel->carried, 2);
    scratch.fixed.size += margin;
    scratch.shared_at = place_area(&scratch.fixed, kernel->shared, 1);
    scratch.temporary_at = place_area(&scratch.fixed, kernel->temporary, gang);
    scratch.state_at = place_area(&scratch.fixed, kernel->state, 0);
    scratch.fixed.size += margin;
    if (scratch.fixed.align > KILN_MAX_ALIGN)
        scratch.fixed.size += scratch.fixed.align;
    return scratch;
}

/* The entries that take the launches for which a schedule is not made. Any may be NULL. */
struct others {
    LLVMValueRef baseline, next_form, any_size;
    LLVMValueRef any_group; /* a schedule, for the groups that an unrolled one leaves */
};

static struct kiln_values build_item_loops(struct host_kernel *kernel, enum kiln_host_level level) {
    struct kiln_values item_loops = {0};
    for (size_t i = 0; i <= kernel->barriers.len; i++)
        kiln_push(kernel->job->arena, &item_loops,
                  i < kernel->steps.len ? kiln_host_build_item_loop(kernel, level, i) : item_loops.at[0]);
    return item_loops;
}

static LLVMValueRef build_schedule(struct host_kernel *kernel, enum kiln_host_level level, bool is_unrolled,
                                   const struct scratch *scratch, struct others others) {
    struct kiln_job *job = kernel->job;
    struct kiln_values item_loops = is_unrolled ? (struct kiln_values){0} : build_item_loops(kernel, level);
    LLVMValueRef groups = is_unrolled ? kiln_host_build_unrolled_loop(kernel, level, others.any_group)
                                      : kiln_host_build_group_loop(kernel, level, item_loops);
    const uint32_t *size = kernel->unrolled.size;
    LLVMValueRef members[] = {
        kiln_add_constant(job,
                          LLVMConstArray2(kiln_pointer_type(job), groups ? &groups : item_loops.at,
                                          groups ? 1 : item_loops.len),
                          "item_loops"),
        kiln_int(job, 64, kernel->barriers.len),
        kiln_host_or_null(job, kernel->assumes_int_ids ? others.baseline : NULL),
        kiln_host_or_null(
            job, kernel->is_one_row && level != KILN_HOST_BASELINE && !is_unrolled ? others.baseline : NULL),
        kiln_host_or_null(job, kernel->is_flat ? NULL : others.next_form),
        kiln_host_or_null(job, others.any_size),
        kiln_int(job, 64, size[0]),
        kiln_int(job, 64, size[1]),
        kiln_int(job, 64, size[2]),
        kiln_int(job, 64, kernel->is_flat),
        kiln_int(job, 64, kernel->swaps_x_and_y),
        kiln_int(job, 64, kernel->joins_groups),
        kiln_int(job, 64, groups != NULL),
        kiln_int(job, 64, kiln_tag(kernel->fn, KILN_FUNCTION_INDEX, KILN_TAG_NO_OFFSET) != NULL),
        kiln_int(job, 64, scratch->fixed.align),
        kiln_int(job, 64, kiln_host_padded_size(kernel->carried)),
        kiln_int(job, 64, scratch->shared_at),
        kiln_int(job, 64, scratch->temporary_at),
        kiln_int(job, 64, scratch->state_at),
    };
    _Static_assert(sizeof members == sizeof(struct kiln_host_schedule), "one value for each member");
    return kiln_add_constant(job, kiln_struct(job, members, KILN_COUNT(members)), "schedule");
}

static LLVMValueRef build_entry(struct host_kernel *kernel, enum kiln_host_level level, const char *suffix,
                                LLVMValueRef schedule) {
    struct kiln_job *job = kernel->job;
    LLVMTypeRef pointer = kiln_pointer_type(job), number = kiln_int_type(job, 64);
    LLVMValueRef entry = kiln_host_add_function(
        job,
        kiln_format(job->arena, "%s.%s%s", kernel->name, kiln_host_level(kernel->job, level)->name, suffix),
        KILN_TYPES(pointer, number, number, pointer, pointer));
    struct kiln_values args = {0};
    for (unsigned i = 0; i < LLVMCountParams(entry); i++)
        kiln_push(job->arena, &args, LLVMGetParam(entry, i));
    kiln_push(job->arena, &args, schedule);
    if (kernel->deferred.kind) {
        kiln_push(job->arena, &args, kiln_int(job, 64, kernel->deferred.kind));
        kiln_push(job->arena, &args, kiln_int(job, 64, kernel->deferred.bytes));
    } else {
        kiln_push(job->arena, &args, kiln_host_or_null(job, NULL));
    }
    kiln_build_call(job, kernel->deferred.kind ? "kiln_host_run_deferring" : "kiln_host_run",
                    LLVMVoidTypeInContext(job->context), args.at, args.len);
    LLVMBuildRetVoid(job->builder);
    return entry;
}

struct code {
    LLVMValueRef run[KILN_HOST_LEVELS];
    uint64_t scratch_fixed, scratch_per_item;
};

/* Adds the kernel to the code of the forms that it falls back on. */
static void add_code(struct host_kernel *kernel, struct code *code) {
    if (kernel->fallback)
        add_code(kernel->fallback, code);
    struct scratch scratch = lay_out_scratch(kernel);
    kiln_host_append_short_steps(kernel);
    LLVMValueRef fallback = NULL;
    for (enum kiln_host_level level = 0; level < KILN_HOST_LEVELS; level++) {
        fallback = code->run[level] ? code->run[level] : fallback;
        struct others others = {code->run[KILN_HOST_BASELINE], fallback, NULL, NULL};
        if (kernel->gang[level]) {
            others.any_group = build_schedule(kernel, level, false, &scratch, others);
            others.any_size = code->run[level] = build_entry(kernel, level, "", others.any_group);
        }
        if (kernel->unrolled.code[level])
            code->run[level] = build_entry(kernel, level, ".unrolled",
                                           build_schedule(kernel, level, true, &scratch, others));
    }
    if (scratch.fixed.size > code->scratch_fixed)
        code->scratch_fixed = scratch.fixed.size;
    if (scratch.per_item > code->scratch_per_item)
        code->scratch_per_item = scratch.per_item;
}

static LLVMValueRef build_row(struct host_kernel *kernel) {
    struct kiln_job *job = kernel->job;
    struct code code = {0};
    add_code(kernel, &code);
    LLVMValueRef members[KILN_HOST_LEVELS + 2] = {0};
    for (enum kiln_host_level level = 0; level < KILN_HOST_LEVELS; level++)
        members[level] = kiln_host_or_null(job, code.run[level]);
    members[KILN_HOST_LEVELS] = kiln_int(job, 64, code.scratch_fixed);
    members[KILN_HOST_LEVELS + 1] = kiln_int(job, 64, code.scratch_per_item);
    _Static_assert(sizeof members == sizeof(struct kiln_host_code), "one value for each member");
    return kiln_struct(job, members, KILN_COUNT(members));
}

void kiln_host_build_table(struct kiln_job *job, const struct host_kernels *kernels) {
    struct kiln_values rows = {0};
    kiln_each(kernel, *kernels)
        if (!kernel->backs)
            kiln_push(job->arena, &rows, build_row(kernel));
    LLVMTypeRef row_type = rows.len ? LLVMTypeOf(rows.at[0]) : kiln_int_type(job, 64);
    LLVMSetLinkage(kiln_add_constant(job, LLVMConstArray2(row_type, rows.at, rows.len), KILN_HOST_TABLE),
                   LLVMExternalLinkage);
}
