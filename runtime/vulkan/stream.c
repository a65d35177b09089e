/* Vulkan's streams, stamps and callbacks. A stream's state is a fifo, and its native handle that one's VkQueue. */
#include "runtime/vulkan/fifo.h"

#include <stdlib.h>

/* ---- Streams ---- */

struct fifo *fifo_of(kiln_stream *stream) {
    if (stream->exposed)
        fifo_expose(stream->state);
    return stream->state;
}

kiln_status vulkan_stream_create(kiln_stream *stream) {
    struct vulkan_device *device = vulkan_state(stream->device);
    struct queue *queue = NULL;
    for (size_t i = 0; i < device->queue_count && stream->wrapped; i++)
        if (device->queues[i].handle == stream->native)
            queue = &device->queues[i];
    if (stream->wrapped && !queue)
        return kiln_set_error(KILN_INVALID_ARGUMENT, "%p is not a VkQueue of %s", stream->native,
                              stream->device->info.id);
    if (!(stream->state = fifo_create(device, queue)))
        return kiln_last_status();
    stream->native = fifo_queue(stream->state)->handle;
    return KILN_OK;
}

void vulkan_stream_destroy(kiln_stream *stream) {
    fifo_destroy(stream->state);
}

/* The fence of an empty batch covers what other code has submitted. */
kiln_status vulkan_stream_wait(kiln_stream *stream) {
    pthread_mutex_lock(&stream->lock);
    kiln_status added = stream->exposed ? fifo_add(fifo_of(stream), NULL) : KILN_OK;
    pthread_mutex_unlock(&stream->lock);
    TRY(fifo_wait(stream->state));
    return added;
}

bool vulkan_stream_is_idle(kiln_stream *stream) {
    return fifo_is_idle(stream->state);
}

kiln_status vulkan_callback(kiln_stream *stream, void (*function)(void *), void *data) {
    return fifo_add(fifo_of(stream),
                    &(struct action){ACTION_CALL, .holds = true, .function = function, .data = data});
}

/* ---- Stamps ---- */

kiln_status vulkan_stamp_record(kiln_stream *stream, void **stamp) {
    struct stamp *made = new_object(sizeof *made, "recording an event");
    if (!made)
        return KILN_OUT_OF_MEMORY;
    made->references = 2;
    kiln_status status = fifo_add(fifo_of(stream), &(struct action){ACTION_STAMP, .stamp = made});
    if (status == KILN_OK)
        *stamp = made;
    else
        stamp_drop(made);
    return status;
}

void vulkan_stamp_destroy(kiln_device *device, void *stamp) {
    (void)device;
    stamp_drop(stamp);
}

kiln_status vulkan_stamp_query(kiln_device *device, void *stamp) {
    struct outcome outcome = stamp_outcome(vulkan_state(device), stamp, false);
    return outcome.result == VK_NOT_READY ? KILN_NOT_READY : vulkan_check(outcome);
}

kiln_status vulkan_stamp_wait(kiln_device *device, void *stamp) {
    return vulkan_check(stamp_outcome(vulkan_state(device), stamp, true));
}

/* A family without timestamps has the host's clock, as it was when each batch was found to be done. */
kiln_status vulkan_stamp_elapsed(kiln_device *device, void *start, void *end, double *seconds) {
    TRY(vulkan_stamp_wait(device, start));
    TRY(vulkan_stamp_wait(device, end));
    const struct physical *physical = vulkan_state(device)->physical;
    unsigned unused_bits = -physical->timestamp_bits % 64;
    uint64_t ticks = ((struct stamp *)end)->ticks - ((struct stamp *)start)->ticks;
    double period = physical->timestamp_bits ? physical->properties.limits.timestampPeriod : 1;
    *seconds = (double)((int64_t)(ticks << unused_bits) >> unused_bits) * period * 1e-9;
    return KILN_OK;
}

kiln_status vulkan_await_stamp(kiln_stream *stream, void *stamp) {
    struct outcome outcome = stamp_outcome(vulkan_state(stream->device), stamp, false);
    if (outcome.result != VK_NOT_READY)
        return vulkan_check(outcome);
    ((struct stamp *)stamp)->references++;
    return fifo_add(fifo_of(stream), &(struct action){ACTION_AWAIT, .holds = true, .stamp = stamp});
}
