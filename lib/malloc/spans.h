/* The blocks of each size class, which all threads share. */
#ifndef KILN_MALLOC_SPANS_H
#define KILN_MALLOC_SPANS_H

#include "segments.h"

/* Classes go up in steps of 16 bytes to 128, and from there in four steps to each doubling. */
enum { LEAST_BLOCK = 16, LARGEST_IN_SPAN = SEGMENT_BYTES / 2, CLASS_COUNT = 64 };

/* The size is not 0. A multiple of a power of two gets a class whose size is one too. */
static inline unsigned class_of(size_t size) {
    if (size <= 128)
        return (unsigned)(size - 1) / LEAST_BLOCK;
    unsigned step_bits = 61 - (unsigned)__builtin_clzl(size - 1);
    return 4 * (step_bits - 4) + (unsigned)((size - 1) >> step_bits);
}

static inline size_t class_size(unsigned size_class) {
    return size_class < 8 ? (size_t)(size_class + 1) * LEAST_BLOCK
                          : (size_t)(size_class % 4 + 5) << (size_class / 4 + 3);
}

static inline size_t page_of(const struct segment *segment, const void *pointer) {
    return (size_t)((const char *)pointer - segment->base) / PAGE_BYTES;
}

/* A list of blocks, each of which holds the address of the next. */
struct blocks {
    void *first;
    size_t count;
};

static inline void *pop_block(struct blocks *list) {
    void *block = list->first;
    list->first = *(void **)block;
    list->count--;
    return block;
}

static inline void push_block(struct blocks *list, void *block) {
    *(void **)block = list->first;
    *list = (struct blocks){block, list->count + 1};
}

/* Up to `count` blocks; none if the system has no memory. */
struct blocks spans_take(unsigned size_class, size_t count);
/* Takes that many off the list. */
void spans_give(unsigned size_class, struct blocks *list, size_t count);

/* Around a fork, these take and release every lock of the allocator. */
void spans_lock_all(void);
void spans_unlock_all(void);

#endif
