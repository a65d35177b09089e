#include "runtime/core/queue.h"

#include "runtime/core/progress.h"
#include "runtime/core/results.h"
#include "runtime/core/trace.h"

/* A thread that is this far ahead of the device waits, which keeps the memory of a queue bounded. */
enum { MAX_UNFINISHED = 4096 };

/* ---- Queueing ---- */

static void take_ticket(kiln_stream *stream) {
    if (!stream_is_busy(stream))
        stream->oldest = stream->device->memory.epoch;
    stream->queued++;
}

kiln_status stream_begin(kiln_stream *stream) {
    pthread_mutex_lock(&stream->lock);
    bool bounded = stream->device->backend->bounds_queues && !stream->track && !stream->staged_bytes &&
                   !stream->last_batch;
    if (!bounded && stream->queued - stream->finished >= MAX_UNFINISHED) {
        pthread_mutex_unlock(&stream->lock);
        stream_drain(stream);
        pthread_mutex_lock(&stream->lock);
    }
    if (stream->failure.status != KILN_OK)
        return stream_end(stream, failure_restore(&stream->failure));
    take_ticket(stream);
    return KILN_OK;
}

kiln_status stream_copy(kiln_stream *stream, void *to, const struct region *to_region, const void *from,
                        const struct region *from_region, size_t bytes) {
    struct transfer transfer = {to, from, bytes, 1, bytes, bytes, *to_region, *from_region};
    return stream->device->backend->copy(stream, &transfer);
}

/* ---- Waiting ---- */

_Thread_local unsigned thread_waits;

kiln_status wait_and_lock(kiln_stream *stream) {
    pthread_mutex_lock(&stream->lock);
    if (stream->open_batch)
        take_ticket(stream); /* for its copies */
    struct batch *batch = results_queue(stream);
    struct checkpoint point = checkpoint(stream);
    struct span *spans = stream->track ? trace_take(stream) : NULL;
    pthread_mutex_unlock(&stream->lock);
    thread_waits++;
    kiln_status status = stream->device->backend->stream_wait(stream);
    if (spans)
        trace_write(stream, spans);
    kiln_status collected = results_collect(stream->device, batch, status == KILN_OK);
    thread_waits--;
    status = collected != KILN_OK ? collected : status;
    pthread_mutex_lock(&stream->lock);
    if (stream->last_batch == batch) {
        batch_drop(stream->last_batch);
        stream->last_batch = NULL;
    }
    batch_drop(batch);
    stream_pass(stream, point);
    failure_keep_first(&stream->failure, status);
    return status;
}

kiln_status stream_drain(kiln_stream *stream) {
    return stream_end(stream, wait_and_lock(stream));
}

kiln_status stream_wait_for_writers(kiln_stream *stream, const void *start, size_t bytes) {
    pthread_mutex_lock(&stream->lock);
    bool written = (uintptr_t)start < stream->written_to && stream->written_from < (uintptr_t)start + bytes;
    bool has_failed = stream->failure.status != KILN_OK;
    pthread_mutex_unlock(&stream->lock);
    return written && !has_failed ? stream_drain(stream) : KILN_OK;
}

void wait_for_each(kiln_device *device, void (*wait)(kiln_stream *, void *data), void *data) {
    struct failure before;
    failure_save(&before);
    kiln_stream *stream;
    pthread_mutex_lock(&device->lock);
    LIST_FOREACH(stream, &device->streams, link) {
        stream->pins++;
        pthread_mutex_unlock(&device->lock);
        wait(stream, data);
        pthread_mutex_lock(&device->lock);
        if (--stream->pins == 0)
            pthread_cond_broadcast(&device->unpinned);
    }
    pthread_mutex_unlock(&device->lock);
    failure_restore(&before);
}

static void drain(kiln_stream *stream, void *unused) {
    (void)unused;
    stream_drain(stream);
}

void device_drain(kiln_device *device) {
    wait_for_each(device, drain, NULL);
}
