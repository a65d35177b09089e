/* What other files need of the calls on streams. */
#ifndef KILN_RUNTIME_STREAM_H
#define KILN_RUNTIME_STREAM_H

#include "runtime/base/objects.h"

/* kiln_stream_query, but a failure does not count as known to the user. */
kiln_status stream_query(kiln_stream *stream);
/* Prints the thread's latest failure, unless the user knows of it. */
void report_latest(const kiln_device *device);

/* Waits, takes the stream off its device, and returns its first failure. stream_free must follow. */
kiln_status stream_retire(kiln_stream *stream);
void stream_free(kiln_stream *stream);
/* Both, for a stream of the runtime's own, which has no attachments and has launched nothing. */
kiln_status stream_close(kiln_stream *stream);

#endif
