/* The mappings that hold every block. One is either cut into pages, or is a single large block. */
#ifndef KILN_MALLOC_SEGMENTS_H
#define KILN_MALLOC_SEGMENTS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

enum { PAGE_BYTES = 64 << 10, SEGMENT_PAGES = 64, SEGMENT_BYTES = SEGMENT_PAGES * PAGE_BYTES };

/* A run of pages that is cut into blocks of one size class, whose lock guards it. */
struct span {
    LIST_ENTRY(span) link;
    char *start, *untouched;
    void *freed; /* each block holds the address of the next */
    uint32_t used, capacity;
};

/* It lies just after the memory that it describes. */
struct segment {
    char *base;
    size_t size;
    bool is_paged;
    bool is_fresh; /* still all zeros */

    /* Guarded by segments_lock. */
    bool is_pinned, is_in_use;
    TAILQ_ENTRY(segment) state_link;

    /* Guarded by the lock of the pages. */
    LIST_ENTRY(segment) room_link;
    uint64_t free_pages;

    uint8_t size_class[SEGMENT_PAGES], first_page[SEGMENT_PAGES]; /* of each page's span */
    struct span spans[SEGMENT_PAGES];                             /* by their first page */
};

/* The last lock to be taken. */
extern pthread_mutex_t segments_lock;

/* At least that size, aligned to `align` and to SEGMENT_BYTES. NULL if the system has no memory. */
struct segment *segment_take(size_t size, size_t align);
void segment_give(struct segment *segment);
/* NULL for an address that lies in none. This takes no lock. */
struct segment *segment_of(const void *pointer);

static inline size_t round_up(size_t size, size_t power_of_two) {
    return (size + power_of_two - 1) & -power_of_two;
}

#endif
