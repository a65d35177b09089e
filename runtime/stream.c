/* Streams: sticky errors, and what is known about how far their work has come. */
#include "runtime/log.h"
#include "runtime/objects.h"
#include "runtime/trace.h"

#include <stdlib.h>

/* A thread that is this far ahead of the device waits, which keeps the memory of a queue bounded. */
enum { MAX_UNFINISHED = 4096 };

/* ---- Progress ---- */

/* Everything that has been queued up to one moment. */
struct checkpoint {
    uint64_t ticket, epoch;
};

static struct checkpoint checkpoint(const kiln_stream *stream) {
    return (struct checkpoint){stream->queued, stream->device->heap.epoch};
}

static bool stream_is_busy(const kiln_stream *stream) {
    return stream->exposed || stream->finished != stream->queued;
}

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

/* Records that the work up to a checkpoint is done. Needs the stream's lock. */
static void pass(kiln_stream *stream, struct checkpoint point) {
    atomic_store_explicit(&stream->finished, larger(stream->finished, point.ticket), memory_order_release);
    stream->oldest = larger(stream->oldest, point.epoch);
    if (stream->finished == stream->queued)
        stream->written_from = stream->written_to = 0;
    struct staging *staging;
    while ((staging = STAILQ_FIRST(&stream->staging)) && staging->ticket <= point.ticket) {
        STAILQ_REMOVE_HEAD(&stream->staging, link);
        stream->staged_bytes -= staging->size;
        free(staging);
    }
}

/* Asks the platform, without waiting. It may not know of other code's work. Needs the stream's lock. */
static bool poll_idle(kiln_stream *stream) {
    struct checkpoint point = checkpoint(stream);
    if (stream->exposed || !stream->device->backend->stream_is_idle(stream))
        return false;
    pass(stream, point);
    return true;
}

uint64_t device_safe_epoch(kiln_device *device) {
    uint64_t epoch = device->heap.epoch;
    kiln_stream *stream;
    LIST_FOREACH(stream, &device->streams, link) {
        if (pthread_mutex_trylock(&stream->lock) != 0)
            return 0; /* its holder may be in a long copy, and freeing must not wait */
        if (stream_is_busy(stream) && !poll_idle(stream))
            epoch = device->backend->release_waits ? 0 : smaller(epoch, stream->oldest);
        pthread_mutex_unlock(&stream->lock);
    }
    return epoch;
}

/* ---- Queueing ---- */

kiln_status stream_check(kiln_stream *stream) {
    return stream ? device_check(stream->device) : fail_null("stream");
}

static void stick(kiln_stream *stream, kiln_status status) {
    if (status != KILN_OK && stream->failure.status == KILN_OK)
        failure_save(&stream->failure);
}

kiln_status stream_begin(kiln_stream *stream) {
    pthread_mutex_lock(&stream->lock);
    bool bounded = stream->device->backend->bounds_queues && !stream->track && !stream->staged_bytes;
    if (!bounded && stream->queued - stream->finished >= MAX_UNFINISHED) {
        pthread_mutex_unlock(&stream->lock);
        stream_drain(stream);
        pthread_mutex_lock(&stream->lock);
    }
    if (stream->failure.status != KILN_OK)
        return stream_end(stream, failure_restore(&stream->failure));
    if (!stream_is_busy(stream))
        stream->oldest = stream->device->heap.epoch;
    stream->queued++;
    return KILN_OK;
}

kiln_status stream_end(kiln_stream *stream, kiln_status status) {
    stick(stream, status);
    pthread_mutex_unlock(&stream->lock);
    return status;
}

kiln_status stream_skip(kiln_stream *stream) {
    pthread_mutex_lock(&stream->lock);
    return stream_end(stream, stream->failure.status ? failure_restore(&stream->failure) : KILN_OK);
}

kiln_status kiln_stream_fail(kiln_stream *stream) {
    TRY(stream_check(stream));
    if (kiln_last_status() == KILN_OK)
        kiln_set_error(KILN_INVALID_ARGUMENT, "kiln_stream_fail was called before any failure");
    pthread_mutex_lock(&stream->lock);
    return stream_end(stream, kiln_last_status());
}

/* ---- Callbacks ---- */

struct call {
    void (*function)(void *data);
    void *data;
};

static _Thread_local bool calling;

bool inside_callback(void) {
    return calling;
}

static void run_call(void *call) {
    calling = true;
    ((struct call *)call)->function(((struct call *)call)->data);
    calling = false;
}

kiln_status kiln_stream_callback(kiln_stream *stream, void (*function)(void *data), void *data) {
    TRY(stream_check(stream));
    TRY(stream_begin(stream));
    if (!function)
        return stream_end(stream, kiln_set_error(KILN_INVALID_ARGUMENT, "the callback is NULL"));
    struct call *call = stream_stage(stream, sizeof *call);
    if (!call)
        return stream_end(stream, fail_no_memory("a callback"));
    *call = (struct call){function, data};
    stream_note_write(stream, 0, UINTPTR_MAX);
    return stream_end(stream, stream->device->backend->callback(stream, run_call, call));
}

/* ---- Waiting ---- */

/* Returns with the stream locked. */
static kiln_status wait_and_lock(kiln_stream *stream) {
    bool has_logged = stream->has_logged;
    if (has_logged)
        pthread_mutex_lock(&stream->log_lock);
    pthread_mutex_lock(&stream->lock);
    struct log *log = has_logged ? log_take(stream) : NULL;
    struct checkpoint point = checkpoint(stream);
    struct span *spans = stream->track ? trace_take(stream) : NULL;
    pthread_mutex_unlock(&stream->lock);
    kiln_status status = stream->device->backend->stream_wait(stream);
    if (spans)
        trace_write(stream, spans);
    if (log && status == KILN_OK)
        status = log_report(stream, log);
    pthread_mutex_lock(&stream->lock);
    if (log)
        log_give_back(stream, log);
    if (has_logged)
        pthread_mutex_unlock(&stream->log_lock);
    pass(stream, point);
    stick(stream, status);
    return status;
}

kiln_status stream_drain(kiln_stream *stream) {
    return stream_end(stream, wait_and_lock(stream));
}

kiln_status kiln_stream_wait(kiln_stream *stream) {
    TRY(stream_check(stream));
    wait_and_lock(stream);
    kiln_status status = stream->failure.status;
    if (status != KILN_OK)
        failure_restore(&stream->failure);
    stream->failure.status = KILN_OK;
    pthread_mutex_unlock(&stream->lock);
    heap_collect(stream->device);
    return status;
}

kiln_status kiln_stream_query(kiln_stream *stream) {
    TRY(stream_check(stream));
    pthread_mutex_lock(&stream->lock);
    bool failed = stream->failure.status != KILN_OK;
    kiln_status status = failed ? failure_restore(&stream->failure) : KILN_NOT_READY;
    bool idle = !failed && (!stream_is_busy(stream) || stream->device->backend->stream_is_idle(stream));
    pthread_mutex_unlock(&stream->lock);
    /* The wait returns at once, and finds a failure of the finished work. */
    return idle ? stream_drain(stream) : status;
}

/* Calls `wait` on each stream without the device's lock, and leaves the first failure in `first`. */
static void wait_for_each(kiln_device *device, kiln_status (*wait)(kiln_stream *), struct failure *first) {
    struct failure before;
    failure_save(&before);
    first->status = KILN_OK;
    kiln_stream *stream;
    pthread_mutex_lock(&device->lock);
    LIST_FOREACH(stream, &device->streams, link) {
        stream->pins++;
        pthread_mutex_unlock(&device->lock);
        if (wait(stream) != KILN_OK && first->status == KILN_OK)
            failure_save(first);
        pthread_mutex_lock(&device->lock);
        if (--stream->pins == 0)
            pthread_cond_broadcast(&device->unpinned);
    }
    pthread_mutex_unlock(&device->lock);
    failure_restore(&before);
}

void device_drain(kiln_device *device) {
    struct failure ignored;
    wait_for_each(device, stream_drain, &ignored);
}

kiln_status kiln_device_wait(kiln_device *device) {
    TRY(device_check(device));
    struct failure first;
    wait_for_each(device, kiln_stream_wait, &first);
    return first.status == KILN_OK ? KILN_OK : failure_restore(&first);
}

/* ---- Making and destroying ---- */

static kiln_stream *create(kiln_device *device, bool wrapped, void *native) {
    kiln_stream *stream = device_check(device) == KILN_OK ? new_object(sizeof *stream, "a stream") : NULL;
    if (!stream)
        return NULL;
    stream->device = device;
    stream->native = native;
    stream->wrapped = stream->exposed = wrapped;
    STAILQ_INIT(&stream->staging);
    if (trace_add_track(stream) != KILN_OK || device->backend->stream_create(stream) != KILN_OK) {
        free(stream->track);
        free(stream);
        return NULL;
    }
    pthread_mutex_init(&stream->log_lock, NULL);
    pthread_mutex_init(&stream->lock, NULL);
    pthread_mutex_lock(&device->lock);
    LIST_INSERT_HEAD(&device->streams, stream, link);
    pthread_mutex_unlock(&device->lock);
    return stream;
}

kiln_stream *kiln_stream_create(kiln_device *device) {
    return create(device, false, NULL);
}

kiln_stream *kiln_stream_wrap(kiln_device *device, void *native) {
    return kiln_device_native(device) ? create(device, true, native) : NULL;
}

void kiln_stream_destroy(kiln_stream *stream) {
    if (!stream || device_check(stream->device) != KILN_OK)
        return;
    kiln_device *device = stream->device;
    struct failure before;
    failure_save(&before);
    attachments_destroy(device, &stream->attachments);
    stream_drain(stream);
    failure_restore(&before);

    pthread_mutex_lock(&device->lock);
    while (stream->pins > 0)
        pthread_cond_wait(&device->unpinned, &device->lock);
    LIST_REMOVE(stream, link);
    heap_forget_stream(stream);
    pthread_mutex_unlock(&device->lock);
    log_destroy_all(stream);
    device->backend->stream_destroy(stream);
    pthread_mutex_destroy(&stream->log_lock);
    pthread_mutex_destroy(&stream->lock);
    free(stream->track);
    free(stream);
    heap_collect(device);
}

kiln_device *kiln_stream_device(kiln_stream *stream) {
    return stream_check(stream) == KILN_OK ? stream->device : NULL;
}

void *kiln_stream_native(kiln_stream *stream) {
    if (!kiln_device_native(kiln_stream_device(stream)))
        return NULL;
    pthread_mutex_lock(&stream->lock);
    stream->exposed = true;
    pthread_mutex_unlock(&stream->lock);
    return stream->native;
}
