/* What the allocator of `kilncc --unified-malloc` and the runtime know of each other. The allocator never calls the
 * runtime or a driver, so those may allocate as they like. */
#ifndef KILN_ABI_MALLOC_H
#define KILN_ABI_MALLOC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A segment is one mapping, and no block lies in two. While it is pinned, it keeps its pages. */
enum kiln_segment_choice {
    KILN_SEGMENT_TO_PIN,  /* one that is in use and not pinned; it counts as pinned from then on */
    KILN_SEGMENT_SURPLUS, /* a pinned one that the allocator wants to be rid of */
    KILN_SEGMENT_PINNED,  /* any pinned one */
};

/* Any thread may call these, but only one at a time may be between `next` and `unpin`. */
struct kiln_allocator {
    bool (*holds)(const void *pointer);
    /* Grows whenever there is a new segment of the first two kinds. */
    uint64_t (*changes)(void);
    /* NULL if there is none. */
    void *(*next)(enum kiln_segment_choice choice, size_t *size);
    void (*unpin)(void *segment);
};

/* An executable exports it. Whatever was built with the flag refers to it weakly, which tells kilncc to link it. */
#define KILN_ALLOCATOR_SYMBOL "kiln_allocator"
extern const struct kiln_allocator kiln_allocator;

/* Called as an executable or shared library that was built with the flag starts. The allocator may be NULL. */
void kiln_require_unified_malloc(const struct kiln_allocator *allocator);

#endif
