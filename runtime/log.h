/* What kernels print and assert. A stream's launches write to a log on the device, which the next wait
 * collects. */
#ifndef KILN_RUNTIME_LOG_H
#define KILN_RUNTIME_LOG_H

#include <kiln/runtime.h>

struct log;

/* These three need the stream's lock. */
/* The log for the launch that is about to be queued. */
kiln_status log_address(kiln_stream *stream, void **address);
/* Ends the log in use, so that later launches get another. NULL if there is none. */
struct log *log_take(kiln_stream *stream);
void log_give_back(kiln_stream *stream, struct log *log);

/* Prints a log once the work before log_take is done. Fails if an assertion did. */
kiln_status log_report(kiln_stream *stream, struct log *log);
/* The stream has no work left. */
void log_destroy_all(kiln_stream *stream);

/* log_print.c. The records come from a kernel, which may have damaged them. */
void log_print_records(const char *records, size_t size);

#endif
