/* A stream's first failure sticks to it, until a wait returns it. */
#ifndef KILN_RUNTIME_STICKY_H
#define KILN_RUNTIME_STICKY_H

#include "runtime/base/objects.h"

/* Makes the latest failure stick, if `status` is one, unlocks the stream, and returns the status. */
kiln_status stream_end(kiln_stream *stream, kiln_status status);
/* The same for a stream that is not locked. */
kiln_status stream_stick(kiln_stream *stream, kiln_status status);
/* For work that turns out to be empty: returns the error that has stuck, if any. */
kiln_status stream_skip(kiln_stream *stream);

#endif
