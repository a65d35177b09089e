#include "runtime/host/heap_cache.h"

#include <kiln/abi/log.h>

/* A cache keeps up to two pages of each class from the other threads, which a small heap cannot spare. */
enum { LEAST_PAGES_PER_THREAD = 8 * KILN_HEAP_CLASSES };

/* It exists in a program that is built with -fsanitize=address. */
__attribute__((weak)) void __asan_poison_memory_region(const volatile void *start, size_t bytes);

static void *extra_pointer(const struct launch *launch, uint32_t flag) {
    const struct signature *signature = &launch->kernel->signature;
    return signature->flags & flag ? *(void **)launch->values[extra_index(signature, flag)] : NULL;
}

struct thread_heap heap_cache_plan(const struct launch *launch, size_t args_size) {
    const struct signature *signature = &launch->kernel->signature;
    if (!(signature->flags & KILN_USES_HEAP))
        return (struct thread_heap){0};
    return (struct thread_heap){.args_size = args_size,
                                .param = signature->params[extra_index(signature, KILN_USES_HEAP)].offset,
                                .header = extra_pointer(launch, KILN_USES_HEAP),
                                .log = extra_pointer(launch, KILN_USES_LOG),
                                .threads = launch->kernel->module->device->info.compute_units};
}

void heap_cache_open(struct kiln_heap_cache *cache, const struct thread_heap *plan, char *args) {
    struct kiln_heap heap = {plan->header, plan->header->pages};
    bool is_sanitised = __asan_poison_memory_region != NULL;
    *cache = (struct kiln_heap_cache){
        .heap = heap,
        .start = kiln_page_start(heap, 0),
        .bytes = (size_t)heap.pages * KILN_HEAP_PAGE,
        .states = kiln_page_states(heap),
        .holds_slabs = !is_sanitised && heap.pages / plan->threads >= LEAST_PAGES_PER_THREAD,
        .is_sanitised = is_sanitised,
    };
    *(struct kiln_heap_cache **)(args + plan->param) = cache;
}

void heap_cache_close(struct kiln_heap_cache *cache, const struct thread_heap *plan) {
    static const char message[] = "two threads freed one block at once (a double free), though perhaps not";
    kiln_cache_flush(cache);
    if (cache->freed_twice && plan->log && __atomic_fetch_add(&plan->log->failures, 1, __ATOMIC_RELAXED) == 0)
        memcpy(plan->log->failure.condition, message, sizeof message);
}
