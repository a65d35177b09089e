/* The malloc of `kilncc --unified-malloc`. It replaces glibc's for the whole process, in the way that glibc provides
 * for, so strdup, getline and other libraries use it too.
 *
 * glibc's own cannot serve: it unmaps and discards pages when it likes, and a device must be told first. */
#include "spans.h"

#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

/* For blocks of code that is bound to glibc's allocator itself. */
void glibc_free(void *block) __asm__("__libc_free");
void *glibc_realloc(void *block, size_t size) __asm__("__libc_realloc");

/* ---- Each thread's cache of free blocks ---- */

enum { BATCH_BYTES = 16 << 10, LARGEST_BATCH = 64 };

static _Thread_local struct {
    enum { UNUSED, OPEN, CLOSED } state;
    struct cache {
        struct blocks blocks;
        size_t limit; /* 0 unless it is open */
    } caches[CLASS_COUNT];
} thread;

static pthread_key_t thread_key;
static _Atomic bool has_key;

static void close_caches(void *unused) {
    (void)unused;
    thread.state = CLOSED;
    for (unsigned i = 0; i < CLASS_COUNT; i++) {
        thread.caches[i].limit = 0;
        spans_give(i, &thread.caches[i].blocks, thread.caches[i].blocks.count);
    }
}

/* Other libraries' handlers may allocate, so those for a fork must be the first to be registered, which is sooner
 * than any constructor could. Each call here may allocate too. */
static void open_caches(void) {
    static atomic_flag started = ATOMIC_FLAG_INIT;
    thread.state = CLOSED;
    if (!atomic_flag_test_and_set(&started)) {
        pthread_atfork(spans_lock_all, spans_unlock_all, spans_unlock_all);
        has_key = pthread_key_create(&thread_key, close_caches) == 0;
    }
    if (!has_key || pthread_setspecific(thread_key, &thread) != 0)
        return;
    thread.state = OPEN;
    for (unsigned i = 0; i < CLASS_COUNT; i++) {
        size_t batch = BATCH_BYTES / class_size(i);
        thread.caches[i].limit = 2 * (batch < LARGEST_BATCH ? batch : LARGEST_BATCH);
    }
}

static void *refill_and_pop(unsigned size_class) {
    if (thread.state == UNUSED)
        open_caches();
    struct cache *cache = &thread.caches[size_class];
    cache->blocks = spans_take(size_class, cache->limit ? cache->limit / 2 : 1);
    return cache->blocks.count ? pop_block(&cache->blocks) : NULL;
}

/* A thread that has only freed gets no cache: glibc frees after it has run a thread's destructors. */
static void free_small(unsigned size_class, void *block) {
    struct cache *cache = &thread.caches[size_class];
    if (cache->blocks.first == block) {
        static const char message[] = "kiln: a block from malloc was freed twice\n";
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
        abort();
    }
    push_block(&cache->blocks, block);
    if (cache->blocks.count > cache->limit)
        spans_give(size_class, &cache->blocks, cache->blocks.count - cache->limit / 2);
}

/* ---- Blocks of any size ---- */

static void *allocate_segment(size_t size, size_t align) {
    struct segment *segment = segment_take(size, align);
    if (!segment)
        return NULL;
    segment->is_paged = false;
    return segment->base;
}

/* The alignment is a power of two. */
static inline void *allocate(size_t size, size_t align) {
    void *block;
    if (size > LARGEST_IN_SPAN || align > PAGE_BYTES) {
        block = allocate_segment(size ? size : 1, align);
    } else {
        unsigned size_class = class_of(round_up(size ? size : 1, align));
        struct blocks *cached = &thread.caches[size_class].blocks;
        block = cached->count ? pop_block(cached) : refill_and_pop(size_class);
    }
    if (!block)
        errno = ENOMEM;
    return block;
}

static size_t size_of(const struct segment *segment, const void *block) {
    return segment->is_paged ? class_size(segment->size_class[page_of(segment, block)]) : segment->size;
}

static inline void release(void *block) {
    struct segment *segment = segment_of(block);
    if (!segment)
        glibc_free(block);
    else if (segment->is_paged)
        free_small(segment->size_class[page_of(segment, block)], block);
    else
        segment_give(segment);
}

/* ---- The functions that glibc asks of a replacement ---- */

EXPORT void *malloc(size_t size) {
    return allocate(size, LEAST_BLOCK);
}

EXPORT void free(void *ptr) {
    if (ptr)
        release(ptr);
}

EXPORT void *calloc(size_t nmemb, size_t size) {
    size_t bytes;
    void *block = allocate(__builtin_mul_overflow(nmemb, size, &bytes) ? SIZE_MAX : bytes, LEAST_BLOCK);
    return block && (bytes <= LARGEST_IN_SPAN || !segment_of(block)->is_fresh) ? memset(block, 0, bytes)
                                                                               : block;
}

/* Only glibc knows the size of its block, so it first makes that the new one. */
static void *adopt(void *block, size_t size) {
    void *moved = allocate(size, LEAST_BLOCK), *resized = moved ? glibc_realloc(block, size) : NULL;
    if (resized)
        memcpy(moved, resized, size);
    free(resized ? resized : moved);
    return resized ? moved : NULL;
}

EXPORT void *realloc(void *ptr, size_t size) {
    if (!ptr)
        return allocate(size, LEAST_BLOCK);
    if (!size) {
        release(ptr);
        return NULL;
    }
    const struct segment *segment = segment_of(ptr);
    if (!segment)
        return adopt(ptr, size);
    size_t old_size = size_of(segment, ptr);
    if (size <= old_size && size >= old_size / 2)
        return ptr;
    /* A large block that grows a little at a time must not be copied each time. */
    size_t ahead = old_size + old_size / 4;
    void *moved = !segment->is_paged && size > old_size && size < ahead ? allocate_segment(ahead, 1) : NULL;
    if (!moved && !(moved = allocate(size, LEAST_BLOCK)))
        return size < old_size ? ptr : NULL;
    memcpy(moved, ptr, size < old_size ? size : old_size);
    release(ptr);
    return moved;
}

/* As in glibc, any other alignment stands for the next power of two. */
EXPORT void *memalign(size_t alignment, size_t size) {
    size_t power = LEAST_BLOCK;
    while (power < alignment && power <= SIZE_MAX / 2)
        power *= 2;
    return allocate(size, power);
}

EXPORT void *aligned_alloc(size_t alignment, size_t size) {
    return memalign(alignment, size);
}

EXPORT int posix_memalign(void **memptr, size_t alignment, size_t size) {
    if (alignment < sizeof(void *) || alignment & (alignment - 1))
        return EINVAL;
    void *block = memalign(alignment, size);
    if (block)
        *memptr = block;
    return block ? 0 : ENOMEM;
}

EXPORT void *valloc(size_t size) {
    return memalign((size_t)getpagesize(), size);
}

/* Every block's size is a multiple of its alignment. */
EXPORT void *pvalloc(size_t size) {
    return memalign((size_t)getpagesize(), size);
}

EXPORT size_t malloc_usable_size(void *ptr) {
    const struct segment *segment = segment_of(ptr);
    return segment ? size_of(segment, ptr) : 0;
}
