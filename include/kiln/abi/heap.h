/* The heap behind malloc in kernels. Every module of a device updates the same one, and on the host the runtime
 * does too, so its layout and the steps that give memory back are part of the contract.
 * docs/internals/heap.md explains them. Device code includes this file too. */
#ifndef KILN_ABI_HEAP_H
#define KILN_ABI_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    KILN_HEAP_VERSION = 1,
    KILN_HEAP_PAGE = 16 << 10,
    KILN_HEAP_ALIGN = 16,   /* of every block, and the size of the smallest */
    KILN_HEAP_CLASSES = 33, /* class 0 stands for the pages that are not slabs */
    KILN_HEAP_MOST_PAGES = 1 << 26,
    KILN_SLAB_WORDS = KILN_HEAP_PAGE / KILN_HEAP_ALIGN / 32,
    /* A page's state is its class in the top bits, and below them a count of the holds on it. Each block is one
     * hold. A cache has more than the fullest slab, so that nobody else finds room there. */
    KILN_CLASS_SHIFT = 26,
    KILN_CACHE_HOLDS = 4 * 32 * KILN_SLAB_WORDS,
};

/* The host sets the first two members, and clears the rest of the first kiln_heap_cleared_bytes(). The tables
 * follow: a set of pages for each class, then each page's state, its run's length and its record as a slab. */
struct kiln_heap_header {
    uint32_t version; /* a kernel takes a heap of another version to be full */
    uint32_t pages;
    uint32_t top;                       /* no page from here on has been used */
    uint32_t moves_begun, moves_over;   /* they differ while pages are on their way from one set to another */
    uint32_t losses[KILN_HEAP_CLASSES]; /* grows with each race for free pages that is lost */
};

/* A compiler would read the header's count again after each atomic operation, so this holds a copy. */
struct kiln_heap {
    struct kiln_heap_header *header;
    uint32_t pages;
};

/* A slab's record is an array of these, with a bit for each block. A live one is taken and not cached. */
struct kiln_slab_word {
    uint32_t taken;
    uint32_t cached; /* only the thread whose cache holds the slab writes this */
};

/* ---- Layout ---- */

/* A set has a bit for each page, and a summary with a bit for each of those words. */
static inline size_t kiln_summary_words(uint32_t pages) {
    return (pages + 1023) / 1024;
}

static inline size_t kiln_set_offset(uint32_t pages, uint32_t size_class) {
    return 256 + size_class * kiln_summary_words(pages) * (1 + 32) * sizeof(uint32_t);
}

static inline size_t kiln_heap_cleared_bytes(uint32_t pages) {
    return (kiln_set_offset(pages, KILN_HEAP_CLASSES) + 2 * sizeof(uint32_t) * pages + 127) / 128 * 128;
}

/* The offset of the first page, before it is aligned. AddressSanitizer needs a gap in front of it. */
static inline size_t kiln_heap_tables_bytes(uint32_t pages) {
    return kiln_heap_cleared_bytes(pages) + sizeof(struct kiln_slab_word) * KILN_SLAB_WORDS * pages +
           KILN_HEAP_ALIGN;
}

static inline size_t kiln_heap_bytes(uint32_t pages) {
    return kiln_heap_tables_bytes(pages) + (pages + (size_t)1) * KILN_HEAP_PAGE;
}

static inline uint32_t *kiln_set_summary(struct kiln_heap heap, uint32_t size_class) {
    return (uint32_t *)((char *)heap.header + kiln_set_offset(heap.pages, size_class));
}

static inline uint32_t *kiln_set_words(struct kiln_heap heap, uint32_t size_class) {
    return kiln_set_summary(heap, size_class) + kiln_summary_words(heap.pages);
}

static inline uint32_t *kiln_page_states(struct kiln_heap heap) {
    return kiln_set_summary(heap, KILN_HEAP_CLASSES);
}

/* In pages. It is 0 unless a live run starts at that page. */
static inline uint32_t *kiln_run_lengths(struct kiln_heap heap) {
    return kiln_page_states(heap) + heap.pages;
}

static inline struct kiln_slab_word *kiln_page_slab(struct kiln_heap heap, uint32_t page) {
    char *records = (char *)heap.header + kiln_heap_cleared_bytes(heap.pages);
    return (struct kiln_slab_word *)records + (size_t)page * KILN_SLAB_WORDS;
}

static inline char *kiln_page_start(struct kiln_heap heap, uint32_t page) {
    char *end = (char *)heap.header + kiln_heap_tables_bytes(heap.pages);
    return end + -(uintptr_t)end % KILN_HEAP_PAGE + (size_t)page * KILN_HEAP_PAGE;
}

/* Steps of 16 bytes up to 128, and then four to each doubling, up to half a page. */
static inline uint32_t kiln_class_bytes(uint32_t size_class) {
    return size_class <= 8 ? size_class * KILN_HEAP_ALIGN : (4 + size_class % 4) << (size_class / 4 + 3);
}

static inline uint32_t kiln_class_blocks(uint32_t size_class) {
    return KILN_HEAP_PAGE / kiln_class_bytes(size_class);
}

/* ---- Giving memory back ---- */

/* The set of class 0 holds the free pages. Its bits are inverted, so that a cleared heap is an empty one. That of
 * another class holds its slabs with room, and perhaps other pages. These return the word's members before. */
static inline uint32_t kiln_set_bits(uint32_t *word, uint32_t size_class, uint32_t bits) {
    return size_class ? __atomic_fetch_or(word, bits, __ATOMIC_ACQ_REL)
                      : ~__atomic_fetch_and(word, ~bits, __ATOMIC_ACQ_REL);
}

static inline void kiln_set_include(struct kiln_heap heap, uint32_t size_class, uint32_t word,
                                    uint32_t bits) {
    if (!kiln_set_bits(&kiln_set_words(heap, size_class)[word], size_class, bits))
        kiln_set_bits(&kiln_set_summary(heap, size_class)[word / 32], size_class, 1U << word % 32);
}

/* Gives up holds on a page. The last one frees a slab's page. */
static inline void kiln_page_let_go(struct kiln_heap heap, uint32_t page, uint32_t holds) {
    uint32_t *state = &kiln_page_states(heap)[page];
    uint32_t left = __atomic_sub_fetch(state, holds, __ATOMIC_ACQ_REL);
    uint32_t size_class = left >> KILN_CLASS_SHIFT, count = left % (1U << KILN_CLASS_SHIFT);
    if (!size_class)
        return;
    if (!count) {
        __atomic_fetch_add(&heap.header->moves_begun, 1, __ATOMIC_RELAXED);
        bool is_free =
            __atomic_compare_exchange_n(state, &left, 0, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
        if (is_free)
            kiln_set_include(heap, 0, page / 32, 1U << page % 32);
        __atomic_fetch_add(&heap.header->moves_over, 1, __ATOMIC_RELEASE);
        if (is_free)
            return;
    }
    uint32_t blocks = kiln_class_blocks(size_class);
    if (count < blocks && count + holds >= blocks)
        kiln_set_include(heap, size_class, page / 32, 1U << page % 32);
}

/* ---- Native code ---- */

struct kiln_cached_slab {
    char *start; /* NULL if there is none */
    struct kiln_slab_word *slab;
    uint32_t page;
    uint32_t words; /* a bit for each word of the slab that has cached blocks */
    uint32_t block_bytes, reciprocal;
};

/* Native code gets a pointer to one of these in place of the heap's. It belongs to the calling thread. */
struct kiln_heap_cache {
    struct kiln_heap heap;
    char *start; /* of the pages */
    uint64_t bytes;
    uint32_t *states;
    bool holds_slabs;  /* the same for all the caches of a heap */
    bool is_sanitised; /* blocks get red zones for AddressSanitizer; never with holds_slabs */
    bool freed_twice;  /* another thread freed a block at the same moment as this one, and both went on */
    /* For each class: the slab that malloc takes from, one that is being emptied, and where free was last. */
    struct kiln_cached_slab filling[KILN_HEAP_CLASSES], emptying[KILN_HEAP_CLASSES];
    uint32_t last_page[KILN_HEAP_CLASSES];
};

static inline void kiln_cache_drop(struct kiln_heap_cache *cache, struct kiln_cached_slab *kept) {
    if (!kept->start)
        return;
    uint32_t holds = KILN_CACHE_HOLDS;
    for (; kept->words; kept->words &= kept->words - 1) {
        struct kiln_slab_word *word = &kept->slab[__builtin_ctz(kept->words)];
        uint32_t freed = __atomic_fetch_and(&word->taken, ~word->cached, __ATOMIC_ACQ_REL) & word->cached;
        cache->freed_twice |= freed != word->cached;
        __atomic_store_n(&word->cached, 0, __ATOMIC_RELEASE);
        holds += (uint32_t)__builtin_popcount(freed);
    }
    kiln_page_let_go(cache->heap, kept->page, holds);
    kept->start = NULL;
}

static inline void kiln_cache_flush(struct kiln_heap_cache *cache) {
    for (int size_class = 1; size_class < KILN_HEAP_CLASSES; size_class++) {
        kiln_cache_drop(cache, &cache->filling[size_class]);
        kiln_cache_drop(cache, &cache->emptying[size_class]);
    }
}

#endif
