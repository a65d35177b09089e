/* What the tests of the heap share. */
#ifndef KILN_TEST_HEAP_H
#define KILN_TEST_HEAP_H

#include "harness.h"

enum { ITEMS = 200, KB = 1 << 10, MB = 1 << 20 };

static void set_heap(size_t bytes) {
    EXPECT_OK(kiln_device_set_limits(device, bytes, 0));
}

/* A kernel's first failed check leaves its line. */
#define CHECK(condition) (*line = *line || (condition) ? *line : __LINE__)

/* A block holds its size, and marks that depend on it, up to its last byte. */
static inline void mark(unsigned *block, unsigned size) {
    *block = size;
    for (unsigned at = size - 1; at >= sizeof *block; at = at * 3 / 4)
        ((unsigned char *)block)[at] = size + at;
}

static inline bool is_marked(const unsigned *block, unsigned limit) {
    bool same = true;
    for (unsigned at = *block - 1; at >= sizeof *block; at = at * 3 / 4)
        same &= at >= limit || ((const unsigned char *)block)[at] == (unsigned char)(*block + at);
    return same;
}

KILN_KERNEL void allocate(void **blocks, size_t size) {
    char *block = blocks[kiln_global_id(0)] = malloc(size);
    if (block && size)
        block[0] = block[size - 1] = (char)kiln_global_id(0);
}

KILN_KERNEL void release(void **blocks) {
    free(blocks[kiln_global_id(0)]);
}

static void expect_empty_heap(size_t bytes) {
    void **whole = ARRAY(void *, 1);
    LAUNCH(KILN_RANGE(.global = {1}), allocate, ON_DEVICE(whole), bytes);
    EXPECT(*whole);
    LAUNCH(KILN_RANGE(.global = {1}), release, ON_DEVICE(whole));
}

#endif
