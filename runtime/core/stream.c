/* Streams: sticky errors, and what is known about how far their work has come. */
#include "runtime/base/objects.h"
#include "runtime/core/log.h"
#include "runtime/core/trace.h"

#include <stdlib.h>

/* A thread that is this far ahead of the device waits, which keeps the memory of a queue bounded. */
enum { MAX_UNFINISHED = 4096 };

/* ---- Progress ---- */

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
    if (stream->probe.mark && backend->mark_query(stream->device, stream->probe.mark) != KILN_NOT_READY) {
        pass(stream, stream->probe.point);
        backend->mark_destroy(stream->device, stream->probe.mark);
        stream->probe.mark = NULL;
    }
    if (!stream->probe.mark && stream->oldest < stream->device->heap.epoch) {
        stream->probe.point = checkpoint(stream);
        backend->mark_record(stream, &stream->probe.mark);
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
        pass(stream, point);
    return point.epoch;
}

uint64_t device_safe_epoch(kiln_device *device) {
    uint64_t epoch = device->heap.epoch;
    kiln_stream *stream;
    LIST_FOREACH(stream, &device->streams, link) {
        if (pthread_mutex_trylock(&stream->lock) != 0)
            return 0; /* its holder may be in a long copy, and freeing must not wait */
        epoch = smaller(epoch, stream_safe_epoch(stream));
        pthread_mutex_unlock(&stream->lock);
    }
    return epoch;
}

/* ---- Queueing ---- */

kiln_status stream_check(kiln_stream *stream) {
    return stream ? device_check(stream->device) : fail_null("stream");
}

static void take_ticket(kiln_stream *stream) {
    if (!stream_is_busy(stream))
        stream->oldest = stream->device->heap.epoch;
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

kiln_status stream_end(kiln_stream *stream, kiln_status status) {
    failure_keep_first(&stream->failure, status);
    pthread_mutex_unlock(&stream->lock);
    return status;
}

kiln_status stream_skip(kiln_stream *stream) {
    pthread_mutex_lock(&stream->lock);
    return stream_end(stream, stream->failure.status ? failure_restore(&stream->failure) : KILN_OK);
}

kiln_status stream_stick(kiln_stream *stream, kiln_status status) {
    pthread_mutex_lock(&stream->lock);
    return stream_end(stream, status);
}

kiln_status kiln_stream_fail(kiln_stream *stream) {
    TRY(stream_check(stream));
    if (kiln_last_status() == KILN_OK)
        kiln_set_error(KILN_INVALID_ARGUMENT, "kiln_stream_fail was called before any failure");
    return stream_stick(stream, kiln_last_status());
}

/* ---- Callbacks ---- */

struct call {
    void (*function)(void *data);
    void *data;
    kiln_device *device;
    struct batch *batch;
};

static _Thread_local bool calling;

bool inside_callback(void) {
    return calling;
}

static void run_call(void *staged) {
    const struct call *call = staged;
    if (results_finish(call->device, call->batch) != KILN_OK)
        return;
    calling = true;
    call->function(call->data);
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
    *call = (struct call){function, data, stream->device, NULL};
    if (results_queue_for_callback(stream, &call->batch) != KILN_OK)
        return stream_end(stream, kiln_last_status());
    stream->last_callback = stream->queued;
    stream_note_write(stream, 0, UINTPTR_MAX);
    return stream_end(stream, stream->device->backend->callback(stream, run_call, call));
}

/* ---- Waiting ---- */

_Thread_local unsigned thread_waits;

/* Returns with the stream locked. */
static kiln_status wait_and_lock(kiln_stream *stream) {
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
    pass(stream, point);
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

static kiln_status wait_and_clear(kiln_stream *stream) {
    wait_and_lock(stream);
    kiln_status status = stream->failure.status;
    if (status != KILN_OK)
        failure_restore(&stream->failure);
    stream->failure.status = KILN_OK;
    pthread_mutex_unlock(&stream->lock);
    heap_collect(stream->device);
    return status;
}

kiln_status kiln_stream_wait(kiln_stream *stream) {
    TRY(stream_check(stream));
    return tell_user(wait_and_clear(stream));
}

static kiln_status query(kiln_stream *stream) {
    pthread_mutex_lock(&stream->lock);
    bool failed = stream->failure.status != KILN_OK;
    kiln_status status = failed ? failure_restore(&stream->failure) : KILN_NOT_READY;
    bool idle = !failed && (!stream_is_busy(stream) || stream->device->backend->stream_is_idle(stream));
    pthread_mutex_unlock(&stream->lock);
    /* The wait returns at once, and finds a failure of the finished work. */
    return idle ? stream_drain(stream) : status;
}

kiln_status kiln_stream_query(kiln_stream *stream) {
    TRY(stream_check(stream));
    return tell_user(query(stream));
}

/* Calls `wait` on each stream without the device's lock. */
static void wait_for_each(kiln_device *device, void (*wait)(kiln_stream *, void *data), void *data) {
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

static void report_latest(const kiln_device *device) {
    struct failure failure;
    failure_save(&failure);
    failure_report(&failure, device->info.id);
}

/* The wait clears every stream's failure, and can return only one. */
static void wait_for_first_failure(kiln_stream *stream, void *data) {
    struct failure *first = data;
    kiln_status status = wait_and_clear(stream);
    if (status != KILN_OK && first->status != KILN_OK)
        report_latest(stream->device);
    failure_keep_first(first, status);
    failure_mark_known(first);
}

kiln_status kiln_device_wait(kiln_device *device) {
    TRY(device_check(device));
    struct failure first;
    first.status = KILN_OK;
    wait_for_each(device, wait_for_first_failure, &first);
    return first.status == KILN_OK ? KILN_OK : failure_restore(&first);
}

/* A signal's handler may have called exit while this thread held the lock. */
static bool lock_at_exit(kiln_stream *stream) {
    struct timespec limit = {.tv_sec = time(NULL) + 2};
    return pthread_mutex_timedlock(&stream->lock, &limit) == 0;
}

/* Work without results is not waited for, as the process has no use for it. */
static void collect_at_exit(kiln_stream *stream, void *unused) {
    (void)unused;
    if (!lock_at_exit(stream))
        return;
    bool is_own = stream->queued != stream->queued_at_fork, has_results = stream_has_results(stream);
    bool is_busy = stream->finished != stream->queued && !stream->wrapped;
    pthread_mutex_unlock(&stream->lock);
    if (is_own && has_results)
        stream_drain(stream);
    else if (is_own && is_busy)
        query(stream);
}

void device_collect_results(kiln_device *device) {
    wait_for_each(device, collect_at_exit, NULL);
}

static void report_failure(kiln_stream *stream, void *unused) {
    (void)unused;
    if (!lock_at_exit(stream))
        return;
    failure_report(&stream->failure, stream->device->info.id);
    pthread_mutex_unlock(&stream->lock);
}

void device_report_failures(kiln_device *device) {
    wait_for_each(device, report_failure, NULL);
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

kiln_status stream_close(kiln_stream *stream) {
    kiln_device *device = stream->device;
    kiln_status status = wait_and_clear(stream);
    pthread_mutex_lock(&device->lock);
    while (stream->pins > 0)
        pthread_cond_wait(&device->unpinned, &device->lock);
    LIST_REMOVE(stream, link);
    heap_forget_stream(stream);
    pthread_mutex_unlock(&device->lock);
    log_destroy_all(stream);
    if (stream->probe.mark)
        device->backend->mark_destroy(device, stream->probe.mark);
    device->backend->stream_destroy(stream);
    pthread_mutex_destroy(&stream->lock);
    free(stream->track);
    free(stream);
    heap_collect(device);
    return status;
}

void kiln_stream_destroy(kiln_stream *stream) {
    if (!stream || device_check(stream->device) != KILN_OK)
        return;
    kiln_device *device = stream->device;
    struct failure before;
    failure_save(&before);
    attachments_destroy(device, &stream->attachments);
    if (stream_close(stream) != KILN_OK)
        report_latest(device);
    failure_restore(&before);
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
