/* Which of the program's variables a device's unfinished launches use. The mirror keeps the list, and copies
 * consult it. */
#ifndef KILN_RUNTIME_USE_H
#define KILN_RUNTIME_USE_H

#include "runtime/core/results.h"

/* The launches of one stream from one collection of results to the next. */
struct use {
    struct result result;
    LIST_ENTRY(use) link;
    struct use *next_spare;
    struct mirror *mirror;
    kiln_stream *stream;
    bool is_open, writes;
    uintptr_t written_from, written_to;
    struct region pinned; /* receives the written variables, one after the other */
    unsigned char access[];
};

static inline bool may_write(const struct use *use, const void *start, size_t bytes) {
    return (uintptr_t)start < use->written_to && use->written_from < (uintptr_t)start + bytes;
}

/* Waits for the launches that may write program variables among these bytes of the host's. */
void uses_settle(kiln_device *device, const void *start, size_t bytes);

#endif
