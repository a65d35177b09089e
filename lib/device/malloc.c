/* malloc and its family, over heap.c. kiln-lower-printf makes the calls of the functions that end in _at. */
#include "device/heap.h"

size_t strnlen(const char *text, size_t limit);

void glibc_free(void *block) KILN_OF_PROCESS(free);
void *glibc_realloc(void *block, size_t size) KILN_OF_PROCESS(realloc);

static void *or_no_memory(void *block) {
    if (!block)
        errno = ENOMEM;
    return block;
}

void *malloc(size_t size) {
    return or_no_memory(kiln_heap_take(kiln_heap_of_launch(), size, 1));
}

/* No heap has room for SIZE_MAX bytes. */
static size_t product(size_t count, size_t size) {
    return size && count > SIZE_MAX / size ? SIZE_MAX : count * size;
}

void *calloc(size_t count, size_t size) {
    return or_no_memory(kiln_heap_take_cleared(kiln_heap_of_launch(), product(count, size)));
}

static bool is_power_of_two(size_t value) {
    return value && !(value & (value - 1));
}

void *aligned_alloc(size_t align, size_t size) {
    if (is_power_of_two(align))
        return or_no_memory(kiln_heap_take(kiln_heap_of_launch(), size, align));
    errno = EINVAL;
    return NULL;
}

int posix_memalign(void **result, size_t align, size_t size) {
    if (!is_power_of_two(align) || align < sizeof(void *))
        return EINVAL;
    void *block = kiln_heap_take(kiln_heap_of_launch(), size, align);
    if (!block)
        return ENOMEM;
    *result = block;
    return 0;
}

static char *copy_text(const char *text, size_t length) {
    char *copy = malloc(length + 1);
    if (copy) {
        __builtin_memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

char *strdup(const char *text) {
    return copy_text(text, strlen(text));
}

char *strndup(const char *text, size_t limit) {
    return copy_text(text, strnlen(text, limit));
}

/* ---- The functions that are given a block. It may be glibc's if the program's heaps are `mixed`. ---- */

static bool is_glibcs(void *block, int mixed) {
    return is_native() && mixed && !kiln_heap_contains(kiln_heap_of_launch(), block);
}

#define EXPLAIN(function, fault)                                                                           \
    (fault == KILN_FOREIGN    ? function " was given a foreign pointer, which no kernel's malloc returned" \
     : fault == KILN_INTERIOR ? function " was given a pointer into the middle of a block"                 \
                              : function " was given a block that is already free (a double free)")

void kiln_free_at(void *block, const char *place, int mixed) {
    if (!block)
        return;
    if (is_glibcs(block, mixed)) {
        glibc_free(block);
        return;
    }
    long fault = kiln_heap_give(kiln_heap_of_launch(), block);
    if (fault)
        kiln_fail(place, EXPLAIN("free", fault));
}

/* A size of 0 frees the block, as glibc does. */
void *kiln_realloc_at(void *block, size_t size, const char *place, int mixed) {
    if (!block)
        return malloc(size);
    if (is_glibcs(block, mixed))
        return glibc_realloc(block, size);
    void *heap = kiln_heap_of_launch();
    long room = size ? kiln_heap_room(heap, block) : kiln_heap_give(heap, block);
    if (room < 0)
        kiln_fail(place, EXPLAIN("realloc", room));
    return size ? or_no_memory(kiln_heap_resize(heap, block, room, size)) : NULL;
}

void *kiln_reallocarray_at(void *block, size_t count, size_t size, const char *place, int mixed) {
    return kiln_realloc_at(block, product(count, size), place, mixed);
}

void free(void *block) {
    kiln_free_at(block, "", false);
}

void *realloc(void *block, size_t size) {
    return kiln_realloc_at(block, size, "", false);
}

void *reallocarray(void *block, size_t count, size_t size) {
    return kiln_reallocarray_at(block, count, size, "", false);
}
