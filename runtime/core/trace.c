/* Each piece of work lies between two stamps. A wait adds one more to the now idle stream, reads the host's
 * clock as it is reached, and places the others by their distance from it.
 *
 * The file is valid JSON after every write. Work whose stamps fail is left out; tracing never fails it. */
#include "runtime/core/trace.h"

#include "runtime/base/objects.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <unistd.h>

struct span {
    struct span *next;
    void *start, *end;
    const char *category;
    char details[160];
    char name[];
};

struct trace_track {
    unsigned number;
    uint64_t end_ns; /* of the last span written; guarded by the file's lock */
    void *start;     /* of the work being queued */
    struct span *spans, **last;
};

static const char closing[] = "\n]}\n";
static pthread_mutex_t file_lock = PTHREAD_MUTEX_INITIALIZER;
static FILE *_Atomic file;
static bool in_child;
static uint64_t origin;
static atomic_uint track_count;

/* ---- The file ---- */

/* Replaces %p with the process's id, so that the ranks of one job can write a file each. */
static void expand_path(char *path, size_t size, const char *pattern) {
    const char *place = strstr(pattern, "%p");
    if (place)
        snprintf(path, size, "%.*s%d%s", (int)(place - pattern), pattern, getpid(), place + 2);
    else
        snprintf(path, size, "%s", pattern);
}

static void close_array(FILE *out) {
    fputs(closing, out);
    fflush(out);
}

static kiln_status open_file(const char *pattern) {
    char path[PATH_MAX];
    expand_path(path, sizeof path, pattern);
    FILE *out = fopen(path, "we");
    if (!out || fseek(out, 0, SEEK_SET) != 0) {
        kiln_set_error(KILN_INVALID_ARGUMENT, "cannot write '%s' (from KILN_TRACE): %s", path,
                       strerror(errno));
        if (out)
            fclose(out);
        return KILN_INVALID_ARGUMENT;
    }
    fprintf(out,
            "{\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":"
            "\"Kiln\"}}",
            getpid());
    close_array(out);
    origin = now_ns();
    file = out;
    return KILN_OK;
}

kiln_status trace_start(void) {
    const char *pattern = getenv("KILN_TRACE");
    if (!pattern || !*pattern || in_child)
        return KILN_OK;
    pthread_mutex_lock(&file_lock);
    kiln_status status = file ? KILN_OK : open_file(pattern);
    pthread_mutex_unlock(&file_lock);
    return status;
}

bool trace_is_on(void) {
    return file != NULL;
}

void trace_stop_in_child(void) {
    if (!file)
        return;
    __fpurge(file); /* or what the parent has buffered would be written again at exit */
    in_child = true;
    file = NULL;
}

static void write_string(const char *text) {
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        fprintf(file, *c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
}

/* In microseconds. printf's %f would follow the locale. */
static void write_time(const char *key, uint64_t ns) {
    fprintf(file, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, ns / 1000, ns % 1000);
}

/* ---- Spans ---- */

kiln_status trace_add_track(kiln_stream *stream) {
    if (!file)
        return KILN_OK;
    struct trace_track *track = stream->track = new_object(sizeof *track, "a stream's trace");
    if (!track)
        return KILN_OUT_OF_MEMORY;
    track->number = ++track_count;
    track->last = &track->spans;
    return KILN_OK;
}

static void *record(kiln_stream *stream) {
    struct failure before;
    failure_save(&before);
    void *stamp = NULL;
    kiln_status status = stream->device->backend->stamp_record(stream, &stamp);
    failure_restore(&before);
    return status == KILN_OK ? stamp : NULL;
}

static void discard(kiln_device *device, void *stamp) {
    if (stamp)
        device->backend->stamp_destroy(device, stamp);
}

void trace_begin(kiln_stream *stream) {
    stream->track->start = record(stream);
}

void trace_end(kiln_stream *stream, const char *category, const char *name, const char *format, ...) {
    struct trace_track *track = stream->track;
    struct span *span = calloc(1, sizeof *span + strlen(name) + 1);
    if (!span) {
        discard(stream->device, track->start);
        return;
    }
    span->start = track->start;
    span->end = record(stream);
    span->category = category;
    memcpy(span->name, name, strlen(name) + 1);
    va_list args;
    va_start(args, format);
    vsnprintf(span->details, sizeof span->details, format, args);
    va_end(args);
    *track->last = span;
    track->last = &span->next;
}

struct span *trace_take(kiln_stream *stream) {
    struct trace_track *track = stream->track;
    struct span *spans = track->spans;
    track->spans = NULL;
    track->last = &track->spans;
    return spans;
}

/* A stamp, and the moment at which it was reached. */
struct anchor {
    void *stamp;
    uint64_t ns;
};

static struct anchor drop_anchor(kiln_stream *stream) {
    pthread_mutex_lock(&stream->lock);
    void *stamp = record(stream);
    pthread_mutex_unlock(&stream->lock);
    if (stamp)
        stream->device->backend->stamp_wait(stream->device, stamp);
    return (struct anchor){stamp, now_ns() - origin};
}

static bool distance(kiln_device *device, void *from, void *to, uint64_t *ns) {
    double seconds = 0;
    if (!from || !to || device->backend->stamp_elapsed(device, from, to, &seconds) != KILN_OK)
        return false;
    *ns = seconds > 0 ? (uint64_t)(seconds * 1e9) : 0;
    return true;
}

static void write_span(kiln_stream *stream, const struct span *span, struct anchor anchor) {
    struct trace_track *track = stream->track;
    uint64_t age, duration;
    if (!distance(stream->device, span->start, anchor.stamp, &age) ||
        !distance(stream->device, span->start, span->end, &duration))
        return;
    if (!track->end_ns)
        fprintf(file,
                ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%d,\"tid\":%u,"
                "\"args\":{\"name\":\"%s stream\"}}",
                getpid(), track->number, stream->device->info.id);
    /* Viewers drop spans that overlap, as rounding could make them. */
    uint64_t start = larger(anchor.ns - smaller(age, anchor.ns), track->end_ns + 1);
    track->end_ns = start + duration;

    fprintf(file, ",\n{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"", span->category);
    write_string(span->name);
    fprintf(file, "\",\"pid\":%d,\"tid\":%u", getpid(), track->number);
    write_time("ts", start);
    write_time("dur", duration);
    fprintf(file, ",\"args\":{%s}}", span->details);
}

void trace_write(kiln_stream *stream, struct span *spans) {
    struct failure before;
    failure_save(&before);
    struct anchor anchor = drop_anchor(stream);
    if (file) {
        pthread_mutex_lock(&file_lock);
        fseek(file, -(long)strlen(closing), SEEK_END);
        for (const struct span *span = spans; span; span = span->next)
            write_span(stream, span, anchor);
        close_array(file);
        pthread_mutex_unlock(&file_lock);
    }
    discard(stream->device, anchor.stamp);
    for (struct span *next; spans; spans = next) {
        next = spans->next;
        discard(stream->device, spans->start);
        discard(stream->device, spans->end);
        free(spans);
    }
    failure_restore(&before);
}
