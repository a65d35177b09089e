/* Each thread's latest failure. kiln_set_error records one. */
#ifndef KILN_RUNTIME_ERROR_H
#define KILN_RUNTIME_ERROR_H

#include <kiln/runtime.h>

/* Of fixed size, so that reporting needs no memory. Longer messages are cut. */
struct failure {
    kiln_status status;
    uint64_t serial; /* the same in every copy */
    char message[4096];
};

void failure_save(struct failure *failure);
/* Makes it this thread's latest failure, and returns its status. */
kiln_status failure_restore(const struct failure *failure);
/* Saves the latest failure if `status` is one, and `first` holds none yet. */
void failure_keep_first(struct failure *first, kiln_status status);

/* The user knows of a failure once a wait or a query has returned it, or kiln_last_error its message. */
void failure_mark_known(const struct failure *failure);
/* The same for the latest failure, if `status` is one. Returns the status. */
kiln_status tell_user(kiln_status status);
/* For a failure that no call will return: prints it on stderr, unless the user knows of it. */
void failure_report(const struct failure *failure, const char *device);

/* Keeps the latest failure, which is what made the handle NULL. */
kiln_status fail_null(const char *handle);
kiln_status fail_no_memory(const char *purpose);

/* calloc that records its failure. */
void *new_object(size_t size, const char *purpose);

/* Passes on a failure, in a function that has nothing to undo. */
#define TRY(call)                   \
    do {                            \
        kiln_status tried = (call); \
        if (tried != KILN_OK)       \
            return tried;           \
    } while (0)

#endif
