/* The allocator behind malloc.c, in two layers: pages in heap_pages.c, and blocks in heap.c. It takes no lock, and
 * every atomic operation is on 32 bits. docs/internals/heap.md explains it. */
#ifndef KILN_DEVICE_HEAP_H
#define KILN_DEVICE_HEAP_H

#include "device/libc.h"
#include <kiln/abi/heap.h>

/* Names a function of the process, although the device library may have one of that name. For native code only. */
#define KILN_OF_PROCESS(name) __asm__("\1" #name)

static inline uint32_t peek(const uint32_t *word) {
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

static inline uint32_t acquire(const uint32_t *word) {
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

/* ---- Pages ---- */

enum { NO_PAGE = KILN_HEAP_MOST_PAGES };

struct hold {
    uint32_t page;   /* or NO_PAGE */
    uint32_t before; /* how many holds the slab had */
};

/* How many pages from this one on are free, up to a limit. */
uint32_t kiln_count_free_pages(struct kiln_heap heap, uint32_t first, uint32_t limit);
/* Takes all of the pages, or none. */
bool kiln_claim_pages(struct kiln_heap heap, uint32_t first, uint32_t count);
void kiln_release_pages(struct kiln_heap heap, uint32_t first, uint32_t count);
/* For class 0 this claims `amount` pages, whose address is a multiple of `align` pages. For another it takes that
 * many holds on a slab with room, which it may have to start. */
struct hold kiln_hold_page(struct kiln_heap heap, uint32_t size_class, uint32_t amount, uint32_t align);

/* ---- Blocks. A handle is what kiln_heap_of_launch gives. ----
 * What a caller stored in a block must not move past its free, nor past the malloc that hands it out for another
 * type. So these routines stay calls, and take the block as a pointer. */

/* Why a pointer is not a live block. */
enum kiln_heap_fault { KILN_FOREIGN = -1, KILN_INTERIOR = -2, KILN_ALREADY_FREE = -3 };

/* NULL if there is no room. The alignment is a power of two. */
void *kiln_heap_take(void *handle, size_t bytes, size_t align);
void *kiln_heap_take_cleared(void *handle, size_t bytes);
/* 0, or a fault. */
long kiln_heap_give(void *handle, void *block);
/* How many bytes the block has room for, or a fault. */
long kiln_heap_room(void *handle, void *block);
/* realloc for a live block with that much room. */
void *kiln_heap_resize(void *handle, void *block, size_t room, size_t bytes);

/* Whether it points into the pages of the heap of native code. */
bool kiln_heap_contains(void *handle, void *pointer);

static inline bool is_native(void) {
    return kiln_library_target() == KILN_TARGET_HOST;
}

#endif
