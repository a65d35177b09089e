/* Each thread's latest failure. kiln_set_error records one. */
#ifndef KILN_RUNTIME_ERROR_H
#define KILN_RUNTIME_ERROR_H

#include <kiln/runtime.h>

/* Of fixed size, so that reporting needs no memory. Longer messages are cut. */
struct failure {
    kiln_status status;
    char message[4096];
};

void failure_save(struct failure *failure);
/* Makes it this thread's latest failure, and returns its status. */
kiln_status failure_restore(const struct failure *failure);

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
