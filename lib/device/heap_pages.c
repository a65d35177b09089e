/* Finds and claims the heap's pages, lowest first, so that free pages stay together and few are ever touched. */
#include "device/heap.h"

/* How often a search starts again because others were moving pages, before it takes the heap to be full. */
enum { SECOND_LOOKS = 32 };

/* ---- Sets of pages ---- */

static uint32_t members(const uint32_t *word, uint32_t size_class) {
    return size_class ? peek(word) : ~peek(word);
}

/* Whoever takes a hint away looks at the facts again afterwards, as somebody may just have relied on it. */
static void clear_bits(uint32_t *word, uint32_t size_class, uint32_t bits) {
    kiln_set_bits(word, !size_class, bits);
}

static uint32_t next_member(struct kiln_heap heap, uint32_t size_class, uint32_t from) {
    uint32_t *summary = kiln_set_summary(heap, size_class), *words = kiln_set_words(heap, size_class);
    uint32_t end = size_class ? peek(&heap.header->top) : heap.pages;
    while (from < end) {
        uint32_t word = from / 32, hints = members(&summary[word / 32], size_class) >> word % 32;
        if (!(hints & 1)) {
            from = 32 * (hints ? word + __builtin_ctz(hints) : (word | 31) + 1);
            continue;
        }
        uint32_t found = members(&words[word], size_class);
        if (!found) {
            clear_bits(&summary[word / 32], size_class, 1U << word % 32);
            if ((found = members(&words[word], size_class)))
                kiln_set_bits(&summary[word / 32], size_class, 1U << word % 32);
        }
        if (found >> from % 32) {
            from += __builtin_ctz(found >> from % 32);
            break;
        }
        from = 32 * (word + 1);
    }
    return from < end ? from : NO_PAGE;
}

/* ---- Runs of free pages ---- */

/* The bits of the pages from `page` up to `end` that lie in the word of the first. */
static uint32_t bits_of(uint32_t page, uint32_t end) {
    return (end - page >= 32 ? ~0U : (1U << (end - page)) - 1) << page % 32;
}

uint32_t kiln_count_free_pages(struct kiln_heap heap, uint32_t first, uint32_t limit) {
    uint32_t end = limit < heap.pages - first ? first + limit : heap.pages;
    for (uint32_t page = first; page < end; page = (page | 31) + 1) {
        uint32_t taken = peek(&kiln_set_words(heap, 0)[page / 32]) & bits_of(page, end);
        if (taken)
            return page / 32 * 32 + __builtin_ctz(taken) - first;
    }
    return end - first;
}

APART void kiln_release_pages(struct kiln_heap heap, uint32_t first, uint32_t count) {
    for (uint32_t page = first; page < first + count; page = (page | 31) + 1)
        kiln_set_include(heap, 0, page / 32, bits_of(page, first + count));
}

static bool claim_bits(uint32_t *word, uint32_t bits) {
    uint32_t seen = peek(word);
    while (!(seen & bits))
        if (__atomic_compare_exchange_n(word, &seen, seen | bits, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
            return true;
    return false;
}

/* Everybody claims upwards, so of two whose pages overlap only one has to give way. */
APART bool kiln_claim_pages(struct kiln_heap heap, uint32_t first, uint32_t count) {
    uint32_t end = first + count;
    for (uint32_t page = first; page < end; page = (page | 31) + 1) {
        if (!claim_bits(&kiln_set_words(heap, 0)[page / 32], bits_of(page, end))) {
            kiln_release_pages(heap, first, page - first);
            return false;
        }
    }
    if (peek(&heap.header->top) < end)
        __atomic_fetch_max(&heap.header->top, end, __ATOMIC_RELAXED);
    return true;
}

static uint32_t find_free_pages(struct kiln_heap heap, uint32_t from, uint32_t count, uint32_t align) {
    uint32_t base = (uintptr_t)kiln_page_start(heap, 0) / KILN_HEAP_PAGE;
    while ((from = next_member(heap, 0, from)) != NO_PAGE) {
        from += -(base + from) & (align - 1);
        if (from + count > heap.pages)
            break;
        uint32_t found = kiln_count_free_pages(heap, from, count);
        if (found == count)
            return from;
        from += found + 1;
    }
    return NO_PAGE;
}

/* ---- Slabs ---- */

static bool has_room(uint32_t state, uint32_t size_class) {
    return state - (size_class << KILN_CLASS_SHIFT) < kiln_class_blocks(size_class);
}

static uint32_t find_slab(struct kiln_heap heap, uint32_t size_class, uint32_t from) {
    for (; (from = next_member(heap, size_class, from)) != NO_PAGE; from++) {
        const uint32_t *state = &kiln_page_states(heap)[from];
        if (has_room(peek(state), size_class))
            break;
        clear_bits(&kiln_set_words(heap, size_class)[from / 32], size_class, 1U << from % 32);
        if (has_room(peek(state), size_class)) {
            kiln_set_include(heap, size_class, from / 32, 1U << from % 32);
            break;
        }
    }
    return from;
}

/* A compare-exchange would let one of a thousand work-items through at a time. The result of an addition tells as
 * well whether the page was such a slab at that moment, whatever became of it since it was found. */
static struct hold hold_slab(struct kiln_heap heap, uint32_t page, uint32_t size_class, uint32_t holds) {
    uint32_t before = __atomic_fetch_add(&kiln_page_states(heap)[page], holds, __ATOMIC_ACQ_REL);
    if (has_room(before, size_class))
        return (struct hold){page, before % (1U << KILN_CLASS_SHIFT)};
    kiln_page_let_go(heap, page, holds);
    return (struct hold){.page = NO_PAGE};
}

/* This adds to the state, which may count the holds of others who took the page for a slab. */
static void start_slab(struct kiln_heap heap, uint32_t page, uint32_t size_class, uint32_t holds) {
    struct kiln_slab_word *slab = kiln_page_slab(heap, page);
    for (uint32_t word = 0; word * 32 < kiln_class_blocks(size_class); word++) {
        __atomic_store_n(&slab[word].taken, 0, __ATOMIC_RELAXED);
        __atomic_store_n(&slab[word].cached, 0, __ATOMIC_RELAXED);
    }
    __atomic_fetch_add(&kiln_page_states(heap)[page], size_class << KILN_CLASS_SHIFT | holds,
                       __ATOMIC_ACQ_REL);
    if (holds < kiln_class_blocks(size_class))
        kiln_set_include(heap, size_class, page / 32, 1U << page % 32);
}

/* ---- Either ---- */

static struct hold hold_free_pages(struct kiln_heap heap, uint32_t page, uint32_t size_class,
                                   uint32_t amount) {
    __atomic_fetch_add(&heap.header->moves_begun, 1, __ATOMIC_RELAXED);
    bool won = kiln_claim_pages(heap, page, size_class ? 1 : amount);
    if (won && size_class)
        start_slab(heap, page, size_class, amount);
    __atomic_fetch_add(&heap.header->moves_over, 1, __ATOMIC_RELEASE);
    return (struct hold){.page = won ? page : NO_PAGE};
}

/* Those who lose a race for a page queue up behind it: each goes on as far as the earlier losers need. So a crowd
 * spreads out in a few rounds, and leaves no gaps. */
APART struct hold kiln_hold_page(struct kiln_heap heap, uint32_t size_class, uint32_t amount,
                                 uint32_t align) {
    uint32_t count = size_class ? 1 : amount, sharers = size_class ? kiln_class_blocks(size_class) : 1;
    for (uint32_t from = 0, looks = 0; looks < SECOND_LOOKS;) {
        uint32_t settled = acquire(&heap.header->moves_over), losses = peek(&heap.header->losses[size_class]);
        uint32_t slab = size_class ? find_slab(heap, size_class, from) : NO_PAGE;
        uint32_t page = slab != NO_PAGE ? slab : find_free_pages(heap, from, count, align);
        if (page == NO_PAGE) {
            __atomic_thread_fence(__ATOMIC_ACQUIRE);
            if (!from && peek(&heap.header->moves_begun) == settled)
                break;
            looks += !from;
            from = 0;
            continue;
        }
        struct hold hold = slab != NO_PAGE ? hold_slab(heap, page, size_class, amount)
                                           : hold_free_pages(heap, page, size_class, amount);
        if (hold.page != NO_PAGE)
            return hold;
        uint32_t ahead =
            __atomic_add_fetch(&heap.header->losses[size_class], count, __ATOMIC_RELAXED) - losses;
        from = page + ahead / sharers % KILN_HEAP_MOST_PAGES;
    }
    return (struct hold){.page = NO_PAGE};
}
