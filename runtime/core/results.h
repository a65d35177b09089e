/* Results that a launch leaves on the device, and that the host collects when it learns of the launch's end:
 * by a wait or a query, by an event or a callback behind it, or by a stream that awaited such an event.
 * Destroying the stream, closing the device and leaving the process all wait. */
#ifndef KILN_RUNTIME_RESULTS_H
#define KILN_RUNTIME_RESULTS_H

#include "runtime/base/objects.h"

/* The start of a client's object. Each hook is called once, in this order, and among results in the order of
 * attaching. A hook's failure sticks to the stream, reaches every event behind the launch if it comes from
 * the first two, and makes callbacks behind it be skipped. */
struct result {
    /* Queues copies with stream_copy, with the stream locked, even if it has failed. They follow every
     * launch so far, so one result may serve many; later launches need another. The copies should go to
     * pinned memory, or recording an event blocks on CUDA. */
    kiln_status (*queue)(struct result *result, kiln_stream *stream);
    /* Runs before the user can tell that the launch is done, with the device's results.lock held. It may be
     * on a driver's thread, so it calls no backend and takes no other lock of the runtime.
     * `copied` is false if the copies failed. */
    kiln_status (*finish)(struct result *result, bool copied);
    /* Lets go of the object. It runs on a thread of the user's, straight after `finish` unless that was for
     * a callback, with only results.release_lock held. It may use the backend and kiln_free, but must not
     * allocate on the device, nor wait for a stream that has results. */
    kiln_status (*release)(struct result *result);
    STAILQ_ENTRY(result) link;
    bool is_queued;
};

/* Comes after stream_begin. If this fails, no hook is called. */
kiln_status result_attach(kiln_stream *stream, struct result *result);

/* ---- For streams and events ---- */

/* A point in a stream's work, which stands for all the results before it. NULL stands for none. */
struct batch;

void results_init(struct results *results);

/* These four need the stream's lock. */
static inline bool stream_has_results(const kiln_stream *stream) {
    return stream->open_batch || stream->last_batch;
}

/* Queues the copies of what is attached. The caller drops the batch. */
struct batch *results_queue(kiln_stream *stream);
/* The same for a callback that is queued next. The batch lives until that has run, and is not dropped. */
kiln_status results_queue_for_callback(kiln_stream *stream, struct batch **batch);
/* Makes the stream's later batches follow one of any stream of the device. */
kiln_status results_await(kiln_stream *stream, struct batch *batch);

/* These come once the work before the batch is done, and return the first failure in its results. */
kiln_status results_finish(kiln_device *device, struct batch *batch);
/* Also releases them. If waiting for the batch's stream has failed, they are not `copied`. */
kiln_status results_collect(kiln_device *device, struct batch *batch, bool copied);

void batch_drop(struct batch *batch);

#endif
