/* A device that reaches only pinned memory goes on using the pages that it was given, whatever is mapped at their
 * address later. So a pinned segment goes back to the system only once the runtime has let go of it. */
#include "segments.h"

#include <kiln/abi/malloc.h>
#include <stdatomic.h>
#include <sys/mman.h>

/* RECORD_BYTES is a multiple of any system's page. */
enum { RECORD_BYTES = PAGE_BYTES, MOST_IDLE_BYTES = 64 << 20 };
enum { ADDRESS_BITS = 48, LEAF_ENTRIES = 8192 };
#define LEAF_COUNT (((size_t)1 << ADDRESS_BITS) / SEGMENT_BYTES / LEAF_ENTRIES)

pthread_mutex_t segments_lock = PTHREAD_MUTEX_INITIALIZER;

/* Each segment is in one of these, but for a surplus one that the runtime is unpinning. The oldest is first. */
TAILQ_HEAD(segments, segment);
static struct segments unpinned = TAILQ_HEAD_INITIALIZER(unpinned), pinned = TAILQ_HEAD_INITIALIZER(pinned),
                       idle = TAILQ_HEAD_INITIALIZER(idle), surplus = TAILQ_HEAD_INITIALIZER(surplus);
static size_t idle_bytes;
static _Atomic uint64_t change_count;

/* ---- From an address to its segment ---- */

/* An entry for each SEGMENT_BYTES of the address space. */
typedef struct segment *_Atomic entry;
static entry *_Atomic leaves[LEAF_COUNT];

static void *map_zeros(size_t size) {
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

/* A record's own address is the end of its segment, so a stray pointer reads no record. */
struct segment *segment_of(const void *pointer) {
    uintptr_t number = (uintptr_t)pointer / SEGMENT_BYTES;
    entry *leaf = number / LEAF_ENTRIES < LEAF_COUNT ? leaves[number / LEAF_ENTRIES] : NULL;
    struct segment *segment = leaf ? leaf[number % LEAF_ENTRIES] : NULL;
    return (uintptr_t)pointer < (uintptr_t)segment ? segment : NULL;
}

static bool set_entries(const struct segment *segment, struct segment *value) {
    for (size_t offset = 0; offset < segment->size; offset += SEGMENT_BYTES) {
        uintptr_t number = (uintptr_t)(segment->base + offset) / SEGMENT_BYTES;
        if (number / LEAF_ENTRIES >= LEAF_COUNT)
            return false;
        entry *_Atomic *leaf = &leaves[number / LEAF_ENTRIES];
        if (!*leaf && !(value && (*leaf = map_zeros(LEAF_ENTRIES * sizeof(entry)))))
            return false;
        (*leaf)[number % LEAF_ENTRIES] = value;
    }
    return true;
}

/* ---- Taking and giving. The static functions need the lock. ---- */

static void unmap(struct segment *segment) {
    set_entries(segment, NULL);
    munmap(segment->base, segment->size + RECORD_BYTES);
}

static struct segment *map(size_t size, size_t align) {
    size_t whole = size + RECORD_BYTES;
    char *start = map_zeros(whole + align);
    if (!start)
        return NULL;
    size_t before = -(uintptr_t)start % align;
    if (before)
        munmap(start, before);
    munmap(start + before + whole, align - before);
    struct segment *segment = (struct segment *)(start + before + size);
    segment->base = start + before;
    segment->size = size;
    segment->is_fresh = true;
    if (set_entries(segment, segment))
        return segment;
    unmap(segment);
    return NULL;
}

static void leave_idle(struct segment *segment) {
    TAILQ_REMOVE(&idle, segment, state_link);
    idle_bytes -= segment->size;
}

static struct segment *find_fitting(const struct segments *list, size_t size, size_t align) {
    struct segment *segment;
    TAILQ_FOREACH(segment, list, state_link)
        if (segment->size >= size && segment->size - size <= size / 4 &&
            (uintptr_t)segment->base % align == 0)
            break;
    return segment;
}

static struct segment *reuse(size_t size, size_t align) {
    struct segment *segment = find_fitting(&idle, size, align);
    if (segment)
        leave_idle(segment);
    else if ((segment = find_fitting(&surplus, size, align)))
        TAILQ_REMOVE(&surplus, segment, state_link);
    return segment;
}

static void discard(struct segment *segment) {
    if (segment->is_pinned) {
        TAILQ_INSERT_TAIL(&surplus, segment, state_link);
        change_count++;
    } else {
        unmap(segment);
    }
}

static void shrink_idle(size_t most_bytes) {
    while (idle_bytes > most_bytes) {
        struct segment *oldest = TAILQ_FIRST(&idle);
        leave_idle(oldest);
        discard(oldest);
    }
}

static struct segments *list_in_use(const struct segment *segment) {
    return segment->is_pinned ? &pinned : &unpinned;
}

static void put_in_use(struct segment *segment) {
    segment->is_in_use = true;
    TAILQ_INSERT_TAIL(list_in_use(segment), segment, state_link);
    change_count += !segment->is_pinned;
}

struct segment *segment_take(size_t size, size_t align) {
    if (size > PTRDIFF_MAX / 2 || align > PTRDIFF_MAX / 2)
        return NULL;
    size = round_up(size, PAGE_BYTES);
    align = align > SEGMENT_BYTES ? align : SEGMENT_BYTES;
    pthread_mutex_lock(&segments_lock);
    struct segment *segment = reuse(size, align);
    if (!segment && !(segment = map(size, align))) {
        shrink_idle(0);
        segment = map(size, align);
    }
    if (segment)
        put_in_use(segment);
    pthread_mutex_unlock(&segments_lock);
    return segment;
}

void segment_give(struct segment *segment) {
    pthread_mutex_lock(&segments_lock);
    TAILQ_REMOVE(list_in_use(segment), segment, state_link);
    segment->is_in_use = segment->is_fresh = false;
    if (segment->size > MOST_IDLE_BYTES) {
        discard(segment);
    } else {
        TAILQ_INSERT_TAIL(&idle, segment, state_link);
        idle_bytes += segment->size;
        shrink_idle(MOST_IDLE_BYTES);
    }
    pthread_mutex_unlock(&segments_lock);
}

/* ---- For the runtime ---- */

static bool holds(const void *pointer) {
    return segment_of(pointer);
}

static uint64_t changes(void) {
    return change_count;
}

/* Takes it out of its list, unless it is in use. */
static struct segment *choose(enum kiln_segment_choice choice) {
    struct segment *segment = TAILQ_FIRST(choice == KILN_SEGMENT_TO_PIN ? &unpinned : &surplus);
    if (segment && choice == KILN_SEGMENT_TO_PIN) {
        TAILQ_REMOVE(&unpinned, segment, state_link);
        segment->is_pinned = true;
        put_in_use(segment);
    } else if (segment) {
        TAILQ_REMOVE(&surplus, segment, state_link);
    }
    if (segment || choice != KILN_SEGMENT_PINNED)
        return segment;
    TAILQ_FOREACH(segment, &idle, state_link) {
        if (segment->is_pinned) {
            leave_idle(segment);
            return segment;
        }
    }
    return TAILQ_FIRST(&pinned);
}

/* One that was in use when it was chosen may since have been freed. */
static struct segment *in_no_list;

static void *next(enum kiln_segment_choice choice, size_t *size) {
    pthread_mutex_lock(&segments_lock);
    struct segment *segment = choose(choice);
    in_no_list = segment && !segment->is_in_use ? segment : NULL;
    pthread_mutex_unlock(&segments_lock);
    *size = segment ? segment->size : 0;
    return segment ? segment->base : NULL;
}

static bool is_surplus(const struct segment *wanted) {
    const struct segment *segment;
    TAILQ_FOREACH(segment, &surplus, state_link)
        if (segment == wanted)
            break;
    return segment;
}

static void unpin(void *base) {
    struct segment *segment = segment_of(base);
    pthread_mutex_lock(&segments_lock);
    segment->is_pinned = false;
    if (segment->is_in_use) {
        TAILQ_REMOVE(&pinned, segment, state_link);
        put_in_use(segment);
    } else if (segment == in_no_list) {
        unmap(segment);
    } else if (is_surplus(segment)) {
        TAILQ_REMOVE(&surplus, segment, state_link);
        unmap(segment);
    }
    pthread_mutex_unlock(&segments_lock);
}

__attribute__((visibility("default")))
const struct kiln_allocator kiln_allocator = {holds, changes, next, unpin};
