/* The heap is one allocation of device memory, so copies and launches take pointers into it like any others. Only
 * its tables are cleared, so on a CPU it costs little more than what kernels touch. */
#include "runtime/core/heap.h"

#include "runtime/core/memory.h"
#include "runtime/core/queue.h"
#include "runtime/core/stream.h"
#include <kiln/abi/heap.h>

#include <stdlib.h>

/* By default it takes a share of the device's memory, as a divisor, or less if that much is not free. */
enum { DEFAULT_SHARE = 4, MOST_BY_DEFAULT_MEBIBYTES = 4096, LEAST_BY_DEFAULT_MEBIBYTES = 8 };
enum { MOST_STACK_MEBIBYTES = 1024 };

static uint32_t pages_for(size_t bytes) {
    return (uint32_t)divide_up(bytes, KILN_HEAP_PAGE);
}

static bool can_hold(const kiln_device *device, size_t bytes) {
    return bytes / KILN_HEAP_PAGE < KILN_HEAP_MOST_PAGES &&
           kiln_heap_bytes(pages_for(bytes)) <= device->info.max_alloc_bytes;
}

static size_t default_bytes(const kiln_device *device) {
    size_t bytes = smaller(device->info.memory_bytes / DEFAULT_SHARE, MOST_BY_DEFAULT_MEBIBYTES * MEBIBYTE);
    while (bytes > KILN_HEAP_PAGE && !can_hold(device, bytes))
        bytes -= bytes / 32;
    return bytes;
}

/* A stream of its own does the work, since any stream may launch next. */
static kiln_status clear(kiln_device *device, struct kiln_heap_header *heap, uint32_t pages) {
    kiln_stream *stream = kiln_stream_create(device);
    if (!stream)
        return kiln_last_status();
    kiln_fill(stream, heap, &(uint32_t){0}, sizeof(uint32_t),
              kiln_heap_cleared_bytes(pages) / sizeof(uint32_t));
    kiln_fill(stream, &heap->version, &(uint32_t){KILN_HEAP_VERSION}, sizeof heap->version, 1);
    kiln_fill(stream, &heap->pages, &pages, sizeof heap->pages, 1);
    return stream_close(stream);
}

static kiln_status create(kiln_device *device) {
    struct heap *heap = &device->heap;
    size_t bytes = heap->wanted_bytes ? heap->wanted_bytes : default_bytes(device);
    struct failure before;
    failure_save(&before);
    void *start;
    while (!(start = memory_alloc_uncounted(device, kiln_heap_bytes(pages_for(bytes))))) {
        if (heap->wanted_bytes || bytes <= LEAST_BY_DEFAULT_MEBIBYTES * MEBIBYTE)
            return kiln_last_status();
        bytes /= 2;
    }
    kiln_status status = clear(device, start, pages_for(bytes));
    if (status != KILN_OK) {
        memory_free_uncounted(device, start);
        return status;
    }
    failure_restore(&before);
    heap->pages = pages_for(bytes);
    heap->start = start;
    return KILN_OK;
}

kiln_status heap_address(kiln_device *device, void **address) {
    if ((*address = device->heap.start))
        return KILN_OK;
    pthread_mutex_lock(&device->load_lock);
    kiln_status status = device->heap.start ? KILN_OK : create(device);
    *address = device->heap.start;
    pthread_mutex_unlock(&device->load_lock);
    return status == KILN_OK
               ? KILN_OK
               : kiln_set_error(status, "there is no heap for its malloc: %s", kiln_last_error());
}

/* ---- Limits ---- */

/* The device has no work left. */
static kiln_status count_used_pages(kiln_device *device, size_t *count) {
    const struct heap *heap = &device->heap;
    size_t words = divide_up(heap->pages, 32), summary = kiln_summary_words(heap->pages);
    const uint32_t *set = (const uint32_t *)((char *)heap->start + kiln_set_offset(heap->pages, 0));
    uint32_t *taken = new_object(words * sizeof *taken, "a copy of the heap's tables");
    kiln_stream *stream = taken ? kiln_stream_create(device) : NULL;
    if (stream)
        kiln_copy(stream, taken, set + summary, words * sizeof *taken);
    kiln_status status = stream ? stream_close(stream) : kiln_last_status();
    for (size_t i = 0; status == KILN_OK && i < words; i++)
        *count += (size_t)__builtin_popcount(taken[i]);
    free(taken);
    return status;
}

/* The next launch that needs one makes another. */
static kiln_status drop_if_empty(kiln_device *device) {
    size_t used = 0;
    device_drain(device);
    TRY(count_used_pages(device, &used));
    if (used)
        return kiln_set_error(
            KILN_INVALID_ARGUMENT,
            "cannot resize the heap of %s: blocks that kernels have not freed take up %zu bytes",
            device->info.id, used * KILN_HEAP_PAGE);
    memory_free_uncounted(device, atomic_exchange(&device->heap.start, NULL));
    return KILN_OK;
}

kiln_status kiln_device_set_limits(kiln_device *device, size_t heap_bytes, size_t stack_bytes) {
    TRY(device_check(device));
    if (stack_bytes > MOST_STACK_MEBIBYTES * MEBIBYTE)
        return kiln_set_error(KILN_OUT_OF_RANGE, "a work-item's stack cannot have %zu bytes: the most is %zu",
                              stack_bytes, MOST_STACK_MEBIBYTES * MEBIBYTE);
    if (heap_bytes && !can_hold(device, heap_bytes))
        return kiln_set_error(
            KILN_OUT_OF_MEMORY,
            "the heap cannot have %zu bytes: with its tables, the most that %s can give is %zu", heap_bytes,
            device->info.id, device->info.max_alloc_bytes);
    if (heap_bytes && device->heap.start && pages_for(heap_bytes) != device->heap.pages)
        TRY(drop_if_empty(device));
    if (heap_bytes)
        device->heap.wanted_bytes = heap_bytes;
    if (stack_bytes)
        device->stack_bytes = stack_bytes;
    return KILN_OK;
}
