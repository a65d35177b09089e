/* Launches append to a log until the host has seen something in it; later ones get an empty log. The host
 * takes snapshots of the log's start, so events that nobody has waited for yet cost little memory.
 *
 * Logs go straight to the platform, so that they are read even when the stream has failed, and count in no
 * statistics. */
#include "runtime/core/log.h"

#include "runtime/core/queue.h"
#include "runtime/core/results.h"
#include "runtime/core/stream.h"
#include <kiln/abi/log.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_MEBIBYTES = 8, MOST_MEBIBYTES = 1024, SNAPSHOT_RECORD_BYTES = 8 << 10 };

struct log {
    struct log *next;
    struct region region;
    struct kiln_log empty;

    /* Guarded by the device's results.lock. */
    size_t snapshots;     /* that are not yet released */
    bool is_used;         /* it is not known to be empty */
    size_t end;           /* of the records that some snapshot has undertaken to print */
    struct kiln_log seen; /* by the latest snapshot */
};

struct snapshot {
    struct result result;
    struct snapshot *next; /* among the spare ones */
    struct logs *logs;
    struct log *log;
    struct region pinned; /* the header, the first records and a NUL */
    size_t from, to;      /* the records that it has yet to print */
    uint64_t needed;      /* the room that would have been enough, if it is the first to miss records */
};

/* A stream's. */
struct logs {
    kiln_device *device;
    /* Guarded by the stream's lock. */
    struct log *all, *current;
    struct snapshot *attached; /* for `current`, and not yet queued */
    /* Guarded by the device's results.lock. */
    struct snapshot *spare;
    size_t behind; /* snapshots that are finished, and have yet to print */
};

/* ---- Snapshots ---- */

static kiln_status fail_assertion(const struct kiln_log *header) {
    const struct kiln_log_failure *failure = &header->failure;
    const uint64_t *item = failure->global_id, *group = failure->group_id;
    char others[64] = "", what[4 * KILN_LOG_TEXT_SIZE] = "abort was called";
    if (header->failures > 1)
        snprintf(others, sizeof others, "; %" PRIu64 "%s work-items failed in all", header->failures,
                 header->failures >= KILN_LOG_COUNT_LIMIT ? " or more" : "");
    if (failure->line)
        snprintf(what, sizeof what, "%.*s:%" PRIu64 ": %.*s: assertion '%.*s' failed", KILN_LOG_TEXT_SIZE,
                 failure->file, failure->line, KILN_LOG_TEXT_SIZE, failure->function, KILN_LOG_TEXT_SIZE,
                 failure->condition);
    else if (*failure->condition)
        snprintf(what, sizeof what, "%.*s%s%.*s", KILN_LOG_TEXT_SIZE, failure->file,
                 *failure->file ? ": " : "", KILN_LOG_TEXT_SIZE, failure->condition);
    else if (*failure->file)
        snprintf(what, sizeof what, "%.*s: a trap was reached", KILN_LOG_TEXT_SIZE, failure->file);
    return kiln_set_error(KILN_DEVICE_ERROR,
                          "%s in work-item (%" PRIu64 ", %" PRIu64 ", %" PRIu64 ") of group (%" PRIu64
                          ", %" PRIu64 ", %" PRIu64 ")%s",
                          what, item[0], item[1], item[2], group[0], group[1], group[2], others);
}

static kiln_status queue_snapshot(struct result *result, kiln_stream *stream) {
    struct snapshot *snapshot = (struct snapshot *)result;
    const struct region *pinned = &snapshot->pinned, *log = &snapshot->log->region;
    if (stream->logs->attached == snapshot)
        stream->logs->attached = NULL;
    memset(pinned->base, 0, sizeof(struct kiln_log));
    return stream_copy(stream, pinned->base, pinned, log->base, log, pinned->size - 1);
}

/* Prints at once if the snapshot holds all the records, and none before them are left to print. */
static kiln_status finish_snapshot(struct result *result, bool copied) {
    struct snapshot *snapshot = (struct snapshot *)result;
    struct log *log = snapshot->log;
    const struct kiln_log *header = (const struct kiln_log *)snapshot->pinned.base;
    snapshot->from = snapshot->to = snapshot->needed = 0;
    log->is_used |= !copied || header->reserved || header->failures;
    if (!copied || !log->is_used)
        return KILN_OK;

    size_t from = log->end;
    log->end = larger(from, smaller(header->reserved - header->lost, log->empty.capacity));
    snapshot->needed = header->lost && !log->seen.lost ? header->reserved : 0;
    if (log->end <= SNAPSHOT_RECORD_BYTES && !snapshot->logs->behind) {
        log_print_records((const char *)(header + 1) + from, log->end - from);
    } else if (from < log->end) {
        snapshot->from = from;
        snapshot->to = log->end;
        snapshot->logs->behind++;
    }
    bool has_failed = header->failures > log->seen.failures;
    log->seen = *header;
    return has_failed ? fail_assertion(header) : KILN_OK;
}

/* The log's own stream may have later work by now, so this uses another. */
static kiln_status print_rest(const struct snapshot *snapshot) {
    const struct region *log = &snapshot->log->region;
    size_t size = snapshot->to - snapshot->from;
    char *records = new_object(size + 1, "the output of a kernel");
    kiln_stream *stream = records ? kiln_stream_create(log->device) : NULL;
    if (!stream) {
        free(records);
        return kiln_last_status();
    }
    if (stream_begin(stream) == KILN_OK)
        stream_end(stream,
                   stream_copy(stream, records, &(struct region){records, size, .kind = MEMORY_ORDINARY},
                               log->base + sizeof(struct kiln_log) + snapshot->from, log, size));
    kiln_status status = stream_close(stream);
    if (status == KILN_OK)
        log_print_records(records, size);
    free(records);
    return status;
}

static kiln_status release_snapshot(struct result *result) {
    struct snapshot *snapshot = (struct snapshot *)result;
    struct logs *logs = snapshot->logs;
    bool is_behind = snapshot->from < snapshot->to;
    kiln_status status = is_behind ? print_rest(snapshot) : KILN_OK;
    if (snapshot->needed)
        fprintf(stderr,
                "kiln: the rest of the kernels' output was lost; set KILN_PRINTF_MB=%" PRIu64
                " or wait more often\n",
                smaller(snapshot->needed / MEBIBYTE + 1, MOST_MEBIBYTES));
    pthread_mutex_lock(&logs->device->results.lock);
    logs->behind -= is_behind;
    snapshot->log->snapshots--;
    snapshot->next = logs->spare;
    logs->spare = snapshot;
    pthread_mutex_unlock(&logs->device->results.lock);
    return status;
}

static struct snapshot *create_snapshot(struct logs *logs) {
    struct snapshot *snapshot = new_object(sizeof *snapshot, "the output of a kernel");
    if (!snapshot)
        return NULL;
    size_t size = sizeof(struct kiln_log) + SNAPSHOT_RECORD_BYTES + 1;
    *snapshot = (struct snapshot){
        .result = {.queue = queue_snapshot, .finish = finish_snapshot, .release = release_snapshot},
        .logs = logs,
        .pinned = {.size = size, .kind = MEMORY_PINNED, .device = logs->device}};
    if (logs->device->backend->alloc(&snapshot->pinned, size) != KILN_OK) {
        free(snapshot);
        return NULL;
    }
    snapshot->pinned.base[size - 1] = '\0';
    return snapshot;
}

static kiln_status attach_snapshot(kiln_stream *stream, struct logs *logs) {
    pthread_mutex_t *lock = &stream->device->results.lock;
    pthread_mutex_lock(lock);
    struct snapshot *snapshot = logs->spare;
    if (snapshot)
        logs->spare = snapshot->next;
    pthread_mutex_unlock(lock);
    if (!snapshot && !(snapshot = create_snapshot(logs)))
        return kiln_last_status();

    snapshot->log = logs->current;
    kiln_status status = result_attach(stream, &snapshot->result);
    pthread_mutex_lock(lock);
    if (status == KILN_OK) {
        logs->current->snapshots++;
        logs->attached = snapshot;
    } else {
        snapshot->next = logs->spare;
        logs->spare = snapshot;
    }
    pthread_mutex_unlock(lock);
    return status;
}

/* ---- Logs ---- */

static struct log *create_log(kiln_device *device) {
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
    *kiln_log_file_address(&log->empty, KILN_LOG_STDOUT) = (uintptr_t)stdout;
    *kiln_log_file_address(&log->empty, KILN_LOG_STDERR) = (uintptr_t)stderr;
    log->region = (struct region){
        .size = sizeof log->empty + log->empty.capacity, .kind = MEMORY_DEVICE, .device = device};
    if (device->backend->alloc(&log->region, log->region.size) == KILN_OK)
        return log;
    free(log);
    return NULL;
}

/* Makes an empty log the current one, unless that still counts as empty. */
static kiln_status renew_log(kiln_stream *stream, struct logs *logs) {
    pthread_mutex_lock(&stream->device->results.lock);
    bool is_fine = logs->current && !logs->current->is_used;
    struct log *log = logs->all;
    while (log && log->snapshots > 0)
        log = log->next;
    pthread_mutex_unlock(&stream->device->results.lock);
    if (is_fine)
        return KILN_OK;

    logs->current = NULL;
    logs->attached = NULL;
    if (!log) {
        if (!(log = create_log(stream->device)))
            return kiln_last_status();
        log->next = logs->all;
        logs->all = log;
    }
    struct region empty = {(char *)&log->empty, sizeof log->empty, .kind = MEMORY_ORDINARY};
    TRY(stream_copy(stream, log->region.base, &log->region, empty.base, &empty, empty.size));
    log->is_used = false;
    log->end = 0;
    log->seen = log->empty;
    logs->current = log;
    return KILN_OK;
}

kiln_status log_address(kiln_stream *stream, void **address) {
    if (!stream->logs) {
        if (!(stream->logs = new_object(sizeof *stream->logs, "the output of a kernel")))
            return KILN_OUT_OF_MEMORY;
        stream->logs->device = stream->device;
    }
    TRY(renew_log(stream, stream->logs));
    *address = stream->logs->current->region.base;
    return stream->logs->attached ? KILN_OK : attach_snapshot(stream, stream->logs);
}

void log_destroy_all(kiln_stream *stream) {
    struct logs *logs = stream->logs;
    if (!logs)
        return;
    for (struct log *log; (log = logs->all);) {
        logs->all = log->next;
        stream->device->backend->release(&log->region);
        free(log);
    }
    for (struct snapshot *snapshot; (snapshot = logs->spare);) {
        logs->spare = snapshot->next;
        stream->device->backend->release(&snapshot->pinned);
        free(snapshot);
    }
    free(logs);
}
