#include "runtime/base/error.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local struct failure latest;

/* The serials of failures that the user knows of. One that is overwritten is at worst told twice. */
enum { KNOWN_SLOTS = 256 };
static _Atomic uint64_t serials, known[KNOWN_SLOTS];

void failure_mark_known(const struct failure *failure) {
    if (failure->status != KILN_OK)
        known[failure->serial % KNOWN_SLOTS] = failure->serial;
}

kiln_status tell_user(kiln_status status) {
    if (status != KILN_OK && status != KILN_NOT_READY)
        failure_mark_known(&latest);
    return status;
}

void failure_report(const struct failure *failure, const char *device) {
    if (failure->status != KILN_OK && known[failure->serial % KNOWN_SLOTS] != failure->serial)
        fprintf(stderr, "kiln: work on %s failed, and no wait returned the error: %s\n", device,
                failure->message);
    failure_mark_known(failure);
}

const char *kiln_last_error(void) {
    failure_mark_known(&latest);
    return latest.message;
}

kiln_status kiln_last_status(void) {
    return latest.status;
}

const char *kiln_status_name(kiln_status status) {
#define NAME(status) \
    case status:     \
        return #status
    switch (status) {
        NAME(KILN_OK);
        NAME(KILN_INVALID_ARGUMENT);
        NAME(KILN_OUT_OF_RANGE);
        NAME(KILN_OUT_OF_MEMORY);
        NAME(KILN_UNAVAILABLE);
        NAME(KILN_UNSUPPORTED);
        NAME(KILN_NOT_FOUND);
        NAME(KILN_BAD_IMAGE);
        NAME(KILN_COMPILE_ERROR);
        NAME(KILN_DEVICE_ERROR);
        NAME(KILN_NOT_READY);
    }
    return "an unknown status";
}

kiln_status kiln_set_error(kiln_status status, const char *format, ...) {
    static const char cut[] = " [...]";
    struct failure next; /* apart from `latest`, which may be an argument */
    next.status = status;
    next.serial = ++serials;
    va_list args;
    va_start(args, format);
    int length = vsnprintf(next.message, sizeof next.message, format, args);
    va_end(args);
    if (length >= (int)sizeof next.message)
        memcpy(next.message + sizeof next.message - sizeof cut, cut, sizeof cut);
    return failure_restore(&next);
}

static void failure_copy(struct failure *to, const struct failure *from) {
    to->status = from->status;
    to->serial = from->serial;
    memcpy(to->message, from->message, strlen(from->message) + 1);
}

void failure_save(struct failure *failure) {
    failure_copy(failure, &latest);
}

kiln_status failure_restore(const struct failure *failure) {
    failure_copy(&latest, failure);
    return failure->status;
}

void failure_keep_first(struct failure *first, kiln_status status) {
    if (status != KILN_OK && first->status == KILN_OK)
        failure_save(first);
}

kiln_status fail_null(const char *handle) {
    return latest.status ? latest.status : kiln_set_error(KILN_INVALID_ARGUMENT, "the %s is NULL", handle);
}

kiln_status fail_no_memory(const char *purpose) {
    return kiln_set_error(KILN_OUT_OF_MEMORY, "the host has no memory left for %s", purpose);
}

void *new_object(size_t size, const char *purpose) {
    void *object = calloc(1, size);
    if (!object)
        fail_no_memory(purpose);
    return object;
}
