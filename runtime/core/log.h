/* What kernels print and assert. A stream's launches write to a log on the device, and the host collects it
 * as one of their results. */
#ifndef KILN_RUNTIME_LOG_H
#define KILN_RUNTIME_LOG_H

#include <kiln/runtime.h>

/* The log for the launch that is about to be queued. Comes after stream_begin. */
kiln_status log_address(kiln_stream *stream, void **address);
/* The stream has no work left. */
void log_destroy_all(kiln_stream *stream);

/* log_print.c. The records come from a kernel, which may have damaged them. */
void log_print_records(const char *records, size_t size);

#endif
