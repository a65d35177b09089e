/* Scratch memory that is freed all at once, and the lists, maps and text that live in it.
 * Running out of memory ends the process with a message, unless the arena has a place to jump to. */
#ifndef KILN_SUPPORT_ARENA_H
#define KILN_SUPPORT_ARENA_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define KILN_COUNT(array) (sizeof(array) / sizeof *(array))
#define KILN_PRINTF(format_index) __attribute__((format(printf, format_index, format_index + 1)))

/* All zero is an empty arena. The same goes for a list, a map and a text. */
struct kiln_arena {
    struct kiln_chunk *chunks;
    char *next, *end; /* may start as a buffer of the caller's, both of whose ends are aligned for any type */
    jmp_buf *exhausted;
};

/* Zeroed, and aligned for any type. */
void *kiln_arena_alloc(struct kiln_arena *arena, size_t size);
void kiln_arena_free(struct kiln_arena *arena);
#define kiln_new(arena, type, count) ((type *)kiln_arena_alloc(arena, sizeof(type) * (count)))

void kiln_arena_grow(struct kiln_arena *arena, size_t size);
/* The quick way: not zeroed, and aligned only for pointers and 64-bit numbers. */
static inline void *kiln_arena_take(struct kiln_arena *arena, size_t size) {
    size += -size % sizeof(void *);
    if (size > (size_t)(arena->end - arena->next))
        kiln_arena_grow(arena, size);
    arena->next += size;
    return arena->next - size;
}
#define kiln_take(arena, type, count) ((type *)kiln_arena_take(arena, sizeof(type) * (count)))

char *kiln_format(struct kiln_arena *arena, const char *format, ...) KILN_PRINTF(2);
char *kiln_vformat(struct kiln_arena *arena, const char *format, va_list args);

/* A growing array: struct kiln_strings KILN_LIST(const char *); */
#define KILN_LIST(type)  \
    {                    \
        type *at;        \
        size_t len, cap; \
    }
#define kiln_push(arena, list, ...)                                                                \
    do {                                                                                           \
        __typeof__(*(list)->at) item_ = __VA_ARGS__;                                               \
        (list)->at = kiln_reserve(arena, (list)->at, &(list)->cap, (list)->len + 1, sizeof item_); \
        (list)->at[(list)->len++] = item_;                                                         \
    } while (0)
void *kiln_reserve(struct kiln_arena *arena, void *items, size_t *cap, size_t wanted, size_t item_size);

/* Visits a copy of each item, also those pushed on the way. The first form also names its place in the list. */
#define kiln_each_at(index, item, list)                                                         \
    for (size_t index = 0, item##_live_ = 1; item##_live_ && index < (list).len; index++)       \
        for (__typeof__(*(list).at) item = (item##_live_ = 0, (list).at[index]); !item##_live_; \
             item##_live_ = 1)
#define kiln_each(item, list) kiln_each_at(item##_at_, item, list)

struct kiln_strings KILN_LIST(const char *);

/* From one pointer to another. A missing key gives NULL. */
struct kiln_map {
    struct kiln_map_slot *slots;
    size_t len, cap;
};
void *kiln_map_get(const struct kiln_map *map, const void *key);
void kiln_map_put(struct kiln_arena *arena, struct kiln_map *map, const void *key, void *value);
/* Uses the map as a set. True if the key is new. */
bool kiln_set_add(struct kiln_arena *arena, struct kiln_map *set, const void *key);

/* Bytes that grow at the end. A NUL follows them, once anything has been added. */
struct kiln_text KILN_LIST(char);
void kiln_append(struct kiln_arena *arena, struct kiln_text *text, const void *bytes, size_t size);
void kiln_appendf(struct kiln_arena *arena, struct kiln_text *text, const char *format, ...) KILN_PRINTF(3);

bool kiln_starts_with(const char *text, const char *prefix);
bool kiln_ends_with(const char *text, const char *suffix);
bool kiln_starts_with_any(const char *text, const char *const *prefixes, size_t count);
bool kiln_is_one_of(const char *text, const char *const *names, size_t count);

static inline size_t kiln_round_up(size_t size, size_t multiple) {
    return (size + multiple - 1) / multiple * multiple;
}

#endif
