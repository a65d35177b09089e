/* Shared memory while an unrolled group is written: which lane of which vector holds each element. A store emits
 * nothing, and a load shuffles those vectors. Memory is brought up to date only where other code could look at it. */
#ifndef KILN_TARGETS_HOST_UNROLLED_CACHE_H
#define KILN_TARGETS_HOST_UNROLLED_CACHE_H

#include "targets/host/vectorise/vector.h"

struct cell {
    LLVMValueRef vector; /* NULL if only memory has the element */
    unsigned lane;
    bool is_dirty;
};

struct write_back {
    LLVMValueRef store;
    uint64_t offset, bytes;
};

struct cache {
    struct vectoriser *v;
    LLVMValueRef start; /* the address of shared memory */
    uint64_t bytes;

    uint64_t element; /* the bytes of each cell; an access of another size empties the cache */
    struct cell *cells;
    bool has_cells, has_dirty_cells;
    bool *is_read; /* for each 4 bytes: some code loads them from memory */
    struct KILN_LIST(struct write_back) write_backs;
};

struct cache kiln_cache_new(struct vectoriser *v, uint64_t bytes);
/* Whether elements of the type, at a multiple of their size, can be held. */
bool kiln_cache_holds(const struct cache *cache, LLVMTypeRef type);

/* These two take an offset for each lane, and a bit for each that has an element. The others are loaded as poison. */
LLVMValueRef kiln_cache_load(struct cache *cache, LLVMTypeRef element, const int64_t *offsets, uint64_t lanes);
void kiln_cache_store(struct cache *cache, LLVMValueRef vector, const int64_t *offsets, uint64_t lanes);

void kiln_cache_write_back(struct cache *cache);
/* The same, for code that is going to load those bytes from memory. */
void kiln_cache_expose(struct cache *cache, uint64_t offset, uint64_t bytes);
/* For a place that the vectors may not reach, or at which memory may have changed. */
void kiln_cache_forget(struct cache *cache);
/* Deletes what was written back but is never read. */
void kiln_cache_finish(struct cache *cache);

#endif
