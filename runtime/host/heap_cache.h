/* Native code that uses the heap. Each thread gives it a cache of its own, in which most calls of malloc and free
 * need no atomic operation. */
#ifndef KILN_RUNTIME_HOST_HEAP_CACHE_H
#define KILN_RUNTIME_HOST_HEAP_CACHE_H

#include "runtime/base/objects.h"
#include <kiln/abi/heap.h>

/* What the threads of one launch have in common. All zero stands for a kernel without the heap. */
struct thread_heap {
    size_t args_size, param; /* of the packed arguments */
    size_t threads;
};

/* `param` is the heap's place in this thread's copy of the arguments. kiln_cache_flush must follow the kernel. */
void heap_cache_open(struct kiln_heap_cache *cache, void *param, size_t threads);

#endif
