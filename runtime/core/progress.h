/* What is known about how far a stream's work has come, and the memory that depends on it. */
#ifndef KILN_RUNTIME_PROGRESS_H
#define KILN_RUNTIME_PROGRESS_H

#include "runtime/base/objects.h"

/* These need the stream's lock. */

static inline struct checkpoint checkpoint(const kiln_stream *stream) {
    return (struct checkpoint){stream->queued, stream->device->memory.epoch};
}

static inline bool stream_is_busy(const kiln_stream *stream) {
    return stream->exposed || stream->finished != stream->queued;
}

/* Records that the work up to a checkpoint is done. */
void stream_pass(kiln_stream *stream, struct checkpoint point);
/* These two come after stream_begin. stream_stage gives memory that lives until the work is done, or NULL. */
void *stream_stage(kiln_stream *stream, size_t bytes);
void stream_note_write(kiln_stream *stream, uintptr_t from, uintptr_t to);

/* Memory that was freed before this epoch can be released without waiting. Needs the device's lock. */
uint64_t device_safe_epoch(kiln_device *device);

#endif
