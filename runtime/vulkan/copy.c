/* Copies and fills. The device copies between buffers, and memory that is in none goes through a staging span. */
#include "runtime/base/unified_malloc.h"
#include "runtime/vulkan/fifo.h"

enum { REGIONS_AT_ONCE = 128 };
/* A driver makes a transfer or a dispatch of each row, which costs as much as many work-items. */
enum { MAX_ROWS = 1 << 14, ITEMS_FOR_A_ROW = 128 };

struct copier {
    struct fifo *fifo;
    struct allocator *allocator;
    const struct span *to, *from; /* NULL for memory that is in no buffer */
    bool reads_now;               /* such a source need not wait for its turn */
};

/* Both sides lie in the spans. */
static kiln_status copy_on_device(struct fifo *fifo, const struct span *to, const struct span *from,
                                  const struct rows *rows, const struct action *action) {
    VkCommandBuffer commands;
    TRY(fifo_begin(fifo, action, &commands));
    VkBufferCopy regions[REGIONS_AT_ONCE];
    for (size_t row = 0, count; row < rows->count; row += count) {
        count = smaller(rows->count - row, REGIONS_AT_ONCE);
        for (size_t i = 0; i < count; i++)
            regions[i] = (VkBufferCopy){
                (size_t)(rows->from - from->chunk->base) + (row + i) * rows->from_pitch,
                (size_t)(rows->to - to->chunk->base) + (row + i) * rows->to_pitch, rows->width};
        vulkan.vkCmdCopyBuffer(commands, from->chunk->buffer, to->chunk->buffer, (uint32_t)count, regions);
    }
    fifo_count_items(fifo, rows->count * ITEMS_FOR_A_ROW);
    return fifo_end(fifo);
}

static kiln_status copy_piece(const struct copier *copier, const struct rows *piece) {
    struct fifo *fifo = copier->fifo;
    if (copier->to && copier->from)
        return copy_on_device(fifo, copier->to, copier->from, piece, NULL);
    struct span *staging =
        fifo_stage(fifo, copier->from ? ARENA_CACHED : ARENA_COHERENT, piece->width * piece->count);
    if (!staging)
        return kiln_last_status();
    struct rows in = *piece, out = *piece;
    out.from = in.to = staging->start;
    out.from_pitch = in.to_pitch = piece->width;
    /* With --unified-malloc, a later kernel may read the destination. */
    struct action deliver = {ACTION_COPY, .holds = malloc_is_unified, .span = staging, .rows = out};
    if (copier->from)
        return copy_on_device(fifo, staging, copier->from, &in, &deliver);
    if (copier->reads_now) {
        copy_rows(&in);
    } else {
        staging->references++;
        if (fifo_add(fifo, &(struct action){ACTION_COPY, .holds = true, .span = staging, .rows = in}) !=
            KILN_OK) {
            span_drop(copier->allocator, staging);
            return kiln_last_status();
        }
    }
    if (!copier->to)
        return fifo_add(fifo, &deliver);
    return copy_on_device(fifo, copier->to, staging, &out, &(struct action){ACTION_NONE, .span = staging});
}

static kiln_status copy_in_pieces(const struct copier *copier, const struct rows *all) {
    size_t most = copier->to && copier->from ? SIZE_MAX : PIECE_BYTES, step = smaller(all->width, most);
    struct rows piece = *all;
    for (size_t row = 0; row < all->count; row += piece.count) {
        piece.count = smaller(smaller(most / step, MAX_ROWS), all->count - row);
        for (size_t column = 0; column < all->width; column += step) {
            piece.width = smaller(step, all->width - column);
            piece.to = all->to + row * all->to_pitch + column;
            piece.from = all->from + row * all->from_pitch + column;
            TRY(copy_piece(copier, &piece));
        }
    }
    return KILN_OK;
}

static const struct span *span_of(struct allocator *allocator, const struct region *region,
                                  const void *pointer) {
    bool is_callers =
        region->kind == MEMORY_ORDINARY || (region->kind == MEMORY_PINNED && region->registered);
    return is_callers ? NULL : span_find(allocator, pointer);
}

static kiln_status fifo_copy(struct fifo *fifo, struct allocator *allocator,
                             const struct transfer *transfer) {
    const struct region *to = &transfer->to_region, *from = &transfer->from_region;
    struct rows rows = {transfer->to,   transfer->from,     transfer->width,
                        transfer->rows, transfer->to_pitch, transfer->from_pitch};
    struct copier copier = {fifo, allocator, span_of(allocator, to, rows.to),
                            span_of(allocator, from, rows.from),
                            /* A fill copies within its destination what it has written so far. */
                            .reads_now = from->kind == MEMORY_ORDINARY && from->base != to->base};
    if (!copier.to && from->kind != MEMORY_DEVICE && !copier.reads_now)
        return fifo_add(fifo, &(struct action){ACTION_COPY, .holds = true, .rows = rows});
    if (!copier.from && !copier.reads_now)
        copier.reads_now = fifo_is_idle(fifo);
    return copy_in_pieces(&copier, &rows);
}

kiln_status vulkan_copy(kiln_stream *stream, const struct transfer *transfer) {
    return fifo_copy(fifo_of(stream), &vulkan_state(stream->device)->allocator, transfer);
}

kiln_status fifo_write(struct fifo *fifo, struct allocator *allocator, void *to, const void *from,
                       size_t bytes) {
    struct transfer transfer = {
        to, from, bytes, 1, bytes, bytes, .to_region = {.base = to, .kind = MEMORY_DEVICE}};
    return fifo_copy(fifo, allocator, &transfer);
}

/* Vulkan fills only whole words, so the ends are copied. */
kiln_status vulkan_fill(kiln_stream *stream, void *to, const void *pattern, size_t pattern_bytes,
                        size_t count) {
    struct fifo *fifo = fifo_of(stream);
    struct allocator *allocator = &vulkan_state(stream->device)->allocator;
    uint32_t word;
    for (size_t i = 0; i < sizeof word; i += pattern_bytes)
        memcpy((char *)&word + i, pattern, pattern_bytes);
    size_t bytes = pattern_bytes * count, head = smaller(-(uintptr_t)to % sizeof word, bytes);
    size_t tail = (bytes - head) % sizeof word, middle = bytes - head - tail;
    char *aligned = (char *)to + head;
    if (head)
        TRY(fifo_write(fifo, allocator, to, &word, head));
    if (tail)
        TRY(fifo_write(fifo, allocator, aligned + middle, &word, tail));
    if (middle == 0)
        return KILN_OK;
    const struct chunk *chunk = span_find(allocator, to)->chunk;
    VkCommandBuffer commands;
    TRY(fifo_begin(fifo, NULL, &commands));
    vulkan.vkCmdFillBuffer(commands, chunk->buffer, (size_t)(aligned - chunk->base), middle, word);
    return fifo_end(fifo);
}
