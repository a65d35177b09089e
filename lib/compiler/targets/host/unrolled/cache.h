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
    bool is_read, reaches_branch;
};

struct cache {
    struct vectoriser *v;
    LLVMValueRef start; /* the address of shared memory */
    uint64_t bytes;

    uint64_t element; /* the bytes of each cell; an access of another size empties the cache */
    struct cell *cells;
    bool has_cells, has_dirty_cells;
    /* For each 4 bytes: 1 + the number of their last write-back since a branch, or 0; and whether some code loads them
     * without one. */
    size_t *written_by;
    bool *is_read_first;
    struct KILN_LIST(struct write_back) write_backs;
};

struct cache kiln_cache_new(struct vectoriser *v, uint64_t bytes);
/* Whether elements of the type, at a multiple of their size, can be held. */
bool kiln_cache_holds(const struct cache *cache, LLVMTypeRef type);

/* These two take an offset for each lane, and a bit for each that has an element. The others are loaded as poison. */
LLVMValueRef kiln_cache_load(struct cache *cache, LLVMTypeRef element, const int64_t *offsets,
                             uint64_t lanes);
void kiln_cache_store(struct cache *cache, LLVMValueRef vector, const int64_t *offsets, uint64_t lanes);

/* These two bring memory up to date: before a branch, and for code that is going to load those bytes from memory. */
void kiln_cache_leave_block(struct cache *cache);
void kiln_cache_expose(struct cache *cache, uint64_t offset, uint64_t bytes);
/* After a branch, which the vectors may not have come through. */
void kiln_cache_enter_block(struct cache *cache);
/* For a place at which memory may have changed. */
void kiln_cache_forget(struct cache *cache);
/* Deletes what was written back but is never read. */
void kiln_cache_finish(struct cache *cache);

#endif
