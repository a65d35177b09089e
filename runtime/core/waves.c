/* A stream runs one launch at a time, so all its launches share one block of stacks. The block goes straight to
 * the platform, and counts in no statistics. */
#include "runtime/core/waves.h"

#include <stdlib.h>

enum {
    ITEMS_PER_UNIT = 1024, /* of a wave: enough to keep a compute unit busy */
    SHARE_OF_MEMORY = 16,  /* the stacks take at most one part in so many, unless a single group needs more */
    HEADER = KILN_MAX_ALIGN, /* holds the exit flag */
};

struct stacks {
    struct region region;
    struct stacks *smaller; /* what this took the place of */
    uint64_t ticket;        /* of the last work that uses it */
};

/* An odd number of cache lines, so that the tops of the stacks do not compete for one set of a cache. */
static size_t stack_bytes(const struct launch *launch) {
    const kiln_kernel *kernel = launch->kernel;
    size_t asked = kernel->module->device->stack_bytes;
    size_t usual = (size_t)KILN_LEAST_STACK
                   << __builtin_popcount(kernel->signature.flags & KILN_STACK_DOUBLINGS);
    return round_up((asked ? asked : usual) + launch->stack_bytes, KILN_MAX_ALIGN) | KILN_MAX_ALIGN;
}

static void release_from(kiln_stream *stream, struct stacks **list) {
    for (struct stacks *stacks; (stacks = *list);) {
        *list = stacks->smaller;
        stream->device->backend->release(&stacks->region);
        free(stacks);
    }
}

void stacks_destroy_all(kiln_stream *stream) {
    release_from(stream, &stream->stacks);
}

static kiln_status reserve(kiln_stream *stream, size_t bytes) {
    struct stacks *stacks = stream->stacks;
    if (stacks && stacks->region.size >= bytes) {
        if (stacks->smaller && stacks->smaller->ticket <= stream->finished)
            release_from(stream, &stacks->smaller);
        return KILN_OK;
    }
    if (stacks && stacks->ticket <= stream->finished)
        release_from(stream, &stream->stacks);
    if (!(stacks = new_object(sizeof *stacks, "stacks")))
        return KILN_OUT_OF_MEMORY;
    *stacks = (struct stacks){.region = {.size = bytes, .kind = MEMORY_DEVICE, .device = stream->device},
                              .smaller = stream->stacks};
    if (stream->device->backend->alloc(&stacks->region, bytes) != KILN_OK) {
        free(stacks);
        return kiln_last_status();
    }
    stream->stacks = stacks;
    return KILN_OK;
}

/* Sets *count to the groups that get stacks: fewer than would be best, if memory is short. */
static kiln_status reserve_wave(kiln_stream *stream, const struct launch *launch, size_t item_bytes,
                                size_t *count) {
    const kiln_device_info *info = &stream->device->info;
    size_t items = launch->local[0] * launch->local[1] * launch->local[2], group_bytes = items * item_bytes;
    size_t budget = smaller(info->memory_bytes / SHARE_OF_MEMORY, info->max_alloc_bytes - HEADER);
    size_t groups = launch->groups[0] * launch->groups[1] * launch->groups[2];
    *count = smaller(divide_up((size_t)info->compute_units * ITEMS_PER_UNIT, items), budget / group_bytes);
    /* With powers of two, ranges that keep growing leave few blocks behind. */
    while (*count / 2 >= groups)
        *count /= 2;
    struct failure before;
    failure_save(&before);
    for (*count = larger(*count, 1); *count > 0 && group_bytes <= info->max_alloc_bytes - HEADER; *count /= 2)
        if (reserve(stream, HEADER + *count * group_bytes) == KILN_OK) {
            failure_restore(&before);
            return KILN_OK;
        }
    return kiln_set_error(
        KILN_OUT_OF_MEMORY,
        "%s has no room for the stacks of one group, %zu of %zu bytes; use smaller groups, or "
        "kiln_device_set_limits",
        info->id, items, item_bytes);
}

kiln_status waves_launch(kiln_stream *stream, const struct launch *launch) {
    const struct backend *backend = stream->device->backend;
    const struct signature *signature = &launch->kernel->signature;
    struct kiln_wave_param *wave = launch->values[extra_index(signature, KILN_RUNS_IN_WAVES)];
    *wave = (struct kiln_wave_param){.stack_bytes = stack_bytes(launch)};
    if (backend->runs_in_place)
        return backend->launch(stream, launch);

    size_t count, box[3];
    TRY(reserve_wave(stream, launch, wave->stack_bytes, &count));
    char *base = stream->stacks->region.base;
    stream->stacks->ticket = stream->queued;
    *(char **)launch->values[extra_index(signature, KILN_USES_STACKS)] = base + HEADER;
    wave->exit_flag = (uint32_t *)base;
    if (signature->flags & KILN_MAY_EXIT)
        TRY(backend->fill(stream, base, &(uint32_t){0}, sizeof(uint32_t), 1));
    for (size_t d = 0; d < 3; d++) {
        wave->groups[d] = (uint32_t)launch->groups[d];
        box[d] = smaller(count, launch->groups[d]);
        count /= box[d];
    }
    struct launch part = *launch;
    do {
        for (size_t d = 0; d < 3; d++)
            part.groups[d] = smaller(box[d], launch->groups[d] - wave->first_group[d]);
        TRY(backend->launch(stream, &part));
    } while (next_box(wave->first_group, wave->groups, box));
    return KILN_OK;
}
