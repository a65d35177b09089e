#include "runtime/host/heap_cache.h"

/* A cache keeps up to two pages of each class from the other threads, which a small heap cannot spare. */
enum { LEAST_PAGES_PER_THREAD = 8 * KILN_HEAP_CLASSES };

/* It exists in a program that is built with -fsanitize=address. */
__attribute__((weak)) void __asan_poison_memory_region(const volatile void *start, size_t bytes);

void heap_cache_open(struct kiln_heap_cache *cache, void *param, size_t threads) {
    struct kiln_heap_header *header = *(struct kiln_heap_header **)param;
    struct kiln_heap heap = {header, header->pages};
    bool is_sanitised = __asan_poison_memory_region != NULL;
    *cache = (struct kiln_heap_cache){
        .heap = heap,
        .start = kiln_page_start(heap, 0),
        .bytes = (size_t)heap.pages * KILN_HEAP_PAGE,
        .states = kiln_page_states(heap),
        .holds_slabs = !is_sanitised && heap.pages / threads >= LEAST_PAGES_PER_THREAD,
        .is_sanitised = is_sanitised,
    };
    *(struct kiln_heap_cache **)param = cache;
}
