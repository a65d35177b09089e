/* Blocks of memory: which one an address belongs to (registry.c), and their life from allocation through
 * the pool to release (heap.c). */
#ifndef KILN_RUNTIME_MEMORY_H
#define KILN_RUNTIME_MEMORY_H

#include "runtime/base/backend.h"

#include <pthread.h>
#include <sys/queue.h>

struct block {
    /* Guarded by the registry's lock. */
    struct region region;
    size_t capacity; /* what the platform gave; at least 1, and at least region.size */
    bool poolable;
    bool retired; /* freed, and not to be reused */
    LIST_ENTRY(block) device_link;

    /* Guarded by the device's lock, once the block is freed. */
    TAILQ_ENTRY(block) age_link; /* in `retired` or `pooled` */
    LIST_ENTRY(block) class_link;
    uint64_t epoch;      /* when it was retired */
    kiln_stream *stream; /* whose work up to `ticket` may still use a pooled block */
    uint64_t ticket;
};

enum { CLASSES_PER_DOUBLING = 8, SIZE_CLASSES = 64 * CLASSES_PER_DOUBLING + 1 };

struct heap {
    /* Guarded by the registry's lock. The version counts changes to the set of blocks that are not retired.
     */
    LIST_HEAD(, block) blocks;
    _Atomic uint64_t version;

    /* Guarded by the device's lock. Both queues have their oldest block first. */
    TAILQ_HEAD(, block) retired, pooled;
    LIST_HEAD(, block) classes[SIZE_CLASSES];
    size_t retired_count, retired_bytes, pooled_bytes, used_bytes, device_bytes;
    uint64_t allocations;
    _Atomic uint64_t epoch; /* counts retirements */
    _Atomic bool has_garbage;
};

/* ---- registry.c ---- */

extern pthread_rwlock_t registry_lock;

kiln_status registry_add(struct block *block);
void registry_remove(struct block *block);
/* Marks as freed the block that starts at `pointer`, and returns it. NULL, with the reason, if it is not
 * the device's, is freed already, or is not `registered` as asked. */
struct block *registry_claim(kiln_device *device, void *pointer, bool registered);
void registry_retire(struct block *block);
void registry_revive(struct block *block, size_t size);
/* The start of each block of the device that kernels may reach. The caller frees the array, which has room
 * for one more. */
void **registry_list(kiln_device *device, size_t *count);

/* Finds the allocation that holds the bytes. Fails if they overrun one, or if it was freed. `role` says in
 * a message what they are. */
kiln_status region_find(kiln_device *device, const void *pointer, size_t bytes, const char *role,
                        struct region *region);
/* Fails unless kernels on the device may use the region, in which `pointer` lies. */
kiln_status region_check_use(kiln_device *device, const struct region *region, const void *pointer,
                             const char *role);

/* ---- heap.c ---- */

void heap_init(struct heap *heap);
/* Releases every block. The device has no work left. */
void heap_destroy(kiln_device *device);
/* Releases freed blocks that no work can use any longer. */
void heap_collect(kiln_device *device);
/* The stream has no work left, and is going away. Needs the device's lock. */
void heap_forget_stream(kiln_stream *stream);

#endif
