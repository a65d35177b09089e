#include "runtime/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local struct failure latest;

const char *kiln_last_error(void) {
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
    memcpy(to->message, from->message, strlen(from->message) + 1);
}

void failure_save(struct failure *failure) {
    failure_copy(failure, &latest);
}

kiln_status failure_restore(const struct failure *failure) {
    failure_copy(&latest, failure);
    return failure->status;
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
