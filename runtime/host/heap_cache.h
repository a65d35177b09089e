/* Native code that uses the heap. Each thread gives it a cache of its own, in which most calls of malloc and free
 * need no atomic operation. */
#ifndef KILN_RUNTIME_HOST_HEAP_CACHE_H
#define KILN_RUNTIME_HOST_HEAP_CACHE_H

#include "runtime/base/objects.h"
#include <kiln/abi/heap.h>

/* What the threads of one launch have in common. All zero stands for a kernel without the heap. */
struct thread_heap {
    size_t args_size, param; /* in the packed arguments */
    struct kiln_heap_header *header;
    struct kiln_log *log; /* NULL if the kernel has none */
    size_t threads;
};

struct thread_heap heap_cache_plan(const struct launch *launch, size_t args_size);
/* These surround a call of the kernel's entry. `args` is the thread's own copy of the arguments. */
void heap_cache_open(struct kiln_heap_cache *cache, const struct thread_heap *plan, char *args);
void heap_cache_close(struct kiln_heap_cache *cache, const struct thread_heap *plan);

#endif
