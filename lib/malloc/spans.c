/* A span whose blocks are all free goes back to its segment, and an empty segment to segments.c, so that memory passes
 * from one size class to another. */
#include "spans.h"

enum { MOST_WASTE_SHARE = 8 }; /* of a span, as a divisor */

/* Zeros are an unlocked mutex in glibc. Each class has a cache line of its own. */
static struct {
    _Alignas(64) pthread_mutex_t lock;
    LIST_HEAD(, span) with_room;
} classes[CLASS_COUNT];

/* ---- Pages ---- */

static pthread_mutex_t pages_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, segment) by_longest_run[SEGMENT_PAGES + 1]; /* of free pages */

static uint64_t page_bits(size_t first, size_t count) {
    return (((uint64_t)1 << count) - 1) << first;
}

static void file_by_room(struct segment *segment) {
    size_t longest = 0;
    for (uint64_t bits = segment->free_pages; bits; bits &= bits >> 1)
        longest++;
    LIST_INSERT_HEAD(&by_longest_run[longest], segment, room_link);
}

/* Takes it out of its list. */
static struct segment *segment_with_room(size_t pages) {
    for (size_t run = pages; run <= SEGMENT_PAGES; run++) {
        struct segment *segment = LIST_FIRST(&by_longest_run[run]);
        if (segment) {
            LIST_REMOVE(segment, room_link);
            return segment;
        }
    }
    struct segment *segment = segment_take(SEGMENT_BYTES, SEGMENT_BYTES);
    if (segment) {
        segment->is_paged = true;
        segment->free_pages = UINT64_MAX;
    }
    return segment;
}

static size_t span_pages(size_t block_size) {
    size_t bytes = round_up(block_size, PAGE_BYTES);
    while (bytes % block_size > bytes / MOST_WASTE_SHARE)
        bytes += PAGE_BYTES;
    return bytes / PAGE_BYTES;
}

static struct span *new_span(unsigned size_class) {
    size_t size = class_size(size_class), pages = span_pages(size), first = 0;
    pthread_mutex_lock(&pages_lock);
    struct segment *segment = segment_with_room(pages);
    if (segment) {
        while (~segment->free_pages & page_bits(first, pages))
            first++;
        segment->free_pages &= ~page_bits(first, pages);
        file_by_room(segment);
    }
    pthread_mutex_unlock(&pages_lock);
    if (!segment)
        return NULL;
    for (size_t page = first; page < first + pages; page++) {
        segment->size_class[page] = (uint8_t)size_class;
        segment->first_page[page] = (uint8_t)first;
    }
    char *start = segment->base + first * PAGE_BYTES;
    struct span *span = &segment->spans[first];
    *span =
        (struct span){.start = start, .untouched = start, .capacity = (uint32_t)(pages * PAGE_BYTES / size)};
    LIST_INSERT_HEAD(&classes[size_class].with_room, span, link);
    return span;
}

static void free_span(struct segment *segment, struct span *span, unsigned size_class) {
    LIST_REMOVE(span, link);
    pthread_mutex_lock(&pages_lock);
    LIST_REMOVE(segment, room_link);
    segment->free_pages |= page_bits(page_of(segment, span->start), span_pages(class_size(size_class)));
    if (segment->free_pages == UINT64_MAX)
        segment_give(segment);
    else
        file_by_room(segment);
    pthread_mutex_unlock(&pages_lock);
}

/* ---- Blocks ---- */

static void *take_block(struct span *span, size_t size) {
    void *block = span->freed;
    if (block) {
        span->freed = *(void **)block;
    } else {
        block = span->untouched;
        span->untouched += size;
    }
    if (++span->used == span->capacity)
        LIST_REMOVE(span, link);
    return block;
}

/* New blocks come in the order of their addresses, so a structure lies as it was built. */
struct blocks spans_take(unsigned size_class, size_t count) {
    struct blocks list = {0};
    void **last = &list.first;
    pthread_mutex_lock(&classes[size_class].lock);
    for (; list.count < count; list.count++) {
        struct span *span = LIST_FIRST(&classes[size_class].with_room);
        if (!span && (list.count || !(span = new_span(size_class))))
            break;
        last = *last = take_block(span, class_size(size_class));
    }
    pthread_mutex_unlock(&classes[size_class].lock);
    *last = NULL;
    return list;
}

void spans_give(unsigned size_class, struct blocks *list, size_t count) {
    pthread_mutex_lock(&classes[size_class].lock);
    while (count--) {
        void *block = pop_block(list);
        struct segment *segment = segment_of(block);
        struct span *span = &segment->spans[segment->first_page[page_of(segment, block)]];
        *(void **)block = span->freed;
        span->freed = block;
        if (span->used-- == span->capacity)
            LIST_INSERT_HEAD(&classes[size_class].with_room, span, link);
        if (!span->used)
            free_span(segment, span, size_class);
    }
    pthread_mutex_unlock(&classes[size_class].lock);
}

static void each_lock(int (*operation)(pthread_mutex_t *)) {
    for (size_t i = 0; i < CLASS_COUNT; i++)
        operation(&classes[i].lock);
    operation(&pages_lock);
    operation(&segments_lock);
}

void spans_lock_all(void) {
    each_lock(pthread_mutex_lock);
}

void spans_unlock_all(void) {
    each_lock(pthread_mutex_unlock);
}
