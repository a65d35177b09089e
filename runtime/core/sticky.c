#include "runtime/core/sticky.h"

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
