#include "support/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_SIZE = 64 * 1024 };

struct kiln_chunk {
    struct kiln_chunk *previous;
    max_align_t data[];
};

struct kiln_map_slot {
    const void *key;
    void *value;
};

/* The chunk is NULL if the heap had no room for it. */
static void add_chunk(struct kiln_arena *arena, struct kiln_chunk *chunk, size_t room) {
    if (!chunk && arena->exhausted)
        longjmp(*arena->exhausted, 1);
    if (!chunk) {
        fputs("kiln: error: out of memory\n", stderr);
        exit(1);
    }
    chunk->previous = arena->chunks;
    *arena = (struct kiln_arena){chunk, (char *)chunk->data, (char *)chunk->data + room, arena->exhausted};
}

void kiln_arena_grow(struct kiln_arena *arena, size_t size) {
    size_t room = size > CHUNK_SIZE ? kiln_round_up(size, alignof(max_align_t)) : CHUNK_SIZE;
    add_chunk(arena, malloc(sizeof(struct kiln_chunk) + room), room);
}

void *kiln_arena_alloc(struct kiln_arena *arena, size_t size) {
    size = kiln_round_up(size ? size : 1, alignof(max_align_t));
    /* calloc need not touch the pages of a large block. */
    if (size > CHUNK_SIZE) {
        add_chunk(arena, calloc(1, sizeof(struct kiln_chunk) + size), size);
        return kiln_arena_take(arena, size);
    }
    if ((uintptr_t)arena->next % alignof(max_align_t) != 0)
        arena->next += -(uintptr_t)arena->next % alignof(max_align_t);
    return memset(kiln_arena_take(arena, size), 0, size);
}

void kiln_arena_free(struct kiln_arena *arena) {
    for (struct kiln_chunk *chunk = arena->chunks, *previous; chunk; chunk = previous) {
        previous = chunk->previous;
        free(chunk);
    }
    *arena = (struct kiln_arena){0};
}

char *kiln_vformat(struct kiln_arena *arena, const char *format, va_list args) {
    va_list again;
    va_copy(again, args);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = kiln_arena_alloc(arena, size);
    vsnprintf(text, size, format, args);
    return text;
}

char *kiln_format(struct kiln_arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *text = kiln_vformat(arena, format, args);
    va_end(args);
    return text;
}

void *kiln_reserve(struct kiln_arena *arena, void *items, size_t *cap, size_t wanted, size_t item_size) {
    if (wanted <= *cap)
        return items;
    size_t grown = wanted + *cap + 3;
    void *larger = kiln_arena_alloc(arena, grown * item_size);
    if (items)
        memcpy(larger, items, *cap * item_size);
    *cap = grown;
    return larger;
}

static struct kiln_map_slot *find_slot(const struct kiln_map *map, const void *key) {
    size_t i = (uintptr_t)key * 0x9e3779b97f4a7c15 >> 32;
    for (;; i++) {
        struct kiln_map_slot *slot = &map->slots[i & (map->cap - 1)];
        if (slot->key == key || !slot->key)
            return slot;
    }
}

void *kiln_map_get(const struct kiln_map *map, const void *key) {
    return map->cap ? find_slot(map, key)->value : NULL;
}

void kiln_map_put(struct kiln_arena *arena, struct kiln_map *map, const void *key, void *value) {
    if (2 * map->len >= map->cap) {
        struct kiln_map old = *map;
        map->cap = old.cap ? 2 * old.cap : 16;
        map->slots = kiln_new(arena, struct kiln_map_slot, map->cap);
        for (size_t i = 0; i < old.cap; i++)
            if (old.slots[i].key)
                *find_slot(map, old.slots[i].key) = old.slots[i];
    }
    struct kiln_map_slot *slot = find_slot(map, key);
    map->len += !slot->key;
    *slot = (struct kiln_map_slot){key, value};
}

bool kiln_set_add(struct kiln_arena *arena, struct kiln_map *set, const void *key) {
    if (kiln_map_get(set, key))
        return false;
    kiln_map_put(arena, set, key, (void *)key);
    return true;
}

void kiln_append(struct kiln_arena *arena, struct kiln_text *text, const void *bytes, size_t size) {
    text->at = kiln_reserve(arena, text->at, &text->cap, text->len + size + 1, 1);
    if (size)
        memcpy(text->at + text->len, bytes, size);
    text->len += size;
    text->at[text->len] = '\0';
}

void kiln_appendf(struct kiln_arena *arena, struct kiln_text *text, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *part = kiln_vformat(arena, format, args);
    va_end(args);
    kiln_append(arena, text, part, strlen(part));
}

bool kiln_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool kiln_ends_with(const char *text, const char *suffix) {
    size_t len = strlen(text), suffix_len = strlen(suffix);
    return len >= suffix_len && strcmp(text + len - suffix_len, suffix) == 0;
}

bool kiln_starts_with_any(const char *text, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (kiln_starts_with(text, prefixes[i]))
            return true;
    return false;
}

bool kiln_is_one_of(const char *text, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(text, names[i]) == 0)
            return true;
    return false;
}
