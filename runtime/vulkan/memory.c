/* Gives out spans of chunks. Free spans are listed by size, and join their free neighbours. */
#include "runtime/vulkan/device.h"

#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Each new chunk doubles its arena, within these bounds. A larger one than the second is not kept empty. */
enum { FIRST_CHUNK_BYTES = 2 << 20, USUAL_CHUNK_BYTES = 256 << 20 };
/* In a span's own size class, only so many are looked at for one that is large enough. */
enum { SEARCH_LIMIT = 32 };

/* ---- Free spans. These functions need the lock. ---- */

static void list_free(struct arena *arena, struct span *span) {
    LIST_INSERT_HEAD(&arena->free[floor_log2(span->size)], span, link);
}

static struct span *find_free(struct arena *arena, size_t size) {
    for (size_t class = floor_log2(size); class < COUNT(arena->free); class ++) {
        struct span *span = LIST_FIRST(&arena->free[class]);
        for (size_t tries = 0; span && tries < SEARCH_LIMIT; tries++, span = LIST_NEXT(span, link))
            if (span->size >= size)
                return span;
    }
    return NULL;
}

/* The span is listed as free, and is all of its chunk. */
static void give_back(struct allocator *allocator, struct span *span) {
    struct arena *arena = &allocator->arenas[span->chunk->kind];
    LIST_REMOVE(span, link);
    arena->bytes -= span->size;
    if (arena->spare == span)
        arena->spare = NULL;
    chunk_destroy(allocator, span->chunk);
    free(span);
}

static void give_back_spares(struct allocator *allocator) {
    for (enum arena_kind kind = 0; kind < ARENA_KINDS; kind++)
        if (allocator->arenas[kind].spare)
            give_back(allocator, allocator->arenas[kind].spare);
}

/* A multiple of the size that is asked for, so that more of the same leave nothing over. */
static size_t next_chunk_bytes(const struct allocator *allocator, const struct arena *arena, size_t size) {
    const struct physical *physical = allocator->physical;
    size_t heap = heap_bytes(physical, arena->type);
    /* Where the driver allows very few allocations, a quarter of them must be able to fill the heap. */
    size_t most = larger(smaller(USUAL_CHUNK_BYTES, heap / 8),
                         heap / divide_up(physical->properties.limits.maxMemoryAllocationCount, 4));
    size_t wanted =
        smaller(smaller(larger(arena->bytes, FIRST_CHUNK_BYTES), most), largest_chunk(physical, arena->type));
    return round_up(larger(wanted / size, 1) * size, CHUNK_ALIGN);
}

static struct span *add_chunk(struct allocator *allocator, enum arena_kind kind, size_t size) {
    struct arena *arena = &allocator->arenas[kind];
    size_t most = largest_chunk(allocator->physical, arena->type);
    if (size > most) {
        kiln_set_error(KILN_OUT_OF_MEMORY, "the most that the driver gives at once is %zu", most);
        return NULL;
    }
    struct span *span = new_object(sizeof *span, "the record of an allocation");
    if (!span)
        return NULL;
    struct failure before;
    failure_save(&before);
    size_t bytes = next_chunk_bytes(allocator, arena, size), least = round_up(size, CHUNK_ALIGN);
    struct chunk *chunk = chunk_create(allocator, kind, bytes);
    /* Going straight to the least would spend an allocation on each small block in the last part of a heap. */
    for (bool is_last = false; !chunk && !is_last && kiln_last_status() == KILN_OUT_OF_MEMORY;) {
        failure_restore(&before);
        give_back_spares(allocator);
        bytes = larger(round_up(bytes / 2, CHUNK_ALIGN), least);
        is_last = bytes == least;
        chunk = chunk_create(allocator, kind, bytes);
    }
    if (!chunk) {
        free(span);
        return NULL;
    }
    *span = (struct span){chunk, chunk->base, .size = chunk->size};
    arena->bytes += chunk->size;
    list_free(arena, span);
    return span;
}

/* Without memory for the record of the rest, the span stays larger than was asked. */
static void split(struct arena *arena, struct span *span, size_t size) {
    struct span *rest = span->size > size ? malloc(sizeof *rest) : NULL;
    if (!rest)
        return;
    *rest = (struct span){span->chunk, span->start + size, span->size - size, .before = span,
                          .after = span->after};
    if (rest->after)
        rest->after->before = rest;
    span->after = rest;
    span->size = size;
    list_free(arena, rest);
}

static void absorb_next(struct span *span) {
    struct span *next = span->after;
    span->size += next->size;
    span->after = next->after;
    if (span->after)
        span->after->before = span;
    free(next);
}

/* Of two empty chunks the larger is kept, so that in time one is enough for work that comes and goes. */
static void set_free(struct allocator *allocator, struct span *span) {
    struct arena *arena = &allocator->arenas[span->chunk->kind];
    if (span->after && !span->after->references) {
        LIST_REMOVE(span->after, link);
        absorb_next(span);
    }
    if (span->before && !span->before->references) {
        span = span->before;
        LIST_REMOVE(span, link);
        absorb_next(span);
    }
    list_free(arena, span);
    if (span->before || span->after)
        return;
    if (span->size > USUAL_CHUNK_BYTES || (arena->spare && arena->spare->size >= span->size)) {
        give_back(allocator, span);
        return;
    }
    if (arena->spare)
        give_back(allocator, arena->spare);
    arena->spare = span;
}

/* ---- Spans ---- */

struct span *span_take(struct allocator *allocator, enum arena_kind kind, size_t bytes) {
    if (kind == ARENA_CACHED && allocator->arenas[kind].type == allocator->arenas[ARENA_COHERENT].type)
        kind = ARENA_COHERENT;
    struct arena *arena = &allocator->arenas[kind];
    size_t size = round_up(larger(bytes, 1), SPAN_ALIGN);
    pthread_mutex_lock(&allocator->lock);
    struct span *span = find_free(arena, size);
    if (span || (span = add_chunk(allocator, kind, size))) {
        LIST_REMOVE(span, link);
        if (arena->spare == span)
            arena->spare = NULL;
        span->references = 1;
        split(arena, span, size);
    }
    pthread_mutex_unlock(&allocator->lock);
    return span;
}

void span_drop(struct allocator *allocator, struct span *span) {
    if (!span)
        return;
    pthread_mutex_lock(&allocator->lock);
    if (--span->references == 0)
        set_free(allocator, span);
    pthread_mutex_unlock(&allocator->lock);
}

kiln_status allocator_open(struct allocator *allocator) {
    pthread_mutex_init(&allocator->lock, NULL);
    TRY(choose_memory_types(allocator));
    /* This settles the bias, which pipelines need. */
    struct span *first = span_take(allocator, ARENA_COHERENT, 1);
    span_drop(allocator, first);
    return first ? KILN_OK : kiln_last_status();
}

void allocator_close(struct allocator *allocator) {
    give_back_spares(allocator);
    if (allocator->window)
        munmap(allocator->window, allocator->window_bytes);
    pthread_mutex_destroy(&allocator->lock);
}

/* ---- Allocations ---- */

/* Spans that overlap compare as equal. */
static int compare_spans(const void *left, const void *right) {
    const struct span *a = left, *b = right;
    uintptr_t a_start = (uintptr_t)a->start, b_start = (uintptr_t)b->start;
    return (a_start >= b_start + b->size) - (b_start >= a_start + a->size);
}

struct span *span_find(struct allocator *allocator, const void *pointer) {
    pthread_mutex_lock(&allocator->lock);
    struct span **node =
        tfind(&(struct span){.start = (char *)pointer, .size = 1}, &allocator->listed, compare_spans);
    struct span *span = node ? *node : NULL;
    pthread_mutex_unlock(&allocator->lock);
    return span;
}

kiln_status vulkan_alloc(struct region *region, size_t bytes) {
    struct allocator *allocator = &vulkan_state(region->device)->allocator;
    if (region->registered) {
        /* A module's variables are in no block of the registry's. */
        const struct span *span = region->kind == MEMORY_DEVICE ? span_find(allocator, region->base) : NULL;
        if (region->kind != MEMORY_DEVICE ||
            (span && bytes <= span->size - (size_t)(region->base - span->start)))
            return KILN_OK;
        return kiln_set_error(KILN_UNSUPPORTED,
                              "%s takes no device memory from other code, which can use Kiln's "
                              "through kiln_vulkan_buffer_of",
                              region->device->info.id);
    }
    struct span *span =
        span_take(allocator, region->kind == MEMORY_DEVICE ? ARENA_DEVICE : ARENA_COHERENT, bytes);
    if (!span)
        return kiln_last_status();
    pthread_mutex_lock(&allocator->lock);
    bool is_listed = tsearch(span, &allocator->listed, compare_spans);
    pthread_mutex_unlock(&allocator->lock);
    if (!is_listed) {
        span_drop(allocator, span);
        return fail_no_memory("the record of an allocation");
    }
    region->base = span->start;
    return KILN_OK;
}

void vulkan_release(const struct region *region) {
    struct allocator *allocator = &vulkan_state(region->device)->allocator;
    struct span *span = region->registered ? NULL : span_find(allocator, region->base);
    if (!span)
        return;
    pthread_mutex_lock(&allocator->lock);
    tdelete(span, &allocator->listed, compare_spans);
    pthread_mutex_unlock(&allocator->lock);
    span_drop(allocator, span);
}
