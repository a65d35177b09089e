/* Each function of malloc's family, reuse for other sizes, and the heap's size. */
// RUN: %kilncc -O0 -DMODULE --emit=bundle %s -o %t.kiln
// RUN: %kilncc -O0 -Wall -Wextra -Werror %s -o %t
// RUN: %on-each-platform env MODULE=%t.kiln %t
// RUN: %kilncc -O2 --targets=host --check-kernels %s -o %t.checked && %on-host env MODULE=%t.kiln %t.checked
#ifdef MODULE
#include <kiln/kernel.h>
#include <stdlib.h>

KILN_KERNEL void swap_block(void **block) {
    free(*block);
    *block = malloc(40000);
}
#else
#include "conformance/heap.h"

#include <errno.h>

TEST(default_heap_is_large) {
    expect_empty_heap(200 * MB);
    EXPECT(kiln_device_stats(device).bytes_in_use < MB);
}

KILN_KERNEL void fill_then_reuse(size_t heap, size_t size, int *line) {
    void *list = NULL;
    size_t count = 0;
    *line = errno = 0;
    for (void **node; (node = malloc(size)); list = node, count++)
        *node = list;
    CHECK(errno == ENOMEM && count == heap / size);
    for (void *rest; list; list = rest) {
        rest = *(void **)list;
        free(list);
        if (count-- == heap / size) { /* the only room is in a slab of a larger class */
            void *small = malloc(1);
            CHECK(small);
            free(small);
        }
    }
    /* The block in front makes the last steps slide down. */
    void *front = malloc(heap / 4);
    unsigned *block = malloc(8);
    mark(block, 8);
    for (size_t grown = 16; grown <= heap; grown += grown < heap / 2 ? grown : heap / 4) {
        if (grown > heap / 2)
            free(front), front = NULL;
        unsigned *larger = realloc(block, grown);
        CHECK(larger && is_marked(larger, -1));
        if (larger)
            mark(block = larger, grown);
    }
    CHECK(*block == heap && !realloc(block, heap + 1) && is_marked(block, -1));
    unsigned *least = realloc(block, 20);
    void *rest = malloc(heap - 16 * KB);
    CHECK(least && is_marked(least, 20) && rest);
    free(least);
    free(rest);
}

/* The larger heap is one in which the host's threads have caches, unless there are very many. */
TEST(freed_memory_serves_other_sizes) {
    size_t heap = strncmp(kiln_device_get_info(device).id, "host", 4) == 0 ? 64 * MB : 256 * KB;
    int *line = ARRAY(int, 1);
    set_heap(heap);
    LAUNCH(KILN_RANGE(.global = {1}), fill_then_reuse, heap, 512, ON_DEVICE(line));
    EXPECT_EQ(*line, 0);
}

KILN_KERNEL void family(size_t huge, int *lines) {
    size_t i = kiln_global_id(0), align = (size_t)8 << i;
    int *line = &lines[i];
    *line = 0;
    void *aligned = aligned_alloc(align, 24), *other = NULL;
    CHECK(aligned && (uintptr_t)aligned % align == 0);
    CHECK(posix_memalign(&other, align, 3 * align / 2) == 0 && (uintptr_t)other % align == 0);
    free(aligned);
    free(other);
    CHECK(posix_memalign(&other, align + 8 * (i > 0) + 1, 8) == EINVAL &&
          posix_memalign(&other, 4, 8) == EINVAL);
    CHECK(posix_memalign(&other, align, huge) == ENOMEM);

    char *dirty = memset(malloc(100 + i), 7, 100 + i);
    free(dirty);
    char *clean = calloc(100 + i, 1);
    for (size_t k = 0; k < 100 + i; k++)
        CHECK(clean[k] == 0);
    errno = 0;
    CHECK(!calloc(huge, 4) && errno == ENOMEM && !reallocarray(clean, huge, 4) && !malloc(huge * 3));
    clean = reallocarray(clean, 50, 40);
    CHECK(clean && clean[99] == 0 && !realloc(clean, 0));

    char local[] = "a local", *copy = strdup(i % 2 ? local : "literal"), *part = strndup(copy, i);
    CHECK(strcmp(copy, i % 2 ? "a local" : "literal") == 0 && strlen(part) == (i < 7 ? i : 7));
    void *none = malloc(0), *another = realloc(NULL, 0);
    CHECK(none && another && none != another);
    void *all[] = {copy, part, none, another, NULL};
    for (size_t k = 0; k < COUNT(all); k++)
        free(all[k]);
}

TEST(whole_family) {
    set_heap(16 * MB);
    int *lines = ARRAY(int, 15);
    LAUNCH(KILN_RANGE(.global = {15}), family, (size_t)1 << 62, ON_DEVICE(lines));
    EXPECT_EACH(i, 15, lines[i], 0);
    expect_empty_heap(16 * MB);
}

TEST(modules_share_the_heap) {
    set_heap(64 * KB);
    kiln_module *module = kiln_module_load_file(device, getenv("MODULE"));
    void **blocks = ARRAY(void *, 1);
    LAUNCH(KILN_RANGE(.global = {1}), allocate, ON_DEVICE(blocks), 64 * KB);
    void **sent = ON_DEVICE(blocks);
    EXPECT_OK(kiln_launch_packed(stream, KILN_RANGE(.global = {1}), kiln_module_kernel(module, "swap_block"),
                                 &sent, sizeof sent));
    kiln_module_destroy(module);
    LAUNCH(KILN_RANGE(.global = {1}), release, sent);
    EXPECT(*blocks);
    expect_empty_heap(64 * KB);
}

TEST(impossible_limits) {
    EXPECT_EQ(kiln_device_set_limits(device, SIZE_MAX, 0), KILN_OUT_OF_MEMORY);
    EXPECT_EQ(kiln_device_set_limits(device, 0, 1024 * MB + 1), KILN_OUT_OF_RANGE);
    EXPECT_OK(kiln_device_set_limits(device, 0, 0));
}
#endif
