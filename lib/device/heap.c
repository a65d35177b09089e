/* The heap's blocks. One of up to half a page lies in a slab with others of its class, and a larger one is a run of
 * whole pages. All that is known of a block lies outside it, so a pointer can be checked before it is freed. */
#include "device/heap.h"

enum { LARGEST_IN_SLAB = KILN_HEAP_PAGE / 2, RED_ZONE = KILN_HEAP_ALIGN };

void poison(void *start, size_t bytes) KILN_OF_PROCESS(__asan_poison_memory_region) __attribute__((weak));
void unpoison(void *start, size_t bytes) KILN_OF_PROCESS(__asan_unpoison_memory_region) __attribute__((weak));

/* It has no pages if the launch has no heap that this code can use. */
static struct kiln_heap heap_of(void *handle) {
    struct kiln_heap_header *header =
        is_native() && handle ? ((struct kiln_heap_cache *)handle)->heap.header : handle;
    return (struct kiln_heap){header, header && header->version == KILN_HEAP_VERSION ? header->pages : 0};
}

static bool holds_slabs(const struct kiln_heap_cache *cache) {
    return is_native() && cache && cache->holds_slabs;
}

static size_t red_zone(const struct kiln_heap_cache *cache) {
    return is_native() && cache->is_sanitised ? RED_ZONE : 0;
}

static uint32_t class_of(uint32_t bytes) {
    if (bytes <= 128)
        return bytes ? (bytes + KILN_HEAP_ALIGN - 1) / KILN_HEAP_ALIGN : 1;
    uint32_t shift = 29 - __builtin_clz(bytes - 1);
    return 4 * shift + ((bytes - 1) >> shift) - 15;
}

static uint32_t pages_for(size_t bytes) {
    return bytes ? (bytes - 1) / KILN_HEAP_PAGE + 1 : 1;
}

static size_t bytes_of(uint32_t pages) {
    return (size_t)pages * KILN_HEAP_PAGE;
}

/* The bits of a slab's word that stand for blocks. */
static uint32_t blocks_in_word(uint32_t word, uint32_t blocks) {
    return blocks - 32 * word >= 32 ? ~0U : (1U << blocks % 32) - 1;
}

/* Tells AddressSanitizer. Whatever lies before a block is free or a red zone. */
static void expose(void *handle, char *block, size_t bytes) {
    if (!red_zone(handle))
        return;
    poison(block - RED_ZONE, RED_ZONE);
    poison(block + bytes / 8 * 8, kiln_heap_room(handle, block) + RED_ZONE - bytes / 8 * 8);
    unpoison(block, bytes);
}

/* ---- A thread's cache ---- */

static void *take_cached(struct kiln_heap_cache *cache, struct kiln_cached_slab *kept) {
    uint32_t first = 32 * __builtin_ctz(kept->words);
    struct kiln_slab_word *word = &kept->slab[first / 32];
    uint32_t cached = word->cached, rest = cached & (cached - 1);
    __atomic_store_n(&word->cached, rest, __ATOMIC_RELAXED);
    if (!rest)
        kept->words &= kept->words - 1;
    if (peek(&word->taken) & (cached ^ rest))
        return kept->start + (first + __builtin_ctz(cached)) * kept->block_bytes;
    cache->freed_twice = true;
    return NULL;
}

/* The caller has a cache's holds on the page. */
static void keep(struct kiln_heap heap, struct kiln_cached_slab *kept, uint32_t page, uint32_t size_class) {
    uint32_t bytes = kiln_class_bytes(size_class);
    *kept = (struct kiln_cached_slab){.start = kiln_page_start(heap, page),
                                      .slab = kiln_page_slab(heap, page),
                                      .page = page,
                                      .block_bytes = bytes,
                                      .reciprocal = UINT32_MAX / bytes + 1};
}

/* Takes every free block of a slab. Nobody else takes any while the cache holds it. */
static void fill_cache(struct kiln_heap heap, struct kiln_cached_slab *kept) {
    uint32_t blocks = KILN_HEAP_PAGE / kept->block_bytes, gained = 0;
    for (uint32_t word = 0; word * 32 < blocks; word++) {
        uint32_t spare = ~acquire(&kept->slab[word].taken) & blocks_in_word(word, blocks);
        if (!spare)
            continue;
        __atomic_store_n(&kept->slab[word].cached, spare, __ATOMIC_RELAXED);
        __atomic_fetch_or(&kept->slab[word].taken, spare, __ATOMIC_ACQ_REL);
        kept->words |= 1U << word;
        gained += __builtin_popcount(spare);
    }
    __atomic_fetch_add(&kiln_page_states(heap)[kept->page], gained, __ATOMIC_RELAXED);
}

static void *take_through_cache(struct kiln_heap_cache *cache, uint32_t size_class) {
    struct kiln_cached_slab *kept = &cache->filling[size_class], *other = &cache->emptying[size_class];
    for (void *block;;) {
        while (kept->words)
            if ((block = take_cached(cache, kept)))
                return block;
        kiln_cache_drop(cache, kept);
        if (other->words) {
            *kept = *other;
            *other = (struct kiln_cached_slab){0};
            continue;
        }
        uint32_t page = kiln_hold_page(cache->heap, size_class, KILN_CACHE_HOLDS, 1).page;
        if (page == NO_PAGE)
            return NULL;
        keep(cache->heap, kept, page, size_class);
        fill_cache(cache->heap, kept);
    }
}

/* False unless it is a live block of a slab that the cache holds. */
static bool give_to_cache(struct kiln_heap_cache *cache, char *block) {
    size_t offset = block - cache->start;
    if (offset >= cache->bytes)
        return false;
    uint32_t within = offset % KILN_HEAP_PAGE;
    uint32_t size_class = peek(&cache->states[offset / KILN_HEAP_PAGE]) >> KILN_CLASS_SHIFT;
    struct kiln_cached_slab *kept = &cache->filling[size_class];
    if (kept->start != block - within && (kept = &cache->emptying[size_class])->start != block - within)
        return false;
    uint32_t index = (uint64_t)within * kept->reciprocal >> 32, bit = 1U << index % 32;
    struct kiln_slab_word *word = &kept->slab[index / 32];
    uint32_t cached = word->cached;
    if (index * kept->block_bytes != within || !(peek(&word->taken) & ~cached & bit))
        return false;
    __atomic_store_n(&word->cached, cached | bit, __ATOMIC_RELAXED);
    kept->words |= 1U << index / 32;
    return true;
}

/* Two frees in a row in one slab are a sign of more. The caller has a hold on it. */
static void notice_free(struct kiln_heap_cache *cache, uint32_t page, uint32_t size_class) {
    uint32_t *state = &cache->states[page], seen = peek(state);
    if (cache->last_page[size_class] == page && seen - (size_class << KILN_CLASS_SHIFT) < KILN_CACHE_HOLDS &&
        __atomic_compare_exchange_n(state, &seen, seen + KILN_CACHE_HOLDS, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_RELAXED)) {
        kiln_cache_drop(cache, &cache->emptying[size_class]);
        keep(cache->heap, &cache->emptying[size_class], page, size_class);
    }
    cache->last_page[size_class] = page;
}

/* ---- Taking ---- */

/* The hold is a promise of one block. Each starts to look at the slab's count, so that a crowd spreads out. */
static uint32_t take_from_slab(struct kiln_heap heap, struct hold hold, uint32_t size_class) {
    struct kiln_slab_word *slab = kiln_page_slab(heap, hold.page);
    uint32_t blocks = kiln_class_blocks(size_class);
    for (uint32_t index = hold.before;;) {
        uint32_t word = index / 32, bit = 1U << index % 32;
        uint32_t before = __atomic_fetch_or(&slab[word].taken, bit, __ATOMIC_ACQUIRE);
        if (!(before & bit))
            return index;
        uint32_t spare = ~before & blocks_in_word(word, blocks);
        while (!spare) {
            word = 32 * (word + 1) < blocks ? word + 1 : 0;
            spare = ~peek(&slab[word].taken) & blocks_in_word(word, blocks);
        }
        index = 32 * word + __builtin_ctz(spare & -bit ? spare & -bit : spare);
    }
}

static void *take_of_class(void *handle, struct kiln_heap heap, uint32_t size_class, size_t bytes,
                           size_t align) {
    if (size_class && holds_slabs(handle))
        return take_through_cache(handle, size_class);
    struct hold hold = kiln_hold_page(heap, size_class, pages_for(bytes), pages_for(align));
    if (hold.page == NO_PAGE)
        return NULL;
    char *start = kiln_page_start(heap, hold.page);
    if (size_class)
        return start + take_from_slab(heap, hold, size_class) * kiln_class_bytes(size_class);
    __atomic_store_n(&kiln_run_lengths(heap)[hold.page], pages_for(bytes), __ATOMIC_RELAXED);
    return start;
}

/* Once the pages have run out, a block of a larger class will do. */
static void *take_any(void *handle, struct kiln_heap heap, size_t bytes, size_t align) {
    uint32_t first = bytes > LARGEST_IN_SLAB || align > LARGEST_IN_SLAB ? 0 : class_of(bytes);
    void *block = NULL;
    for (uint32_t size_class = first; !block && size_class < (first ? KILN_HEAP_CLASSES : 1); size_class++)
        if (!(kiln_class_bytes(size_class) & (align - 1)))
            block = take_of_class(handle, heap, size_class, bytes, align);
    return block;
}

static APART void *take_slowly(void *handle, size_t bytes, size_t align) {
    struct kiln_heap heap = heap_of(handle);
    if ((bytes > align ? bytes : align) > bytes_of(heap.pages))
        return NULL;
    void *block = take_any(handle, heap, bytes + red_zone(handle), align);
    if (!block && holds_slabs(handle)) {
        kiln_cache_flush(handle);
        block = take_any(handle, heap, bytes, align);
    }
    if (block)
        expose(handle, block, bytes);
    return block;
}

APART void *kiln_heap_take(void *handle, size_t bytes, size_t align) {
    if (is_native() && handle && bytes <= LARGEST_IN_SLAB && align <= KILN_HEAP_ALIGN) {
        struct kiln_cached_slab *kept = &((struct kiln_heap_cache *)handle)->filling[class_of(bytes)];
        void *block = kept->words ? take_cached(handle, kept) : NULL;
        if (block)
            return block;
    }
    return take_slowly(handle, bytes, align);
}

/* Blocks are aligned, and have room for whole pieces. A GPU's memset and memcpy would go byte by byte. */
typedef uint32_t piece __attribute__((vector_size(KILN_HEAP_ALIGN)));

APART void *kiln_heap_take_cleared(void *handle, size_t bytes) {
    piece *block = kiln_heap_take(handle, bytes, 1);
    if (block && is_native())
        return __builtin_memset(block, 0, bytes);
    for (size_t i = 0; block && i * sizeof *block < bytes; i++)
        block[i] = (piece){0};
    return block;
}

/* ---- Giving back ---- */

struct place {
    long room; /* or a fault */
    uint32_t page, size_class, index;
};

static inline __attribute__((always_inline)) struct place locate(struct kiln_heap heap, void *block) {
    size_t offset = (char *)block - kiln_page_start(heap, 0);
    if (offset >= bytes_of(heap.pages))
        return (struct place){.room = KILN_FOREIGN};
    uint32_t page = offset / KILN_HEAP_PAGE, within = offset % KILN_HEAP_PAGE;
    struct place place = {.page = page,
                          .size_class = acquire(&kiln_page_states(heap)[page]) >> KILN_CLASS_SHIFT};
    if (!place.size_class) {
        place.room = within ? 0 : bytes_of(peek(&kiln_run_lengths(heap)[page]));
        if (!place.room)
            place.room = peek(&kiln_set_words(heap, 0)[page / 32]) >> page % 32 & 1 ? KILN_INTERIOR
                                                                                    : KILN_ALREADY_FREE;
        return place;
    }
    uint32_t bytes = kiln_class_bytes(place.size_class);
    place.index = within / bytes;
    if (within % bytes || within + bytes > KILN_HEAP_PAGE)
        return (struct place){.room = KILN_INTERIOR};
    struct kiln_slab_word *word = &kiln_page_slab(heap, page)[place.index / 32];
    uint32_t live = is_native() ? acquire(&word->taken) : peek(&word->taken);
    live &= is_native() ? ~acquire(&word->cached) : ~0U;
    place.room = live >> place.index % 32 & 1 ? (long)bytes : KILN_ALREADY_FREE;
    return place;
}

APART long kiln_heap_room(void *handle, void *block) {
    long room = locate(heap_of(handle), block).room;
    return room < 0 ? room : room - (long)red_zone(handle);
}

/* Of two who free a block at once, only one finds its bit or its length still there. */
static APART long give_slowly(void *handle, void *block) {
    struct kiln_heap heap = heap_of(handle);
    struct place place = locate(heap, block);
    if (place.room < 0)
        return place.room;
    if (red_zone(handle))
        poison(block, place.room);
    if (!place.size_class) {
        uint32_t length = __atomic_exchange_n(&kiln_run_lengths(heap)[place.page], 0, __ATOMIC_RELAXED);
        kiln_release_pages(heap, place.page, length);
        return length ? 0 : KILN_ALREADY_FREE;
    }
    uint32_t *taken = &kiln_page_slab(heap, place.page)[place.index / 32].taken;
    uint32_t bit = 1U << place.index % 32;
    if (!(__atomic_fetch_and(taken, ~bit, __ATOMIC_RELEASE) & bit))
        return KILN_ALREADY_FREE;
    if (holds_slabs(handle))
        notice_free(handle, place.page, place.size_class);
    kiln_page_let_go(heap, place.page, 1);
    return 0;
}

APART long kiln_heap_give(void *handle, void *block) {
    return holds_slabs(handle) && give_to_cache(handle, block) ? 0 : give_slowly(handle, block);
}

bool kiln_heap_contains(void *handle, void *pointer) {
    const struct kiln_heap_cache *cache = handle;
    return cache && (size_t)((char *)pointer - cache->start) < cache->bytes;
}

/* ---- Resizing ---- */

/* The two may overlap if the copy goes down. */
static void move(void *handle, piece *to, piece *from, size_t bytes) {
    if (red_zone(handle)) {
        unpoison(from, bytes);
        unpoison(to, bytes);
    }
    if (is_native())
        __builtin_memmove(to, from, bytes);
    for (size_t i = 0; !is_native() && i * sizeof *to < bytes; i++)
        to[i] = from[i];
}

/* Gives a run that many pages, with the help of those after it and, if it may move, those before it. Returns its
 * first page, or NO_PAGE. Its length is 0 meanwhile, so that nobody can free it. */
static uint32_t stretch_run(void *handle, struct kiln_heap heap, uint32_t page, uint32_t wanted,
                            bool may_move) {
    uint32_t length = __atomic_exchange_n(&kiln_run_lengths(heap)[page], 0, __ATOMIC_RELAXED),
             first = NO_PAGE;
    if (!length)
        return NO_PAGE;
    if (wanted <= length) {
        if (red_zone(handle))
            poison(kiln_page_start(heap, page + wanted), bytes_of(length - wanted));
        kiln_release_pages(heap, page + wanted, length - wanted);
        first = page;
    } else {
        uint32_t after = kiln_count_free_pages(heap, page + length, wanted - length);
        uint32_t before = wanted - length - after;
        if (before <= (may_move ? page : 0) && kiln_claim_pages(heap, page - before, before)) {
            if (kiln_claim_pages(heap, page + length, after))
                first = page - before;
            else
                kiln_release_pages(heap, page - before, before);
        }
    }
    if (first < page)
        move(handle, (piece *)kiln_page_start(heap, first), (piece *)kiln_page_start(heap, page),
             bytes_of(length) - red_zone(handle));
    bool failed = first == NO_PAGE;
    __atomic_store_n(&kiln_run_lengths(heap)[failed ? page : first], failed ? length : wanted,
                     __ATOMIC_RELAXED);
    return first;
}

static void *stretch(void *handle, struct kiln_heap heap, char *block, size_t bytes, bool may_move) {
    uint32_t page = (size_t)(block - kiln_page_start(heap, 0)) / KILN_HEAP_PAGE;
    page = stretch_run(handle, heap, page, pages_for(bytes + red_zone(handle)), may_move);
    return page == NO_PAGE ? NULL : kiln_page_start(heap, page);
}

/* A block stays if that wastes little, or else goes elsewhere. Only in need does a run slide down, which could
 * otherwise copy it at each small step, or a block stay that is far too large. */
APART void *kiln_heap_resize(void *handle, void *block, size_t room, size_t bytes) {
    struct kiln_heap heap = heap_of(handle);
    void *result = NULL;
    for (int in_need = 0; !result && in_need < 2 && bytes <= bytes_of(heap.pages); in_need++) {
        if (room <= LARGEST_IN_SLAB)
            result = bytes <= room && (in_need || bytes + KILN_HEAP_ALIGN > room / 2) ? block : NULL;
        else if (in_need || bytes > LARGEST_IN_SLAB)
            result = stretch(handle, heap, block, bytes, in_need);
        if (!result && !in_need && (result = kiln_heap_take(handle, bytes, 1))) {
            move(handle, result, block, bytes < room ? bytes : room);
            kiln_heap_give(handle, block);
        }
    }
    if (result)
        expose(handle, result, bytes);
    return result;
}
