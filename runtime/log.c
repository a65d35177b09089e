/* Logs go straight to the platform, so that they are read even when the stream has failed, and count in no
 * statistics. */
#include "runtime/log.h"

#include "runtime/log_format.h"
#include "runtime/objects.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_MEBIBYTES = 8, MOST_MEBIBYTES = 1024 };

struct log {
    struct log *next; /* among the spare ones */
    struct region region;
    bool is_empty;       /* on the device */
    kiln_status fetched; /* how queueing the copy to `header` went */
    struct kiln_log empty, header;
};

static kiln_status copy(kiln_stream *stream, const struct log *log, void *to, const void *from,
                        size_t bytes) {
    bool upwards = to == log->region.base;
    struct region host = {upwards ? (char *)from : to, bytes, .kind = MEMORY_ORDINARY};
    return stream->device->backend->copy(stream, &(struct transfer){to, from, bytes, 1, bytes, bytes,
                                                                    upwards ? log->region : host,
                                                                    upwards ? host : log->region});
}

static struct log *create(kiln_device *device) {
    const char *setting = getenv("KILN_PRINTF_MB");
    char *end = NULL;
    size_t mebibytes = setting && *setting ? strtoul(setting, &end, 10) : DEFAULT_MEBIBYTES;
    if ((end && *end) || mebibytes < 1 || mebibytes > MOST_MEBIBYTES) {
        kiln_set_error(KILN_INVALID_ARGUMENT, "KILN_PRINTF_MB is '%s', not a number from 1 to %d", setting,
                       MOST_MEBIBYTES);
        return NULL;
    }
    struct log *log = new_object(sizeof *log, "the output of a kernel");
    if (!log)
        return NULL;
    log->empty = (struct kiln_log){.version = KILN_LOG_VERSION, .capacity = mebibytes * MEBIBYTE};
    log->region = (struct region){
        .size = sizeof log->empty + log->empty.capacity, .kind = MEMORY_DEVICE, .device = device};
    if (device->backend->alloc(&log->region, log->region.size) == KILN_OK)
        return log;
    free(log);
    return NULL;
}

kiln_status log_address(kiln_stream *stream, void **address) {
    if (!stream->log) {
        struct log *log = stream->spare_logs ? stream->spare_logs : create(stream->device);
        if (!log)
            return kiln_last_status();
        stream->spare_logs = log;
        if (!log->is_empty)
            TRY(copy(stream, log, log->region.base, &log->empty, sizeof log->empty));
        stream->spare_logs = log->next;
        stream->log = log;
        stream->has_logged = true;
    }
    *address = stream->log->region.base;
    return KILN_OK;
}

struct log *log_take(kiln_stream *stream) {
    struct log *log = stream->log;
    stream->log = NULL;
    if (log) {
        log->is_empty = false;
        log->fetched = copy(stream, log, &log->header, log->region.base, sizeof log->header);
    }
    return log;
}

void log_give_back(kiln_stream *stream, struct log *log) {
    log->next = stream->spare_logs;
    stream->spare_logs = log;
}

static kiln_status print_records(kiln_stream *stream, struct log *log) {
    size_t size = smaller(log->header.reserved - log->header.lost, log->empty.capacity);
    char *records = new_object(size + 1, "the output of a kernel");
    if (!records)
        return KILN_OUT_OF_MEMORY;
    pthread_mutex_lock(&stream->lock);
    kiln_status status =
        size ? copy(stream, log, records, log->region.base + sizeof log->header, size) : KILN_OK;
    pthread_mutex_unlock(&stream->lock);
    /* Also after a failure, as the copy may have been queued before it. */
    kiln_status waited = stream->device->backend->stream_wait(stream);
    status = status != KILN_OK ? status : waited;
    if (status == KILN_OK)
        log_print_records(records, size);
    free(records);
    if (log->header.lost)
        fprintf(stderr,
                "kiln: the rest of the kernels' output was lost; set KILN_PRINTF_MB=%" PRIu64
                " or wait more often\n",
                log->header.reserved / MEBIBYTE + 1);
    return status;
}

static kiln_status fail_assertion(const struct kiln_log *header) {
    const struct kiln_log_failure *failure = &header->failure;
    const uint64_t *item = failure->global_id, *group = failure->group_id;
    char others[64] = "", what[4 * KILN_LOG_TEXT_SIZE] = "abort was called";
    if (header->failures > 1)
        snprintf(others, sizeof others, "; %" PRIu64 " work-items failed in all", header->failures);
    if (failure->line)
        snprintf(what, sizeof what, "%.*s:%" PRIu64 ": %.*s: assertion '%.*s' failed", KILN_LOG_TEXT_SIZE,
                 failure->file, failure->line, KILN_LOG_TEXT_SIZE, failure->function, KILN_LOG_TEXT_SIZE,
                 failure->condition);
    else if (*failure->file)
        snprintf(what, sizeof what, "%.*s: a trap was reached", KILN_LOG_TEXT_SIZE, failure->file);
    return kiln_set_error(KILN_DEVICE_ERROR,
                          "%s in work-item (%" PRIu64 ", %" PRIu64 ", %" PRIu64 ") of group (%" PRIu64
                          ", %" PRIu64 ", %" PRIu64 ")%s",
                          what, item[0], item[1], item[2], group[0], group[1], group[2], others);
}

kiln_status log_report(kiln_stream *stream, struct log *log) {
    TRY(log->fetched);
    log->is_empty = !log->header.reserved && !log->header.failures;
    kiln_status status = log->header.reserved ? print_records(stream, log) : KILN_OK;
    return log->header.failures ? fail_assertion(&log->header) : status;
}

void log_destroy_all(kiln_stream *stream) {
    for (struct log *log; (log = stream->spare_logs);) {
        stream->spare_logs = log->next;
        stream->device->backend->release(&log->region);
        free(log);
    }
}
