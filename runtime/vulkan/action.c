/* What the host does for a stream once the device has finished a batch. */
#include "runtime/vulkan/fifo.h"

#include <stdlib.h>

void copy_rows(const struct rows *rows) {
    for (size_t i = 0; i < rows->count; i++)
        memcpy(rows->to + i * rows->to_pitch, rows->from + i * rows->from_pitch, rows->width);
}

struct outcome stamp_outcome(struct vulkan_device *device, struct stamp *stamp, bool waits) {
    pthread_mutex_lock(&device->stamp_lock);
    while (waits && !stamp->is_reached)
        pthread_cond_wait(&device->stamp_reached, &device->stamp_lock);
    struct outcome outcome = stamp->is_reached ? stamp->outcome : (struct outcome){.result = VK_NOT_READY};
    pthread_mutex_unlock(&device->stamp_lock);
    return outcome;
}

void stamp_drop(struct stamp *stamp) {
    if (stamp && --stamp->references == 0)
        free(stamp);
}

static void reach(struct vulkan_device *device, struct stamp *stamp, struct outcome outcome, uint64_t ticks) {
    pthread_mutex_lock(&device->stamp_lock);
    stamp->is_reached = true;
    stamp->outcome = outcome;
    stamp->ticks = ticks;
    pthread_cond_broadcast(&device->stamp_reached);
    pthread_mutex_unlock(&device->stamp_lock);
}

static struct outcome copy(struct vulkan_device *device, const struct action *action) {
    const struct span *span = action->span;
    struct outcome outcome = {0};
    if (span && span->chunk->kind == ARENA_CACHED)
        outcome =
            VULKAN_OUTCOME(vkInvalidateMappedMemoryRanges, device->handle, 1,
                           (&(VkMappedMemoryRange){VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, NULL,
                                                   span->chunk->memory, span_offset(span), span->size}));
    if (outcome.result == VK_SUCCESS)
        copy_rows(&action->rows);
    return outcome;
}

struct outcome action_finish(struct vulkan_device *device, const struct action *action, struct outcome before,
                             uint64_t ticks) {
    struct outcome outcome = before;
    enum action_kind kind = before.result == VK_SUCCESS ? action->kind : ACTION_NONE;
    if (action->kind == ACTION_STAMP)
        reach(device, action->stamp, before, ticks);
    else if (kind == ACTION_COPY)
        outcome = copy(device, action);
    else if (kind == ACTION_AWAIT)
        outcome = stamp_outcome(device, action->stamp, true);
    else if (kind == ACTION_CALL)
        action->function(action->data);
    span_drop(&device->allocator, action->span);
    stamp_drop(action->stamp);
    return outcome;
}
