/* What log.c offers the rest of the library. */
#ifndef KILN_DEVICE_LOG_H
#define KILN_DEVICE_LOG_H

#include "device/device.h"
#include <kiln/abi/log.h>

/* kiln-bind-log lowers this. */
struct kiln_log *kiln_log_of_launch(void) KILN_PURE_;

static inline bool is_usable(const struct kiln_log *log) {
    return log && log->version == KILN_LOG_VERSION;
}

void kiln_print(unsigned file, const char *format, const uint64_t *words, unsigned arguments,
                unsigned word_count);
/* Adds a record of bytes that the host writes as they are, and returns their place, or NULL if there is no room. */
char *kiln_log_bytes(struct kiln_log *log, unsigned file, size_t length);

#endif
