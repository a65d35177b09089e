#include "runtime/core/progress.h"

#include "runtime/core/results.h"

#include <stdlib.h>

void stream_note_write(kiln_stream *stream, uintptr_t from, uintptr_t to) {
    stream->written_from = stream->written_to ? smaller(stream->written_from, from) : from;
    stream->written_to = larger(stream->written_to, to);
}

void *stream_stage(kiln_stream *stream, size_t bytes) {
    struct staging *staging = malloc(sizeof *staging + bytes);
    if (!staging)
        return NULL;
    staging->ticket = stream->queued;
    staging->size = bytes;
    STAILQ_INSERT_TAIL(&stream->staging, staging, link);
    stream->staged_bytes += bytes;
    return staging->bytes;
}

void stream_pass(kiln_stream *stream, struct checkpoint point) {
    atomic_store_explicit(&stream->finished, larger(stream->finished, point.ticket), memory_order_release);
    stream->oldest = larger(stream->oldest, point.epoch);
    if (stream->finished == stream->queued && !stream_has_results(stream))
        stream->written_from = stream->written_to = 0;
    struct staging *staging;
    while ((staging = STAILQ_FIRST(&stream->staging)) && staging->ticket <= point.ticket) {
        STAILQ_REMOVE_HEAD(&stream->staging, link);
        stream->staged_bytes -= staging->size;
        free(staging);
    }
}

/* Finds out how far other code's work has come, in time for a later call. Needs the stream's lock. */
static void probe(kiln_stream *stream) {
    const struct backend *backend = stream->device->backend;
    struct failure before;
    failure_save(&before);
    if (stream->probe.stamp && backend->stamp_query(stream->device, stream->probe.stamp) != KILN_NOT_READY) {
        stream_pass(stream, stream->probe.point);
        backend->stamp_destroy(stream->device, stream->probe.stamp);
        stream->probe.stamp = NULL;
    }
    if (!stream->probe.stamp && stream->oldest < stream->device->memory.epoch) {
        stream->probe.point = checkpoint(stream);
        backend->stamp_record(stream, &stream->probe.stamp);
    }
    failure_restore(&before);
}

/* Asks the platform, without waiting. It may not know of other code's work, which does no harm where
 * releasing waits for that anyway. Needs the stream's lock. */
static uint64_t stream_safe_epoch(kiln_stream *stream) {
    const struct backend *backend = stream->device->backend;
    if (stream->exposed && !backend->release_waits) {
        probe(stream);
        return stream->oldest;
    }
    struct checkpoint point = checkpoint(stream);
    if (stream_is_busy(stream) && !backend->stream_is_idle(stream))
        return backend->release_waits ? 0 : stream->oldest;
    if (!stream->exposed)
        stream_pass(stream, point);
    return point.epoch;
}

uint64_t device_safe_epoch(kiln_device *device) {
    uint64_t epoch = device->memory.epoch;
    kiln_stream *stream;
    LIST_FOREACH(stream, &device->streams, link) {
        if (pthread_mutex_trylock(&stream->lock) != 0)
            return 0; /* its holder may be in a long copy, and freeing must not wait */
        epoch = smaller(epoch, stream_safe_epoch(stream));
        pthread_mutex_unlock(&stream->lock);
    }
    return epoch;
}
