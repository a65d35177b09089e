/* A device's memory. Vulkan allows few allocations, so each is a chunk that is given out in spans. */
#ifndef KILN_RUNTIME_VULKAN_MEMORY_H
#define KILN_RUNTIME_VULKAN_MEMORY_H

#include "runtime/vulkan/driver.h"

/* A span is aligned to the most that nonCoherentAtomSize may be, and a chunk to any size of page. */
enum { SPAN_ALIGN = 256, CHUNK_ALIGN = 64 << 10 };

enum arena_kind {
    ARENA_DEVICE,   /* never mapped */
    ARENA_COHERENT, /* pinned and unified memory, and staging */
    ARENA_CACHED, /* staging for downloads, where the host reads coherent memory slowly; it is not coherent */
    ARENA_KINDS
};

/* One VkDeviceMemory, and one buffer over all of it. */
struct chunk {
    VkDeviceMemory memory;
    VkBuffer buffer;
    VkDeviceAddress address;
    char *base; /* where it is mapped, or else its Kiln pointer */
    size_t size;
    enum arena_kind kind;
    bool is_placed, is_reserved; /* it is mapped at its Kiln pointer; that lies outside the window */
    struct chunk *next_spacer;
};

struct span {
    struct chunk *chunk;
    char *start; /* within chunk->base */
    size_t size;
    atomic_uint references; /* 0 while it is free */
    struct span *before, *after;
    LIST_ENTRY(span) link; /* among the free ones of its size class */
};

struct arena {
    uint32_t type;
    size_t bytes;               /* of all its chunks */
    struct span *spare;         /* an empty chunk that is kept for the next allocation */
    LIST_HEAD(, span) free[64]; /* by floor_log2 of the size */
};

struct allocator {
    VkDevice device;
    const struct physical *physical;
    uint32_t bias;    /* a Kiln pointer is a device address plus 2^32 times this */
    bool has_bias;    /* the first chunk decides it */
    bool is_in_place; /* device addresses are the host's own */
    char *window;     /* host addresses that are set aside for Kiln pointers; may be NULL */
    size_t window_bytes;
    bool places_mappings; /* coherent chunks are mapped at their Kiln pointers */

    pthread_mutex_t lock; /* guards what follows, and the spans */
    struct arena arenas[ARENA_KINDS];
    size_t chunk_count;
    void *listed; /* a tsearch tree of the spans that are allocations */
};

static inline size_t span_offset(const struct span *span) {
    return (size_t)(span->start - span->chunk->base);
}

static inline uint64_t kiln_pointer_of(const struct allocator *allocator, VkDeviceAddress address) {
    return address + ((uint64_t)allocator->bias << 32);
}

static inline bool can_place_mappings(const struct physical *physical) {
    return physical->features.placed.memoryMapPlaced && physical->features.placed.memoryUnmapReserve;
}

/* Whether the host's pointer to coherent memory is also its Kiln pointer. */
static inline bool has_unified_memory(const struct allocator *allocator) {
    return allocator->is_in_place || allocator->places_mappings;
}

/* ---- chunk.c. Calls for one allocator come one at a time. ---- */

/* The best type of memory among those whose bits are set. */
uint32_t memory_type_for(const struct physical *physical, enum arena_kind kind, uint32_t allowed);
size_t heap_bytes(const struct physical *physical, uint32_t type);
size_t largest_chunk(const struct physical *physical, uint32_t type);
kiln_status choose_memory_types(struct allocator *allocator);
/* NULL after a failure. */
struct chunk *chunk_create(struct allocator *allocator, enum arena_kind kind, size_t size);
void chunk_destroy(struct allocator *allocator, struct chunk *chunk);

/* ---- memory.c ---- */

/* The device and its physical device are set. allocator_close follows even if this fails. */
kiln_status allocator_open(struct allocator *allocator);
void allocator_close(struct allocator *allocator);
/* Gives a span with one reference, or NULL. */
struct span *span_take(struct allocator *allocator, enum arena_kind kind, size_t bytes);
void span_drop(struct allocator *allocator, struct span *span);
/* The allocation that holds the pointer, or NULL. */
struct span *span_find(struct allocator *allocator, const void *pointer);
kiln_status vulkan_alloc(struct region *region, size_t bytes);
void vulkan_release(const struct region *region);

#endif
