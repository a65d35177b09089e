/* $KILN_TRACE: kernels and copies as a timeline in the Trace Event format, timed by the device's clock. */
#ifndef KILN_RUNTIME_TRACE_H
#define KILN_RUNTIME_TRACE_H

#include <kiln/runtime.h>
#include <stdbool.h>

/* Opens the file, if one is asked for and it is not open yet. */
kiln_status trace_start(void);
bool trace_is_on(void);
/* The file stays the parent's. */
void trace_stop_in_child(void);

/* Sets stream->track while tracing. It is one allocation, which the stream frees. */
kiln_status trace_add_track(kiln_stream *stream);

/* These surround the work, with the stream locked. The format gives the members of a JSON object. */
#define TRACE_BEGIN(stream) ((stream)->track ? trace_begin(stream) : (void)0)
#define TRACE_END(stream, ...) ((stream)->track ? trace_end(stream, __VA_ARGS__) : (void)0)
void trace_begin(kiln_stream *stream);
void trace_end(kiln_stream *stream, const char *category, const char *name, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* A wait takes what has been queued, with the stream locked, and writes it out once it is done. */
struct span *trace_take(kiln_stream *stream);
void trace_write(kiln_stream *stream, struct span *spans);

#endif
