#include "targets/host/unrolled/cache.h"

#include <string.h>

#include "targets/host/vectorise/access.h"

enum { WORD = 4 };

/* A line is as many elements as a vector has. The last may reach past shared memory, into more scratch. */
static size_t words_in_lines(const struct cache *cache) {
    return kiln_round_up(cache->bytes, cache->v->width * sizeof(uint64_t)) / WORD;
}

struct cache kiln_cache_new(struct vectoriser *v, uint64_t bytes) {
    struct cache cache = {.v = v, .bytes = bytes, .element = WORD};
    cache.start = kiln_host_build_member(v->job, v->fn, offsetof(struct kiln_host_group, shared),
                                         kiln_pointer_type(v->job));
    cache.cells = kiln_new(v->job->arena, struct cell, words_in_lines(&cache));
    cache.written_by = kiln_new(v->job->arena, size_t, words_in_lines(&cache));
    cache.is_read_first = kiln_new(v->job->arena, bool, words_in_lines(&cache));
    return cache;
}

bool kiln_cache_holds(const struct cache *cache, LLVMTypeRef type) {
    unsigned bits = kiln_int_bits(type) + kiln_float_bits(type);
    return cache->bytes && (bits == 32 || bits == 64);
}

/* ---- Shuffles ---- */

static struct kiln_values sources_of(struct cache *cache, const struct cell *wanted) {
    struct kiln_values sources = {0};
    for (unsigned lane = 0; lane < cache->v->width; lane++) {
        bool is_new = wanted[lane].vector;
        kiln_each(source, sources)
            is_new &= source != wanted[lane].vector;
        if (is_new)
            kiln_push(cache->v->job->arena, &sources, wanted[lane].vector);
    }
    return sources;
}

/* Whether only the even or only the odd lanes of the two are wanted. */
static bool has_one_parity(const struct cache *cache, const struct cell *wanted, const LLVMValueRef pair[2],
                           unsigned parity) {
    for (unsigned lane = 0; lane < cache->v->width; lane++)
        if (wanted[lane].vector && (wanted[lane].vector == pair[0] || wanted[lane].vector == pair[1]) &&
            wanted[lane].lane % 2 != parity)
            return false;
    return true;
}

/* Takes the wanted lanes of two vectors into one. If more shuffles follow, it rather takes all the even or odd ones, which
 * other loads will share. That makes a transposition as short as it can be. */
static LLVMValueRef merge(struct cache *cache, struct cell *wanted, const LLVMValueRef pair[2],
                          LLVMTypeRef type, bool is_last) {
    struct vectoriser *v = cache->v;
    unsigned parity = has_one_parity(cache, wanted, pair, 1);
    bool unzips = !is_last && has_one_parity(cache, wanted, pair, parity);
    LLVMValueRef indices[KILN_HOST_ROW];
    uint64_t taken = 0;
    for (unsigned lane = 0; lane < v->width; lane++) {
        bool is_taken =
            wanted[lane].vector && (wanted[lane].vector == pair[0] || wanted[lane].vector == pair[1]);
        unsigned index = wanted[lane].lane + (wanted[lane].vector == pair[0] ? 0 : v->width);
        indices[lane] = unzips || is_taken ? kiln_int(v->job, 32, unzips ? 2 * lane + parity : index)
                                           : LLVMGetPoison(kiln_int_type(v->job, 32));
        taken |= (uint64_t)is_taken << lane;
        if (is_taken)
            wanted[lane].lane = unzips ? index / 2 : lane;
    }
    LLVMValueRef merged = LLVMBuildShuffleVector(v->builder, LLVMBuildBitCast(v->builder, pair[0], type, ""),
                                                 pair[1] ? LLVMBuildBitCast(v->builder, pair[1], type, "")
                                                         : LLVMGetPoison(type),
                                                 LLVMConstVector(indices, v->width), "");
    merged = is_last ? merged : LLVMBuildFreeze(v->builder, merged, "");
    for (unsigned lane = 0; lane < v->width; lane++)
        wanted[lane].vector = taken >> lane & 1 ? merged : wanted[lane].vector;
    return merged;
}

static LLVMValueRef assemble(struct cache *cache, struct cell *wanted, LLVMTypeRef type) {
    struct kiln_values sources = sources_of(cache, wanted);
    for (; sources.len > 2; sources = sources_of(cache, wanted))
        for (size_t i = 0; i + 1 < sources.len; i += 2)
            merge(cache, wanted, &sources.at[i], type, false);
    if (!sources.len)
        return LLVMGetPoison(type);
    return merge(cache, wanted, (LLVMValueRef[]){sources.at[0], sources.len == 2 ? sources.at[1] : NULL},
                 type, true);
}

/* ---- Memory ---- */

static void note_read(struct cache *cache, uint64_t offset, uint64_t bytes) {
    for (uint64_t word = offset / WORD; word * WORD < offset + bytes; word++)
        *(cache->written_by[word] ? &cache->write_backs.at[cache->written_by[word] - 1].is_read
                                  : &cache->is_read_first[word]) = true;
}

/* Gives a vector to each cell of the line that has none. */
static void fill_line(struct cache *cache, uint64_t first, LLVMTypeRef type, struct cell *line) {
    struct vectoriser *v = cache->v;
    LLVMValueRef loaded = NULL;
    for (unsigned lane = 0; lane < v->width; lane++) {
        if (line[lane].vector)
            continue;
        loaded =
            loaded ? loaded
                   : kiln_vector_load(
                         v, type, kiln_vector_add_bytes(v, cache->start, (int64_t)(first * cache->element)));
        note_read(cache, (first + lane) * cache->element, cache->element);
        line[lane] = (struct cell){loaded, lane, false};
    }
}

static void write_line(struct cache *cache, uint64_t first) {
    struct vectoriser *v = cache->v;
    struct cell line[KILN_HOST_ROW];
    LLVMTypeRef type = NULL;
    for (unsigned lane = 0; lane < v->width; lane++) {
        line[lane] = cache->cells[first + lane];
        type = line[lane].is_dirty ? LLVMTypeOf(line[lane].vector) : type;
        cache->cells[first + lane].is_dirty = false;
    }
    if (!type)
        return;
    fill_line(cache, first, type, line);
    uint64_t offset = first * cache->element, bytes = v->width * cache->element;
    LLVMValueRef value = assemble(cache, line, type);
    kiln_vector_store(v, value, kiln_vector_add_bytes(v, cache->start, (int64_t)offset));
    kiln_push(v->job->arena, &cache->write_backs,
              {LLVMGetLastInstruction(LLVMGetInsertBlock(v->builder)), offset, bytes, false, false});
    for (uint64_t word = offset / WORD; word < (offset + bytes) / WORD; word++)
        cache->written_by[word] = cache->write_backs.len;
}

static void write_back(struct cache *cache) {
    for (uint64_t first = 0; cache->has_dirty_cells && first * cache->element < cache->bytes;
         first += cache->v->width)
        write_line(cache, first);
    cache->has_dirty_cells = false;
}

void kiln_cache_leave_block(struct cache *cache) {
    write_back(cache);
    for (size_t word = 0; word < words_in_lines(cache); word++)
        if (cache->written_by[word])
            cache->write_backs.at[cache->written_by[word] - 1].reaches_branch = true;
}

void kiln_cache_enter_block(struct cache *cache) {
    kiln_cache_forget(cache);
    memset(cache->written_by, 0, words_in_lines(cache) * sizeof *cache->written_by);
}

void kiln_cache_expose(struct cache *cache, uint64_t offset, uint64_t bytes) {
    write_back(cache);
    note_read(cache, offset, bytes);
}

void kiln_cache_forget(struct cache *cache) {
    if (cache->has_cells)
        memset(cache->cells, 0, words_in_lines(cache) * sizeof *cache->cells);
    cache->has_cells = cache->has_dirty_cells = false;
}

void kiln_cache_finish(struct cache *cache) {
    kiln_each(written, cache->write_backs)
        if (!written.is_read &&
            !(written.reaches_branch &&
              memchr(cache->is_read_first + written.offset / WORD, true, written.bytes / WORD)))
            LLVMInstructionEraseFromParent(written.store);
}

/* ---- Accesses ---- */

static void use_elements_of(struct cache *cache, LLVMTypeRef vector) {
    uint64_t element = kiln_size_of(cache->v->job, LLVMGetElementType(vector));
    if (element != cache->element) {
        write_back(cache);
        kiln_cache_forget(cache);
    }
    cache->element = element;
    cache->has_cells = true;
}

LLVMValueRef kiln_cache_load(struct cache *cache, LLVMTypeRef element, const int64_t *offsets,
                             uint64_t lanes) {
    unsigned width = cache->v->width;
    LLVMTypeRef type = kiln_vector_type(cache->v, element);
    struct cell wanted[KILN_HOST_ROW] = {0};
    use_elements_of(cache, type);
    for (unsigned lane = 0; lane < width; lane++) {
        if (!(lanes >> lane & 1))
            continue;
        uint64_t index = offsets[lane] / cache->element, first = index / width * width;
        if (!cache->cells[index].vector)
            fill_line(cache, first, type, &cache->cells[first]);
        wanted[lane] = cache->cells[index];
    }
    return assemble(cache, wanted, type);
}

/* A whole line is written at once, in case it is wanted in memory: by then its vector might have been spilled. */
void kiln_cache_store(struct cache *cache, LLVMValueRef vector, const int64_t *offsets, uint64_t lanes) {
    use_elements_of(cache, LLVMTypeOf(vector));
    uint64_t first = offsets[0] / cache->element;
    bool is_line = first % cache->v->width == 0;
    for (unsigned lane = 0; lane < cache->v->width; lane++) {
        is_line &= lanes >> lane & 1 && offsets[lane] / cache->element == first + lane;
        if (lanes >> lane & 1)
            cache->cells[offsets[lane] / cache->element] = (struct cell){vector, lane, true};
    }
    if (is_line)
        write_line(cache, first);
    cache->has_dirty_cells |= !is_line;
}
