/* Batches form a graph: each follows its stream's previous one, and perhaps one that the stream awaited.
 * Whoever learns that one is done finishes all that it follows, and a failure flows along the same edges. */
#include "runtime/core/results.h"

#include "runtime/core/sticky.h"

#include <stdlib.h>

struct batch {
    atomic_size_t references;
    kiln_stream *stream; /* which lives until the batch is released */
    STAILQ_HEAD(, result) results;

    /* Guarded by results.lock, once the batch is queued. */
    TAILQ_ENTRY(batch) link;
    struct batch *previous, *awaited; /* dropped when it is finished */
    bool is_due, is_finished;
    struct failure failure;
};

void results_init(struct results *results) {
    pthread_mutex_init(&results->release_lock, NULL);
    pthread_mutex_init(&results->lock, NULL);
    TAILQ_INIT(&results->unfinished);
    TAILQ_INIT(&results->finished);
}

static struct batch *batch_hold(struct batch *batch) {
    if (batch)
        batch->references++;
    return batch;
}

void batch_drop(struct batch *batch) {
    if (batch && --batch->references == 0)
        free(batch);
}

/* ---- Queueing ---- */

/* Its one reference is dropped when it is released. */
static struct batch *batch_new(kiln_stream *stream) {
    struct batch *batch = new_object(sizeof *batch, "the results of a launch");
    if (batch) {
        batch->references = 1;
        batch->stream = stream;
        STAILQ_INIT(&batch->results);
    }
    return batch;
}

static void append(struct batch *batch) {
    kiln_stream *stream = batch->stream;
    struct results *results = &stream->device->results;
    batch->previous = stream->last_batch;
    stream->last_batch = batch_hold(batch);
    pthread_mutex_lock(&results->lock);
    TAILQ_INSERT_TAIL(&results->unfinished, batch, link);
    pthread_mutex_unlock(&results->lock);
}

kiln_status result_attach(kiln_stream *stream, struct result *result) {
    if (!stream->open_batch && !(stream->open_batch = batch_new(stream)))
        return KILN_OUT_OF_MEMORY;
    STAILQ_INSERT_TAIL(&stream->open_batch->results, result, link);
    return KILN_OK;
}

static void queue_open_batch(kiln_stream *stream) {
    struct batch *batch = stream->open_batch;
    if (!batch)
        return;
    stream->open_batch = NULL;
    struct result *result;
    STAILQ_FOREACH(result, &batch->results, link) {
        kiln_status status = result->queue(result, stream);
        result->is_queued = status == KILN_OK;
        failure_keep_first(&batch->failure, status);
    }
    append(batch);
}

struct batch *results_queue(kiln_stream *stream) {
    queue_open_batch(stream);
    return batch_hold(stream->last_batch);
}

static struct batch *append_empty(kiln_stream *stream, struct batch *awaited) {
    struct batch *batch = batch_new(stream);
    if (batch) {
        batch->awaited = batch_hold(awaited);
        append(batch);
    }
    return batch;
}

/* The batch is the callback's own, so no event from before the callback leads to its release. */
kiln_status results_queue_for_callback(kiln_stream *stream, struct batch **batch) {
    *batch = NULL;
    if (!stream_has_results(stream))
        return KILN_OK;
    queue_open_batch(stream);
    *batch = append_empty(stream, NULL);
    return *batch ? KILN_OK : KILN_OUT_OF_MEMORY;
}

kiln_status results_await(kiln_stream *stream, struct batch *batch) {
    return !batch || append_empty(stream, batch) ? KILN_OK : KILN_OUT_OF_MEMORY;
}

/* ---- Finishing. These need results.lock. ---- */

static void cut_edge(struct batch *batch, struct batch **edge) {
    if (*edge && (*edge)->failure.status != KILN_OK)
        failure_keep_first(&batch->failure, failure_restore(&(*edge)->failure));
    batch_drop(*edge);
    *edge = NULL;
}

static void finish_one(struct results *results, struct batch *batch, bool copied) {
    cut_edge(batch, &batch->previous);
    cut_edge(batch, &batch->awaited);
    struct result *result;
    STAILQ_FOREACH(result, &batch->results, link)
        failure_keep_first(&batch->failure, result->finish(result, copied && result->is_queued));
    batch->is_finished = true;
    TAILQ_REMOVE(&results->unfinished, batch, link);
    TAILQ_INSERT_TAIL(&results->finished, batch, link);
}

/* Edges lead to earlier places in the list. A stream that failed may not have awaited anything. */
static kiln_status finish_up_to(struct results *results, struct batch *last, bool copied) {
    if (!last->is_finished) {
        last->is_due = true;
        for (struct batch *batch = last; batch; batch = TAILQ_PREV(batch, batches, link)) {
            if (batch->is_due && batch->previous)
                batch->previous->is_due = true;
            if (batch->is_due && batch->awaited && copied)
                batch->awaited->is_due = true;
        }
    }
    for (struct batch *batch = TAILQ_FIRST(&results->unfinished), *next; !last->is_finished; batch = next) {
        next = TAILQ_NEXT(batch, link);
        if (batch->is_due)
            finish_one(results, batch, copied);
    }
    return last->failure.status != KILN_OK ? failure_restore(&last->failure) : KILN_OK;
}

/* ---- Collecting ---- */

static kiln_status finish(kiln_device *device, struct batch *batch, bool copied) {
    pthread_mutex_lock(&device->results.lock);
    kiln_status status = finish_up_to(&device->results, batch, copied);
    pthread_mutex_unlock(&device->results.lock);
    return status;
}

kiln_status results_finish(kiln_device *device, struct batch *batch) {
    return batch ? finish(device, batch, true) : KILN_OK;
}

static struct batch *take_finished(struct results *results) {
    pthread_mutex_lock(&results->lock);
    struct batch *batch = TAILQ_FIRST(&results->finished);
    if (batch)
        TAILQ_REMOVE(&results->finished, batch, link);
    pthread_mutex_unlock(&results->lock);
    return batch;
}

static void release(struct batch *batch) {
    if (batch->failure.status != KILN_OK)
        stream_stick(batch->stream, failure_restore(&batch->failure));
    for (struct result *result = STAILQ_FIRST(&batch->results), *next; result; result = next) {
        next = STAILQ_NEXT(result, link);
        kiln_status status = result->release(result);
        if (status != KILN_OK)
            stream_stick(batch->stream, status);
    }
    batch_drop(batch);
}

kiln_status results_collect(kiln_device *device, struct batch *batch, bool copied) {
    if (!batch)
        return KILN_OK;
    struct failure before;
    failure_save(&before);
    kiln_status status = finish(device, batch, copied);
    pthread_mutex_lock(&device->results.release_lock);
    for (struct batch *finished; (finished = take_finished(&device->results));)
        release(finished);
    pthread_mutex_unlock(&device->results.release_lock);
    failure_restore(status == KILN_OK ? &before : &batch->failure);
    return status;
}
