/* Putting work on a stream, and waiting for it on the runtime's own behalf. */
#ifndef KILN_RUNTIME_QUEUE_H
#define KILN_RUNTIME_QUEUE_H

#include "runtime/core/sticky.h"

/* Work is queued between this and stream_end, with the stream locked. If this fails, the work is skipped and
 * stream_end must not follow. */
kiln_status stream_begin(kiln_stream *stream);
/* Queues a copy with no check, trace or count. Needs the stream's lock, and both sides must outlive it. */
kiln_status stream_copy(kiln_stream *stream, void *to, const struct region *to_region, const void *from,
                        const struct region *from_region, size_t bytes);

/* Not 0 while this thread waits for work, which it may be running itself. */
extern _Thread_local unsigned thread_waits;
/* Waits. A failure sticks and is returned, but one that had stuck before is left for kiln_stream_wait. */
kiln_status stream_drain(kiln_stream *stream);
/* The same, but returns with the stream locked. */
kiln_status wait_and_lock(kiln_stream *stream);
/* Drains the stream if its unfinished work may write this host memory. */
kiln_status stream_wait_for_writers(kiln_stream *stream, const void *start, size_t bytes);

/* Calls `wait` on each stream without the device's lock, and keeps the thread's latest failure as it is. */
void wait_for_each(kiln_device *device, void (*wait)(kiln_stream *, void *data), void *data);
/* The same with stream_drain. */
void device_drain(kiln_device *device);

#endif
